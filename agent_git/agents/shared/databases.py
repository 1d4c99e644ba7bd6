"""Reads agents' SQLite databases in place, without disturbing the agent."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, TypeVar

from agent_git.agents.protocol import Scope
from agent_git.findings import Skip

Query = Callable[..., list[Any]]  # takes SQL and its values, and returns all the rows
Item = TypeVar("Item")

UNREADABLE_DATABASE = Skip("the database could not be read")

_WAIT_SECONDS = 0.2


def read(
    path: str, tables: tuple[str, ...], use: Callable[[Query], Iterable[Item]], *on_error: Item
) -> Iterator[Item]:
    """Yield what `use` makes of a database, and then `on_error` if SQLite fails.

    It can only read, and only these tables: agents keep their login secrets in the same file.
    """

    def authorize(action: int, table: str | None, *_: object) -> int:
        denied = action == sqlite3.SQLITE_READ and table not in (*tables, "sqlite_master")
        return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK

    try:
        with closing(sqlite3.connect(_uri(path), timeout=_WAIT_SECONDS, uri=True)) as connection:
            connection.set_authorizer(authorize)
            yield from use(query_of(connection))
    except sqlite3.Error:
        yield from on_error


def query_of(connection: sqlite3.Connection) -> Query:
    """Fetch every answer whole, so that no lock is held while we work on it."""
    connection.text_factory = lambda data: data.decode(errors="replace")
    return lambda sql, *values: connection.execute(sql, values).fetchall()


def roots_as_json(scope: Scope) -> list[str]:
    """Spell the start of a path inside each worktree as JSON does, to search a column for it."""
    return [json.dumps(root + os.sep, ensure_ascii=False)[1:-1] for root in scope.roots]


def _uri(path: str) -> str:
    escaped = os.path.abspath(path).translate({ord(c): f"%{ord(c):X}" for c in "%?#"})
    uri = f"file:///{escaped.replace(os.sep, '/').lstrip('/')}?mode=ro"
    if os.path.exists(f"{path}-wal"):
        return uri
    # This takes no lock and makes no side files. If the agent writes meanwhile and spoils the read,
    # the file has changed, and so is read again.
    return f"{uri}&immutable=1"
