"""The logs that have been read, the conversations in them, and the rows that were skipped."""

import os
from typing import TYPE_CHECKING

from agent_git.model import Struct
from agent_git.store.database import Tables

if TYPE_CHECKING:
    from agent_git.findings import Conversation, Skip

SCHEMA = """
-- Paths are bytes here and in every table, since git's need not be UTF-8.
-- A log's stamp changes whenever the file does, and is NULL once the file has gone.
CREATE TABLE logs (path BLOB PRIMARY KEY, source, stamp, bookmark, relevant);
CREATE INDEX relevant_logs ON logs (relevant, source);
CREATE TABLE skips (log, row, reason, UNIQUE (log, row, reason));
CREATE TABLE conversations (agent, id, log, time, ended, PRIMARY KEY (agent, id, log));
"""
START = "{}"  # the bookmark of a log that has not been read


class ConversationLog(Struct):
    """One of the logs that hold a conversation."""

    agent: str
    conversation: str
    source: str
    path: str
    stamp: str | None
    time: float


class Logs(Tables):
    def stamps(self, source: str) -> dict[str, str]:
        """Map each of a source's logs that concerns this repository, and exists, to its stamp."""
        query = "SELECT path, stamp FROM logs WHERE relevant = 1 AND source = ? AND stamp NOTNULL"
        return {os.fsdecode(path): stamp for path, stamp in self._db.execute(query, (source,))}

    def all_stamps(self) -> list[str | None]:
        """Return a value that changes whenever more of this repository's logs has been read."""
        return self._db.column("SELECT stamp FROM logs WHERE relevant = 1 ORDER BY path")

    def place(self, log: str) -> tuple[str | None, str]:
        """Return the stamp that a log had when it was last read, and the bookmark in it."""
        row = self._db.row("SELECT stamp, bookmark FROM logs WHERE path = ?", os.fsencode(log))
        return row or (None, START)

    def set_place(self, log: str, source: str, stamp: str, bookmark: str, relevant: bool) -> None:
        self._db.change(
            "INSERT INTO logs VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (stamp, bookmark,"
            " relevant) = (excluded.stamp, excluded.bookmark, relevant OR excluded.relevant)",
            *(os.fsencode(log), source, stamp, bookmark, relevant),
        )

    def mark_gone(self, log: str) -> None:
        self._db.change("UPDATE logs SET stamp = NULL WHERE path = ?", os.fsencode(log))

    def rewind_gone(self) -> None:
        """Have a log that has gone be read from its start, should it come back."""
        self._db.change("UPDATE logs SET bookmark = ? WHERE stamp IS NULL", START)

    def count(self, source: str) -> tuple[int, int]:
        """Count a source's logs, and those of them that concern this repository."""
        query = "SELECT COUNT(*), TOTAL(relevant) FROM logs WHERE source = ?"
        total, relevant = self._db.row(query, source)
        return total, int(relevant)

    def relevant(self, source: str) -> list[str]:
        query = "SELECT path FROM logs WHERE source = ? AND relevant"
        return [os.fsdecode(path) for path in self._db.column(query, source)]

    def source_of(self, log: str) -> str | None:
        """Name the source of a log that still exists."""
        query = "SELECT source FROM logs WHERE path = ? AND stamp NOTNULL"
        source: str | None = self._db.value(query, os.fsencode(log))
        return source

    def add_conversation(self, log: str, conversation: "Conversation") -> None:
        agent, name, time, ended, _ = conversation
        statement = "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)"
        self._db.change(statement, agent, name, os.fsencode(log), time, ended)

    def conversations(self) -> list[ConversationLog]:
        """List each conversation's logs, its own before its subagents', which lie deeper."""
        rows = self._db.execute(
            "SELECT agent, id, source, log, stamp, time FROM conversations"
            " JOIN logs ON log = path ORDER BY LENGTH(log), log"
        )
        return [
            ConversationLog(
                agent=agent,
                conversation=name,
                source=source,
                path=os.fsdecode(log),
                stamp=stamp,
                time=time,
            )
            for agent, name, source, log, stamp, time in rows
        ]

    def of_conversation(self, agent: str, conversation: str) -> list[str]:
        query = "SELECT log FROM conversations WHERE agent = ? AND id = ?"
        return [os.fsdecode(log) for log in self._db.column(query, agent, conversation)]

    def has_ended(self, agent: str, conversation: str, since: float, until: float) -> bool:
        query = "SELECT 1 FROM conversations WHERE agent = ? AND id = ? AND ended"
        return self._db.has(f"{query} AND time BETWEEN ? AND ?", agent, conversation, since, until)

    def has_any_ended(self, since: float) -> bool:
        return self._db.has("SELECT 1 FROM conversations WHERE ended AND time >= ?", since)

    def add_skip(self, log: str, skip: "Skip") -> None:
        statement = "INSERT OR IGNORE INTO skips VALUES (?, ?, ?)"
        self._db.change(statement, os.fsencode(log), skip.row or 0, skip.reason)

    def clear_skips(self, log: str) -> None:
        self._db.change("DELETE FROM skips WHERE log = ?", os.fsencode(log))

    def skips(self) -> "dict[str, list[Skip]]":
        """Map each log to what was skipped in it, in the order of its rows."""
        from agent_git.findings import Skip

        found: dict[str, list[Skip]] = {}
        for log, row, reason in self._db.execute("SELECT * FROM skips ORDER BY log, row"):
            found.setdefault(os.fsdecode(log), []).append(Skip(reason, row or None))
        return found

    def count_skips(self) -> int:
        return int(self._db.value("SELECT COUNT(*) FROM skips"))
