"""Carries out a transfer of notes. In the background it takes a `Job` on standard input."""

import json
import sys
import time
from contextlib import suppress

from agent_git import notices
from agent_git.agents.registry import is_in_agents_shell
from agent_git.api.opening import Opener
from agent_git.git.location import locate
from agent_git.git.repo import GitRepo
from agent_git.install import hooks_folder
from agent_git.listener import Listener
from agent_git.project import Project
from agent_git.sharing import unsent
from agent_git.sharing.jobs import Job, failure
from agent_git.sharing.remote import Remote
from agent_git.sharing.send import has_news, send
from agent_git.sharing.settings import shared
from agent_git.store import index
from agent_git.sync import Wanted, sync

_GIT_SECONDS = 3600  # the longest wait for a push to end
_COMMAND_SECONDS = 1800  # and for an agent's command, which agents stop well before this
_SLOWEST_POLL_SECONDS = 5


def _send(project: Project, job: Job) -> bool:
    """Send what the remote lacks, and say whether that took a connection."""
    sync(project, in_hook=True)
    project.index.state.has_revised_notes = False
    if job.remote in shared(project.repo):
        unsent.note_tracking_refs(project, job.remote)
    connected = False
    for target in Remote(project.repo, job.remote, attended=False).push_targets(job.url):
        if has_news(target, project.index, job.tips):
            connected = True
            send(target, project.index, job.tips)
    return connected


def _has_running_command(project: Project) -> bool:
    """Say whether a command that may have written the latest commit has no result in its log."""
    head = project.repo.commit("HEAD")
    since = head.committed - _COMMAND_SECONDS if head else 0
    return project.index.possible_edits.any_pending(since)


def attempt(opener: Opener, job: Job) -> bool:
    """Do a job while git waits, and say whether that took a connection."""
    if job.verb == "fetch":
        Remote(GitRepo(opener.location), job.remote, attended=False).fetch_notes()
        return True

    def push(project: Project) -> bool:
        connected = _send(project, job)
        if connected and (is_in_agents_shell() or _has_running_command(project)):
            job.start()
        return connected

    return opener.write(push)


def _wait_for(pid: int) -> None:
    import psutil

    deadline = time.monotonic() + _GIT_SECONDS
    with suppress(psutil.Error):
        git = psutil.Process(pid)
        while git.is_running() and git.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return
            time.sleep(0.05)


def _send_until_final(opener: Opener, job: Job) -> None:
    """Go on sending until the agent's command that pushed, if one did, is in its log.

    A command that writes, commits and pushes is logged with its result only afterwards. Until
    then its lines are `unknown`, and nothing else of ours will run when it ends.
    """
    states: list[list[str | None]] = []  # of the logs, each time that they have changed

    def is_final(project: Project) -> bool:
        sync(project, in_hook=True)
        state = project.index.logs.all_stamps()
        if state not in states:
            states.append(state)
            _send(project, job)
        if _has_running_command(project):
            return False
        # Some agents log nothing of a command until it has ended.
        return len(states) > 1 or not is_in_agents_shell()

    deadline, pause = time.monotonic() + _COMMAND_SECONDS, 0.2
    while not opener.write(is_final) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(1.2 * pause, _SLOWEST_POLL_SECONDS)
        if not index.exists(opener.location.state_dir):
            return  # we were uninstalled, or the repository was deleted


def main() -> None:
    job, opener = Job(*json.load(sys.stdin)), Opener(locate(), Listener())
    if job.after:
        _wait_for(job.after)
    try:
        if job.verb == "push":
            _send_until_final(opener, job)
        else:
            attempt(opener, job)
            opener.write(lambda project: sync(project, Wanted(branches=True)))
    except Exception as error:
        # A shell that switches hooks off hides credentials too, so the failure means little.
        if hooks_folder.is_off_in_this_shell(GitRepo(opener.location)):
            opener.write(lambda project: unsent.try_again_later(project, job.remote))
        else:
            notices.keep(opener.location.state_dir, failure(job.verb, error))


if __name__ == "__main__":
    main()
