"""Reads logs that hold one JSON object per line, a little at a time."""

import io
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.findings import Finding, Skip
from agent_git.formats.fields import UNREADABLE, Row, storable

Parse = Callable[[Row], Iterable[Finding]]
Skim = Callable[[bytes], Iterable[Finding] | None]  # None: the row has to be decoded and parsed

MAX_ROW_BYTES = 64 << 20  # longer rows are skipped and counted
NOT_AN_OBJECT = "a row that is not a JSON object"
UNREADABLE_ROW = "a row with a missing or mistyped field"
BYTE_ORDER_MARK = b"\xef\xbb\xbf"

_BLOCK_BYTES = 1 << 18
_SAMPLE_BYTES = 1024


class Log:
    """A log, and how far it has been read.

    That is kept in the bookmark, under the key `position`. If the file turns out to have been
    rewritten, the whole bookmark is emptied, with whatever else its owner kept there.
    """

    def __init__(self, path: str, bookmark: Bookmark) -> None:
        self.path = path
        if self._was_rewritten(bookmark.get("position", {}).get("fingerprint")):
            bookmark.clear()
        self._position: dict[str, Any] = bookmark.setdefault("position", {"offset": 0, "rows": 0})

    @property
    def offset(self) -> int:
        """Where the next row starts or, while a row is being parsed, where that one does."""
        return int(self._position["offset"])

    def rewind(self) -> None:
        self._position.update(offset=0, rows=0)

    def concerns(self, scope: Scope) -> bool:
        """Say whether the log is worth parsing: it ran in or above a worktree, or mentions one."""
        if not self._position.get("concerns us"):
            # Agents move and delete their logs at any moment.
            with suppress(*_read_errors(self.path)):
                self._position["concerns us"] = self._search(scope)
        return bool(self._position.get("concerns us"))

    def findings(self, parse: Parse, skim: Skim | None = None) -> Iterator[Finding]:
        """Give each new row to `skim`, and then if need be to `parse`. A bad row is a Skip."""
        position = self._position
        try:
            with _open(self.path, position["offset"]) as file:
                for line, size in _lines(file):
                    number = position["rows"] + 1
                    is_ended = line is None or line.endswith(b"\n")
                    if line is None:
                        yield Skip(f"a row of more than {MAX_ROW_BYTES >> 20} MiB", number)
                    elif not is_ended and decode(line) is None:
                        break  # the agent is still writing it
                    elif found := _skim_or_parse(line, parse, skim):
                        yield from _numbered(found, number)
                    position["offset"] += size
                    if is_ended:
                        position["rows"] = number
            self._take_fingerprint(position["offset"])
        except FileNotFoundError:
            return
        except _read_errors(self.path):
            yield Skip("the file could not be read")

    def _search(self, scope: Scope) -> bool:
        """Look for a mention of a worktree in the bytes that have not been searched before."""
        from agent_git.agents.shared.mentions import Mentions  # not needed once one is found

        roots = zlib.crc32(ascii(sorted(scope.roots)).encode())
        search = self._position.get("search")
        if not search or search["roots"] != roots:
            search = {"roots": roots, "offset": 0, "cwd": None}
        offset, mentions = search["offset"], Mentions(scope, search["cwd"])
        with _open(self.path, offset) as file:
            # The first few rows settle it for most logs that concern us.
            size = _SAMPLE_BYTES
            while block := file.read(size):
                size = _BLOCK_BYTES
                block += file.readline(MAX_ROW_BYTES)
                if mentions.found_in(block):
                    return True
                offset += block.rfind(b"\n") + 1
        self._position["search"] = {"roots": roots, "offset": offset, "cwd": mentions.cwd}
        self._take_fingerprint(offset)
        return False

    def _take_fingerprint(self, end: int) -> None:
        """Note enough about the first `end` bytes to tell later whether they have changed."""
        status = os.stat(self.path)
        size = status.st_size if _is_compressed(self.path) else end
        self._position["fingerprint"] = [size, status.st_mtime_ns, _sample(self.path, size)]

    def _was_rewritten(self, fingerprint: list[int] | None) -> bool:
        if fingerprint is None:
            return False
        size, modified, sample = fingerprint
        try:
            status = os.stat(self.path)
            if (status.st_size, status.st_mtime_ns) == (size, modified):
                return False
            has_grown = status.st_size > size and not _is_compressed(self.path)
            return not has_grown or _sample(self.path, size) != sample
        except OSError:
            return False


def rows(log: str, wanted: Callable[[bytes], bool] | None = None) -> Iterator[Row]:
    """Yield every readable row from the first, or only those whose bytes are `wanted`."""
    with suppress(*_read_errors(log)), _open(log, 0) as file:
        for line, _ in _lines(file):
            if line and (wanted is None or wanted(line)) and (row := decode(line)):
                yield row


def row_at(log: str, offset: int) -> Row:
    with _open(log, offset) as file:
        line = file.readline(MAX_ROW_BYTES)
    return decode(line) or _salvage(line) or {}


def decode(line: bytes) -> Row | None:
    try:
        row = json.loads(line.removeprefix(BYTE_ORDER_MARK).decode())
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _skim_or_parse(line: bytes, parse: Parse, skim: Skim | None) -> Iterable[Finding]:
    found = skim(line) if skim else None
    # A damaged row is decoded whatever it holds, so that it is counted.
    if found is None or not line.endswith((b"}\n", b"}\r\n")):
        return _parse(line, parse)
    return found


def _numbered(found: Iterable[Finding], number: int) -> Iterator[Finding]:
    """Run a row's generator of findings, and give each Skip the row's number."""
    try:
        for finding in found:
            for each in storable(finding):
                yield Skip(each.reason, number) if isinstance(each, Skip) else each
    except UNREADABLE:
        yield Skip(UNREADABLE_ROW, number)


def _parse(line: bytes, parse: Parse) -> Iterator[Finding]:
    row = decode(line)
    if row is None and line.strip():
        yield Skip(NOT_AN_OBJECT)
        row = _salvage(line)
    if row is not None:
        yield from parse(row)


def _salvage(line: bytes) -> Row | None:
    """Read a row that holds invalid bytes, or was appended to one that a crash cut short."""
    text = line.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        try:
            row = json.loads(text)
        except json.JSONDecodeError as error:
            row = json.loads(text[text.rindex('{"', 0, error.pos + 2) :])
        return row if isinstance(row, dict) and row else None
    return None


def _lines(file: BinaryIO) -> Iterator[tuple[bytes | None, int]]:
    """Yield each line with its size. A line that is too long is None."""
    while line := file.readline(MAX_ROW_BYTES):
        size = len(line)
        if size < MAX_ROW_BYTES or line.endswith(b"\n"):
            yield line, size
            continue
        while not line.endswith(b"\n") and (line := file.readline(_BLOCK_BYTES)):
            size += len(line)
        yield None, size


def _sample(log: str, end: int) -> int:
    """Checksum both ends of a file's first `end` bytes."""
    with open(log, "rb", buffering=0) as file:
        head = file.read(min(end, _SAMPLE_BYTES))
        file.seek(max(0, end - _SAMPLE_BYTES))
        return zlib.crc32(head + file.read(min(end, _SAMPLE_BYTES)))


def _is_compressed(log: str) -> bool:
    return log.endswith(".zst")


def _open(log: str, offset: int) -> BinaryIO:
    if not os.path.isfile(log):  # opening a pipe would wait for ever
        raise FileNotFoundError(log)
    raw: Any = io.FileIO(log)
    if _is_compressed(log):
        import zstandard

        raw = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
    raw.seek(offset)
    return io.BufferedReader(raw, _BLOCK_BYTES)


def _read_errors(log: str) -> tuple[type[Exception], ...]:
    if not _is_compressed(log):
        return (OSError,)
    import zstandard

    return OSError, zstandard.ZstdError
