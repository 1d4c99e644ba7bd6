"""What git's hooks run: `python -m agent_git.triggers.worker [HOOK [ARGUMENT...]]`.

Without a hook's name it is in the background, and has no time limit.
"""

import os
import subprocess
import sys
import threading

from agent_git.project import Project
from agent_git.record import ingest
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.summary import found
from agent_git.views.terminal import safe

_PATIENCE_SECONDS = 1.5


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


def _work(project: Project, hook: str | None) -> None:
    wanted = Wanted(branches=hook == "post-merge")
    done = catch_up(project, wanted, in_hook=hook is not None)
    head = project.repo.commit("HEAD")
    if hook == "post-commit" and head:
        print(f"agent: {found(project, [head.id])}", file=sys.stderr)
    elif hook and done.written:
        print(f"agent: {found(project, done.written)}", file=sys.stderr)
    if hook and ingest.sweep_due(project.index):
        start_in_background()


def main() -> None:
    hook = sys.argv[1] if sys.argv[1:] else None
    timer = threading.Timer(_PATIENCE_SECONDS, _hand_over)
    timer.daemon = True
    if hook:
        timer.start()
    try:
        with_project(lambda project: _work(project, hook), reading=False)
    except Exception as error:  # nothing may fail the git command
        print(
            f"agent: not recorded yet: {safe(str(error) or type(error).__name__)}", file=sys.stderr
        )


if __name__ == "__main__":
    main()
