"""Joins the ledger with the notes: given a line's origin, where it began and who wrote it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from agent_git.lineage.ledger import UNTRACKED, split, version_id
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project
from agent_git.store.versions import Version


class Place(NamedTuple):
    """Where a line began, which a move or a reformat does not change."""

    commit: str
    path: str
    line: int  # from 0


class Authorship:
    def __init__(self, project: Project, corrections: bool = True) -> None:
        """Without `corrections`, give the verdicts that lie beneath them."""
        self._project, self._corrections = project, corrections
        self._versions: dict[int, Version] = {}
        self._verdicts: dict[int, list[Verdict | None]] = {}
        self._uncommitted: dict[int, Mapping[int, Verdict]] = {}

    def _commit_of(self, version: Version) -> str:
        return self._project.graph[version.node].commit

    def prepare_versions(self, versions: Iterable[Version]) -> None:
        """Make ready for questions about these versions' lines, reading their notes at once."""
        added = {version.id: version for version in versions}
        self._versions |= added
        self._project.notes.load(map(self._commit_of, added.values()))

    def prepare(self, origins: Iterable[int]) -> None:
        """Like `prepare_versions`, for the versions where these lines began."""
        members = self._project.ledger.joined.expand(list(set(origins) - {UNTRACKED}))
        wanted = set(map(version_id, members)) - self._versions.keys() - self._uncommitted.keys()
        if wanted:
            self.prepare_versions(self._project.index.versions.with_ids(wanted))

    def add_uncommitted(self, version: int, verdicts: Mapping[int, Verdict]) -> None:
        """Supply the verdicts of a version that has no commit, and so no note."""
        self._uncommitted[version] = verdicts

    def version(self, origin: int) -> Version:
        if version_id(origin) not in self._versions:
            self.prepare([origin])
        return self._versions[version_id(origin)]

    def place(self, origin: int) -> Place | None:
        """Say where a tracked line began; None if it is uncommitted."""
        if origin < 0:  # a joined line goes by its first tracked member
            origin = next(filter(None, self._project.ledger.joined.expand([origin])))
        number, line = split(origin)
        if number in self._uncommitted:
            return None
        version = self._versions.get(number) or self.version(origin)
        return Place(self._commit_of(version), version.path, line)

    def noted(self, version: Version) -> Sequence[Verdict | None]:
        """Return what the note says of each line, as far as a version's last new one."""
        if version.id not in self._verdicts:
            note, length = self._project.notes[self._commit_of(version)], version.changes.end_of_new
            self._verdicts[version.id] = note.lines(version.path, length, self._corrections)
        return self._verdicts[version.id]

    def verdict(self, origin: int) -> Verdict:
        if origin < 0:
            members = self._project.ledger.joined.expand([origin])
            return _of_joined_line([self.verdict(member) for member in members])
        if origin == UNTRACKED:
            return UNKNOWN
        version, line = split(origin)
        if version in self._uncommitted:
            return self._uncommitted[version].get(line, UNKNOWN)
        verdicts = self._verdicts.get(version) or self.noted(self.version(origin))
        return verdicts[line] or UNKNOWN


def _of_joined_line(parts: list[Verdict]) -> Verdict:
    """A line that a formatter made from an agent's and someone else's is mixed."""
    if len({part.kind for part in parts}) == 1:
        return parts[0]
    return next((part._replace(kind="mixed") for part in parts if part.by_agent), UNKNOWN)
