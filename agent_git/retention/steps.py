"""What each commit did to the lines of its first parent. Every retention figure sums these."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from agent_git.git.paths import left_out
from agent_git.lineage.graph import Node
from agent_git.lineage.ledger import Version
from agent_git.lineage.origins import LINE_BITS
from agent_git.model import Verdict
from agent_git.progress import track
from agent_git.project import Authorship, Project

Cause = Literal["person", "agent", "file_deleted"]
CAUSES: tuple[Cause, ...] = ("person", "agent", "file_deleted")
_BATCH = 500  # commits whose notes and attributes are read together


class Step(NamedTuple):
    """Lines are given by origin. A merge stands for all the commits that it brings."""

    node: Node
    written: list[int]
    unmerged: dict[int, Cause]  # of those, the ones that were lost before or in the merge
    restored: list[int]  # written earlier, and brought back by a revert or a merge
    lost: dict[int, Cause]


class Choice(NamedTuple):
    """The lines to follow: all that began in `versions`, and `origins` besides."""

    versions: set[int]
    origins: set[int]


class Steps:
    """Makes steps, and says who wrote their lines. Lines begun in left-out paths are dropped."""

    def __init__(self, project: Project, choice: Choice | None = None) -> None:
        self.project, self._choice = project, choice
        self._authorship = Authorship(project)
        self._counts: dict[int, bool] = {}  # by version

    def verdict(self, origin: int) -> Verdict:
        return self._authorship.verdict(origin)

    def version(self, origin: int) -> Version:
        return self._authorship.version(origin)

    def of(self, nodes: Sequence[Node]) -> Iterator[Step]:
        graph, ledger = self.project.graph, self.project.ledger
        for start in track(range(0, len(nodes), _BATCH), "Following retention"):
            groups = [[*graph.brought_by(node), node] for node in nodes[start : start + _BATCH]]
            versions = {node.id: ledger.versions(node) for group in groups for node in group}
            self._prepare([version for some in versions.values() for version in some])
            for *brought, node in groups:
                side = [version for other in brought for version in versions[other.id]]
                yield self._step(node, versions[node.id], side)

    def _prepare(self, versions: list[Version]) -> None:
        """Learn of these versions, and of those where their old lines began."""
        older: set[int] = set()
        for version in versions:
            detail = version.detail
            older.update(origin >> LINE_BITS for _, origin in detail.lost)
            older.update(origin >> LINE_BITS for origin in detail.arrived)
        older = older.difference(self._counts, (version.id for version in versions))
        versions = versions + self.project.ledger.where(f"id IN ({','.join(map(str, older))})")
        self._authorship.remember(versions)
        ignored = left_out(self.project.repo, (version.path for version in versions))
        self._counts |= {version.id: version.path not in ignored for version in versions}

    def _followed(self, origins: Iterable[int]) -> list[int]:
        counted = [origin for origin in origins if self._counts[origin >> LINE_BITS]]
        if not self._choice:
            return counted
        versions, others = self._choice
        return [origin for origin in counted if origin >> LINE_BITS in versions or origin in others]

    def _causes(self, version: Version, lost: list[tuple[int, int]]) -> dict[int, Cause]:
        if not lost or not version.blob:
            return {origin: "file_deleted" for _, origin in lost}
        note = self.project.notes[self.project.graph[version.node].commit]
        by_agent = note.removed_by_agent(version.old_path or "", lost[-1][0] + 1)
        return {origin: "agent" if line in by_agent else "person" for line, origin in lost}

    def _step(self, node: Node, own: list[Version], side: list[Version]) -> Step:
        written, merged, arrived = list[int](), list[int](), set[int]()
        lost, lost_on_side = dict[int, Cause](), dict[int, Cause]()
        for version in (*side, *own):
            detail, first = version.detail, version.id << LINE_BITS
            here = version.node == node.id
            for start, end in detail.new:
                (written if here else merged).extend(range(first + start, first + end))
            if here:
                arrived.update(detail.arrived)
                lost |= self._causes(version, detail.lost)
            elif not self.project.graph[version.node].merge:
                lost_on_side |= self._causes(version, detail.lost)
        merged = self._followed(merged)
        return Step(
            node,
            merged + self._followed(written),
            {o: lost_on_side.get(o, "person") for o in merged if o not in arrived},
            self._followed(arrived.difference(merged)),
            {origin: lost_on_side.get(origin, lost[origin]) for origin in self._followed(lost)},
        )
