"""Totals over a range of commits."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent_git.git.repo import GitRepo
from agent_git.lineage.graph import Node
from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.query.tree import makeup

_GROUPS: dict[str, Callable[[Node, str], str]] = {
    "author": lambda node, _: f"{node.author} <{node.email}>",
    "path": lambda _, path: path,
    "folder": lambda _, path: f"{path.rpartition('/')[0] or '.'}/",
    "month": lambda node, _: time.strftime("%Y-%m", time.localtime(node.committed)),
}
GROUPINGS = ("agent", "model", *_GROUPS)


class Stats(NamedTuple):
    added: Counter[Verdict]
    groups: dict[str, dict[str, Counter[Verdict]]]  # agents and models follow from `added`
    commits: int
    examined: int  # the commits that have a note
    tip: str | None
    tree: Counter[Verdict]
    partial: bool


def names(repo: GitRepo, authors: Sequence[str]) -> dict[str, str]:
    """Give the name of each `Name <address>`, following .mailmap."""
    asked = "".join(f"{author}\n" for author in authors).encode()
    pairs = zip(authors, repo.lines("check-mailmap", "--stdin", stdin=asked), strict=True)
    return {author: mapped.partition("<")[0].strip() or "unknown" for author, mapped in pairs}


def _by_name(repo: GitRepo, authors: dict[str, Counter[Verdict]]) -> dict[str, Counter[Verdict]]:
    """Merge each person's addresses."""
    merged = defaultdict[str, Counter[Verdict]](Counter)
    for author, name in names(repo, list(authors)).items():
        merged[name].update(authors[author])
    return merged


def stats(
    project: Project,
    commits: Sequence[str],
    tip: str | None,
    selected: Callable[[str], bool],
    by: Sequence[str] = (),
) -> Stats:
    """Sum the new lines of `commits`, and the lines of `tip`'s tree. Catch up first."""
    added, tree, examined = Counter[Verdict](), Counter[Verdict](), 0
    groups: dict[str, dict[str, Counter[Verdict]]] = {
        name: defaultdict(Counter) for name in by if name in _GROUPS
    }
    for commit in counted(project, commits):
        examined += commit.noted
        for path, verdict, count in commit.lines:
            if selected(path):
                added[verdict] += count
                for name, group in groups.items():
                    group[_GROUPS[name](commit.node, path)][verdict] += count
    if "author" in groups:
        groups["author"] = _by_name(project.repo, groups["author"])
    for path, rows in makeup(project, tip).items() if tip else ():
        for verdict, count in rows if selected(path) else ():
            tree[verdict] += count
    return Stats(added, groups, len(commits), examined, tip, tree, project.is_incomplete)
