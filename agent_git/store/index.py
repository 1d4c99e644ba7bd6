"""The index: a cache in git's common directory, all of which can be rebuilt."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from agent_git.files import remove_file
from agent_git.store import journal, logs, nodes, versions, work
from agent_git.store.database import Database, StoreError, connect
from agent_git.store.state import State

if TYPE_CHECKING:
    from agent_git.store.edits import Edits, PossibleEdits
    from agent_git.store.sidecars import Sidecars

_VERSION = 3
_FILE = "index.db"
_BY_NODE = ("gaps", "versions", "queue", "spends", "counts", "totals")


class Index:
    """Each attribute owns some tables. Those that a plain blame never needs load on first use."""

    def __init__(self, database: Database, is_persistent: bool) -> None:
        self._db, self.is_persistent = database, is_persistent
        self.state = State(database)
        self.logs = logs.Logs(database)
        self.journal = journal.Journal(database)
        self.nodes = nodes.Nodes(database)
        self.versions = versions.Versions(database)
        self.queue = work.Queue(database)
        self.spends = work.Spends(database)
        self.drafts = work.Drafts(database)
        self.sums = work.Sums(database)

    @cached_property
    def edits(self) -> "Edits":
        from agent_git.store.edits import Edits

        return Edits(self._db)

    @cached_property
    def possible_edits(self) -> "PossibleEdits":
        from agent_git.store.edits import PossibleEdits

        return PossibleEdits(self._db)

    @cached_property
    def sidecars(self) -> "Sidecars":
        from agent_git.store.sidecars import Sidecars

        return Sidecars(self._db)

    def writing(self) -> AbstractContextManager[None]:
        return self._db.writing()

    def close(self) -> None:
        self._db.close()

    def drop_history(
        self, first_node: int = 0, first_origin: int = 0, first_version: int = 0
    ) -> None:
        """Forget the commits from one on, with the versions and origins that begin in them."""
        self._db.change("DELETE FROM origins WHERE version >= ?", first_version)
        self._db.change("DELETE FROM joined WHERE id <= ?", -first_origin)
        for table in _BY_NODE:
            self._db.change(f"DELETE FROM {table} WHERE node >= ?", first_node)
        self._db.change("DELETE FROM merged WHERE merge >= ?", first_node)
        self._db.change("DELETE FROM nodes WHERE id >= ?", first_node)

    def vacuum_if_needed(self) -> None:
        """Rewrite the file after an erasure, since SQLite leaves deleted text in it."""
        if self.state.needs_vacuum:
            with suppress(StoreError):  # on a full disk, or beside a writer, the next run does it
                self._db.execute("VACUUM")
                self.state.needs_vacuum = False

    def _start_afresh(self) -> None:
        """Create the tables, in place of any that another version of ours has left."""
        from agent_git.store import edits, sidecars

        tables = self._db.column("SELECT name FROM sqlite_master WHERE type = 'table'")
        for table in tables:
            self._db.execute(f'DROP TABLE "{table}"')
        schemas = [part.SCHEMA for part in (logs, edits, sidecars, journal, nodes, versions, work)]
        self._db.create(
            "".join(schemas) + "CREATE TABLE state (name TEXT PRIMARY KEY, value)", _VERSION
        )
        self.state.needs_vacuum = bool(tables)

    def _prepare(self) -> "Index":
        is_current = self._db.version == _VERSION
        self._db.execute("PRAGMA synchronous = OFF")
        self._db.execute("PRAGMA cache_size = -16000")
        # Truncating the journal costs less for each process than setting up a write-ahead log.
        self._db.execute("PRAGMA journal_mode = TRUNCATE")
        if not is_current:
            with self.writing():
                if self._db.version != _VERSION:  # another process may have been first
                    self._start_afresh()
        return self


def exists(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, _FILE))


def discard(folder: str) -> None:
    for name in (_FILE, f"{_FILE}-journal"):
        remove_file(os.path.join(folder, name))


def open_index(folder: str, patience: float | None, on_wait: Callable[[], None]) -> Index:
    """Open the index in `folder`, waiting for other processes as `Database.set_patience` says."""
    os.makedirs(folder, 0o700, exist_ok=True)
    database = connect(os.path.join(folder, _FILE))
    try:
        database.set_patience(patience, on_wait)
        return Index(database, is_persistent=True)._prepare()
    except StoreError:
        database.close()
        raise


def private_index(folder: str | None = None) -> Index:
    """Make an index in memory: a copy of the one in `folder` if that can be read now, or empty."""
    database = connect(":memory:")
    if folder and exists(folder):
        with suppress(StoreError), closing(connect(os.path.join(folder, _FILE))) as shared:
            shared.set_patience(0)
            # The lock is taken first, since a backup would wait for it without limit.
            shared.execute("BEGIN")
            if shared.version == _VERSION:
                shared.backup(database)
    return Index(database, is_persistent=False)._prepare()
