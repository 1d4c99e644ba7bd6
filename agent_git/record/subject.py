"""What is being attributed: a commit, or the working tree as if it were one."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from agent_git.attribution.evidence import Writing
from agent_git.attribution.match import match, remaining
from agent_git.attribution.replay import Sheet
from agent_git.attribution.target import Target
from agent_git.files import read_working_file
from agent_git.lineage.graph import Node
from agent_git.lineage.ledger import Version
from agent_git.project import Project
from agent_git.store.database import pack, unpack

HORIZON_SECONDS = 120 * 86400  # how long unused evidence outlives the file's next commit
# git's dates are whole seconds, so an edit can be stamped later than the commit that holds it.
ROUNDING = 1


def hashes(signature: bytes) -> "array[int]":
    return array("I", signature)


class Subject:
    def __init__(self, project: Project, node: Node, versions: Sequence[Version]) -> None:
        self.project, self.node = project, node
        self.written = node.authored  # later edits may be meant for other commits
        self.until: float = node.committed + ROUNDING  # later edits cannot be in it
        self.parent = project.graph.parent(node)
        self._parents = [project.graph[p] for p in (node.parent, *node.merge) if p is not None]
        self.details = {version.path: version.detail for version in versions}
        # A merge repeats its parents' changes. Only what is new in it is its own.
        self.files = {
            v.path: v
            for v in versions
            if v.new_count or (not node.merge and self.details[v.path].hunks)
        }
        self.renames = {v.old_path: v.path for v in versions if v.old_path and v.old_path != v.path}
        self.spends: dict[str, tuple[bytes, bool]] = {}
        self.doubted: set[str] = set()  # files that an agent wrote, with text that is lost
        self._contents: dict[str | None, bytes] = {}
        self._ancestors: dict[int, bool] = {}
        self._previous: dict[str, Node | None] = {}

    @cached_property
    def signatures(self) -> dict[str, set[int]]:
        return {path: set(hashes(version.signature)) for path, version in self.files.items()}

    @cached_property
    def holders(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for path, signed in self.signatures.items():
            for line in signed:
                found.setdefault(line, []).append(path)
        return found

    def holding(self, lines: Iterable[int]) -> set[str]:
        """The files that add any of these hashed lines. A line that many add names only some."""
        return {path for line in lines for path in self.holders.get(line, ())[:5]}

    def blob(self, name: str | None) -> bytes:
        if name not in self._contents:
            self._contents[name] = self.project.repo.blob(name)
        return self._contents[name]

    def content(self, path: str) -> bytes:
        return self.blob(self.files[path].blob)

    def descends_from(self, node_id: int) -> bool:
        if node_id not in self._ancestors:
            graph = self.project.graph
            self._ancestors[node_id] = any(graph.reaches(p, graph[node_id]) for p in self._parents)
        return self._ancestors[node_id]

    def previous_change(self, path: str) -> Node | None:
        """The last commit before this one that changed a file."""
        if path not in self._previous:
            old_path = self.files[path].old_path if path in self.files else None
            found = self.project.ledger.last_change(self.parent, old_path or path)
            self._previous[path] = found[1] if found else None
        return self._previous[path]

    def previous_time(self, path: str) -> float:
        change = self.previous_change(path)
        return change.authored if change else 0

    def _is_copy_of(self, node_id: int) -> bool:
        """A rebase can leave one commit in a history twice, and both hold the same edits."""
        ours, theirs = self.node, self.project.graph[node_id]
        same = all(getattr(ours, f) == getattr(theirs, f) for f in ("authored", "email", "subject"))
        return same and ours.committed != ours.authored

    def spent(self, name: str) -> tuple[Counter[int] | None, bool]:
        """What ancestors left of some evidence (None: all of it), and whether they used any."""
        left: Counter[int] | None = None
        used = False
        query = "SELECT node, remaining, used FROM spends WHERE evidence = ?"
        for node_id, packed, was_used in self.project.index.execute(query, (name,)):
            if self.descends_from(node_id) and not self._is_copy_of(node_id):
                if not packed:
                    return Counter(), True
                counts = Counter[int](unpack(packed))
                left, used = counts if left is None else left & counts, used or was_used
        return left, used

    def used_earlier(self, name: str) -> bool:
        """Say whether a commit on any branch had used some evidence by now."""
        query = "SELECT 1 FROM spends JOIN nodes ON id = node WHERE evidence = ? AND used"
        values = name, self.node.id, self.node.committed
        return bool(self.project.index.column(f"{query} AND id != ? AND committed <= ?", *values))

    def _sheet(self, path: str) -> Sheet:
        if path in self.files:
            return Sheet(self.blob(self.files[path].old_blob), self.content(path))
        return Sheet(self.blob(self.parent and f"{self.parent.commit}:{path}"), b"")

    def match(self, writings: Sequence[Writing], paths: set[str]) -> dict[str, Target]:
        """Match writings with these files' new lines, and note what that spends."""
        if not writings:
            return {}
        targets = {
            path: Target(path, self.content(path), self.details[path].new_lines)
            for path in self.files
            if path in paths
        }
        homes = match(writings, targets, self.renames, self._sheet)
        for writing in writings:
            home = targets.get(homes[writing.name])
            if home:
                home.removed_by_agent |= writing.removes
            if outcome := remaining(writing, home):
                self.spends[writing.name] = (
                    pack(dict(outcome[0])) if outcome[0] else b"",
                    outcome[1],
                )
        return targets


class WorkingTree(Subject):
    def content(self, path: str) -> bytes:
        return read_working_file(self.project.repo.top or "", path)
