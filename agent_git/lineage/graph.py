"""The commit graph in the index, which answers ancestry in logarithmic time."""

from collections.abc import Iterator

from agent_git.git.repo import Commit
from agent_git.store.nodes import Node, Nodes


class Graph:
    """Remembers each node that it has read, so make a new one if another process has written."""

    def __init__(self, nodes: Nodes) -> None:
        self._stored = nodes
        self._by_id: dict[int, Node] = {}
        self._by_commit: dict[str, Node] = {}
        self._merges: dict[int, list[int]] = {}

    def _remember(self, node: Node) -> Node:
        self._by_id[node.id] = self._by_commit[node.commit] = node
        return node

    def __getitem__(self, node_id: int) -> Node:
        return self._by_id.get(node_id) or self._remember(self._stored.get(node_id))

    def find(self, commit: str) -> Node | None:
        node = self._by_commit.get(commit) or self._stored.find(commit)
        return self._remember(node) if node else None

    def parent(self, node: Node) -> Node | None:
        return None if node.parent is None else self[node.parent]

    def _jump_for_child(self, parent: Node) -> int:
        """Two jumps of equal length merge into one, so any ancestor is a few jumps away."""
        far = self[parent.jump]
        are_equal = parent.depth - far.depth == far.depth - self[far.jump].depth
        return far.jump if are_equal else parent.id

    def add(self, commit: Commit, parents: list[Node], is_base: bool) -> Node:
        node_id, first = self._stored.next_id(), next(iter(parents), None)
        node = Node(
            id=node_id,
            commit=commit.id,
            parent=first.id if first else None,
            jump=self._jump_for_child(first) if first else node_id,
            depth=first.depth + 1 if first else 0,
            is_base=is_base,
            other_parents=tuple(other.id for other in parents[1:]),
            author=commit.author,
            email=commit.email,
            authored=commit.authored,
            committed=commit.committed,
            subject=commit.subject,
        )
        self._stored.add(self._remember(node))
        if first and node.is_merge:
            merged = self._history_of(parents[1:], without=first)
            self._stored.add_merged(node, merged)
            for other in merged:
                self._merges.pop(other, None)
        return node

    def _history_of(self, tips: list[Node], without: Node) -> set[int]:
        found: set[int] = set()
        waiting = list(tips)
        while waiting:
            node = waiting.pop()
            if node.id not in found and not self.reaches(without, node):
                found.add(node.id)
                waiting += (self[parent] for parent in node.parents)
        return found

    def merged_by(self, node: Node) -> list[Node]:
        """The commits that a merge adds to its first parent's history."""
        return self._stored.merged_by(node) if node.is_merge else []

    def ancestor_at(self, node: Node, depth: int) -> Node:
        while node.depth > depth and node.parent is not None:
            far = self[node.jump]
            node = far if far.depth >= depth else self[node.parent]
        return node

    def reaches(self, node: Node, ancestor: Node) -> bool:
        """Say whether `ancestor` is `node` or in its history."""
        if ancestor.id >= node.id:
            return ancestor.id == node.id
        if self.ancestor_at(node, ancestor.depth).id == ancestor.id:
            return True
        # Otherwise one of the merges along the first parents must have brought it in.
        if ancestor.id not in self._merges:
            self._merges[ancestor.id] = self._stored.merges_of(ancestor)
        merges = (self[merge] for merge in self._merges[ancestor.id] if merge <= node.id)
        return any(self.ancestor_at(node, merge.depth).id == merge.id for merge in merges)

    def first_parents(self, node: Node | None) -> Iterator[Node]:
        """Yield `node` and its first parents, newest first."""
        while node:
            yield node
            node = self.parent(node)
