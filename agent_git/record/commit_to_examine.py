"""A commit whose new lines are to be decided, or the working tree as if it were one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from agent_git.attribution.committed_file import CommittedFile
from agent_git.attribution.evidence import Evidence
from agent_git.attribution.match import match, what_is_left
from agent_git.attribution.replayed_file import ReplayedFile
from agent_git.files import read_working_file
from agent_git.findings import Span
from agent_git.model import Struct
from agent_git.project import Project
from agent_git.store.nodes import Node
from agent_git.store.versions import Version
from agent_git.store.work import Spend
from agent_git.text.keys import unpack_signature

HORIZON_SECONDS = 120 * 86400  # how long unused evidence outlives the file's next commit
# git's dates are whole seconds, so an edit can be stamped later than the commit that holds it.
ROUNDING = 1
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag
_FILES_PER_LINE = 5  # a line that more files add says little about any of them


class Circumstances(Struct):
    """What is known of a commit's making, which decides the evidence that can bear on it."""

    uses_logs: bool = False  # this machine's agents may have written it
    uses_similar: bool = False  # its text is looked for in other noted commits
    # It was written here while we were installed, so lines that no agent explains are a person's.
    is_watched: bool = False
    # We have only now learnt that, so a note that calls its lines `unknown` is out of date.
    is_newly_watched: bool = False
    # It was written here, perhaps by amending, so edits count up to its committer date.
    is_authored_here: bool = False
    root: str | None = None  # the worktree that it was made in
    time: float | None = None  # when, if that is known more exactly than its date
    replaces: Sequence[Node] = ()
    peer_spans: Mapping[str, Sequence[Span]] | None = None  # what other tools' notes say


class Unspent(Struct):
    """What a commit's ancestors have left of a piece of evidence."""

    lines: Counter[int] | None  # checksums; None if they have not touched it
    is_partly_used: bool

    @property
    def is_nothing(self) -> bool:
        return self.lines is not None and not self.lines


class CommitToExamine:
    def __init__(
        self,
        project: Project,
        node: Node,
        versions: Sequence[Version],
        circumstances: Circumstances,
    ) -> None:
        self.project, self.node, self.circumstances = project, node, circumstances
        self.parent = project.graph.parent(node)
        # Edits made after this time may be meant for other commits.
        self.written = node.committed if circumstances.is_authored_here else node.authored
        # Edits made after this one cannot be in it.
        self.until: float = node.committed + ROUNDING
        if circumstances.time:
            self.until = min(self.until, max(circumstances.time, node.committed) + _CLOCK_TICK)
        self.changes = {version.path: version.changes for version in versions}
        # A merge repeats its parents' changes. Only what is new in it is its own.
        self.files = {
            version.path: version
            for version in versions
            if version.new_count or (not node.is_merge and self.changes[version.path].hunks)
        }
        self.renames = {v.old_path: v.path for v in versions if v.old_path and v.is_renamed}
        self.spends: dict[str, Spend] = {}  # filled in as evidence is used
        self._blobs: dict[str | None, bytes] = {}
        self._is_ancestor: dict[int, bool] = {}
        self._previous: dict[str, Node | None] = {}

    @cached_property
    def signatures(self) -> dict[str, set[int]]:
        return {
            path: set(unpack_signature(version.signature)) for path, version in self.files.items()
        }

    @cached_property
    def files_by_checksum(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for path, checksums in self.signatures.items():
            for checksum in checksums:
                found.setdefault(checksum, []).append(path)
        return found

    def files_adding(self, checksums: Iterable[int]) -> set[str]:
        """Name files that add any of these lines."""
        files = self.files_by_checksum
        return {path for line in checksums for path in files.get(line, ())[:_FILES_PER_LINE]}

    def blob(self, name: str | None) -> bytes:
        if name not in self._blobs:
            self._blobs[name] = self.project.repo.blob(name)
        return self._blobs[name]

    def content(self, path: str) -> bytes:
        return self.blob(self.files[path].blob)

    def old_content(self, path: str) -> bytes:
        if path in self.files:
            return self.blob(self.files[path].old_blob)
        return self.blob(f"{self.parent.commit}:{path}") if self.parent else b""

    def descends_from(self, node_id: int) -> bool:
        if node_id not in self._is_ancestor:
            graph = self.project.graph
            reached = (graph.reaches(graph[parent], graph[node_id]) for parent in self.node.parents)
            self._is_ancestor[node_id] = any(reached)
        return self._is_ancestor[node_id]

    def previous_change(self, path: str) -> Node | None:
        """The last commit before this one that changed a file."""
        if path not in self._previous:
            old_path = self.files[path].old_path if path in self.files else None
            _, node = self.project.ledger.last_change(self.parent, old_path or path) or (0, None)
            self._previous[path] = node
        return self._previous[path]

    def previous_time(self, path: str) -> float:
        change = self.previous_change(path)
        return change.authored if change else 0

    def _is_copy_of(self, node_id: int) -> bool:
        """A rebase can leave one commit in a history twice, and both hold the same edits."""
        was_rewritten = self.node.committed != self.node.authored
        return was_rewritten and self.node.identity == self.project.graph[node_id].identity

    def unspent(self, evidence: str) -> Unspent:
        lines: Counter[int] | None = None
        is_used = False
        for node_id, spend in self.project.index.spends.of(evidence).items():
            if self.descends_from(node_id) and not self._is_copy_of(node_id):
                lines = spend.remaining if lines is None else lines & spend.remaining
                is_used = is_used or spend.used
        return Unspent(lines=lines, is_partly_used=is_used)

    def was_used_earlier(self, evidence: str) -> bool:
        """Say whether another commit, on any branch, had used some evidence by this one's date."""
        return any(
            spend.used
            and node_id != self.node.id
            and self.project.graph[node_id].committed <= self.node.committed
            for node_id, spend in self.project.index.spends.of(evidence).items()
        )

    def use_up(self, evidence: str) -> None:
        """Spend evidence that has no lines to keep count of."""
        self.spends[evidence] = Spend(remaining=Counter(), used=True)

    def _replayed_file(self, path: str) -> ReplayedFile:
        return ReplayedFile(
            self.old_content(path), self.content(path) if path in self.files else b""
        )

    def match(self, evidence: Sequence[Evidence], paths: set[str]) -> dict[str, CommittedFile]:
        """Match evidence with these files' new lines, and note what that spends."""
        if not evidence:
            return {}
        files = {
            path: CommittedFile(path, self.content(path), self.changes[path].new_lines)
            for path in self.files
            if path in paths
        }
        matching = match(evidence, files, self.renames, self._replayed_file)
        for each in evidence:
            own_file = matching.own_file(each)
            if own_file:
                own_file.removed_by_agent |= each.removed
            if left := what_is_left(each, own_file):
                remaining, is_used = left
                self.spends[each.name] = Spend(remaining=remaining, used=is_used)
        return files


class WorkingTree(CommitToExamine):
    def __init__(
        self,
        project: Project,
        node: Node,
        versions: Sequence[Version],
        circumstances: Circumstances,
        unsaved: Mapping[str, bytes],
    ) -> None:
        """`unsaved` has the text that stands for some files, such as an editor's."""
        super().__init__(project, node, versions, circumstances)
        self._unsaved = unsaved

    def content(self, path: str) -> bytes:
        if path in self._unsaved:
            return self._unsaved[path]
        return read_working_file(self.project.repo.top or "", path)
