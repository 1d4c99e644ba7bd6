"""What git's hooks run: `python -m agent_git.triggers.worker [HOOK [ARGUMENT...]]`.

Without a hook's name it is in the background, and has no time limit.
"""

import gc
import os
import subprocess
import sys
import threading
import time

from agent_git.git.repo import LIST_CONFIG, Repo
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.record import ingest
from agent_git.retention import schedule
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.summary import found, skipped
from agent_git.views.terminal import safe

_PATIENCE_SECONDS = 1.5
_FLUSH_SECONDS = 0.15  # Claude Code logs a write about 100 ms after making it


def start_in_background() -> None:
    """Start a worker that outlives git, and holds none of its streams."""
    command = [sys.executable, "-E", "-P", "-m", "agent_git.triggers.worker"]
    null = subprocess.DEVNULL
    subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)


def _hand_over() -> None:
    """Stopping is safe at any moment: the next worker takes up whatever was not finished."""
    try:
        print("agent: still working; this continues in the background", file=sys.stderr, flush=True)
        start_in_background()
    finally:
        os._exit(0)


def _is_recording(project: Project, hook: str | None) -> bool:
    if not project.installed:
        from agent_git.install.everywhere import accept_invitation

        return accept_invitation(project.repo, hook == "post-commit")
    return True


def _unexplained(project: Project, commit: str) -> bool:
    return any(v.kind != "ai" for one in counted(project, [commit]) for _, v, _ in one.lines)


def _work(project: Project, hook: str | None) -> None:
    if not _is_recording(project, hook):
        return
    if hook in ("post-commit", "post-applypatch") and sys.argv[2:]:
        from agent_git.triggers import unlogged

        unlogged.note_commit(project.repo, sys.argv[2])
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
    elif hook and done.written and sys.argv[2:] != ["amend"]:
        print(f"agent: {found(project, done.written)}", file=sys.stderr)
    if hook == "check":  # a trial run for `status`
        print("agent: ready", file=sys.stderr)
    elif schedule.settle_in_hook(project, background=not hook) or (
        hook and ingest.sweep_due(project.index)
    ):
        start_in_background()


def _run() -> None:
    hook = sys.argv[1] if sys.argv[1:] else None
    if hook in ("pre-push", "post-merge", "post-rewrite", "reference-transaction"):
        from agent_git.triggers import transfers

        transfers.in_hook(hook, sys.argv[2:])
        if hook in ("pre-push", "reference-transaction"):
            return
    timer = threading.Timer(_PATIENCE_SECONDS, _hand_over)
    timer.daemon = True
    if hook:
        timer.start()
    with_project(lambda project: _work(project, hook), reading=False)


def _has_work_under_pre_commit() -> bool:
    from agent_git.triggers import pre_commit

    repo = Repo()
    stage = pre_commit.prepare(repo)
    repo.close()
    sys.argv[1:] = stage or []
    return bool(stage)


def main() -> None:
    gc.set_threshold(100_000)  # we make many small objects and few cycles
    try:
        if sys.argv[1:] != ["pre-commit"] or _has_work_under_pre_commit():
            _run()
    except Exception as error:  # nothing may fail the git command
        print(
            f"agent: not recorded yet: {safe(str(error) or type(error).__name__)}", file=sys.stderr
        )
    finally:
        os._exit(0)  # tearing the interpreter down would only keep git waiting


if __name__ == "__main__":
    main()
