"""Read logs that hold one JSON object per line, a little at a time.

    def read(log, cursor, scope):
        if jsonl.concerns(log, cursor, scope):
            yield from jsonl.findings(log, cursor, parse, wanted)

A source keeps its own state in the same cursor, under any key but `jsonl`. The whole cursor is
emptied when the file turns out to have been rewritten.
"""

import io
import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared.mentions import Mentions
from agent_git.formats.fields import UNREADABLE, storable
from agent_git.model import Finding, Message, Skip

Row = dict[str, Any]
Filter = Callable[[bytes], object]

MAX_ROW_BYTES = 64 << 20  # longer rows are skipped and counted
NOT_AN_OBJECT = "a row that is not a JSON object"
_BLOCK = 1 << 18
_SAMPLE = 1024
_BULK = 8 << 20  # from here on, a faster parser repays the time that importing it takes
_decoded = 0
_BOM = b"\xef\xbb\xbf"


def concerns(log: str, cursor: Bookmark, scope: Scope) -> bool:
    """Say whether a log is worth parsing: it ran in or above a worktree, or mentions one.

    Only bytes not seen before are searched. Parsing then starts from the first row.
    """
    try:
        place = resume(log, cursor)
        if place.get("relevant"):
            return True
        roots = zlib.crc32(ascii(sorted(scope.roots)).encode())
        if place.get("roots") != roots:
            place.update(roots=roots, offset=0)
        mentions = Mentions(scope, place.get("cwd"))
        with _open(log, place["offset"]) as file:
            while block := file.read(_BLOCK):
                block += file.readline(MAX_ROW_BYTES)
                if mentions.found_in(block):
                    cursor["jsonl"] = {"offset": 0, "rows": 0, "relevant": True}
                    return True
                place["offset"] += block.rfind(b"\n") + 1
        place["cwd"] = mentions.cwd
        _remember(log, place)
    except _read_errors(log):
        pass  # agents move and delete their logs at any moment
    return False


def findings(
    log: str,
    cursor: Bookmark,
    parse: Callable[[Row], Iterable[Finding]],
    wanted: Filter | None = None,
) -> Iterator[Finding]:
    """Give `parse` each new row whose bytes pass `wanted`. A row that it cannot read is a Skip."""
    try:
        place = resume(log, cursor)
        with _open(log, place["offset"]) as file:
            for line, size in _lines(file):
                number = place["rows"] + 1
                if line is None:
                    yield Skip(f"a row of more than {MAX_ROW_BYTES >> 20} MiB", number)
                elif not line.endswith(b"\n") and _decode(line) is None:
                    break  # still being written
                elif not line.endswith((b"}\n", b"}\r\n")) or wanted is None or wanted(line):
                    yield from _parse(line, number, parse)
                place["offset"] += size
                place["rows"] += line is None or line.endswith(b"\n")
        _remember(log, place)
    except FileNotFoundError:
        return
    except _read_errors(log):
        yield Skip("the file could not be read")


def offset(cursor: Bookmark) -> int:
    """Say where the row being parsed starts, so that `row_at` can fetch it in a later run."""
    return int(cursor["jsonl"]["offset"])


def row_at(log: str, start: int) -> Row:
    with _open(log, start) as file:
        return _decode(file.readline(MAX_ROW_BYTES)) or {}


def rows(log: str, wanted: Filter | None = None) -> Iterator[Row]:
    """Yield every readable row, from the first."""
    try:
        with _open(log, 0) as file:
            for line, _ in _lines(file):
                if line and (wanted is None or wanted(line)) and (row := _decode(line)):
                    yield row
    except _read_errors(log):
        return


def messages(
    log: str, parse: Callable[[Row], Iterable[Message]], wanted: Filter | None = None
) -> Iterator[Message]:
    """Yield the turns that `parse` finds, passing over rows that it cannot read."""
    for row in rows(log, wanted):
        try:
            for message in parse(row):
                yield message._replace(text=message.text.encode(errors="replace").decode())
        except UNREADABLE:
            continue


def _parse(
    line: bytes, number: int, parse: Callable[[Row], Iterable[Finding]]
) -> Iterator[Finding]:
    row = _decode(line)
    if row is None:
        if line.strip():
            yield Skip(NOT_AN_OBJECT, number)
        if not (row := _salvage(line)):
            return
    try:
        for finding in parse(row):
            if isinstance(finding, Skip):
                yield Skip(finding.reason, number)
            else:
                yield from storable(finding, number)
    except UNREADABLE:
        yield Skip("a row with a missing or mistyped field", number)


def _decode(line: bytes) -> Row | None:
    global _decoded
    _decoded += len(line)
    if _decoded > _BULK:
        import msgspec

        with suppress(ValueError, RecursionError):  # it is stricter, as about lone surrogates
            return row if isinstance(row := msgspec.json.decode(line), dict) else None
    try:
        row = json.loads(line.removeprefix(_BOM).decode())
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _salvage(line: bytes) -> Row | None:
    """Read a row that holds invalid bytes, or was appended to one that a crash cut short."""
    text = line.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        try:
            row = json.loads(text)
        except json.JSONDecodeError as error:
            row = json.loads(text[text.rindex('{"', 0, error.pos + 2) :])
        return row if isinstance(row, dict) else None
    return None


def _lines(file: BinaryIO) -> Iterator[tuple[bytes | None, int]]:
    """Yield each line with its size. A line that is too long is None."""
    while line := file.readline(MAX_ROW_BYTES):
        size = len(line)
        if size < MAX_ROW_BYTES or line.endswith(b"\n"):
            yield line, size
            continue
        while not line.endswith(b"\n") and (line := file.readline(_BLOCK)):
            size += len(line)
        yield None, size


def resume(log: str, cursor: Bookmark) -> dict[str, Any]:
    """Return our place in the log, which is its start unless the file has only grown."""
    place: dict[str, Any] = cursor.setdefault("jsonl", {"offset": 0, "rows": 0})
    if place["offset"] and "seen" in place:
        size, changed, sample = place["seen"]
        now = os.stat(log)
        if (now.st_size, now.st_mtime_ns) != (size, changed) and (
            now.st_size <= size or log.endswith(".zst") or _sample(log, size) != sample
        ):
            cursor.clear()
            return resume(log, cursor)
    return place


def _remember(log: str, place: dict[str, Any]) -> None:
    now = os.stat(log)
    # Bytes that arrived after the last row read must count as growth next time.
    size = now.st_size if log.endswith(".zst") else place["offset"]
    place["seen"] = [size, now.st_mtime_ns, _sample(log, size)]


def _sample(log: str, end: int) -> int:
    """Checksum both ends of what has been read."""
    with open(log, "rb", buffering=0) as file:
        head = file.read(min(end, _SAMPLE))
        file.seek(max(0, end - _SAMPLE))
        return zlib.crc32(head + file.read(min(end, _SAMPLE)))


def _open(log: str, start: int) -> BinaryIO:
    if not os.path.isfile(log):  # opening a pipe would wait for ever
        raise FileNotFoundError(log)
    raw: Any = io.FileIO(log)
    if log.endswith(".zst"):
        import zstandard

        raw = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
    raw.seek(start)
    return io.BufferedReader(raw, _BLOCK)


def _read_errors(log: str) -> tuple[type[Exception], ...]:
    if not log.endswith(".zst"):
        return (OSError,)
    import zstandard

    return OSError, zstandard.ZstdError
