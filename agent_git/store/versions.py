"""Each version of each file, and the origin of every line in it."""

import os
import zlib
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from agent_git.store.database import Tables, pack, unpack
from agent_git.store.nodes import Node

if TYPE_CHECKING:
    Origins = array[int]
else:  # before Python 3.12 that fails, and a quoted type costs 2 ms to compile
    Origins = array

SCHEMA = """
CREATE TABLE versions (
    id INTEGER PRIMARY KEY, node, depth, committed, path, old_path, old_blob, blob, new_count,
    signature, changes
);
CREATE INDEX versions_by_path ON versions (path, depth, node);
CREATE INDEX versions_by_time ON versions (path, committed);
CREATE INDEX versions_by_node ON versions (node);
CREATE TABLE origins (version INTEGER PRIMARY KEY, lines);
-- The origins of the lines that a formatter has joined into one.
CREATE TABLE joined (id INTEGER PRIMARY KEY, members);
"""
_LISTED = "SELECT id, node, path, old_path, old_blob, blob, new_count, signature, changes"


class LineChanges(NamedTuple):
    """What one commit did to one file, against its first parent."""

    hunks: list[tuple[int, int, int, int]]  # old start and length, new start and length
    new: list[tuple[int, int]]  # start and end of the lines that begin here
    carried: list[tuple[int, str, int]]  # line, and the path and line that it continues
    arrived: list[int]  # origins that a merge or a revert brought in
    lost: list[tuple[int, int]]  # old line and its origin

    @property
    def new_lines(self) -> list[int]:
        return [line for start, end in self.new for line in range(start, end)]

    @property
    def end_of_new(self) -> int:
        """How many of the file's lines it takes to hold all the new ones."""
        return max((end for _, end in self.new[-1:]), default=0)

    def packed(self) -> bytes:
        return pack(tuple(self))


class Version(NamedTuple):
    """A file as one commit left it. A deleted file has no blob and no lines."""

    id: int
    node: int
    path: str
    old_path: str | None
    old_blob: str | None
    blob: str | None
    new_count: int
    signature: bytes  # checksums of the added lines
    packed_changes: bytes

    @property
    def changes(self) -> LineChanges:
        return LineChanges._make(unpack(self.packed_changes))

    @property
    def is_renamed(self) -> bool:
        return self.old_path not in (None, self.path)

    @property
    def evidence(self) -> str:
        """Its name among the spends."""
        return f"version {self.id}"


class Versions(Tables):
    def _where(self, condition: str, *values: object) -> list[Version]:
        rows = self._db.execute(f"{_LISTED} FROM versions WHERE {condition}", values)
        return [
            Version(number, node, os.fsdecode(path), old_path and os.fsdecode(old_path), *rest)
            for number, node, path, old_path, *rest in rows
        ]

    def next_id(self) -> int:
        return int(self._db.value("SELECT IFNULL(MAX(id), 0) + 1 FROM versions"))

    def add(self, node: Node, versions: Iterable[Version]) -> None:
        rows = (
            (
                *(each.id, node.id, node.depth, node.committed, os.fsencode(each.path)),
                *(each.old_path and os.fsencode(each.old_path), each.old_blob, each.blob),
                *(each.new_count, each.signature, each.packed_changes),
            )
            for each in versions
        )
        self._db.executemany("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def with_ids(self, ids: Collection[int]) -> list[Version]:
        return self._where(f"id IN ({','.join(map(str, ids))})") if ids else []

    def of(self, node: Node) -> list[Version]:
        """List the files that a commit changed."""
        return self._where("node = ? ORDER BY id", node.id)

    def with_new_lines(self, node: Node) -> list[Version]:
        return self._where("node = ? AND new_count", node.id)

    def first_id_from(self, node_id: int) -> int | None:
        first: int | None = self._db.value("SELECT MIN(id) FROM versions WHERE node >= ?", node_id)
        return first

    def paths_from(self, node_id: int) -> set[str]:
        """The paths that the commits from this one on have changed."""
        query = "SELECT path FROM versions WHERE node >= ?"
        return set(map(os.fsdecode, self._db.column(query, node_id)))

    def all_paths(self) -> set[str]:
        return set(map(os.fsdecode, self._db.column("SELECT DISTINCT path FROM versions")))

    def at_or_above(self, path: str, depth: int) -> Iterator[tuple[int, int, int]]:
        """Yield the id, depth and node of a file's versions from a depth back, on any branch."""
        return self._db.execute(
            "SELECT id, depth, node FROM versions WHERE path = ? AND depth <= ?"
            " ORDER BY depth DESC, node DESC, id DESC",
            (os.fsencode(path), depth),
        )

    def next_with_new_lines(self, path: str, depth: int, count: int) -> list[Version]:
        """List the first versions past a depth, on any branch, that add lines to a file."""
        condition = "path = ? AND depth > ? AND new_count ORDER BY depth LIMIT ?"
        return self._where(condition, os.fsencode(path), depth, count)

    def first_nodes(self, path: str, depth: int, count: int) -> list[int]:
        """List the first commits from a depth on, on any branch, that change a file."""
        query = "SELECT node FROM versions WHERE path = ? AND depth >= ? ORDER BY depth LIMIT ?"
        return self._db.column(query, os.fsencode(path), depth, count)

    def latest(self, path: str, since: float, until: float, count: int) -> list[tuple[int, int]]:
        """List the id and node of a file's latest versions between two dates, newest first."""
        query = "SELECT id, node FROM versions WHERE path = ? AND committed BETWEEN ? AND ?"
        values = os.fsencode(path), since, until, count
        return self._db.execute(f"{query} ORDER BY committed DESC LIMIT ?", values).fetchall()

    def add_origins(self, version: int, origins: Origins) -> None:
        self._db.change("INSERT INTO origins VALUES (?, ?)", version, zlib.compress(origins, 1))

    def origins(self, version: int) -> Origins:
        stored = self._db.value("SELECT lines FROM origins WHERE version = ?", version)
        return array("q", zlib.decompress(stored) if stored else b"")

    def add_joined(self, joined: Mapping[int, list[int]]) -> None:
        rows = ((origin, pack(members)) for origin, members in joined.items())
        self._db.executemany("INSERT OR REPLACE INTO joined VALUES (?, ?)", rows)

    def joined(self, origin: int) -> list[int]:
        return list(unpack(self._db.value("SELECT members FROM joined WHERE id = ?", origin)))
