"""What the journal says: which commits were made in this clone, and which replace which."""

import os

from agent_git.model import Struct
from agent_git.store.database import Tables
from agent_git.text.words import storable

SCHEMA = """
CREATE TABLE made (commit_id TEXT PRIMARY KEY, authored, root, time);
CREATE TABLE replaced (commit_id, old, PRIMARY KEY (commit_id, old));
CREATE INDEX replaced_by_old ON replaced (old);
CREATE TABLE facts (commit_id, kind, value, PRIMARY KEY (commit_id, kind, value));
"""


class Made(Struct):
    """How a commit was made in this clone."""

    turn: int  # later commits have higher numbers
    is_authored: bool  # written here, rather than copied by a rebase or a cherry-pick
    root: str  # the worktree
    time: float | None  # where it is known more exactly than git's whole seconds


class Journal(Tables):
    def add_made(self, commit: str, is_authored: bool, root: str) -> bool:
        """Say whether this is news."""
        statement = "INSERT OR IGNORE INTO made VALUES (?, ?, ?, NULL)"
        return self._db.change(statement, commit, is_authored, root)

    def set_time(self, commit: str, time: float) -> None:
        self._db.change("UPDATE made SET time = ? WHERE commit_id = ?", time, commit)

    def add_replacement(self, old: str, new: str) -> bool:
        """Say whether this is news."""
        return self._db.change("INSERT OR IGNORE INTO replaced VALUES (?, ?)", new, old)

    def add_fact(self, commit: str, kind: str, value: str) -> bool:
        """Say whether this is news."""
        statement = "INSERT OR IGNORE INTO facts VALUES (?, ?, ?)"
        return self._db.change(statement, commit, storable(kind), os.fsencode(value))

    def facts(self, commit: str, kind: str) -> set[str]:
        query = "SELECT value FROM facts WHERE commit_id = ? AND kind = ?"
        return set(map(os.fsdecode, self._db.column(query, commit, kind)))

    def made(self, commit: str) -> Made | None:
        row = self._db.row(
            "SELECT rowid, authored, root, time FROM made WHERE commit_id = ?", commit
        )
        if not row:
            return None
        turn, is_authored, root, time = row
        return Made(turn=turn, is_authored=bool(is_authored), root=root, time=time)

    def all_made(self) -> list[str]:
        return self._db.column("SELECT commit_id FROM made")

    def replaced_by(self, commit: str) -> list[str]:
        """List the commits whose place this one took."""
        return self._db.column("SELECT old FROM replaced WHERE commit_id = ?", commit)

    def replacements_of(self, commit: str) -> list[str]:
        return self._db.column("SELECT commit_id FROM replaced WHERE old = ?", commit)
