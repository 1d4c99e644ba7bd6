"""Turns the index's edits into events, and sets a check for each."""

import json
import os
import time
from array import array
from collections.abc import Iterator

from agent_git.attribution.evidence import Step
from agent_git.events import edit_lines
from agent_git.git.paths import matches
from agent_git.store.database import Index, unpack
from agent_git.store.events import Write

_EDITS = "edits LEFT JOIN backdrops USING (call, agent, path)"
_SAME_FILE = "path = ? AND root = ?"


def _lines(packed: bytes | None) -> list[int] | None:
    return None if packed is None else array("I", packed).tolist()


def _steps(body: bytes) -> list[Step]:
    return [Step(*step) for step in unpack(body)[0]]


def next_overwrite(index: Index, write: Write) -> tuple[float, list[int] | None] | None:
    """When an agent next replaced the whole file, and its lines just before, if known."""
    own = "SELECT id FROM edits WHERE call = ? AND agent = ? AND path = ?"
    number = next(iter(index.column(own, write.call, write.agent, write.path)), 1 << 62)
    later = f"{_SAME_FILE} AND time >= ? AND (time > ? OR id > ?) AND overwrites"
    row = index.execute(
        f"SELECT time, before FROM {_EDITS} WHERE {later} ORDER BY time, id LIMIT 1",
        (write.path, write.root, write.written_at, write.written_at, number),
    ).fetchone()
    return (row[0], _lines(row[1])) if row else None


def texts(index: Index, write: Write, other: float) -> Iterator[bytes]:
    """The old and new text of the edits to a file at the time of a write, or at one `other`."""
    query = f"SELECT body FROM edits WHERE {_SAME_FILE} AND time IN (?, ?) AND body NOTNULL"
    for body in index.column(query, write.path, write.root, write.written_at, other):
        for step in _steps(body):
            yield from (step.before, step.after)


def _previous(index: Index, write: Write) -> tuple[float, list[int] | None] | None:
    """When an agent last wrote the file, and the lines that it left, if known."""
    earlier = f"{_SAME_FILE} AND time <= ? AND (time < ? OR id < ?)"
    row = index.execute(
        f"SELECT time, before, body FROM {_EDITS} WHERE {earlier} ORDER BY time DESC, id DESC",
        (write.path, write.root, write.written_at, write.written_at, write.id),
    ).fetchone()
    if not row:
        return None
    then, before, body = row
    return then, edit_lines.replay(_lines(before), _steps(body)) if body else None


def _commanded(index: Index, write: Write, since: float) -> bool:
    """Say whether an agent's command may have written the file in between."""
    query = "SELECT DISTINCT pattern FROM touches WHERE time > ? AND time < ? AND root = ?"
    patterns = index.column(query, since, write.written_at, write.root)
    return any(matches(os.fsdecode(write.path), os.fsdecode(pattern)) for pattern in patterns)


def _measure(index: Index, write: Write) -> tuple[list[edit_lines.Stretch], int | None]:
    """Return what an edit wrote, and how many lines others had added since the previous one."""
    query = f"SELECT before, body FROM {_EDITS} WHERE id = ?"
    packed, body = index.execute(query, (write.id,)).fetchone()
    before, steps = _lines(packed), _steps(body)
    then, left = _previous(index, write) or (0, None)
    by_user = 0 if before == [] else None
    if before and left is not None:
        count = len(edit_lines.added(left, before))
        by_user = None if count and _commanded(index, write, then) else count
    if before is None and steps and steps[0].style == "overwrite":
        before = left
    return edit_lines.stretches(before, steps), by_user


def record(index: Index, store: Index, edits: list[int], since: float, delay: float) -> None:
    """Record the edits, by id, that have no event yet. Those from `since` on get a check."""
    columns = "id, agent, model, conversation, call, root, path, time"
    for number in edits:
        row = index.execute(f"SELECT {columns} FROM edits WHERE id = ?", (number,)).fetchone()
        new = store.execute(
            "INSERT OR IGNORE INTO writes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row[1:]
        )
        if not new.rowcount:
            continue
        write = Write._make(row)
        written, by_user = _measure(index, write)
        store.execute(
            "INSERT INTO events (write, lines_by_agent, lines_by_user) VALUES (?, ?, ?)",
            (new.lastrowid, sum(len(stretch.added) for stretch in written), by_user),
        )
        # Some logs round their times down to the second.
        if write.written_at >= since or write.written_at == since // 1:
            due = min(write.written_at, time.time()) + delay
            check = new.lastrowid, due, json.dumps(written)
            store.execute("INSERT INTO checks VALUES (?, ?, ?)", check)
