"""Line diffs that ignore whitespace, as blame does."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agent_git.git import process
from agent_git.git.process import unquote
from agent_git.git.repo import GitRepo, as_input

Pair = tuple[str, str | None]  # a commit, and the one to compare it with
_OPTIONS = ("-r", "-p", "-U0", "-w", "-M", "-l1000", "--full-index", "--ignore-submodules")
_DIFF_PAIRS = ("diff-tree", "--stdin", "--always", "--root", *_OPTIONS)


class DiffHunk(NamedTuple):
    old_start: int  # counted from 0, like every line number below the views
    new_start: int
    removed: list[bytes]
    added: list[bytes]


class FileDiff:
    """One file's change. A path is None on the side where the file does not exist."""

    __slots__ = ("binary", "blob", "hunks", "old_blob", "old_path", "path")

    def __init__(self, old_path: str | None = None, path: str | None = None) -> None:
        self.old_path, self.path = old_path, path
        self.old_blob: str | None = None
        self.blob: str | None = None
        self.hunks: list[DiffHunk] = []
        self.binary = False


def _start(position: bytes) -> int:
    line, _, count = position[1:].partition(b",")
    return int(line) if count == b"0" else int(line) - 1


def _read_header(file: FileDiff, line: bytes) -> None:
    if line.startswith(b"index "):
        old, new = line.split()[1].decode().split("..")
        file.old_blob, file.blob = (blob if blob.strip("0") else None for blob in (old, new))
    elif line.startswith(b"new file"):
        file.old_path = None
    elif line.startswith(b"deleted file"):
        file.path = None
    elif line.startswith(b"rename from "):
        file.old_path = unquote(line[12:])
    elif line.startswith(b"rename to "):
        file.path = unquote(line[10:])
    elif line.startswith(b"Binary files"):
        file.binary = True


def _parse(output: Iterable[bytes]) -> Iterator[list[FileDiff]]:
    """Yield what comes before the first commit id, then what follows each."""
    files: list[FileDiff] = []
    hunk = None
    for line in output:
        sign = line[:1]
        if hunk and sign == b"+":
            hunk.added.append(line[1:-1])
        elif hunk and sign == b"-":
            hunk.removed.append(line[1:-1])
        elif sign == b"@":
            _, old, new, _ = line.split(b" ", 3)
            hunk = DiffHunk(_start(old), _start(new), [], [])
            files[-1].hunks.append(hunk)
        elif line.startswith(b"diff --git "):
            # The two names are equal, unless rename lines follow to correct them.
            names = line[11:-1]
            first, second = names[: len(names) // 2], names[len(names) // 2 + 1 :]
            path = unquote(second)[2:] if first[2:] == second[2:] else None
            files.append(FileDiff(path, path))
            hunk = None
        elif b" " not in line:
            yield files
            files, hunk = [], None
        elif not hunk:
            _read_header(files[-1], line)
    yield files


def pairs_as_input(pairs: Iterable[Pair]) -> bytes:
    return as_input(f"{commit} {parent}" if parent else commit for commit, parent in pairs)


def get_ready(repo: GitRepo) -> None:
    """Start the process for the next call of `between`."""
    repo.begin(*_DIFF_PAIRS, env=repo.without_index, is_streamed=True)


def between(repo: GitRepo, pairs: Sequence[Pair]) -> Iterator[list[FileDiff]]:
    """Yield the diff of each pair, all from one process."""
    if pairs:
        asked = pairs_as_input(pairs)
        diffs = _parse(repo.stream(*_DIFF_PAIRS, stdin=asked, env=repo.without_index))
        next(diffs)  # nothing comes before the first commit's id
        yield from diffs


def hunks_between(old: bytes, new: bytes) -> list[DiffHunk]:
    """Diff two texts that are in no commit, exactly as those that are."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        for name, content in (("old", old), ("new", new)):
            with open(os.path.join(folder, name), "wb") as file:
                file.write(content)
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0")
        output = process.run(
            "diff", "--no-index", "-U0", "-w", *options, "old", "new", cwd=folder, check=False
        )
    files = next(_parse(line + b"\n" for line in output.split(b"\n")[:-1]))
    return files[0].hunks if files else []


def uncommitted(repo: GitRepo, staged: bool = False) -> list[FileDiff]:
    """Diff the tracked files of the working tree, or else what is staged, against HEAD."""
    side = ["--cached"] if staged else []
    return next(_parse(repo.stream("diff-index", *_OPTIONS, *side, "HEAD", "--")))
