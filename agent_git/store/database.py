"""A connection to one of our SQLite files: transactions, waiting for others, and kinds of error."""

import marshal
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

StoreError = sqlite3.Error

_LONGEST_WAIT_SECONDS = 3600
_SILENT_WAIT_SECONDS = 0.5
# Another process shuts readers out for a moment while it commits. That is no reason to give up.
_SHORTEST_WAIT_SECONDS = 0.05
_UNWRITABLE = ("CANTOPEN", "FULL", "IOERR", "PERM", "READONLY")


def pack(value: Any) -> bytes:
    """Turn plain tuples, lists, dictionaries, numbers and text into bytes for one column."""
    return marshal.dumps(value)


def unpack(data: bytes) -> Any:
    return marshal.loads(data)


def _is_among(error: BaseException, *codes: str) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(tuple(f"SQLITE_{code}" for code in codes))


def is_corruption(error: BaseException) -> bool:
    return _is_among(error, "CORRUPT", "NOTADB")


def is_busy(error: BaseException) -> bool:
    """Say whether we gave up waiting for another process."""
    return _is_among(error, "BUSY")


def is_unwritable(error: BaseException) -> bool:
    """Say whether the cause is a full disk or a missing permission."""
    return _is_among(error, *_UNWRITABLE)


class Database(sqlite3.Connection):
    """Use `connect` to make one."""

    _patience: float | None = None  # the seconds left to wait for others; None for no limit
    _on_wait: Callable[[], None] | None = None

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    def row(self, query: str, *values: Any) -> Any:
        """Return the first row, or None."""
        return self.execute(query, values).fetchone()

    def value(self, query: str, *values: Any) -> Any:
        """Return the first value of the first row, or None."""
        row = self.row(query, *values)
        return row[0] if row else None

    def has(self, query: str, *values: Any) -> bool:
        return self.row(query, *values) is not None

    def change(self, statement: str, *values: Any) -> bool:
        """Run a statement, and say whether it changed any row."""
        return self.execute(statement, values).rowcount > 0

    def set_patience(
        self, seconds: float | None, on_wait: Callable[[], None] | None = None
    ) -> None:
        """Wait for others this long in all. With no limit, tell `on_wait` of a long wait."""
        self._patience, self._on_wait = seconds, on_wait
        self._wait_at_most(_LONGEST_WAIT_SECONDS if seconds is None else seconds)

    def _wait_at_most(self, seconds: float) -> None:
        self.execute(f"PRAGMA busy_timeout = {int(1000 * max(seconds, _SHORTEST_WAIT_SECONDS))}")

    def run_in_turn(self, statement: str) -> Any:
        """Run a statement that may have to wait for a writer, and return its first row."""
        if self._on_wait and self._patience is None:
            self._wait_at_most(_SILENT_WAIT_SECONDS)
            try:
                return self.row(statement)
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise
                self._on_wait()
                self._on_wait = None
            finally:
                self._wait_at_most(_LONGEST_WAIT_SECONDS)
        began = time.monotonic()
        row = self.row(statement)
        if self._patience is not None:
            self.set_patience(self._patience - (time.monotonic() - began))
        return row

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time, all or nothing. The lock dies with its process."""
        if self.in_transaction:
            yield
            return
        self.run_in_turn("BEGIN IMMEDIATE")
        # From here on only readers can be in our way, and each of them for a moment.
        self._wait_at_most(_LONGEST_WAIT_SECONDS)
        try:
            with self:
                yield
        finally:
            self.set_patience(self._patience, self._on_wait)

    @property
    def version(self) -> int:
        return int(self.run_in_turn("PRAGMA user_version")[0])

    def create(self, schema: str, version: int) -> None:
        # `executescript` would commit the transaction that keeps other processes out.
        for statement in schema.split(";"):
            self.execute(statement)
        self.execute(f"PRAGMA user_version = {version}")


def connect(path: str) -> Database:
    """Open a file that only its owner may read, or `:memory:`."""
    # Closing any descriptor of an existing file would drop this process's locks on it.
    if path != ":memory:" and not os.path.exists(path):
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    return sqlite3.connect(
        path, timeout=_LONGEST_WAIT_SECONDS, isolation_level=None, factory=Database
    )


class Tables:
    """The base of each class that owns some tables."""

    def __init__(self, database: Database) -> None:
        self._db = database
