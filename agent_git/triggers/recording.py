"""Records new commits from a hook, and says what it found."""

import os
import sys
import threading
import time
from collections.abc import Sequence

from agent_git import background
from agent_git.events import schedule
from agent_git.git.repo import LIST_CONFIG
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.record import ingest
from agent_git.triggers.catch_up import Wanted, catch_up, send_owed_notes, unattended
from agent_git.views.summary import found, skipped

_PATIENCE_SECONDS = 1.5
_FLUSH_SECONDS = 0.15  # Claude Code logs a write about 100 ms after making it


def _hand_over() -> None:
    """Stopping is safe at any moment: the next worker takes up whatever was not finished."""
    try:
        print("agent: still working; this continues in the background", file=sys.stderr, flush=True)
        background.start_worker()
    finally:
        os._exit(0)


def _is_recording(project: Project, hook: str | None) -> bool:
    if not project.installed:
        from agent_git.install.everywhere import accept_invitation

        return accept_invitation(project.repo, hook == "post-commit")
    return True


def _unexplained(project: Project, commit: str) -> bool:
    return any(v.kind != "ai" for one in counted(project, [commit]) for _, v, _ in one.lines)


def _work(project: Project, hook: str | None, arguments: Sequence[str]) -> None:
    if not _is_recording(project, hook):
        return
    if hook in ("post-commit", "post-applypatch") and arguments:
        from agent_git.triggers import unlogged

        unlogged.note_commit(project.repo, arguments[0])
    project.repo.begin(*LIST_CONFIG)
    wanted = Wanted(branches=hook == "post-merge")
    done = catch_up(project, wanted, in_hook=hook is not None)
    head = project.repo.commit("HEAD")
    if hook == "post-commit" and head:
        if os.environ.get("CLAUDECODE") and _unexplained(project, head.id):
            time.sleep(_FLUSH_SECONDS)
            catch_up(project, in_hook=True)
        print(f"agent: {found(project, [head.id])}", file=sys.stderr)
        sys.stderr.writelines(f"agent: {line}\n" for line in skipped(project))
    elif hook and done.written and arguments != ["amend"]:
        print(f"agent: {found(project, done.written)}", file=sys.stderr)
    if hook == "check":  # a trial run for `status`
        print("agent: ready", file=sys.stderr)
        return
    send_owed_notes(project)
    has_metrics = schedule.settle_in_hook(project, background=not hook)
    if has_metrics or (hook and ingest.sweep_due(project.index)):
        background.start_worker()


def run(hook: str | None, arguments: Sequence[str]) -> None:
    timer = threading.Timer(_PATIENCE_SECONDS, _hand_over)
    timer.daemon = True
    if hook:
        timer.start()
    unattended(lambda project: _work(project, hook, arguments))
