"""Who wrote each line of a file."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from agent_git.authorship import Authorship, Place
from agent_git.files import read_working_file
from agent_git.git.blame import Blamed, RunningBlame
from agent_git.git.process import GitError
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import UNTRACKED
from agent_git.model import UNKNOWN, Rule, UserError, Verdict
from agent_git.project import Project
from agent_git.results import Answer, Attributed, described
from agent_git.sync import Wanted, sync
from agent_git.text.lines import shown, split_lines
from agent_git.text.words import plural


class LineDetails(NamedTuple):
    blamed: Blamed
    verdict: Verdict
    began: Place | None  # None if the line is uncommitted
    rule: Rule | None = None  # of an uncommitted line, which has just been examined


class Line(Attributed):
    line: int  # from 1
    commit: str | None  # the last to change it, as in git's blame; None if it is uncommitted
    text: str
    details: LineDetails


class Blame(Answer):
    path: str
    lines: list[Line]


class File:
    """A file of a commit, or else of the working tree, for which `contents` can stand in."""

    def __init__(
        self, repo: GitRepo, typed: str, revision: str | None, contents: bytes | None = None
    ) -> None:
        self._top, self.path, self.contents = repo.top or "", repo.location.path(typed), contents
        if revision is None and not repo.top:
            revision = "HEAD"
        self.commit: Commit | None = None if revision is None else repo.resolve(revision)
        self.is_committed = self.commit is not None and contents is None

    def exists_uncommitted(self) -> bool:
        return self.contents is not None or os.path.isfile(os.path.join(self._top, self.path))

    def uncommitted_content(self) -> bytes:
        return read_working_file(self._top, self.path) if self.contents is None else self.contents


def _typed_range(typed: str, path: str, length: int) -> range:
    """Read the numbers of `-L` as git does, for a file that git will not blame."""
    found = re.fullmatch(r"(0*[1-9]\d*)?(?:,(?:([+-]?)(0*[1-9]\d*))?)?", typed)
    if not found:
        raise UserError(f"-L takes line numbers from 1 until {path} is added to git")
    first, sign, last = int(found[1] or 1), found[2], int(found[3] or length)
    if sign:  # the second number counts lines, forwards or backwards
        last = first + last - 1 if sign == "+" else first - last + 1
    if first > length:
        raise UserError(f"file {path} has only {plural(length, 'line')}")
    return range(min(first, last) - 1, max(first, last))


def _rows(repo: GitRepo, running: RunningBlame, file: File, ranges: Sequence[str]) -> list[Blamed]:
    """Return git's blame, or stand in for it if git does not track the file yet."""
    try:
        return running.lines()
    except GitError as error:
        if str(error).startswith("usage"):
            raise UserError("-L takes lines as git blame does, such as 10,20") from error
        if not file.commit and not file.exists_uncommitted():
            raise UserError(f"no such file: {file.path or '.'}") from error
        if file.commit or repo.read(f"HEAD:{file.path}"):
            raise
    texts = split_lines(file.uncommitted_content())
    wanted = [_typed_range(typed, file.path, len(texts)) for typed in ranges] or [range(len(texts))]
    return [
        Blamed(line, None, "", 0, "", line, text)
        for line, text in enumerate(texts)
        if any(line in lines for lines in wanted)
    ]


def _origins(
    project: Project, file: File, authorship: Authorship
) -> tuple[Sequence[int], Mapping[int, Rule]]:
    """Return each line's origin, and the rule for each uncommitted one."""
    base = file.commit or project.repo.commit("HEAD")
    node = project.graph.find(base.id) if base else None
    if base and not node:
        return [], {}
    if base and (
        file.is_committed
        or file.uncommitted_content() == project.repo.blob(f"{base.id}:{file.path}")
    ):
        return project.ledger.origins(node, file.path), {}
    from agent_git.record.uncommitted import examine_working_tree

    uncommitted = examine_working_tree(project, node, file.path, file.contents)
    for version, _ in uncommitted.derived:
        authorship.add_uncommitted(version.id, uncommitted.outcome.verdicts(version.path))
    return uncommitted.origins(file.path), uncommitted.outcome.rules.get(file.path, {})


def _from_note(project: Project, row: Blamed) -> LineDetails:
    """History that the ledger leaves out can have notes, as a shallow clone's boundary does."""
    if not row.commit:
        return LineDetails(row, UNKNOWN, None)
    verdict = project.notes[row.commit].line(row.origin_path, row.origin_line)
    return LineDetails(row, verdict or UNKNOWN, Place(row.commit, row.origin_path, row.origin_line))


def line_details(project: Project, file: File, ranges: Sequence[str] = ()) -> list[LineDetails]:
    """Join git's blame with the notes. `ranges` are the values of its `-L`."""
    repo, authorship = project.repo, Authorship(project)
    commit = file.commit.id if file.commit else None
    with closing(RunningBlame(repo, commit, file.path, ranges, file.contents)) as running:
        # Following all history for one answer would take as long as waiting for the writer.
        if not project.is_behind or project.index.state.floor is not None:
            sync(project, Wanted(tips=[file.commit] if file.commit else []))
        origins, rules = _origins(project, file, authorship)
        # For a whole file, git's answer is asked for last, so that it is worked out meanwhile.
        rows = _rows(repo, running, file, ranges) if ranges else None
        asked = range(len(origins)) if rows is None else (row.line for row in rows)
        tracked = {n: origins[n] for n in asked if n < len(origins) and origins[n] != UNTRACKED}
        authorship.prepare(tracked.values())
        known = {
            n: (authorship.verdict(o), authorship.place(o), rules.get(n))
            for n, o in tracked.items()
        }
        if rows is None:
            rows = _rows(repo, running, file, ranges)
    project.notes.load(row.commit for row in rows if row.commit and row.line not in known)
    return [
        LineDetails(row, *known[row.line]) if row.line in known else _from_note(project, row)
        for row in rows
    ]


def as_lines(all_details: Sequence[LineDetails]) -> list[Line]:
    describe = cache(described)  # a file has many lines and few authors
    return [
        Line(
            line=details.blamed.line + 1,
            commit=details.blamed.commit,
            **describe(details.verdict),
            text=shown(details.blamed.text),
            details=details,
        )
        for details in all_details
    ]


def blame(
    project: Project, path: str, revision: str | None, contents: bytes | None, ranges: Sequence[str]
) -> Blame:
    file = File(project.repo, path, revision, contents)
    return Blame(path=file.path, lines=as_lines(line_details(project, file, ranges)))
