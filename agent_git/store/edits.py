"""Agents' edits, and the commands that may have made edits which no log shows."""

import os
from array import array
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from agent_git.findings import Call, EditText, Replacement
from agent_git.model import Struct
from agent_git.store.database import Tables, pack, unpack

SCHEMA = """
-- An edit whose text we do not keep has a size in its place. If that is because git ignores its
-- file, it has no signature either.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY, agent, conversation, call, time, model, path, root, moved_from, log,
    detail, was_committed, signature, size, text, UNIQUE (call, agent, path)
);
CREATE INDEX edits_by_path ON edits (path, time);
CREATE INDEX edits_by_time ON edits (time);
-- Whether an edit replaced its whole file, and a checksum of each line that was there before.
CREATE TABLE earlier_files (call, agent, path, overwrites, lines, UNIQUE (call, agent, path));
CREATE TABLE possible_edits (
    agent, call, pattern, time, pending, root, UNIQUE (call, agent, pattern)
);
CREATE INDEX possible_edits_by_time ON possible_edits (time);
"""
_LISTED = """
SELECT id, agent, conversation, call, time, model, path, root, moved_from, log, signature,
was_committed FROM edits
"""
_WITH_EARLIER_FILE = "edits JOIN earlier_files USING (call, agent, path)"
_CAPTURE_SECONDS = 5  # between a command's time in its log and in our hook, if they share no id


class NewEdit(NamedTuple):
    call: Call
    path: str  # git's name for it
    root: str  # the worktree
    moved_from: str | None
    log: str
    detail: int  # of two accounts of one edit, the one with more is kept
    signature: bytes | None
    text: EditText | None
    size: tuple[int, int] | None  # the lines added and removed, if there is no text
    overwrites: bool
    earlier_lines: list[int] | None  # checksums of the whole file before, if known


class StoredEdit(NamedTuple):
    """An edit without its text, which is loaded only for those that matter."""

    id: int
    call: Call
    path: str
    root: str
    moved_from: str | None
    log: str
    signature: bytes | None  # checksums of the changed lines; None if git ignores the file
    was_committed: bool  # set only once its text is gone

    @property
    def time(self) -> float:
        return self.call.time

    @property
    def evidence(self) -> str:
        """Its name among the spends."""
        return f"edit {self.id}"


class StoredPossibleEdit(Struct):
    call: str
    pattern: str  # a file, a folder or a glob
    time: float
    root: str

    @property
    def evidence(self) -> str:
        return f"command {self.call} {self.pattern!a}"


def _pack_text(text: EditText) -> bytes:
    return pack(([tuple(each) for each in text.replacements], text.proposed))


def _unpack_text(packed: bytes) -> EditText:
    replacements, proposed = unpack(packed)
    return EditText([Replacement(*each) for each in replacements], proposed)


@lru_cache(2048)  # a backfill meets the same recent edits at one commit after another
def _stored_edit(row: tuple[Any, ...]) -> StoredEdit:
    number, *call, path, root, moved_from, log, signature, was_committed = row
    moved_from = moved_from and os.fsdecode(moved_from)
    return StoredEdit(
        number,
        Call(*call),
        os.fsdecode(path),
        root,
        moved_from,
        os.fsdecode(log),
        signature,
        bool(was_committed),
    )


class Edits(Tables):
    def _where(self, condition: str, *values: object) -> Iterator[StoredEdit]:
        return map(_stored_edit, self._db.execute(f"{_LISTED} WHERE {condition}", values))

    def add(self, edit: NewEdit) -> bool:
        """Store an edit, and say whether it is new or is now known in more detail."""
        call, path = edit.call, os.fsencode(edit.path)
        lines = None if edit.earlier_lines is None else array("I", edit.earlier_lines).tobytes()
        self._db.change(
            "INSERT INTO earlier_files VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " lines = IFNULL(lines, excluded.lines), overwrites = overwrites & excluded.overwrites",
            *(call.id, call.agent, path, edit.overwrites, lines),
        )
        return self._db.change(
            "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET (model, log, detail, signature, size, text) ="
            " (excluded.model, excluded.log, excluded.detail, excluded.signature, excluded.size,"
            " excluded.text) WHERE excluded.detail > detail",
            *(*call, path, edit.root, edit.moved_from and os.fsencode(edit.moved_from)),
            *(os.fsencode(edit.log), edit.detail, edit.signature),
            edit.size and pack(edit.size),
            edit.text and _pack_text(edit.text),
        )

    def retract(self, call: Call) -> None:
        """Empty the edits of a call that turns out not to have been carried out."""
        statement = "UPDATE edits SET signature = x'', text = ? WHERE call = ? AND agent = ?"
        self._db.change(statement, _pack_text(EditText([], None)), call.id, call.agent)

    def erase_text(self, edit: StoredEdit, size: tuple[int, int], is_ignored: bool) -> None:
        self._db.change(
            "UPDATE edits SET text = NULL, size = ?, was_committed = EXISTS ("
            "SELECT 1 FROM spends WHERE evidence = ? AND used) WHERE id = ?",
            *(pack(size), edit.evidence, edit.id),
        )
        if is_ignored:
            self._db.change("UPDATE edits SET signature = NULL WHERE id = ?", edit.id)
            self._db.change(
                "UPDATE earlier_files SET lines = NULL WHERE call = ? AND agent = ? AND path = ?",
                *(edit.call.id, edit.call.agent, os.fsencode(edit.path)),
            )
        else:  # with the lowest detail, the text comes back if the log does
            self._db.change("UPDATE edits SET signature = x'', detail = -1 WHERE id = ?", edit.id)

    def text(self, edit: StoredEdit) -> EditText | None:
        packed = self._db.value("SELECT text FROM edits WHERE id = ?", edit.id)
        return _unpack_text(packed) if packed else None

    def size(self, edit: StoredEdit) -> tuple[int, int]:
        """Count the lines that an edit added and removed."""
        if text := self.text(edit):
            return text.size
        added, removed = unpack(self._db.value("SELECT size FROM edits WHERE id = ?", edit.id))
        return added, removed

    def earlier_lines(self, edit: StoredEdit) -> list[int] | None:
        """Return a checksum of each line that the file had before, if the log showed them."""
        packed = self._db.value(f"SELECT lines FROM {_WITH_EARLIER_FILE} WHERE id = ?", edit.id)
        return None if packed is None else array("I", packed).tolist()

    def any(self) -> bool:
        return self._db.has("SELECT 1 FROM edits")

    def any_committed_and_erased(self) -> bool:
        return self._db.has("SELECT 1 FROM edits WHERE was_committed")

    def all(self) -> Iterator[StoredEdit]:
        return self._where("1 ORDER BY id")

    def with_text(self, latest: int = -1) -> list[StoredEdit]:
        """List all edits whose text is stored, or the `latest` few, newest first."""
        return list(self._where("text NOTNULL ORDER BY id DESC LIMIT ?", latest))

    def committed(self) -> Iterator[StoredEdit]:
        """Yield the edits of which some line has reached a commit."""
        used = "SELECT 1 FROM spends WHERE evidence = 'edit ' || edits.id AND used"
        return self._where(f"was_committed OR EXISTS ({used})")

    def of_conversation(self, agent: str, conversation: str, until: float) -> list[StoredEdit]:
        return list(
            self._where("agent = ? AND conversation = ? AND time < ?", agent, conversation, until)
        )

    def of_file(self, path: str, since: float, until: float) -> Iterator[StoredEdit]:
        """Yield a file's edits between two times, newest first."""
        condition = "path = ? AND time > ? AND time < ? ORDER BY time DESC"
        return self._where(condition, os.fsencode(path), since, until)

    def latest_time(self, until: float) -> float | None:
        latest: float | None = self._db.value("SELECT MAX(time) FROM edits WHERE time < ?", until)
        return latest

    def recent_unspent(self, since: float, until: float, count: int, node: int) -> list[StoredEdit]:
        """Of the latest edits between two times, list those that no other commit has used up."""
        recent = "SELECT id FROM edits WHERE time > ? AND time < ? ORDER BY time DESC LIMIT ?"
        used_up = (
            "SELECT 1 FROM spends WHERE evidence = 'edit ' || id AND node != ? AND used"
            " AND remaining = x''"
        )
        condition = f"id IN ({recent}) AND NOT EXISTS ({used_up})"
        return list(self._where(condition, since, until, count, node))

    def added_after(self, last_id: int, since: float) -> list[StoredEdit]:
        """List the edits with text that were stored after another, and made from a time on."""
        # The plus keeps SQLite from walking the index of times, where few ids would do.
        return list(
            self._where("id > ? AND +time >= ? AND text NOTNULL ORDER BY time, id", last_id, since)
        )

    def made_at(self, path: str, root: str, *times: float) -> list[StoredEdit]:
        among = ", ".join("?" * len(times))
        return list(
            self._where(
                f"path = ? AND root = ? AND time IN ({among})", os.fsencode(path), root, *times
            )
        )

    def previous(self, edit: StoredEdit) -> StoredEdit | None:
        """Find the edit to the same file that came just before."""
        earlier = "path = ?1 AND root = ?2 AND time <= ?3 AND (time < ?3 OR id < ?4)"
        values = os.fsencode(edit.path), edit.root, edit.time, edit.id
        return next(self._where(f"{earlier} ORDER BY time DESC, id DESC LIMIT 1", *values), None)

    def next_overwrite(
        self, path: str, root: str, time: float, after_id: int | None
    ) -> StoredEdit | None:
        """Find the first edit to replace a whole file after a time, or at it and after an id."""
        later = "path = ?1 AND root = ?2 AND time >= ?3 AND (time > ?3 OR id > ?4)"
        overwrites = (
            "SELECT 1 FROM earlier_files AS f WHERE overwrites"
            " AND (f.call, f.agent, f.path) = (edits.call, edits.agent, edits.path)"
        )
        condition = f"{later} AND EXISTS ({overwrites}) ORDER BY time, id LIMIT 1"
        return next(self._where(condition, os.fsencode(path), root, time, after_id), None)

    def by_agent(self) -> dict[str, tuple[int, float]]:
        """Map each agent to the number of its edits and the time of the last."""
        rows = self._db.execute("SELECT agent, COUNT(*), MAX(time) FROM edits GROUP BY agent")
        return {agent: (count, latest) for agent, count, latest in rows}

    def captured_paths(self, command: StoredPossibleEdit) -> set[str]:
        """The files in which live capture saw what a command wrote."""
        paths = self._db.column(
            f"SELECT path FROM {_WITH_EARLIER_FILE} WHERE length(lines) AND (call = ?1"
            " OR time BETWEEN ?2 - ?3 AND ?2 + ?3 AND call GLOB 'hook-*'"
            " AND agent IN (SELECT agent FROM possible_edits WHERE call = ?1))",
            *(command.call, command.time, _CAPTURE_SECONDS),
        )
        return set(map(os.fsdecode, paths))


class PossibleEdits(Tables):
    def add(self, call: Call, pattern: str, root: str, pending: bool) -> bool:
        """Store one path that a call may have written, and say whether that is news."""
        return self._db.change(
            "INSERT OR IGNORE INTO possible_edits VALUES (?, ?, ?, ?, ?, ?)",
            *(call.agent, call.id, os.fsencode(pattern), call.time, pending, root),
        )

    def withdraw_pending(self, call: Call) -> None:
        statement = "DELETE FROM possible_edits WHERE call = ? AND agent = ? AND pending"
        self._db.change(statement, call.id, call.agent)

    def any_pending(self, since: float) -> bool:
        return self._db.has("SELECT 1 FROM possible_edits WHERE time > ? AND pending", since)

    def between(self, since: float, until: float, latest: int = -1) -> list[StoredPossibleEdit]:
        """List those from one time up to another, newest first."""
        query = "SELECT call, pattern, time, root FROM possible_edits WHERE time >= ? AND time < ?"
        rows = self._db.execute(f"{query} ORDER BY time DESC LIMIT ?", (since, until, latest))
        return [
            StoredPossibleEdit(call=call, pattern=os.fsdecode(pattern), time=time, root=root)
            for call, pattern, time, root in rows
        ]
