"""Finds out, from inside a hook, what the push, pull or fetch in progress is doing.

git tells its hooks little about the command that runs them, so we read its command line.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from agent_git.git.repo import GitRepo
from agent_git.notes.store import REF
from agent_git.sharing.settings import is_shared_url, shared

_VERBS = ("push", "pull", "fetch")
_TAKE_A_VALUE = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")


class GitCommand(NamedTuple):
    verb: str
    words: list[str]  # those after the verb
    pid: int
    started: float

    @property
    def name(self) -> str:
        """Tell this run from any other, even one that gets the same process id."""
        return f"{self.pid} {self.started}"


class Push(NamedTuple):
    """What git is about to ask a remote to accept."""

    remote: str
    url: str
    tips: dict[str, str]  # the new value of each ref on the remote; zeros for a deletion


def calling_command() -> GitCommand | None:
    """Find the nearest push, pull or fetch among our parents. A pull's own fetch is the pull."""
    import psutil

    found = None
    for process in psutil.Process().parents():
        with suppress(psutil.Error):
            program, *words = process.cmdline() or [""]
            name = os.path.basename(program).removesuffix(".exe")
            if name.partition("-")[0] != "git":
                continue
            words.insert(0, name.partition("-")[2])  # as in `git-push`
            verb = next((word for word in words if word in _VERBS), None)
            if verb and (not found or verb == "pull"):
                rest = words[words.index(verb) + 1 :]
                found = GitCommand(verb, rest, process.pid, process.create_time())
            if found and found.verb != "fetch":
                break
    return found


def is_dry_run(words: Sequence[str]) -> bool:
    """Read the arguments of `git push`."""
    dry = False
    rest = iter(words)
    for word in rest:
        # In a bundle of short options, -o takes the rest of the word, or else the next word.
        bundle = re.match(r"-([^-o]*)(o$)?", word)
        if word in _TAKE_A_VALUE or (bundle and bundle[2]):
            next(rest, None)
        if word.startswith("--dr") or (bundle and "n" in bundle[1]):
            dry = True
        elif word.startswith("--no-dr"):
            dry = False
    return dry


def should_carry_notes(push: GitCommand) -> bool:
    """A user who pushes our ref by hand needs the remote's copy to stay the same as theirs."""
    by_hand = any(
        REF in word or "refs/notes/*" in word or word == "--mirror" for word in push.words
    )
    return not by_hand and not is_dry_run(push.words)


def announced_push(repo: GitRepo, arguments: Sequence[str]) -> Push | None:
    """Read pre-push's input, from git or from pre-commit. None if the remote gets no notes."""
    env, allowed = os.environ, shared(repo)
    if name := env.get("PRE_COMMIT_REMOTE_NAME"):
        url, allowed = env.get("PRE_COMMIT_REMOTE_URL", name), allowed or [name]
        # pre-commit names no last commit when a whole history is pushed.
        tip = repo.commit(env.get("PRE_COMMIT_TO_REF") or env.get("PRE_COMMIT_LOCAL_BRANCH", ""))
        tips = {env.get("PRE_COMMIT_REMOTE_BRANCH", ""): tip.id} if tip else {}
    else:
        name, url, *_ = *arguments, "", ""
        rows = (os.fsdecode(line).split()[-3:] for line in sys.stdin.buffer if line.strip())
        tips = {target: new for new, target, _ in rows}
    is_url = f"remote.{name}.url" not in repo.config
    is_allowed = name in allowed or (is_url and is_shared_url(repo, url))
    return Push(name, url, tips) if is_allowed and REF not in tips else None


def moves_tracking_refs(repo: GitRepo, push: Push) -> bool:
    """Say whether git will update a ref under refs/remotes/ for each ref that is accepted."""
    refspecs = [
        spec.removeprefix("+") for spec in repo.config.get(f"remote.{push.remote}.fetch", ())
    ]
    if any(spec.startswith("^") for spec in refspecs):
        return False
    patterns = [spec.partition(":")[0] for spec in refspecs if ":refs/remotes/" in spec]
    return all(any(fnmatchcase(ref, pattern) for pattern in patterns) for ref in push.tips)


def fetched_without_notes(repo: GitRepo, command: GitCommand) -> str | None:
    """Name the remote of a fetch or pull that names a branch, and so ignores our refspec."""
    words = [word for word in command.words if not word.startswith("-")]
    return next((word for word in words[:-1] if word in shared(repo)), None)
