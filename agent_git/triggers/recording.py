"""Records new commits from a hook, and says what it found."""

import os
import threading
import time
from collections.abc import Sequence

from agent_git import background
from agent_git.api.opening import Opener
from agent_git.events import schedule
from agent_git.git import diff, paths
from agent_git.git.repo import LIST_CONFIG, GitRepo
from agent_git.install.repair import repair
from agent_git.listener import Listener
from agent_git.project import Project
from agent_git.query.found import found, newly_skipped
from agent_git.record import ingest, journal
from agent_git.sharing.settings import shared
from agent_git.sync import Wanted, sync
from agent_git.views import summary

_PATIENCE_SECONDS = 1.5
_FLUSH_SECONDS = 0.15  # Claude Code logs a write about 100 ms after making it
_TRIAL = "check"  # the hook's name when `status` tries it out


def _hand_over(listener: Listener) -> None:
    """Stopping is safe at any moment: the next worker takes up whatever was not finished."""
    try:
        listener.notice("still working; this continues in the background")
        background.start_worker()
    finally:
        os._exit(0)


def _is_recording(project: Project, hook: str | None) -> bool:
    if not project.is_installed:
        from agent_git.install.everywhere import accept_invitation

        return accept_invitation(project.repo, just_committed=hook == "post-commit")
    return True


def _tell_of_commit(project: Project, commit: str) -> None:
    lines = found(project, [commit])
    if os.environ.get("CLAUDECODE") and lines.added.ai < lines.added.total:
        time.sleep(_FLUSH_SECONDS)
        sync(project, in_hook=True)
        lines = found(project, [commit])
    project.listener.notice(summary.found(lines))
    if skipped := newly_skipped(project):
        project.listener.notice(summary.skipped(skipped))


def share_what_is_owed(project: Project) -> None:
    if shared(project.repo):
        from agent_git.sharing.unsent import send_owed_notes

        if not project.index.state.tracking_refs:  # the setting may have been made by hand
            repair(project.repo, project.listener, suspected=True)
        send_owed_notes(project)


def _get_git_ready(repo: GitRepo) -> None:
    """Start the processes that a commit needs, so that git loads while Python is importing."""
    repo.begin(*LIST_CONFIG)
    repo.ignores.get_ready(repo.top)
    diff.get_ready(repo)
    paths.get_ready(repo)


def _record(project: Project, hook: str | None, arguments: Sequence[str]) -> None:
    if not _is_recording(project, hook):
        return
    if hook in ("post-commit", "post-applypatch") and arguments:
        journal.note_commit_without_reflog(project.repo, arguments[0])
    _get_git_ready(project.repo)
    wanted = Wanted(branches=hook == "post-merge")
    written = sync(project, wanted, in_hook=hook is not None).written
    head = project.repo.commit("HEAD")
    if hook == "post-commit" and head:
        _tell_of_commit(project, head.id)
    elif hook and written and arguments != ["amend"]:  # post-commit has told of an amendment
        project.listener.notice(summary.found(found(project, written)))
    share_what_is_owed(project)
    has_metrics = schedule.check_in_hook(project, in_background=not hook)
    if has_metrics or (hook and ingest.is_sweep_due(project.index)):
        background.start_worker()


def run(opener: Opener, hook: str | None, arguments: Sequence[str]) -> None:
    """Without a hook's name, this is the worker in the background."""
    if hook == _TRIAL:  # it waits for no writer, since `status` is a reader
        if opener.read(lambda project: _is_recording(project, hook), wait=0):
            opener.listener.notice("ready")
        return
    if hook:
        timer = threading.Timer(_PATIENCE_SECONDS, _hand_over, [opener.listener])
        timer.daemon = True
        timer.start()
    opener._replace(may_start_processes=not hook).write(
        lambda project: _record(project, hook, arguments)
    )
