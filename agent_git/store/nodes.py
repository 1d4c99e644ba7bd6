"""The commits whose lines have been followed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from agent_git.store.database import Tables, pack, unpack

SCHEMA = """
CREATE TABLE nodes (
    id INTEGER PRIMARY KEY, commit_id TEXT UNIQUE, parent, jump, depth, is_base, other_parents,
    author, email, authored, committed, subject
);
CREATE INDEX nodes_by_authored ON nodes (authored);
CREATE INDEX nodes_by_committed ON nodes (committed);
-- The commits that each merge adds to its first parent's history.
CREATE TABLE merged (node, merge, PRIMARY KEY (node, merge)) WITHOUT ROWID;
CREATE INDEX merged_by_merge ON merged (merge);
-- Commits of a partial clone whose lines cannot be followed, and the objects that they lack.
CREATE TABLE gaps (node INTEGER PRIMARY KEY, objects);
"""


class Node(NamedTuple):
    """A commit in the index. Other tables name it by its `id`."""

    id: int  # greater than any ancestor's
    commit: str
    parent: int | None  # the first parent
    jump: int  # a farther ancestor along first parents, as in a skew-binary list
    depth: int  # how many first parents lie behind it
    is_base: bool  # history is not followed into or past this commit
    other_parents: tuple[int, ...]
    author: str
    email: str
    authored: int
    committed: int
    subject: str

    @property
    def parents(self) -> tuple[int, ...]:
        return () if self.parent is None else (self.parent, *self.other_parents)

    @property
    def is_merge(self) -> bool:
        return bool(self.other_parents)

    @property
    def identity(self) -> tuple[str, int, str]:
        """What a commit shares with its copies. The same as `Commit.identity`."""
        return self.email, self.authored, self.subject

    @property
    def name_and_address(self) -> str:
        return f"{self.author} <{self.email}>"


def _node(row: tuple[Any, ...]) -> Node:
    number, commit, parent, jump, depth, is_base, others, *about = row
    other_parents = tuple(map(int, others.split()))
    return Node(number, commit, parent, jump, depth, bool(is_base), other_parents, *about)


class Nodes(Tables):
    def _where(self, condition: str, *values: object) -> list[Node]:
        return [
            _node(row) for row in self._db.execute(f"SELECT * FROM nodes WHERE {condition}", values)
        ]

    def next_id(self) -> int:
        return int(self._db.value("SELECT IFNULL(MAX(id), 0) + 1 FROM nodes"))

    def add(self, node: Node) -> None:
        row = node._asdict() | {"other_parents": " ".join(map(str, node.other_parents))}
        self._db.change(f"INSERT INTO nodes VALUES ({', '.join('?' * len(row))})", *row.values())

    def add_merged(self, merge: Node, nodes: Iterable[int]) -> None:
        self._db.executemany("INSERT INTO merged VALUES (?, ?)", ((n, merge.id) for n in nodes))

    def get(self, node_id: int) -> Node:
        (node,) = self._where("id = ?", node_id)
        return node

    def find(self, commit: str) -> Node | None:
        return next(iter(self._where("commit_id = ?", commit)), None)

    def followed(self, commits: Sequence[str]) -> list[Node]:
        """List the nodes of those of these commits that have one, other than bases."""
        return self._where(
            f"commit_id IN ({','.join('?' * len(commits))}) AND NOT is_base", *commits
        )

    def starting_with(self, prefix: str) -> Node | None:
        """Find the commit that an abbreviated id means, unless several fit."""
        found = self._where("commit_id BETWEEN ? AND ? LIMIT 2", prefix, f"{prefix}g")
        return found[0] if len(found) == 1 else None

    def with_identity(self, identity: tuple[str, int, str]) -> list[Node]:
        return self._where("email = ? AND authored = ? AND subject = ?", *identity)

    def from_id(self, first: int) -> list[Node]:
        return self._where("id >= ? ORDER BY id", first)

    def queued(self) -> list[Node]:
        """List the commits that wait to be examined, and can be."""
        return self._where(
            "id IN (SELECT node FROM queue EXCEPT SELECT node FROM gaps) ORDER BY id"
        )

    def merged_by(self, merge: Node) -> list[Node]:
        return self._where("id IN (SELECT node FROM merged WHERE merge = ?) ORDER BY id", merge.id)

    def merges_of(self, node: Node) -> list[int]:
        """List the merges that add a commit to their first parent's history."""
        return self._db.column("SELECT merge FROM merged WHERE node = ?", node.id)

    def has_base_since(self, time: float) -> bool:
        return self._db.has("SELECT 1 FROM nodes WHERE is_base AND committed >= ?", time)

    def authors(self) -> list[str]:
        """List every author as `Name <address>`."""
        return self._db.column("SELECT DISTINCT author || ' <' || email || '>' FROM nodes")

    def add_gap(self, node: Node, objects: Iterable[str]) -> None:
        self._db.change("INSERT INTO gaps VALUES (?, ?)", node.id, pack(sorted(objects)))

    def gaps(self) -> dict[int, list[str]]:
        return {node: unpack(objects) for node, objects in self._db.execute("SELECT * FROM gaps")}

    def is_gap(self, node: Node) -> bool:
        return self._db.has("SELECT 1 FROM gaps WHERE node = ?", node.id)

    def has_gaps(self) -> bool:
        return self._db.has("SELECT 1 FROM gaps")
