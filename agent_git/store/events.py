"""Events and pending checks. They cannot be rebuilt, so they are kept apart from the index."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Literal, NamedTuple

from agent_git.model import UserError
from agent_git.store.database import Index

Source = Literal["15min_check", "agent_rewrite", "file_not_found", "shutdown", "quit"]
FORMAT = 1
OTEL_ENDPOINT = "agent.otelendpoint"  # the setting that names where events are sent
_WAIT_SECONDS = 600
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


class Write(NamedTuple):
    id: int
    agent: str
    model: str | None
    conversation: str
    call: str
    root: str
    path: bytes
    written_at: float


class Event(NamedTuple):
    write: Write
    id: int
    lines_by_agent: int | None
    lines_by_user: int | None
    lines_retained: int | None
    total_lines_checked: int | None
    source: Source | None
    checked_at: float | None
    on_time: bool | None  # whether the file was seen near the time when the check was due


def _prepare(store: Index, path: str) -> None:
    store.execute("PRAGMA secure_delete = ON")  # a pending check may hold a part of a line
    with store.writing():
        version = store.column("PRAGMA user_version")[0]
        if version == 0:
            for statement in _SCHEMA.split(";"):
                store.execute(statement)
            store.execute(f"PRAGMA user_version = {FORMAT}")
        elif version != FORMAT:
            raise UserError(f"{path} is from a later version of git-agent-blame; please upgrade")


@contextmanager
def opened(folder: str) -> Iterator[Index]:
    """Open the events in `folder`, for their owner alone. A damaged file is never discarded."""
    path = os.path.join(folder, "events.db")
    if not os.path.exists(path):
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    store = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, factory=Index)
    with closing(store):
        try:
            _prepare(store, path)
        except sqlite3.DatabaseError as error:
            raise UserError(f"cannot use {path}: {error}; move it away to start afresh") from error
        yield store


def events(store: Index, condition: str = "1", *values: object) -> list[Event]:
    """In the order in which they were recorded."""
    columns = ", ".join(f"events.{name}" for name in Event._fields[1:])
    query = f"SELECT writes.*, {columns} FROM events JOIN writes ON writes.id = write"
    rows = store.execute(f"{query} WHERE {condition} ORDER BY events.id", values)
    width = len(Write._fields)
    return [Event(Write._make(row[:width]), *row[width:]) for row in rows]


def pending(store: Index) -> list[tuple[Write, float]]:
    """Each write that awaits its check, and when that is due; soonest first."""
    query = "SELECT writes.*, due FROM checks JOIN writes ON id = write ORDER BY due, id"
    return [(Write._make(row[:-1]), row[-1]) for row in store.execute(query)]
