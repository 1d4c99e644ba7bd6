"""Who wrote each line of a file."""

from collections.abc import Sequence

from agent_git.git.blame import Blamed
from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.blamed_file import BlamedFile, File
from agent_git.results import Answer, Attributed, described
from agent_git.text.lines import shown


class Line(Attributed):
    line: int  # from 1
    commit: str | None  # the last to change it, as in git's blame; None if it is uncommitted
    text: str
    details: Verdict


class Blame(Answer):
    path: str
    lines: list[Line]
    details: dict[str | None, Blamed]  # a row from each commit, for its author and date


def as_line(number: int, commit: str | None, text: bytes, verdict: Verdict) -> Line:
    """`number` counts from 0."""
    return Line(
        line=number + 1, commit=commit, **described(verdict), text=shown(text), details=verdict
    )


def blame(
    project: Project, path: str, revision: str | None, contents: bytes | None, ranges: Sequence[str]
) -> Blame:
    file = File(project.repo, path, revision, contents)
    blamed = BlamedFile(project, file, ranges)
    return Blame(
        path=file.path,
        lines=[as_line(row.line, row.commit, row.text, blamed.verdict(row)) for row in blamed.rows],
        details={row.commit: row for row in blamed.rows},
    )
