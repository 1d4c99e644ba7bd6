"""What the hooks do to carry notes along with a push, a fetch or a pull.

Notes go only once the remote has accepted the commits. git then moves a tracking ref and runs
`reference-transaction`. Where it will not, `pre-push` starts a sender that waits for git to exit.
"""

import json
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from agent_git.api.opening import Opener
from agent_git.files import read_text, replace_file
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, hooks_folder
from agent_git.install.repair import repair
from agent_git.listener import Listener
from agent_git.sharing import in_progress
from agent_git.sharing.in_progress import GitCommand
from agent_git.sharing.jobs import Job, failure
from agent_git.sharing.settings import shared

# Longer than a commit waits: a connection takes seconds, and CI may want the notes at once.
_PATIENCE_SECONDS = {"push": 15, "fetch": 5}
# Files in the state folder.
_ANNOUNCED = "pushing"  # the push that pre-push has last seen
_SERVED = "served"  # the hook script's name for a git process that needs nothing more from us
_FETCHED = "fetched-for"  # the pull whose several hooks have had their one fetch


def _remember(repo: GitRepo, name: str, text: str) -> None:
    with suppress(OSError):
        replace_file(os.path.join(repo.state_dir, name), text, 0o600)


def _recall(repo: GitRepo, name: str) -> str:
    return read_text(os.path.join(repo.state_dir, name))


def _hand_over(job: Job, listener: Listener) -> None:
    """Nothing counts as sent until the remote has it, so starting again loses nothing."""
    try:
        import psutil

        unfinished = psutil.Process().children(recursive=True)
        job.start()
        listener.notice(f"the notes' {job.verb} goes on in the background")
        for process in unfinished:
            with suppress(psutil.Error):
                process.terminate()
    finally:
        os._exit(0)


def _run_now(opener: Opener, job: Job) -> bool:
    """Run a job while git waits, for as long as that is quick. Say whether it connected."""
    from agent_git.triggers import sender

    timer = threading.Timer(_PATIENCE_SECONDS[job.verb], _hand_over, [job, opener.listener])
    timer.start()
    try:
        return sender.attempt(opener, job)
    except Exception as error:  # nothing may fail the git command
        opener.listener.notice(failure(job.verb, error))
        return True
    finally:
        timer.cancel()


def _will_hear_of_acceptance(repo: GitRepo, push: in_progress.Push) -> bool:
    script = os.path.join(hooks_folder.setting(repo).folder, "reference-transaction")
    is_run = hook_files.is_ours(script) and os.access(script, os.X_OK)
    if not is_run or hooks_folder.is_off_in_this_shell(repo) or push.remote not in shared(repo):
        return False
    return in_progress.moves_tracking_refs(repo, push)


def _before_push(opener: Opener, repo: GitRepo, arguments: Sequence[str]) -> None:
    push, command = in_progress.announced_push(repo, arguments), in_progress.calling_command()
    if not push or (command and not in_progress.should_carry_notes(command)):
        return
    tips = sorted({tip for tip in push.tips.values() if tip.strip("0")})
    job = Job("push", push.remote, push.url, tips)
    if not push.tips:  # git has nothing to ask of the remote, but earlier notes may be missing
        _run_now(opener, job)
    elif command and _will_hear_of_acceptance(repo, push):
        _remember(repo, _ANNOUNCED, json.dumps([command.name, job]))
        _remember(repo, _SERVED, "")  # one process may push to several addresses in turn
    else:
        job._replace(after=command.pid if command else os.getppid()).start()


def _after_accepted_push(opener: Opener, repo: GitRepo, command: GitCommand) -> bool:
    """Send notes for a push whose tracking ref has moved. Say whether the whole push is served."""
    if not in_progress.should_carry_notes(command):
        return True
    name, announced = json.loads(_recall(repo, _ANNOUNCED) or "[null, null]")
    if name == command.name:
        _run_now(opener, Job(*announced))
        return True
    # pre-push was skipped, so all that we know of this push is the ref that has just moved.
    moved = os.fsdecode(sys.stdin.buffer.read())
    remote = next((name for name in shared(repo) if f" refs/remotes/{name}/" in moved), None)
    return remote is None or _run_now(opener, Job("push", remote))


def _after_fetch(opener: Opener, repo: GitRepo, command: GitCommand) -> None:
    remote = in_progress.fetched_without_notes(repo, command)
    if remote and _recall(repo, _FETCHED) != command.name:
        _remember(repo, _FETCHED, command.name)
        _run_now(opener, Job("fetch", remote))


def in_hook(opener: Opener, hook: str, arguments: Sequence[str]) -> None:
    """Do whatever transfer a hook calls for."""
    repo = GitRepo(opener.location)
    repair(repo, opener.listener)
    if hook == "pre-push":
        _before_push(opener, repo, arguments)
        return
    command = in_progress.calling_command() if shared(repo) else None
    is_served = True
    if command and command.verb != "push":
        _after_fetch(opener, repo, command)
    elif command and hook == "reference-transaction":
        is_served = _after_accepted_push(opener, repo, command)
    if hook == "reference-transaction" and is_served:
        _remember(repo, _SERVED, "".join(arguments[:1]) + "\n")
