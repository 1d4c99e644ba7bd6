"""Reads, from inside a hook, what the push, pull or fetch in progress is doing."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from agent_git.git.repo import Repo, read_text
from agent_git.install.hook_files import write
from agent_git.notes.store import REF
from agent_git.sharing.settings import shared

_TAKE_A_VALUE = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")


class Push(NamedTuple):
    remote: str
    url: str
    getting: Sequence[str]  # the new tips


def _caller(command: str) -> tuple[str, list[str]] | None:
    """Find the git command that we run under: what tells it from other runs, and its arguments."""
    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            program, *words = process.cmdline() or [""]
            name = os.path.basename(program).removesuffix(".exe")
            words = [command, *words] if name == f"git-{command}" else words
            if name in ("git", f"git-{command}") and command in words:
                return f"{process.pid} {process.create_time()}", words[words.index(command) + 1 :]
    return None


def _flags(words: Sequence[str]) -> tuple[bool, bool]:
    """Say whether a push is a dry run, and whether it is forced."""
    dry = forced = False
    rest = iter(words)
    for word in rest:
        short = re.match(r"-([^-o]*)(o$)?", word)
        letters = short[1] if short else ""
        if word in _TAKE_A_VALUE or (short and short[2]):
            next(rest, None)
        dry = (dry or "n" in letters or word.startswith("--dr")) and not word.startswith("--no-dr")
        forced = forced or "f" in letters or word == "--force" or word.startswith("+")
    return dry, forced


def pending_push(repo: Repo, arguments: Sequence[str]) -> Push | None:
    """Read pre-push's input, from git or from pre-commit. None if no notes should go."""
    env = os.environ
    if name := env.get("PRE_COMMIT_REMOTE_NAME"):
        url, allowed = env.get("PRE_COMMIT_REMOTE_URL", name), shared(repo) or [name]
        # pre-commit names no last commit when a whole history is pushed.
        tip = repo.commit(env.get("PRE_COMMIT_TO_REF") or env.get("PRE_COMMIT_LOCAL_BRANCH", ""))
        target, old = env.get("PRE_COMMIT_REMOTE_BRANCH", ""), "0"
        updates = [[tip.id, target, old]] if tip else []
    else:
        name, url, *_ = *arguments, "", ""
        allowed = shared(repo)
        updates = [os.fsdecode(line).split()[-3:] for line in sys.stdin.buffer if line.strip()]
    # Moving the notes ref now would fail a push that includes it.
    if name not in allowed or any(target == REF for _, target, _ in updates):
        return None
    caller = _caller("push")  # git tells its hook nothing of a dry run
    dry, forced = _flags(caller[1] if caller else ())
    if dry:
        return None
    updates = [update for update in updates if update[0].strip("0")]
    # git is about to reject moving a tag, or an update over a commit that we have not fetched.
    getting = [
        new
        for new, target, old in updates
        if forced or not old.strip("0") or (repo.read(old) and not target.startswith("refs/tags/"))
    ]
    doomed = not caller or ("--atomic" in caller[1] and len(getting) < len(updates))
    return Push(name, url, [] if doomed else getting)


def fetched_without_notes(repo: Repo) -> str | None:
    """Name the remote of a fetch or pull that named a branch, to the first hook that asks."""
    caller = (_caller("pull") or _caller("fetch")) if shared(repo) else None
    if not caller:
        return None
    words = [word for word in caller[1] if not word.startswith("-")]
    name = next((word for word in words[:-1] if word in shared(repo)), None)
    served = os.path.join(repo.state_dir, "fetched-for")
    if not name or read_text(served) == caller[0]:
        return None
    with suppress(OSError):
        write(served, caller[0])
    return name
