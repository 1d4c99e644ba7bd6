"""Carries notes along with a push or a pull, and finishes in the background if that is slow.

There it runs as `python -m agent_git.triggers.transfers fetch REMOTE | push REMOTE URL TIP...`.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from agent_git.git.repo import Repo
from agent_git.project import Project
from agent_git.sharing.in_progress import fetched_without_notes, pending_push
from agent_git.sharing.remote import Remote
from agent_git.sharing.send import has_news, send
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.terminal import safe

# Longer than a commit waits: a connection takes seconds, and CI may want the notes at once.
_PATIENCE_SECONDS = {"push": 15, "fetch": 5}


def _push(project: Project, name: str, url: str, *getting: str) -> None:
    catch_up(project, in_hook=True)
    for target in Remote(project.repo, name, attended=False).push_targets(url):
        if has_news(target, project.index, getting):
            send(target, project.index, getting)


def _transfer(verb: str, name: str, *rest: str) -> None:
    if verb == "push":
        with_project(lambda project: _push(project, name, *rest), reading=False)
    else:
        Remote(Repo(), name, attended=False).fetch_notes()


def _hand_over(job: Sequence[str]) -> None:
    """Nothing counts as sent until the remote has it, so starting again loses nothing."""
    try:
        import psutil

        unfinished, null = psutil.Process().children(recursive=True), subprocess.DEVNULL
        command = [sys.executable, "-E", "-P", "-m", __name__, *job]
        subprocess.Popen(command, stdin=null, stdout=null, stderr=null, start_new_session=True)
        print(f"agent: the notes' {job[0]} goes on in the background", file=sys.stderr, flush=True)
        for process in unfinished:
            with suppress(psutil.Error):
                process.terminate()
    finally:
        os._exit(0)


def _job(repo: Repo, hook: str, arguments: Sequence[str]) -> list[str]:
    if hook == "pre-push":
        push = pending_push(repo, arguments)
        return ["push", push.remote, push.url, *push.getting] if push else []
    name = fetched_without_notes(repo)
    return ["fetch", name] if name else []


def in_hook(hook: str, arguments: Sequence[str]) -> None:
    """Do whatever transfer a hook calls for. Any failure is one warning."""
    verb = "push" if hook == "pre-push" else "fetch"
    job: list[str] = []
    timer = threading.Timer(_PATIENCE_SECONDS[verb], _hand_over, [job])
    try:
        repo = Repo()
        job += _job(repo, hook, arguments)
        repo.close()
        if job:
            timer.start()
            _transfer(*job)
    except Exception as error:  # nothing may fail the git command
        warning = f"agent: warning: could not {verb} notes: {str(error).rstrip('.')}"
        print(f"{safe(warning)}; `git agent {verb}` tries again", file=sys.stderr)
    finally:
        timer.cancel()


if __name__ == "__main__":
    _transfer(*sys.argv[1:])
    with_project(lambda project: catch_up(project, Wanted(branches=True)), reading=False)
