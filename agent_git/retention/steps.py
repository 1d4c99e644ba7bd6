"""What each commit did to the lines of its first parent. Every retention figure sums these."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from agent_git.git.paths import left_out
from agent_git.lineage.graph import Node
from agent_git.lineage.ledger import Version
from agent_git.lineage.origins import LINE_BITS
from agent_git.model import UNKNOWN, Verdict
from agent_git.progress import track
from agent_git.project import Authorship, Project
from agent_git.text.ranges import spans

Cause = Literal["person", "agent", "file_deleted"]
CAUSES: tuple[Cause, ...] = ("person", "agent", "file_deleted")
Batch = tuple[int, Verdict]  # a version's new lines that share a verdict
_AT_ONCE = 500  # commits whose notes and attributes are read together


class Step(NamedTuple):
    """Single lines are given by origin. A merge stands for all the commits that it brings."""

    node: Node
    written: Counter[Batch]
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

    def batch(self, origin: int) -> Batch:
        return origin >> LINE_BITS, self.verdict(origin)

    def version(self, origin: int) -> Version:
        return self._authorship.version(origin)

    def of(self, nodes: Sequence[Node]) -> Iterator[Step]:
        graph, ledger = self.project.graph, self.project.ledger
        for start in track(range(0, len(nodes), _AT_ONCE), "Following retention"):
            groups = [[*graph.brought_by(node), node] for node in nodes[start : start + _AT_ONCE]]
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
            older |= {origin >> LINE_BITS for _, origin in detail.lost}
            older |= {origin >> LINE_BITS for origin in detail.arrived}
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

    def _spans(self, version: Version, new: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """Narrow the spans of a version's new lines to those that are followed."""
        if not self._counts[version.id]:
            return []
        if not self._choice or version.id in self._choice.versions:
            return new
        first, chosen = version.id << LINE_BITS, self._choice.origins
        return spans(n for span in new for n in range(*span) if first + n in chosen)

    def _step(self, node: Node, own: list[Version], side: list[Version]) -> Step:
        written, merged, arrived = Counter[Batch](), set[int](), set[int]()
        lost, lost_on_side = dict[int, Cause](), dict[int, Cause]()
        for version in (*side, *own):
            detail, first = version.detail, version.id << LINE_BITS
            for start, end in self._spans(version, detail.new):
                for verdict, run in groupby(self._authorship.noted(version)[start:end]):
                    written[version.id, verdict or UNKNOWN] += len(list(run))
                if version.node != node.id:
                    merged.update(range(first + start, first + end))
            if version.node == node.id:
                arrived.update(detail.arrived)
                lost |= self._causes(version, detail.lost)
            elif not self.project.graph[version.node].merge:
                lost_on_side |= self._causes(version, detail.lost)
        return Step(
            node,
            written,
            {origin: lost_on_side.get(origin, "person") for origin in merged - arrived},
            self._followed(arrived - merged),
            {origin: lost_on_side.get(origin, lost[origin]) for origin in self._followed(lost)},
        )
