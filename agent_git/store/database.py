"""Opens the index, and rebuilds it if it is damaged or from another version."""

import marshal
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_VERSION = 2
_WAIT_SECONDS = 3600
_SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value);
-- What the sources said. Paths are bytes, since git's need not be UTF-8.
CREATE TABLE logs (path BLOB PRIMARY KEY, source, stamp, cursor, relevant);
CREATE INDEX relevant_logs ON logs (relevant, source);
CREATE TABLE skips (log, row, reason, UNIQUE (log, row, reason));
CREATE TABLE conversations (agent, id, log, time, ended, PRIMARY KEY (agent, id, log));
-- An edit whose text we do not keep has a size in place of a body. If that is because git
-- ignores its file, it has no signature either.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY, agent, call, path, conversation, model, time, root, moved_from,
    detail, signature, body, size, log, was_committed, UNIQUE (call, agent, path)
);
CREATE INDEX edits_by_path ON edits (path, time);
CREATE INDEX edits_by_time ON edits (time);
-- Whether an edit replaced its whole file, and a checksum of each line that was there before.
CREATE TABLE backdrops (call, agent, path, overwrites, before, UNIQUE (call, agent, path));
CREATE TABLE touches (agent, call, pattern, time, pending, root, UNIQUE (call, agent, pattern));
CREATE INDEX touches_by_time ON touches (time);
CREATE TABLE traces (id, path, revision, time, style, local, spans, log, UNIQUE (path, id));
CREATE INDEX traces_by_log ON traces (log);
-- What the journal said.
CREATE TABLE made (commit_id TEXT PRIMARY KEY, authored, root, time);
CREATE TABLE replaced (commit_id, old, PRIMARY KEY (commit_id, old));
CREATE INDEX replaced_by_old ON replaced (old);
-- History and the lineage of its lines.
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY, commit_id TEXT UNIQUE, parent, jump, depth, base, merge,
    author, email, authored, committed, subject
);
CREATE INDEX nodes_by_authored ON nodes (authored);
CREATE INDEX nodes_by_committed ON nodes (committed);
CREATE TABLE brought (node, merge, PRIMARY KEY (node, merge)) WITHOUT ROWID;
CREATE INDEX brought_by_merge ON brought (merge);
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, node, depth, committed, path, old_path, old_blob, blob, new_count,
    signature, detail
);
CREATE INDEX versions_by_path ON versions (path, depth, node);
CREATE INDEX versions_by_time ON versions (path, committed);
CREATE INDEX versions_by_node ON versions (node);
-- Commits of a partial clone whose lines cannot be followed, and the objects that they lack.
CREATE TABLE gaps (node INTEGER PRIMARY KEY, objects);
CREATE TABLE origins (version INTEGER PRIMARY KEY, lines);
CREATE TABLE joined (id INTEGER PRIMARY KEY, members);
-- What attribution has done, and has still to do.
CREATE TABLE pending (node INTEGER PRIMARY KEY);
CREATE TABLE spends (evidence, node, remaining, used, PRIMARY KEY (evidence, node)) WITHOUT ROWID;
CREATE INDEX spends_by_node ON spends (node);
CREATE TABLE drafts (commit_id TEXT PRIMARY KEY, note);
-- Answers that hold until a note changes.
CREATE TABLE counts (node INTEGER PRIMARY KEY, counts);
CREATE TABLE totals (node INTEGER PRIMARY KEY, retained, checked);
"""


def pack(value: Any) -> bytes:
    return marshal.dumps(value)


def unpack(data: bytes) -> Any:
    return marshal.loads(data)


class Index(sqlite3.Connection):
    persistent = True

    def get(self, name: str, default: Any = None) -> Any:
        row = self.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
        return unpack(row[0]) if row else default

    def put(self, name: str, value: Any) -> None:
        if self.get(name) != value:
            self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, pack(value)))

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(query, values)]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One writer at a time, all or nothing. The lock dies with its process."""
        if self.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self:
            yield


def _connect(path: str) -> Index:
    index = sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, factory=Index)
    try:
        index.execute("PRAGMA synchronous = OFF")
        index.execute("PRAGMA cache_size = -16000")
        # Truncating the journal costs less for each process than setting up a write-ahead log.
        index.execute("PRAGMA journal_mode = TRUNCATE")
        with index.writing():
            version = index.column("PRAGMA user_version")[0]
            if version == 0:
                for statement in _SCHEMA.split(";"):
                    index.execute(statement)
                index.execute(f"PRAGMA user_version = {_VERSION}")
            elif version != _VERSION:
                raise sqlite3.DatabaseError("the index is from another version")
    except sqlite3.Error:
        index.close()
        raise
    return index


def is_damage(error: sqlite3.Error) -> bool:
    """Tell a damaged file from a full disk or a missing permission."""
    name = getattr(error, "sqlite_errorname", "SQLITE_NOTADB")
    return name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))


def discard(folder: str) -> None:
    for name in ("index.db", "index.db-journal"):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))


def open_index(folder: str) -> Index:
    """Open the index in `folder`. It holds agents' text, so only its owner may read it."""
    path = os.path.join(folder, "index.db")
    os.makedirs(folder, 0o700, exist_ok=True)
    if not os.path.exists(path):  # closing any descriptor would drop this process's locks
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
    return _connect(path)


def scratch_index() -> Index:
    """An index that ends with the process, for a repository that cannot be written."""
    index = _connect(":memory:")
    index.persistent = False
    return index
