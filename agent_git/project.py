"""A repository together with our index of it and its notes."""

import os
from collections.abc import Iterable, Mapping, Sequence

from agent_git.git.repo import GitRepo
from agent_git.lineage.graph import Graph
from agent_git.lineage.ledger import Ledger, Version
from agent_git.lineage.origins import UNTRACKED, split
from agent_git.model import UNKNOWN, Verdict
from agent_git.notes.store import NoteStore
from agent_git.store.database import Index

INSTALLED = "installed"  # a file in the state folder; the hook script looks for it too
INVITED = "invited"  # stands for INSTALLED in a new clone, until its first hook has run


class Project:
    def __init__(self, repo: GitRepo, index: Index) -> None:
        self.repo, self.index = repo, index
        self.ledger = Ledger(repo, index)
        self.notes = NoteStore(repo, index)

    @property
    def graph(self) -> Graph:
        return self.ledger.graph

    @property
    def roots(self) -> tuple[str, ...]:
        """The top folder of each worktree, past ones too."""
        return tuple(dict.fromkeys((*self.repo.worktrees.values(), *self.index.get("roots", ()))))

    @property
    def own_emails(self) -> set[str]:
        """The addresses whose commits are the user's."""
        config = self.repo.config
        emails = [*config.get("user.email", [])[-1:], *config.get("agent.email", [])]
        emails += [os.environ[name] for name in ("GIT_AUTHOR_EMAIL", "EMAIL") if name in os.environ]
        return {email.lower() for email in emails}

    @property
    def lacks_objects(self) -> bool:
        """Say whether a partial clone has had to do without objects that an answer may need."""
        return self.repo.is_partial and (self.repo.has_missed_objects or self.ledger.gap_count > 0)

    @property
    def is_incomplete(self) -> bool:
        return bool(self.repo.shallow) or self.lacks_objects

    @property
    def installed(self) -> bool:
        return os.path.exists(os.path.join(self.repo.state_dir, INSTALLED))


class Authorship:
    """Answers, for the origin of a line, where it began and who wrote it."""

    def __init__(self, project: Project, corrections: bool = True) -> None:
        self._project, self._corrections = project, corrections
        self._versions: dict[int, Version] = {}
        self._verdicts: dict[int, list[Verdict | None]] = {}
        self._assumed: dict[int, Mapping[int, Verdict]] = {}

    def remember(self, versions: Iterable[Version]) -> None:
        """Make ready for questions about these versions' lines, reading their notes at once."""
        fresh = {version.id: version for version in versions}
        self._versions |= fresh
        self._project.notes.load(self._project.graph[v.node].commit for v in fresh.values())

    def prepare(self, origins: Iterable[int]) -> None:
        """Like `remember`, for the versions where these lines began."""
        members = self._project.ledger.joined.expand(list(set(origins) - {UNTRACKED}))
        wanted = (
            {split(origin)[0] for origin in members} - self._versions.keys() - self._assumed.keys()
        )
        if wanted:
            self.remember(self._project.ledger.where(f"id IN ({','.join(map(str, wanted))})"))

    def version(self, origin: int) -> Version:
        if split(origin)[0] not in self._versions:
            self.prepare([origin])
        return self._versions[split(origin)[0]]

    def place(self, origin: int) -> tuple[str, str, int] | None:
        """The commit, path and line where a tracked line began; None if it is uncommitted."""
        if origin < 0:
            origin = next(filter(None, self._project.ledger.joined.expand([origin])))
        number, line = split(origin)
        if number in self._assumed:
            return None
        version = self._versions.get(number) or self.version(origin)
        return self._project.graph[version.node].commit, version.path, line

    def noted(self, version: Version) -> Sequence[Verdict | None]:
        """A verdict for each line, as far as a version's last new one."""
        if version.id not in self._verdicts:
            note = self._project.notes[self._project.graph[version.node].commit]
            new = version.detail.new
            length = new[-1][1] if new else 0
            self._verdicts[version.id] = note.lines(version.path, length, self._corrections)
        return self._verdicts[version.id]

    def assume(self, version: int, verdicts: Mapping[int, Verdict]) -> None:
        """Supply the verdicts of a version that has no commit."""
        self._assumed[version] = verdicts

    def verdict(self, origin: int) -> Verdict:
        if origin < 0:
            return _joined([self.verdict(m) for m in self._project.ledger.joined.expand([origin])])
        if origin == UNTRACKED:
            return UNKNOWN
        version, line = split(origin)
        if version in self._assumed:
            return self._assumed[version].get(line, UNKNOWN)
        verdicts = self._verdicts.get(version) or self.noted(self.version(origin))
        return verdicts[line] or UNKNOWN


def _joined(parts: list[Verdict]) -> Verdict:
    """A line that a formatter made from an agent's and someone else's is mixed."""
    if len({part.kind for part in parts}) == 1:
        return parts[0]
    return next((part._replace(kind="mixed") for part in parts if part.by_agent), UNKNOWN)
