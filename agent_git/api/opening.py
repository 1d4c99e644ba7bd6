"""Opens a repository and its index for one job, and decides what happens if that goes wrong."""

import errno
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NamedTuple, TypeVar

from agent_git.git.location import Location
from agent_git.git.notes import CannotRecord
from agent_git.git.repo import LIST_CONFIG, GitRepo
from agent_git.install.repair import repair
from agent_git.listener import Listener
from agent_git.project import INVITED, Project
from agent_git.store import index as indexes
from agent_git.store.database import StoreError, is_busy, is_corruption, is_unwritable

Outcome = TypeVar("Outcome")
Job = Callable[[Project], Outcome]
_CANNOT_WRITE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _cannot_write(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in _CANNOT_WRITE
    return isinstance(error, CannotRecord) or is_unwritable(error)


class Opener(NamedTuple):
    """Runs jobs. Nothing stays open between two, so each sees new commits, logs and settings.

    A job may be started again, so it must not print.
    """

    location: Location
    listener: Listener
    may_fetch: bool = False  # the objects that a partial clone lacks
    may_start_processes: bool = False

    def open_git(self) -> closing[GitRepo]:
        repo = GitRepo(self.location)
        repo.may_fetch = self.may_fetch and repo.is_partial
        return closing(repo)

    def _run(
        self, job: Job[Outcome], repo: GitRepo, index: indexes.Index, is_behind: bool = False
    ) -> Outcome:
        with closing(index):
            if index.is_persistent and index.state.journal_offset is None:
                from agent_git.install import marker

                marker.restore(repo)  # more than the index may have been lost
            project = Project(repo, index, self.listener, is_behind)
            project.may_start_processes = self.may_start_processes
            return job(project)

    def _run_on_shared_index(self, job: Job[Outcome], repo: GitRepo, wait: float | None) -> Outcome:
        def attempt() -> Outcome:
            return self._run(
                job, repo, indexes.open_index(repo.state_dir, wait, self.listener.waiting)
            )

        try:
            return attempt()
        except StoreError as error:
            if not is_corruption(error):
                raise
        indexes.discard(repo.state_dir)
        return attempt()

    def write(self, job: Job[Outcome]) -> Outcome:
        """Run a job that is of no use unless it can record. It waits for any other writer."""
        with self.open_git() as repo:
            repair(repo, self.listener)
            return self._run_on_shared_index(job, repo, wait=None)

    def read(self, job: Job[Outcome], wait: float | None) -> Outcome:
        """Run a job that can do with a private index, where the shared one is busy or read-only."""

        def answer_and_send(project: Project) -> Outcome:
            # The index knows whether we share, which spares other readers a look at git's config.
            is_sharing = bool(project.index.state.tracking_refs)
            if is_sharing:
                project.repo.begin(*LIST_CONFIG)
            outcome = job(project)
            if is_sharing:
                _send_owed_notes(project)
            return outcome

        with self.open_git() as repo:
            try:
                repair(repo, self.listener)
                _accept_any_invitation(repo)
                return self._run_on_shared_index(answer_and_send, repo, wait)
            except (StoreError, OSError, CannotRecord) as error:
                is_behind = is_busy(error)
                if not is_behind and not _cannot_write(error):
                    raise
                if not is_behind:
                    self.listener.notice(f"nothing can be recorded here: {error}")
            return self._run(
                job, repo, indexes.private_index(repo.state_dir if is_behind else None), is_behind
            )


def _accept_any_invitation(repo: GitRepo) -> None:
    """In a new clone, a reader may come before the first hook."""
    if os.path.exists(os.path.join(repo.state_dir, INVITED)):
        from agent_git.install.everywhere import accept_invitation

        accept_invitation(repo, just_committed=False)


def _send_owed_notes(project: Project) -> None:
    from agent_git.sharing.unsent import send_owed_notes

    with suppress(StoreError):  # another writer has come, and will do it
        send_owed_notes(project)
