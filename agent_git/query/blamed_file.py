"""Joins git's blame of a file with the ledger and the notes."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from agent_git.authorship import Authorship, Place
from agent_git.files import read_working_file
from agent_git.git.blame import Blamed, RunningBlame
from agent_git.git.process import GitError
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import UNTRACKED
from agent_git.model import UNKNOWN, Rule, UserError, Verdict
from agent_git.project import Project
from agent_git.sync import Wanted, sync
from agent_git.text.lines import split_lines
from agent_git.text.words import plural


class File:
    """A file of a commit, or else of the working tree, for which `contents` can stand in."""

    def __init__(
        self, repo: GitRepo, typed: str, revision: str | None, contents: bytes | None = None
    ) -> None:
        self._repo, self._top = repo, repo.top or ""
        self.path, self.contents = repo.location.path(typed), contents
        if revision is None and not repo.top:
            revision = "HEAD"
        self.commit: Commit | None = None if revision is None else repo.resolve(revision)

    def is_as_in(self, commit: Commit) -> bool:
        if self.commit and self.contents is None:
            return True
        return self.uncommitted_content() == self._repo.blob(f"{commit.id}:{self.path}")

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


class BlamedFile:
    """Has git's `rows`, and says of each who wrote it and where it began."""

    def __init__(self, project: Project, file: File, ranges: Sequence[str] = ()) -> None:
        """Sync, and blame the lines that `ranges` name, as the values of git's `-L`."""
        self._project, self._authorship = project, Authorship(project)
        self.rules: Mapping[int, Rule] = {}  # of the uncommitted lines, which are examined here
        repo, commit = project.repo, file.commit.id if file.commit else None
        with closing(RunningBlame(repo, commit, file.path, ranges, file.contents)) as running:
            # Following all history for one answer would take as long as waiting for the writer.
            if not project.is_behind or project.index.state.floor is not None:
                sync(project, Wanted(tips=[file.commit] if file.commit else []))
            self._origins = self._find_origins(file)
            if ranges:
                self.rows = _rows(repo, running, file, ranges)
                self._verdicts = self._from_ledger(row.line for row in self.rows)
            else:  # all lines are wanted, so they are looked up while git is still working
                self._verdicts = self._from_ledger(range(len(self._origins)))
                self.rows = _rows(repo, running, file, ranges)
        untracked = (row for row in self.rows if row.line not in self._verdicts)
        project.notes.load(row.commit for row in untracked if row.commit)

    def _find_origins(self, file: File) -> Sequence[int]:
        project = self._project
        base = file.commit or project.repo.commit("HEAD")
        node = project.graph.find(base.id) if base else None
        if base and (not node or file.is_as_in(base)):
            return project.ledger.origins(node, file.path)
        from agent_git.record.uncommitted import examine_working_tree

        uncommitted = examine_working_tree(project, node, file.path, file.contents)
        for version, _ in uncommitted.derived:
            self._authorship.add_uncommitted(version.id, uncommitted.outcome.verdicts(version.path))
        self.rules = uncommitted.outcome.rules.get(file.path, {})
        return uncommitted.origins(file.path)

    def _from_ledger(self, lines: Iterable[int]) -> dict[int, Verdict]:
        origins = self._origins
        tracked = {n: origins[n] for n in lines if n < len(origins) and origins[n] != UNTRACKED}
        self._authorship.prepare(tracked.values())
        return {line: self._authorship.verdict(origin) for line, origin in tracked.items()}

    def verdict(self, row: Blamed) -> Verdict:
        if row.line in self._verdicts:
            return self._verdicts[row.line]
        if not row.commit:
            return UNKNOWN
        # History that the ledger leaves out can have notes, as a shallow clone's boundary does.
        return self._project.notes[row.commit].line(row.origin_path, row.origin_line) or UNKNOWN

    def began(self, row: Blamed) -> Place | None:
        """Return None for a line that began in no commit yet."""
        if row.line in self._verdicts:
            return self._authorship.place(self._origins[row.line])
        return Place(row.commit, row.origin_path, row.origin_line) if row.commit else None
