"""The commit graph in the index, which answers ancestry in logarithmic time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_git.git.repo import Commit
from agent_git.store.database import Index


class Node(NamedTuple):
    id: int  # greater than any ancestor's
    commit: str
    parent: int | None  # the first parent
    jump: int  # a farther first-parent ancestor, as in a skew-binary list
    depth: int
    base: bool  # history is not followed into or past this commit
    merge: tuple[int, ...]  # the other parents
    author: str
    email: str
    authored: int
    committed: int
    subject: str


class Graph:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._nodes: dict[int, Node] = {}
        self._ids: dict[str, int] = {}
        self._merges: dict[int, list[int]] = {}

    def _remember(self, row: tuple[Any, ...]) -> Node:
        node = Node._make((*row[:6], tuple(map(int, row[6].split())), *row[7:]))
        self._nodes[node.id], self._ids[node.commit] = node, node.id
        return node

    def where(self, condition: str, *values: object) -> list[Node]:
        rows = self._index.execute(f"SELECT * FROM nodes WHERE {condition}", values)
        return [self._nodes.get(row[0]) or self._remember(row) for row in rows]

    def __getitem__(self, node_id: int) -> Node:
        return self._nodes.get(node_id) or self.where("id = ?", node_id)[0]

    def find(self, commit: str) -> Node | None:
        if commit in self._ids:
            return self._nodes[self._ids[commit]]
        return next(iter(self.where("commit_id = ?", commit)), None)

    def abbreviated(self, prefix: str) -> Node | None:
        found = self.where("commit_id BETWEEN ? AND ? LIMIT 2", prefix, f"{prefix}g")
        return found[0] if len(found) == 1 else None

    def parent(self, node: Node) -> Node | None:
        return None if node.parent is None else self[node.parent]

    def add(self, commit: Commit, parents: list[Node], base: bool) -> Node:
        node_id = self._index.column("SELECT IFNULL(MAX(id), 0) + 1 FROM nodes")[0]
        place: tuple[int | None, int, int] = (None, node_id, 0)
        if parents:
            parent = parents[0]
            over = self[parent.jump]
            even = parent.depth - over.depth == over.depth - self[over.jump].depth
            place = (parent.id, over.jump if even else parent.id, parent.depth + 1)
        others = " ".join(str(other.id) for other in parents[1:])
        who = commit.author, commit.email, commit.authored, commit.committed, commit.subject
        row = (node_id, commit.id, *place, base, others, *who)
        self._index.execute(f"INSERT INTO nodes VALUES ({', '.join('?' * len(row))})", row)
        node = self._remember(row)
        brought = self._only_in(parents[1:], parents[0]) if parents[1:] else set()
        self._index.executemany(
            "INSERT INTO brought VALUES (?, ?)", ((n, node_id) for n in brought)
        )
        for other in brought:
            self._merges.pop(other, None)
        return node

    def _only_in(self, tips: list[Node], other: Node) -> set[int]:
        found: set[int] = set()
        waiting = list(tips)
        while waiting:
            node = waiting.pop()
            if node.id not in found and not self.reaches(other, node):
                found.add(node.id)
                waiting += (self[n] for n in (node.parent, *node.merge) if n is not None)
        return found

    def brought_by(self, merge: Node) -> list[Node]:
        """The commits that a merge adds to its first parent's history."""
        inside = "id IN (SELECT node FROM brought WHERE merge = ?) ORDER BY id"
        return self.where(inside, merge.id) if merge.merge else []

    def ancestor_at(self, node: Node, depth: int) -> Node:
        while node.depth > depth and node.parent is not None:
            over = self[node.jump]
            node = over if over.depth >= depth else self[node.parent]
        return node

    def reaches(self, node: Node, ancestor: Node) -> bool:
        """Say whether `ancestor` is `node` or in its history."""
        if ancestor.id >= node.id:
            return ancestor.id == node.id
        if self.ancestor_at(node, ancestor.depth).id == ancestor.id:
            return True
        if ancestor.id not in self._merges:
            query = "SELECT merge FROM brought WHERE node = ?"
            self._merges[ancestor.id] = self._index.column(query, ancestor.id)
        merges = (self[merge] for merge in self._merges[ancestor.id] if merge <= node.id)
        return any(self.ancestor_at(node, merge.depth).id == merge.id for merge in merges)

    def first_parents(self, node: Node | None) -> Iterator[Node]:
        """Yield `node` and its first parents, newest first."""
        while node:
            yield node
            node = self.parent(node)
