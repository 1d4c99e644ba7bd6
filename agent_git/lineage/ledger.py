"""The ledger: the origin of every line of every file version, so that no question walks history.

An origin is one integer, made of a version's id and a line of that version. A line that a formatter
made by joining several has a negative origin, which stands for the list of theirs. All of this
follows from commits alone, so it is never stale.
"""

from array import array
from collections.abc import Sequence

from agent_git.lineage.graph import Graph
from agent_git.store.index import Index
from agent_git.store.nodes import Node
from agent_git.store.versions import Origins, Versions

LINE_BITS = 26
UNTRACKED = 0  # older than the history that we follow; so is any line past the end of an array
_CACHED_LINES = 2_000_000
_LINES_PER_ENTRY = 20  # what an entry of the cache costs in memory, besides its lines


def origin_of(version: int, line: int = 0) -> int:
    return version << LINE_BITS | line


def version_id(origin: int) -> int:
    return origin >> LINE_BITS


def split(origin: int) -> tuple[int, int]:
    """Return an origin's version and line."""
    return divmod(origin, 1 << LINE_BITS)


class JoinedLines:
    """The origins behind each joined line."""

    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._known: dict[int, Sequence[int]] = {}
        self._unsaved: dict[int, list[int]] = {}

    def join(self, origins: list[int], own: int) -> int:
        """Return one origin for a line that continues `origins`, and would otherwise be `own`."""
        if len(set(origins)) == 1:
            return origins[0]
        self._known[-own] = self._unsaved[-own] = list(dict.fromkeys(self.expand(origins)))
        return -own

    def expand(self, origins: Sequence[int]) -> Sequence[int]:
        """Put each joined line's members in its place."""
        if min(origins, default=0) >= 0:
            return origins
        for origin in origins:
            if origin < 0 and origin not in self._known:
                self._known[origin] = self._versions.joined(origin)
        return [member for origin in origins for member in self._known.get(origin, (origin,))]

    def save(self) -> None:
        self._versions.add_joined(self._unsaved)
        self._unsaved = {}


class Ledger:
    """Reads the ledger. `lineage.follow` extends it."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.forget()

    def forget(self) -> None:
        """Drop what is cached in memory."""
        self.graph = Graph(self.index.nodes)
        self.joined = JoinedLines(self.index.versions)
        self._origins: dict[int, Origins] = {}
        self._cached_lines = 0

    def last_change(self, node: Node | None, path: str) -> tuple[int, Node] | None:
        """Find the version of `path` that a commit has, and the first parent that made it."""
        if not node:
            return None
        for version, depth, maker in self.index.versions.at_or_above(path, node.depth):
            node = self.graph.ancestor_at(node, depth)
            if node.id == maker:  # otherwise the version is on another branch
                return version, node
        return None

    def origins(self, node: Node | None, path: str) -> Origins:
        """Return the origin of each line that a file has at a commit."""
        if found := self.last_change(node, path):
            version, _ = found
            return self.origins_of(version)
        return array("q")

    def origins_of(self, version: int) -> Origins:
        if version not in self._origins:
            self._cache(version, self.index.versions.origins(version))
        return self._origins[version]

    def add_origins(self, version: int, origins: Origins) -> None:
        self._cache(version, origins)
        self.index.versions.add_origins(version, origins)

    def _cache(self, version: int, origins: Origins) -> None:
        if self._cached_lines > _CACHED_LINES:
            self._origins, self._cached_lines = {}, 0
        self._origins[version] = origins
        self._cached_lines += len(origins) + _LINES_PER_ENTRY
