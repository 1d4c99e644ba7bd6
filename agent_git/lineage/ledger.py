"""Keeps the origin of every line of every file version, so that no question walks history.

Everything here follows from commits alone, and is never stale. History older than `floor` is
left out until a question needs it.
"""

import os
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from agent_git.git import diff
from agent_git.git.process import GitError
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.graph import Graph, Node
from agent_git.lineage.origins import LINE_BITS, Change, Deriver, Detail, Joined, Origins, Parent
from agent_git.progress import track
from agent_git.store.database import Index, pack, unpack

if TYPE_CHECKING:
    from agent_git.git.partial import Gap

_REVERTS = r"This reverts commit ([0-9a-f]{7,64})"
_ALWAYS_FOLLOWED = 100  # commits; a small history is followed whole, whatever its dates say
_CACHED_LINES = 2_000_000
_TABLES = "nodes brought gaps versions origins joined pending spends counts totals"


class Version(NamedTuple):
    """A file as one commit left it. A deleted file has no blob and no lines."""

    id: int
    node: int
    path: str
    old_path: str | None
    old_blob: str | None
    blob: str | None
    new_count: int
    signature: bytes
    packed: bytes

    @property
    def detail(self) -> Detail:
        return Detail._make(unpack(self.packed))


class _Planned(NamedTuple):
    """A commit that is about to be followed."""

    commit: Commit
    base: bool
    reverted: Commit | None

    @property
    def pairs(self) -> list[tuple[str, str | None]]:
        """The diffs that following it takes."""
        if self.base:
            return []
        parents: Sequence[str | None] = self.commit.parents or [None]
        pairs = [(self.commit.id, parent) for parent in parents]
        return [*pairs, (self.reverted.id, self.reverted.parents[0])] if self.reverted else pairs


def version_of(change: Change, node: int) -> Version:
    file, new_count = change.diff, sum(end - start for start, end in change.detail.new)
    names = file.path or file.old_path or "", file.old_path, file.old_blob, file.blob
    signature = array("I", change.signature).tobytes()
    return Version(change.id, node, *names, new_count, signature, pack(tuple(change.detail)))


class Ledger:
    def __init__(self, repo: GitRepo, index: Index) -> None:
        self._repo, self._index = repo, index
        self.forget()

    def forget(self) -> None:
        """Drop what is cached in memory."""
        self.graph = Graph(self._index)
        query = "SELECT members FROM joined WHERE id = ?"
        self.joined = Joined(lambda name: list(unpack(self._index.column(query, name)[0])))
        self._origins: dict[int, Origins] = {}
        self._cached = 0

    def where(self, condition: str, *values: Any) -> list[Version]:
        columns = "id, node, path, old_path, old_blob, blob, new_count, signature, detail"
        rows = self._index.execute(f"SELECT {columns} FROM versions WHERE {condition}", values)
        return [
            Version(row[0], row[1], os.fsdecode(row[2]), row[3] and os.fsdecode(row[3]), *row[4:])
            for row in rows
        ]

    def versions(self, node: Node) -> list[Version]:
        return self.where("node = ? ORDER BY id", node.id)

    def last_change(self, node: Node | None, path: str) -> tuple[int, Node] | None:
        """Find the version of `path` that a commit has, and the first parent that made it."""
        if node:
            query = "SELECT id, depth, node FROM versions WHERE path = ? AND depth <= ?"
            order = " ORDER BY depth DESC, node DESC, id DESC"
            for version, depth, maker in self._index.execute(
                query + order, (os.fsencode(path), node.depth)
            ):
                node = self.graph.ancestor_at(node, depth)
                if node.id == maker:
                    return version, node
        return None

    def origins_of(self, version: int) -> Origins:
        if version not in self._origins:
            stored = self._index.column("SELECT lines FROM origins WHERE version = ?", version)
            self._cache(version, array("q", zlib.decompress(stored[0]) if stored else b""))
        return self._origins[version]

    def _cache(self, version: int, origins: Origins) -> None:
        if self._cached > _CACHED_LINES:
            self._origins, self._cached = {}, 0
        self._origins[version] = origins
        self._cached += len(origins) + 20

    def origins(self, node: Node | None, path: str) -> Origins:
        found = self.last_change(node, path)
        return self.origins_of(found[0]) if found else array("q")

    def derive(
        self,
        parents: Sequence[tuple[Node | None, list[diff.FileDiff]]],
        undone: Parent | None = None,
    ) -> list[Change]:
        """Work out the lineage of a commit, or of the working tree, without storing it."""
        sides = [Parent(files, partial(self.origins, parent)) for parent, files in parents]
        first_id = self._index.column("SELECT IFNULL(MAX(id), 0) + 1 FROM versions")[0]
        return Deriver(sides, undone, self.joined).changes(first_id)

    def _store(self, node: Node, changes: list[Change]) -> None:
        versions = [version_of(change, node.id) for change in changes]
        # Where a file's type changes git shows two changes, and the later id wins.
        vacated = {v.old_path for v in versions if v.old_path} - {v.path for v in versions}
        empty = pack(tuple(Detail([], [], [], [], [])))
        for path in sorted(vacated):
            versions.append(
                Version(versions[-1].id + 1, node.id, path, None, None, None, 0, b"", empty)
            )
        self._index.executemany(
            "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    *(v.id, v.node, node.depth, node.committed),
                    *(os.fsencode(v.path), v.old_path and os.fsencode(v.old_path), *v[4:]),
                )
                for v in versions
            ),
        )
        for change in changes:
            self._cache(change.id, change.origins)
            lines = zlib.compress(change.origins, 1)
            self._index.execute("INSERT INTO origins VALUES (?, ?)", (change.id, lines))
        unsaved = ((name, pack(members)) for name, members in self.joined.unsaved.items())
        self._index.executemany("INSERT OR REPLACE INTO joined VALUES (?, ?)", unsaved)
        self.joined.unsaved.clear()

    def _lower_floor(self, since: float) -> float:
        """Start afresh if history is wanted from further back, or the clone was deepened."""
        floor: float | None = self._index.get("floor")
        shallow = sorted(self._repo.shallow)
        if floor is not None and floor <= since and self._index.get("shallow") == shallow:
            return floor
        recent = ("--format=%ct", f"-n{_ALWAYS_FOLLOWED}", "HEAD", "--")
        dates = [int(date) for date in self._repo.lines("log", *recent, check=False)]
        oldest = min(dates) if len(dates) == _ALWAYS_FOLLOWED else 0
        lowered = max(0, min(since - 3600, oldest, since if floor is None else floor))
        cut = "SELECT 1 FROM nodes WHERE base AND committed >= ? LIMIT 1"
        if self._index.get("shallow") != shallow or self._index.column(cut, lowered):
            for table in _TABLES.split():
                self._index.execute(f"DELETE FROM {table}")
            self._index.put("followed", None)
            self.forget()
        self._index.put("floor", lowered)
        self._index.put("shallow", shallow)
        return lowered

    def _missing(self, tips: Iterable[Commit], floor: float) -> Iterator[tuple[Commit, bool]]:
        """Yield unknown commits, parents first, and whether each is a base."""
        seen: set[str] = set()
        stack = [(tip, False) for tip in sorted(tips, key=lambda tip: -tip.committed)]
        while stack:
            commit, expanded = stack.pop()
            if expanded:
                yield commit, False
            elif commit.id not in seen and not self.graph.find(commit.id):
                seen.add(commit.id)
                cut = commit.committed < floor or commit.id in self._repo.shallow
                unknown = [] if cut else [p for p in commit.parents if not self.graph.find(p)]
                parents = [parent for name in unknown if (parent := self._repo.commit(name))]
                if cut or len(parents) < len(unknown):
                    yield commit, True
                else:
                    stack.append((commit, True))
                    stack += ((parent, False) for parent in reversed(parents))

    def _reverted(self, commit: Commit) -> Commit | None:
        named = "This reverts" in commit.message and re.search(_REVERTS, commit.message)
        target = self._repo.commit(named[1]) if named else None
        return target if target and target.parents else None

    def cover(self, tips: Sequence[Commit], since: float = float("inf")) -> None:
        """Follow the history of `tips`, back to `since` at least. New commits become pending.

        A tip that is older than the floor becomes a base: no note can bear on its lines.
        """
        if not tips:
            return
        with self._index.writing():
            floor = self._lower_floor(since)
            plan = [
                _Planned(commit._replace(message=commit.subject), base, self._reverted(commit))
                for commit, base in self._missing(tips, floor)
            ]
            gaps = self._gaps(plan)
            pairs = [pair for each in plan if each.commit.id not in gaps for pair in each.pairs]
            diffs = diff.between(self._repo, pairs)
            for commit, base, reverted in track(plan, "Following lines"):
                known = [] if base else map(self.graph.find, commit.parents)
                parents = [parent for parent in known if parent]
                if commit.id in gaps:
                    self._add_gap(commit, parents, gaps[commit.id])
                    continue
                node = self.graph.add(commit, parents, base)
                if not base:
                    compared: Sequence[Node | None] = parents or [None]
                    sides = [(parent, next(diffs)) for parent in compared]
                    undone = self._undone(node, reverted, next(diffs)) if reverted else None
                    self._store(node, self.derive(sides, undone))
                    self._index.execute("INSERT INTO pending VALUES (?)", (node.id,))
            next(diffs, None)

    def _gaps(self, plan: Sequence[_Planned]) -> "dict[str, Gap]":
        """Find the commits whose diffs a partial clone cannot make, after fetching if it may."""
        if not self._repo.is_partial:
            return {}
        from agent_git.git.partial import Gap, prepare_diffs

        by_pair = prepare_diffs(self._repo, [pair for each in plan for pair in each.pairs])
        gaps = {}
        for each in plan:
            if found := [by_pair[pair] for pair in each.pairs if pair in by_pair]:
                first = by_pair.get(each.pairs[0])
                objects = {name for gap in found for name in gap.objects}
                gaps[each.commit.id] = Gap(objects, first.files if first else None)
        return gaps

    def _changed_since_known_tree(self, commit: Commit, parent: Node | None) -> list[diff.FileDiff]:
        from agent_git.git.partial import changed_files

        def has_tree(name: str) -> bool:
            return self._repo.read(f"{name}^{{tree}}") is not None

        if not has_tree(commit.id):
            return []  # nothing can be asked about its files
        known = (node for node in self.graph.first_parents(parent) if has_tree(node.commit))
        earlier = next(known, None)
        return changed_files(self._repo, [(commit.id, earlier.commit)])[0] if earlier else []

    def _add_gap(self, commit: Commit, parents: list[Node], gap: "Gap") -> None:
        """Keep a commit in the graph, but lose track of the lines of every file that it changes."""
        files = gap.files
        try:
            if files is None:
                files = self._changed_since_known_tree(commit, next(iter(parents), None))
        except GitError:
            node = self.graph.add(commit, [], base=True)
        else:
            node = self.graph.add(commit, parents, base=False)
            self._store(node, self.derive([(self.graph.parent(node), files)]))
        self._index.execute("INSERT INTO gaps VALUES (?, ?)", (node.id, pack(sorted(gap.objects))))

    def is_gap(self, node: Node) -> bool:
        return bool(self._index.column("SELECT 1 FROM gaps WHERE node = ?", node.id))

    @property
    def gap_count(self) -> int:
        return int(self._index.column("SELECT COUNT(*) FROM gaps")[0])

    def fill_gaps(self) -> None:
        """Fetch what the gaps lack, and follow all commits again from the first gap on."""
        from agent_git.git.partial import obtain

        index = self._index
        gaps = dict(index.execute("SELECT node, objects FROM gaps"))
        if not gaps or obtain(self._repo, (n for names in gaps.values() for n in unpack(names))):
            return
        first = min(gaps)
        names = index.column("SELECT commit_id FROM nodes WHERE id >= ?", first)
        for version in index.column("SELECT id FROM versions WHERE node >= ? ORDER BY id", first)[
            :1
        ]:
            index.execute("DELETE FROM origins WHERE version >= ?", (version,))
            index.execute("DELETE FROM joined WHERE id <= ?", (-(version << LINE_BITS),))
        for table in ("gaps", "versions", "pending", "spends", "counts", "totals"):
            index.execute(f"DELETE FROM {table} WHERE node >= ?", (first,))
        index.execute("DELETE FROM brought WHERE merge >= ?", (first,))
        index.execute("DELETE FROM nodes WHERE id >= ?", (first,))
        self.forget()
        self.cover(list(filter(None, map(self._repo.commit, names))))

    def _undone(self, node: Node, reverted: Commit, files: list[diff.FileDiff]) -> Parent | None:
        target = self.graph.find(reverted.id)
        if not target or not self.graph.reaches(node, target):
            return None
        return Parent(files, partial(self.origins, self.graph.parent(target)))
