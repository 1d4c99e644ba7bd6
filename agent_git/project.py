"""A repository together with our index of it and its notes, for the length of one job."""

import os
from collections.abc import Sequence

from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage import floor
from agent_git.lineage.graph import Graph
from agent_git.lineage.ledger import Ledger
from agent_git.listener import Listener
from agent_git.notes.store import NoteStore
from agent_git.store.index import Index

INSTALLED = "installed"  # a file in the state folder; the hook script looks for it too
INVITED = "invited"  # stands for INSTALLED in a new clone, until its first hook has run


class Project:
    def __init__(
        self, repo: GitRepo, index: Index, listener: Listener, is_behind: bool = False
    ) -> None:
        self.repo, self.index, self.listener = repo, index, listener
        # Another process is recording, so the index is a private copy and nothing new is read.
        self.is_behind = is_behind
        self.ledger = Ledger(index)
        self.notes = NoteStore(repo, index)
        self.may_start_processes = False  # of Python, to read large amounts of logs

    @property
    def graph(self) -> Graph:
        return self.ledger.graph

    def follow(self, tips: Sequence[Commit], since: float = float("inf")) -> None:
        floor.follow(self.repo, self.ledger, self.listener, tips, since)

    @property
    def roots(self) -> tuple[str, ...]:
        """The top folder of each worktree, past ones too."""
        return tuple(dict.fromkeys((*self.repo.worktrees.values(), *self.index.state.roots)))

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
        if not self.repo.is_partial:
            return False
        return self.repo.has_missed_objects or self.index.nodes.has_gaps()

    @property
    def is_incomplete(self) -> bool:
        return bool(self.repo.shallow) or self.lacks_objects

    @property
    def is_installed(self) -> bool:
        return os.path.exists(os.path.join(self.repo.state_dir, INSTALLED))
