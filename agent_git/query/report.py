"""What a reviewer sees of a range: its net diff, and who wrote the lines that are left."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_git.authorship import Authorship
from agent_git.git import diff, partial
from agent_git.git.paths import left_out
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import UNTRACKED
from agent_git.model import Kind, UserError, Verdict
from agent_git.project import Project
from agent_git.results import AgentCounts, Answer, Counts, Result, described
from agent_git.sync import Wanted, sync
from agent_git.text.ranges import spans


class ReportedModel(AgentCounts):
    agent: str
    model: str


class ReportedFile(Result):
    """Each range is a first and a last line, from 1."""

    path: str
    added: Counts
    ai_ranges: list[tuple[int, int]]
    mixed_ranges: list[tuple[int, int]]


class Report(Answer):
    base: str | None  # the merge base; None for all of history
    tip: str
    commits: int
    added: Counts
    models: list[ReportedModel]
    files: list[ReportedFile]  # those with the most agents' lines first
    carried: int  # lines that the diff adds, but that were written before the range
    left_out: int  # files


class _Branch(NamedTuple):
    base: str | None
    tip: Commit
    commits: list[str]


def _usual_range(repo: GitRepo) -> str:
    """What HEAD would bring to the branch that it is likely to be merged into."""
    target = os.environ.get("GITHUB_BASE_REF")
    names = [f"origin/{target}"] if target else []
    names += ["origin/HEAD", "origin/main", "origin/master", "main", "master", "@{upstream}"]
    base = next(filter(None, map(repo.commit, names)), None)
    if base and repo.rev_list(f"{base.id}..HEAD", options=("-n1",)):
        return f"{base.id}..HEAD"
    return "HEAD"


def _branch(repo: GitRepo, revisions: Sequence[str]) -> _Branch:
    """Read a range as a pull request does, to which A...B and A..B are the same."""
    words = [word.replace("...", "..") for word in revisions or [_usual_range(repo)]]
    commits = repo.rev_list(*words)
    ends = repo.lines("rev-parse", "--revs-only", *words, "--")
    tips = {repo.resolve(end).id for end in ends if not end.startswith(("^", "-"))}
    if len(tips) != 1:
        raise UserError("a Markdown report needs a range with one tip, such as main..HEAD")
    tip, excluded = repo.resolve(tips.pop()), [end[1:] for end in ends if end.startswith("^")]
    bases = repo.lines("merge-base", tip.id, *excluded, check=False) if excluded else []
    return _Branch(bases[0] if bases else None, tip, commits)


def _added(project: Project, branch: _Branch) -> Iterator[tuple[str, dict[int, int]]]:
    """Yield each file, with the origin of each line that the net diff adds."""
    repo, node = project.repo, project.graph.find(branch.tip.id)
    if not branch.base:
        names = repo.run("ls-tree", "-rz", "--full-tree", "--name-only", branch.tip.id)
        for path in os.fsdecode(names).split("\0")[:-1]:
            yield path, dict(enumerate(project.ledger.origins(node, path)))
        return
    pair = branch.tip.id, branch.base
    if repo.is_partial and partial.prepare_diffs(repo, [pair]):
        repo.has_missed_objects = True
        return
    (files,) = diff.between(repo, [pair])
    for file in files:
        lines = [h.new_start + offset for h in file.hunks for offset in range(len(h.added))]
        if file.path and lines:
            origins = project.ledger.origins(node, file.path)
            yield file.path, {n: origins[n] if n < len(origins) else UNTRACKED for n in lines}


def _file(path: str, verdicts: Mapping[int, Verdict]) -> ReportedFile:
    def ranges(kind: Kind) -> list[tuple[int, int]]:
        found = spans(line for line, verdict in verdicts.items() if verdict.kind == kind)
        return [(start + 1, end) for start, end in found]

    added = Counts.of(Counter(verdicts.values()))
    return ReportedFile(
        path=path, added=added, ai_ranges=ranges("ai"), mixed_ranges=ranges("mixed")
    )


def _models(lines: Counter[Verdict]) -> list[ReportedModel]:
    kinds = defaultdict[tuple[str, str], Counter[Kind]](Counter)
    for verdict, count in lines.most_common():
        author = described(verdict)
        if author["agent"] and author["model"]:
            kinds[author["agent"], author["model"]][verdict.kind] += count
    return [
        ReportedModel(agent=agent, model=model, ai=counts["ai"], mixed=counts["mixed"])
        for (agent, model), counts in kinds.items()
    ]


def report(project: Project, revisions: Sequence[str]) -> Report:
    branch = _branch(project.repo, revisions)
    sync(project, Wanted.covering(project.repo, branch.commits, branch.tip))
    added = {path: origins for path, origins in _added(project, branch) if origins}
    ignored = left_out(project.repo, added)
    paths = sorted(added.keys() - ignored)
    authorship = Authorship(project)
    inside = set(branch.commits)
    authorship.prepare(origin for path in paths for origin in added[path].values())

    def is_new(origin: int) -> bool:
        members = filter(None, project.ledger.joined.expand([origin]))
        return any(project.graph[authorship.version(m).node].commit in inside for m in members)

    files, all_lines, carried = [], Counter[Verdict](), 0
    for path in paths:
        verdicts = {n: authorship.verdict(o) for n, o in added[path].items() if is_new(o)}
        all_lines.update(verdicts.values())
        carried += len(added[path]) - len(verdicts)
        if verdicts:
            files.append(_file(path, verdicts))
    return Report(
        base=branch.base,
        tip=branch.tip.id,
        commits=len(branch.commits),
        added=Counts.of(all_lines),
        models=_models(all_lines),
        files=sorted(files, key=lambda file: -file.added.ai - file.added.mixed),
        carried=carried,
        left_out=len(ignored),
    )
