"""git's own blame: the commit that last changed each line."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from agent_git.git import process
from agent_git.git.diff import unquote
from agent_git.git.repo import Repo


class Blamed(NamedTuple):
    line: int
    commit: str | None  # None until the line is committed
    author: str
    authored: int
    origin_path: str
    origin_line: int
    text: bytes


class Blame:
    """Starts at once, so that git works while the caller does."""

    def __init__(self, repo: Repo, commit: str | None, path: str, ranges: Sequence[str]) -> None:
        self._process = repo.start(
            *("blame", "--porcelain", "-w", "--no-ignore-revs-file", "--no-textconv"),
            *(f"-L{lines}" for lines in ranges),
            *([commit] if commit else []),
            *("--", path),
        )

    def lines(self) -> list[Blamed]:
        found = []
        details: dict[bytes, dict[bytes, bytes]] = {}
        described: dict[bytes, tuple[str | None, str, int, str]] = {}
        rows = iter(process.finish(self._process).split(b"\n")[:-1])
        for header in rows:
            commit, origin, number = header.split(b" ")[:3]
            row = next(rows)
            if not row.startswith(b"\t"):
                fields = details.setdefault(commit, {})
                while not row.startswith(b"\t"):
                    name, _, fields[name] = row.partition(b" ")
                    row = next(rows)
                described[commit] = (
                    commit.decode() if commit.strip(b"0") else None,
                    os.fsdecode(fields[b"author"]),
                    int(fields[b"author-time"]),
                    unquote(fields[b"filename"]),
                )
            found.append(Blamed(int(number) - 1, *described[commit], int(origin) - 1, row[1:]))
        return found
