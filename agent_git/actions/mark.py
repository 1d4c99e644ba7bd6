"""Corrects who wrote some lines, and takes corrections back."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agent_git.authorship import Place
from agent_git.model import KINDS, Kind, UserError, Verdict
from agent_git.project import Project
from agent_git.query.blamed_file import BlamedFile, File
from agent_git.record.correct import correct
from agent_git.results import Counts, Result
from agent_git.sync import sync


class MarkedFile(Result):
    """The kinds of the lines that were marked, or of those whose correction was taken back."""

    path: str
    before: Counts
    after: Counts


class Marked(Result):
    commit: str | None  # by whose line numbers; None for the working tree
    files: list[MarkedFile]


class _Line(NamedTuple):
    verdict: Verdict
    began: Place | None


def _select(
    project: Project, places: Sequence[str], revision: str | None, ranges: Sequence[str]
) -> dict[str, dict[int, _Line]]:
    """Read each FILE[:A-B], and return the lines of each path."""
    selected: dict[str, dict[int, _Line]] = {}
    for typed in places:
        is_whole_file = project.repo.location.has(typed)
        found = None if is_whole_file else re.fullmatch(r"(.+):(\d+)(?:[-,](\d+))?", typed)
        file = File(project.repo, found[1] if found else typed, revision)
        wanted = [f"{found[2]},{found[3] or found[2]}"] if found else ranges
        blamed, lines = BlamedFile(project, file, wanted), selected.setdefault(file.path, {})
        lines |= {row.line: _Line(blamed.verdict(row), blamed.began(row)) for row in blamed.rows}
    return selected


def _counts(lines: Iterable[_Line]) -> Counts:
    return Counts.of(Counter(line.verdict for line in lines))


def mark(
    project: Project,
    kind: Kind,
    places: Sequence[str],
    agent: str | None,
    model: str | None,
    revision: str | None,
    ranges: Sequence[str],
) -> Marked:
    if kind not in KINDS:
        raise UserError(f"the kinds are {', '.join(KINDS)}; not '{kind}'")
    if not Verdict(kind).by_agent and (agent or model):
        raise UserError(f"{kind} lines have no agent or model")
    commit = project.repo.resolve(revision).id if revision else None
    verdicts: dict[Place, Verdict | None] = {}
    files = []
    for path, lines in _select(project, places, commit, ranges).items():
        for number, line in lines.items():
            if not line.began:
                raise UserError(f"{path}:{number + 1} is not committed yet; commit it first")
            # A line keeps its model and conversation, unless it goes to another agent.
            kept = line.verdict if agent in (None, line.verdict.agent) else Verdict(kind, agent)
            verdicts[line.began] = kept._replace(
                kind=kind, model=model or kept.model, corrected=True
            )
        after = Counts.of({Verdict(kind): len(lines)})
        files.append(MarkedFile(path=path, before=_counts(lines.values()), after=after))
    correct(project, verdicts)
    sync(project)
    return Marked(commit=commit, files=files)


def undo(
    project: Project, places: Sequence[str], revision: str | None, ranges: Sequence[str]
) -> Marked:
    commit = project.repo.resolve(revision).id if revision else None
    before = _select(project, places, commit, ranges)
    correct(
        project,
        {line.began: None for lines in before.values() for line in lines.values() if line.began},
    )
    files = []
    for path, lines in _select(project, places, commit, ranges).items():
        changed = [n for n, line in lines.items() if line.verdict != before[path][n].verdict]
        old, new = _counts(before[path][n] for n in changed), _counts(lines[n] for n in changed)
        files.append(MarkedFile(path=path, before=old, after=new))
    return Marked(commit=commit, files=files)
