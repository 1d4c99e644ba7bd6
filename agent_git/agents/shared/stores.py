"""Read the stores that are not line-by-line logs: SQLite databases and whole JSON files."""

import json
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any, TypeGuard, TypeVar

from agent_git.agents.listing import entries
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.formats.fields import UNREADABLE, absolute

if TYPE_CHECKING:
    from sqlite3 import Connection

Query = Callable[..., list[Any]]
Item = TypeVar("Item")

_WAIT_SECONDS = 0.2


def files(folder: str, *endings: str, depth: int = 0) -> Iterator[str]:
    """List the files with one of these endings, down to `depth` folders below."""
    for entry in entries(folder):
        if entry.name.endswith(endings) and entry.is_file():
            yield entry.path
        elif depth and entry.is_dir():
            yield from files(entry.path, *endings, depth=depth - 1)


def content(path: str) -> bytes:
    """Read a file. One that is missing or unreadable is empty."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read()
    return b""


def decode(data: Any) -> dict[str, Any]:
    """Decode a JSON object. Anything else gives an empty one."""
    try:
        value = json.loads(data)
    except (TypeError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def dig(value: Any, *keys: str | int) -> Any:
    """Follow optional keys into a JSON value, giving None where the trail ends."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def items(value: Any, key: str) -> list[Any]:
    """Return an optional list from a JSON object."""
    found = dig(value, key)
    return found if isinstance(found, list) else []


def is_folder(value: object) -> TypeGuard[str]:
    """Say whether a logged value can be the folder that an agent ran in."""
    try:
        return bool(absolute(value)) and os.path.isabs(str(value))
    except UNREADABLE:
        return False


def checksum(value: str) -> int:
    return zlib.crc32(value.encode())


def first_seen(cursor: Bookmark, key: str, now: float) -> float:
    """Date an undated call by its file's clock when first read: never too early, and stable."""
    return float(cursor.setdefault("first_seen", {}).setdefault(key, now))


def modified(path: str) -> float:
    """Say when a file, or the write-ahead log beside it, last changed."""
    return max(map(os.path.getmtime, filter(os.path.exists, (path, path + "-wal"))), default=0.0)


def spellings(scope: Scope) -> list[str]:
    """Give the start of a path inside each worktree as JSON spells it, for SQL's `instr`."""
    return [json.dumps(root + os.sep, ensure_ascii=False)[1:-1] for root in scope.roots]


def database(
    path: str, tables: tuple[str, ...], read: Callable[[Query], Iterable[Item]], *on_error: Item
) -> Iterator[Item]:
    """Let `read` query a database in place, read-only, and no table but those named.

    Agents keep their login secrets in the same file.
    """
    import sqlite3

    def authorize(action: int, table: str | None, *_: object) -> int:
        denied = action == sqlite3.SQLITE_READ and table not in (*tables, "sqlite_master")
        return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK

    name = os.path.abspath(path).translate({ord(c): f"%{ord(c):X}" for c in "%?#"})
    uri = f"file:///{name.replace(os.sep, '/').lstrip('/')}?mode=ro"
    # Take no lock and make no side files. A write that spoils this read brings another read.
    if not os.path.exists(f"{path}-wal"):
        uri += "&immutable=1"
    try:
        with closing(sqlite3.connect(uri, timeout=_WAIT_SECONDS, uri=True)) as connection:
            connection.set_authorizer(authorize)
            yield from read(querier(connection))
    except sqlite3.Error:
        yield from on_error


def querier(connection: "Connection") -> Query:
    """Fetch every answer whole, so that no lock is held while we work on it."""
    connection.text_factory = lambda data: data.decode(errors="replace")
    return lambda sql, *values: connection.execute(sql, values).fetchall()
