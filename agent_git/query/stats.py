"""Totals over a range of commits."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from agent_git.git.dates import committed_in, period
from agent_git.git.repo import GitRepo, as_input
from agent_git.model import UserError, Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.query.filters import path_filter
from agent_git.query.tree import tree_counts
from agent_git.results import AgentCounts, Answer, Counts, described
from agent_git.store.nodes import Node
from agent_git.sync import Wanted, sync

# Agents and models need no entry, since each line's verdict names them.
_GROUP_OF: dict[str, Callable[[Node, str], str]] = {
    "author": lambda node, _: node.name_and_address,
    "path": lambda _, path: path,
    "folder": lambda _, path: f"{path.rpartition('/')[0] or '.'}/",
    "month": lambda node, _: time.strftime("%Y-%m", time.localtime(node.committed)),
}
GROUPINGS = ("agent", "model", *_GROUP_OF)
Groups = dict[str, Counter[Verdict]]


class Stats(Answer):
    """Each of the last four attributes is None unless `by` has asked for it."""

    added: Counts
    by_agent: dict[str, AgentCounts]
    by_model: dict[str, AgentCounts]
    tree: Counts
    tree_commit: str | None
    commits: int
    examined: int  # the commits that have a note
    by_author: dict[str, Counts] | None = None
    by_path: dict[str, Counts] | None = None
    by_folder: dict[str, Counts] | None = None
    by_month: dict[str, Counts] | None = None


class Tally(NamedTuple):
    """Lines by verdict, from which any breakdown follows."""

    added: Counter[Verdict]
    groups: dict[str, Groups]  # for each grouping that was asked for
    examined: int
    tree: Counter[Verdict]


def author_names(repo: GitRepo, authors: Iterable[str]) -> dict[str, str]:
    """Map each `Name <address>` to a name, following .mailmap."""
    asked = list(authors)
    pairs = zip(asked, repo.lines("check-mailmap", "--stdin", stdin=as_input(asked)), strict=True)
    return {author: mapped.partition("<")[0].strip() or "unknown" for author, mapped in pairs}


def _merge_addresses(repo: GitRepo, authors: Groups) -> Groups:
    merged: Groups = defaultdict(Counter)
    for author, name in author_names(repo, authors).items():
        merged[name].update(authors[author])
    return merged


def tally(
    project: Project,
    commits: Sequence[str],
    tip: str | None,
    pathspecs: Sequence[str],
    by: Sequence[str],
) -> Tally:
    """Sum the new lines of `commits`, and the lines of `tip`'s tree. Sync first."""
    files = tree_counts(project, tip) if tip else {}
    is_selected = path_filter(
        project.repo, pathspecs, lambda: project.index.versions.all_paths().union(files)
    )
    added, tree, examined = Counter[Verdict](), Counter[Verdict](), 0
    groups: dict[str, Groups] = {name: defaultdict(Counter) for name in by if name in _GROUP_OF}
    for commit in counted(project, commits):
        examined += commit.is_noted
        for path, verdict, count in commit.lines:
            if is_selected(path):
                added[verdict] += count
                for name, group in groups.items():
                    group[_GROUP_OF[name](commit.node, path)][verdict] += count
    if "author" in groups:
        groups["author"] = _merge_addresses(project.repo, groups["author"])
    for path in filter(is_selected, files):
        for verdict, count in files[path]:
            tree[verdict] += count
    return Tally(added, groups, examined, tree)


def ranked(groups: Groups) -> dict[str, Counts]:
    """Count each group's lines by kind, and put those with the most agents' lines first."""
    counts = {name: Counts.of(lines) for name, lines in groups.items()}

    def rank(name: str) -> tuple[int, int, str]:
        return -counts[name].ai - counts[name].mixed, -counts[name].total, name

    return {name: counts[name] for name in sorted(counts, key=rank)}


def by_agent_or_model(
    lines: Mapping[Verdict, int], key: Literal["agent", "model"]
) -> dict[str, AgentCounts]:
    groups: Groups = defaultdict(Counter)
    for verdict, count in lines.items():
        if name := described(verdict)[key]:
            groups[name][verdict] += count
    return {
        name: AgentCounts(ai=each.ai, mixed=each.mixed) for name, each in ranked(groups).items()
    }


def stats(
    project: Project,
    revisions: Sequence[str],
    pathspecs: Sequence[str],
    by: Sequence[str],
    since: str | None,
    until: str | None,
) -> Stats:
    for name in by:
        if name not in GROUPINGS:
            raise UserError(f"--by takes {', '.join(GROUPINGS)}; not '{name}'")
    repo, when = project.repo, period(project.repo, since, until)
    head = repo.commit("HEAD")
    commits = repo.rev_list(*revisions or ["HEAD"]) if revisions or head else []
    tip = repo.commit(commits[-1]) if commits else head
    tips = [tip] if tip else []
    if since or until:
        commits = committed_in(repo, commits, when)
    is_narrowed = revisions or since or until
    sync(project, Wanted.covering(repo, commits, *tips) if is_narrowed else Wanted(tips, since=0))
    found = tally(project, commits, tip.id if tip else None, pathspecs, by)
    result = Stats(
        added=Counts.of(found.added),
        by_agent=by_agent_or_model(found.added, "agent"),
        by_model=by_agent_or_model(found.added, "model"),
        tree=Counts.of(found.tree),
        tree_commit=tip.id if tip else None,
        commits=len(commits),
        examined=found.examined,
    )
    for name, groups in found.groups.items():
        rows = ranked(groups)
        setattr(result, f"by_{name}", dict(sorted(rows.items())) if name == "month" else rows)
    return result
