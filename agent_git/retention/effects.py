"""What each commit did to the lines of its first parent. Every retention figure sums these."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal

from agent_git.authorship import Authorship
from agent_git.git.paths import left_out
from agent_git.lineage.ledger import origin_of, version_id
from agent_git.model import UNKNOWN, Struct, Verdict
from agent_git.project import Project
from agent_git.store.nodes import Node
from agent_git.store.versions import Version
from agent_git.text.ranges import Range, spans

Cause = Literal["person", "agent", "file_deleted"]
CAUSES: tuple[Cause, ...] = ("person", "agent", "file_deleted")
Group = tuple[int, Verdict]  # a version's id, standing for its new lines that have one verdict
_BATCH = 500  # commits whose notes and attributes are read together


class Effect(Struct):
    """Single lines are given by origin. A merge stands for all the commits that it brings."""

    node: Node
    written: Counter[Group]
    unmerged: dict[int, Cause]  # of those, the ones that were lost before or in the merge
    restored: list[int]  # written earlier, and brought back by a revert or a merge
    lost: dict[int, Cause]


class Selection(Struct):
    """The lines to follow: all that began in `versions`, and `origins` besides."""

    versions: set[int]
    origins: set[int]


class Effects:
    """Works out effects. Lines that began in a left-out path are in none."""

    def __init__(self, project: Project, selection: Selection | None = None) -> None:
        self.project, self._selection = project, selection
        self.authorship = Authorship(project)
        self._is_counted: dict[int, bool] = {}  # by version

    def group_of(self, origin: int) -> Group:
        return version_id(origin), self.authorship.verdict(origin)

    def of(self, nodes: Sequence[Node]) -> Iterator[Effect]:
        project = self.project
        for start in project.listener.track(range(0, len(nodes), _BATCH), "Following retention"):
            merged = {node: project.graph.merged_by(node) for node in nodes[start : start + _BATCH]}
            involved = {each for node, others in merged.items() for each in (node, *others)}
            versions = {node.id: project.index.versions.of(node) for node in involved}
            self._prepare([version for some in versions.values() for version in some])
            for node, others in merged.items():
                on_side = [version for other in others for version in versions[other.id]]
                yield self._effect(node, versions[node.id], on_side)

    def _prepare(self, versions: list[Version]) -> None:
        """Learn of these versions, and of those where their old lines began."""
        older: set[int] = set()
        for version in versions:
            changes = version.changes
            older.update(version_id(origin) for _, origin in changes.lost)
            older.update(map(version_id, changes.arrived))
        older = older.difference(self._is_counted, (version.id for version in versions))
        versions = versions + self.project.index.versions.with_ids(older)
        self.authorship.prepare_versions(versions)
        ignored = left_out(self.project.repo, (version.path for version in versions))
        self._is_counted |= {version.id: version.path not in ignored for version in versions}

    def _followed(self, origins: Iterable[int]) -> list[int]:
        counted = [origin for origin in origins if self._is_counted[version_id(origin)]]
        if not self._selection:
            return counted
        versions, others = self._selection.versions, self._selection.origins
        return [origin for origin in counted if version_id(origin) in versions or origin in others]

    def _followed_ranges(self, version: Version, new: list[Range]) -> list[Range]:
        if not self._is_counted[version.id]:
            return []
        if not self._selection or version.id in self._selection.versions:
            return new
        lines = (line for start, end in new for line in range(start, end))
        return spans(n for n in lines if origin_of(version.id, n) in self._selection.origins)

    def _causes(self, version: Version, lost: list[tuple[int, int]]) -> dict[int, Cause]:
        if not lost or not version.blob:
            return {origin: "file_deleted" for _, origin in lost}
        note = self.project.notes[self.project.graph[version.node].commit]
        last_line, _ = lost[-1]
        by_agent = note.removed_by_agent(version.old_path or "", last_line + 1)
        return {origin: "agent" if line in by_agent else "person" for line, origin in lost}

    def _effect(self, node: Node, own: list[Version], on_side: list[Version]) -> Effect:
        written, written_on_side, arrived = Counter[Group](), set[int](), set[int]()
        lost, lost_on_side = dict[int, Cause](), dict[int, Cause]()
        for version in (*on_side, *own):
            changes = version.changes
            for start, end in self._followed_ranges(version, changes.new):
                for verdict, run in groupby(self.authorship.noted(version)[start:end]):
                    written[version.id, verdict or UNKNOWN] += len(list(run))
                if version.node != node.id:
                    written_on_side.update(
                        range(origin_of(version.id, start), origin_of(version.id, end))
                    )
            if version.node == node.id:
                arrived.update(changes.arrived)
                lost |= self._causes(version, changes.lost)
            elif not self.project.graph[version.node].is_merge:
                lost_on_side |= self._causes(version, changes.lost)
        # The commit on the side branch that removed a line knows better than the merge who did.
        return Effect(
            node=node,
            written=written,
            unmerged={
                origin: lost_on_side.get(origin, "person") for origin in written_on_side - arrived
            },
            restored=self._followed(arrived - written_on_side),
            lost={
                origin: lost_on_side.get(origin, lost[origin]) for origin in self._followed(lost)
            },
        )
