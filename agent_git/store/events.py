"""Events and pending checks. They cannot be rebuilt, so they are kept apart from the index."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any, Literal, NamedTuple

from agent_git.findings import Call, logged_id
from agent_git.model import Struct, UserError
from agent_git.store.database import Database, StoreError, Tables, connect

CheckReason = Literal["15min_check", "agent_rewrite", "file_not_found", "shutdown", "quit"]
FORMAT = 1
_SCHEMA = """
CREATE TABLE writes (
    id INTEGER PRIMARY KEY, agent, model, conversation, call, root, path, written_at,
    UNIQUE (call, agent, path)
);
-- A write's first event has no source. Its second is the outcome of its check.
CREATE TABLE events (
    id INTEGER PRIMARY KEY, write, lines_by_agent, lines_by_user, lines_retained,
    total_lines_checked, source, checked_at, on_time, sent DEFAULT 0
);
CREATE INDEX unsent_events ON events (id) WHERE NOT sent;
CREATE TABLE checks (write INTEGER PRIMARY KEY, due, stretches);
"""
_WRITE = "writes.id, root, path, agent, conversation, call, written_at, model"


class Write(NamedTuple):
    """An edit as the events know it, which they go on doing when the index is rebuilt."""

    id: int
    root: str
    path: str
    call: Call


class StoredEvent(NamedTuple):
    write: Write
    id: int
    lines_by_agent: int | None
    lines_by_user: int | None
    lines_retained: int | None
    total_lines_checked: int | None
    source: CheckReason | None
    checked_at: float | None
    on_time: bool | None  # whether the file was seen near the time when the check was due

    @property
    def time(self) -> float:
        return self.checked_at or self.write.call.time


class PendingCheck(Struct):
    write: Write
    due: float


def _write(number: int, root: str, path: bytes, *call: Any) -> Write:
    return Write(number, root, os.fsdecode(path), Call(*call))


def is_same_call(one: Call, other: Call) -> bool:
    """Compare calls whose short ids different releases may have made unique in different ways."""
    if one.agent != other.agent:
        return False
    # A part after `#` tells apart the edits of one command, and stays.
    plain_ids = {re.sub("@[^#]*", "", call.id) for call in (one, other)}
    return one.id == other.id or (len(plain_ids) == 1 and one.time == other.time)


class Events(Tables):
    def writing(self) -> AbstractContextManager[None]:
        return self._db.writing()

    def add_write(self, call: Call, root: str, path: str) -> Write | None:
        """Store a write. Return None if it has been stored before."""
        logged, name = logged_id(call.id), os.fsencode(path)
        # Whatever we add to an id starts with `#` or `@`, and both sort before `A`.
        query = f"SELECT {_WRITE} FROM writes WHERE call >= ?1 AND call < ?1 || 'A' AND path = ?2"
        earlier = [_write(*row) for row in self._db.execute(query, (logged, name))]
        if any(is_same_call(each.call, call) for each in earlier):
            return None
        row = call.agent, call.model, call.conversation, call.id, root, name, call.time
        cursor = self._db.execute("INSERT INTO writes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        assert cursor.lastrowid
        return Write(cursor.lastrowid, root, path, call)

    def add_first_event(self, write: Write, by_agent: int, by_user: int | None) -> None:
        statement = "INSERT INTO events (write, lines_by_agent, lines_by_user) VALUES (?, ?, ?)"
        self._db.change(statement, write.id, by_agent, by_user)

    def add_check(self, write: Write, due: float, stretches: Iterable[Iterable[object]]) -> None:
        self._db.change("INSERT INTO checks VALUES (?, ?, ?)", write.id, due, json.dumps(stretches))

    def stretches(self, write: Write) -> list[list[Any]]:
        """Return what `add_check` was given, with lists in place of tuples."""
        return list(
            json.loads(self._db.value("SELECT stretches FROM checks WHERE write = ?", write.id))
        )

    def finish_check(
        self,
        write: Write,
        retained: int | None,
        total: int,
        reason: CheckReason,
        now: float,
        on_time: bool,
    ) -> None:
        self._db.change("DELETE FROM checks WHERE write = ?", write.id)
        self._db.change(
            "INSERT INTO events (write, lines_retained, total_lines_checked, source, checked_at,"
            " on_time) VALUES (?, ?, ?, ?, ?, ?)",
            *(write.id, retained, total, reason, now, on_time),
        )

    def shorten_checks(self, delay: float) -> None:
        """Make every check due this long after its write, unless it is due sooner."""
        sooner = "(SELECT written_at + ?1 FROM writes WHERE id = write)"
        self._db.change(f"UPDATE checks SET due = {sooner} WHERE due > {sooner}", delay)

    def pending(self) -> list[PendingCheck]:
        """List the checks that have not run, soonest first."""
        query = f"SELECT due, {_WRITE} FROM checks JOIN writes ON id = write ORDER BY due, id"
        return [
            PendingCheck(write=_write(*write), due=due) for due, *write in self._db.execute(query)
        ]

    def _events(self, condition: str, *values: object) -> list[StoredEvent]:
        columns = [f"events.{name}" for name in StoredEvent._fields if name != "write"]
        query = (
            f"SELECT {', '.join(columns)}, {_WRITE} FROM events JOIN writes ON writes.id = write"
        )
        rows = self._db.execute(f"{query} WHERE {condition} ORDER BY events.id", values)
        return [StoredEvent(_write(*row[len(columns) :]), *row[: len(columns)]) for row in rows]

    def after(self, last_id: int = 0) -> list[StoredEvent]:
        """List events in the order in which they were recorded."""
        return self._events("events.id > ?", last_id)

    def take_unsent(self) -> list[StoredEvent]:
        """Return the events that have not been sent as metrics, and count them as sent."""
        with self.writing():
            unsent = self._events("NOT sent")
            self._db.change("UPDATE events SET sent = 1 WHERE NOT sent")
        return unsent

    def mark_unsent(self, events: Iterable[StoredEvent]) -> None:
        with self.writing():
            self._db.executemany(
                "UPDATE events SET sent = 0 WHERE id = ?", ((e.id,) for e in events)
            )


def _prepare(database: Database, path: str) -> None:
    database.execute("PRAGMA secure_delete = ON")  # a pending check may hold a part of a line
    if database.version == 0:
        with database.writing():
            if database.version == 0:  # another process may have been first
                database.create(_SCHEMA, FORMAT)
    if database.version != FORMAT:
        raise UserError(f"{path} is from a later version of git-agent-blame; please upgrade")


@contextmanager
def open_events(folder: str) -> Iterator[Events]:
    """Open the events in `folder`. A damaged file is never discarded."""
    path = os.path.join(folder, "events.db")
    with closing(connect(path)) as database:
        try:
            _prepare(database, path)
        except StoreError as error:
            raise UserError(f"cannot use {path}: {error}; move it away to start afresh") from error
        yield Events(database)
