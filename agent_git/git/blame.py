"""git's own blame: the commit that last changed each line."""

import os
from collections.abc import Sequence
from subprocess import Popen
from typing import NamedTuple

from agent_git.git import process
from agent_git.git.process import GitError, unquote
from agent_git.git.repo import GitRepo

_MAX_ENDS = 200  # the newest hide nearly all others, and a command line has a limit


class Blamed(NamedTuple):
    line: int
    commit: str | None  # None until the line is committed
    author: str
    authored: int
    origin_path: str
    origin_line: int
    text: bytes


class RunningBlame:
    """Starts at once, so that git works while the caller does.

    Without a commit it blames the working file, for which `contents` can stand in.
    """

    def __init__(
        self,
        repo: GitRepo,
        commit: str | None,
        path: str,
        ranges: Sequence[str],
        contents: bytes | None,
    ) -> None:
        self._repo, self._commit, self._path, self._ranges = repo, commit, path, ranges
        self._contents = contents
        self._process = self._start()

    def close(self) -> None:
        """Stop git, if its answer was never asked for."""
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()

    def _start(self, ends: Sequence[str] = (), may_fetch: bool = False) -> "Popen[bytes]":
        """Blame back to the commits `ends`. Left to itself, git fetches each version singly."""
        return self._repo.start(
            *("blame", "--porcelain", "-w", "--no-ignore-revs-file", "--no-textconv"),
            *(f"-L{lines}" for lines in self._ranges),
            *([] if self._contents is None else ["--contents", "-"]),
            *([self._commit] if self._commit else []),
            *(f"^{end}" for end in ends[:_MAX_ENDS]),
            *("--", self._path),
            env=None if may_fetch else process.NO_FETCHING,
        )

    def _output(self) -> bytes:
        repo, tip, given = self._repo, self._commit or "HEAD", self._contents or b""
        try:
            return process.finish(self._process, given)
        except GitError:
            if not repo.is_partial or not repo.commit(tip):
                raise
        from agent_git.git.partial import prepare_blame

        ends = prepare_blame(repo, tip, self._path)
        try:
            output = process.finish(self._start(ends, may_fetch=True), given)
        except GitError:  # some other object is missing, so go no further back than the tip
            ends = [tip]
            output = process.finish(self._start(ends), given)
        repo.has_missed_objects |= bool(ends)
        return output

    def lines(self) -> list[Blamed]:
        """Read git's porcelain. It lists runs of lines, and describes each commit once."""
        found: list[Blamed] = []
        fields_by_commit: dict[bytes, dict[bytes, bytes]] = {}
        rows, at = self._output().split(b"\n")[:-1], 0
        while at < len(rows):
            name, origin, number, length = rows[at].split(b" ")
            fields = fields_by_commit.setdefault(name, {})
            at += 1
            while not rows[at].startswith(b"\t"):
                field, _, fields[field] = rows[at].partition(b" ")
                at += 1
            commit = name.decode() if name.strip(b"0") else None
            author, authored = os.fsdecode(fields[b"author"]), int(fields[b"author-time"])
            path = unquote(fields[b"filename"])
            first = int(number) - 1
            first_origin = int(origin) - 1
            # The run's other lines each have a header too, which says nothing new.
            end = at + 2 * int(length) - 1
            found += [
                Blamed(first + n, commit, author, authored, path, first_origin + n, row[1:])
                for n, row in enumerate(rows[at:end:2])
            ]
            at = end
        return found
