"""Reads, from inside a hook, what the `git push` or `git pull` in progress is doing."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from agent_git.git import reflog
from agent_git.git.repo import Repo
from agent_git.notes.store import REF
from agent_git.triggers.sharing import shared

_TAKE_A_VALUE = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")
_REBASE_STEPS = 1000


class Push(NamedTuple):
    remote: str
    url: str
    getting: Sequence[str]  # the new tips


def _push_options() -> list[str] | None:
    """git does not tell its hook about a dry run, but its command line does."""
    import psutil

    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            program, *words = process.cmdline() or [""]
            name = os.path.basename(program).removesuffix(".exe")
            if name == "git-push":
                return words
            if name == "git" and "push" in words:
                return words[words.index("push") + 1 :]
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
    options = _push_options()
    dry, forced = _flags(options or ())
    if dry:
        return None
    # git is about to reject an update over a commit that we have not fetched.
    getting = [new for new, _, old in updates if forced or not old.strip("0") or repo.read(old)]
    return Push(name, url, [new for new in getting if new.strip("0") and options is not None])


def pulled_without_notes(repo: Repo, hook: str) -> str | None:
    """Name the remote of a pull that named a branch, and so ignored our refspec."""
    action = os.environ.get("GIT_REFLOG_ACTION", "")
    if hook == "post-rewrite" and not action.startswith("pull "):  # it stopped at a conflict
        actions = (move.action for move in reflog.moves(repo, repo.git_dir, _REBASE_STEPS))
        action = next((one for one in actions if one.endswith("(start)")), "")
    words = [word for word in action.split() if not word.startswith(("-", "("))]
    named = words[1:-1] if words[:1] == ["pull"] else []
    return next((word for word in named if word in shared(repo)), None)
