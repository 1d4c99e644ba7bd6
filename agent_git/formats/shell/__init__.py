"""What an agent's shell command wrote, as far as its text shows. Nothing is ever run."""

import os
import re
from collections.abc import Iterator

from agent_git.findings import Call, Edit, PossibleEdit

# How the commonest commands start that write nothing, unless their output is redirected.
_QUIET_STARTS = (
    *(f"{name} " for name in ("cat", "cd", "echo", "gh", "grep", "head", "ls", "rg", "tail", "wc")),
    *(
        f"git {verb} "
        for verb in ("add", "commit", "diff", "fetch", "log", "push", "show", "status")
    ),
    *(f"go {task} " for task in ("build", "test", "vet")),
    *(f"mise run {task}{end}" for task in ("fmt", "lint", "test") for end in " :"),
)
_HARMLESS = r"""2>&1|2>/dev/null|'[^']*+'|"[^"$`\\]*+(?:\\.[^"$`\\]*+)*+\""""
_SYNTAX = frozenset("\n()<>`'\"\\#$")
_COMPLAINT = r"(?:\b(?:ba|da|z)?sh|\(eval\)|\btee):([^\n]{1,500})"
_RESTORES = "am checkout cherry-pick merge pull rebase reset restore revert stash switch worktree"


def findings(
    call: Call, command: str, cwd: str, succeeded: bool | None, output: str = ""
) -> Iterator[Edit | PossibleEdit]:
    """Yield a command's edits in order, then one PossibleEdit for all else that it may write.

    `succeeded` is None when the outcome is unknown. Do not pass a command that was refused.
    The `output` may show that a redirect failed though the script went on.
    A second edit of one path has `#2` added to its call's id, and so on.
    """
    if _is_plainly_quiet(command):
        return
    from agent_git.formats.shell.writes import Writes  # which a quiet command does not need

    writes = Writes(call, cwd, succeeded)
    writes.follow(command)
    complaints = re.findall(_COMPLAINT, output) if writes.edits else []
    for edit in writes.edits:
        name = os.path.basename(edit.path)
        if any(name in complaint or "syntax error" in complaint for complaint in complaints):
            writes.doubted[edit.path] = None
        else:
            yield edit
    if writes.doubted:
        yield PossibleEdit(call, tuple(writes.doubted))


def commits(command: str) -> bool:
    return "commit" in command and "commit" in _git_verbs(command)


def restores(command: str) -> bool:
    """Say whether git may have brought back text that the agent did not write."""
    return not _git_verbs(command).isdisjoint(_RESTORES.split())


def _is_plainly_quiet(command: str) -> bool:
    """Most commands only look. Telling so without parsing them makes a first read much faster."""
    if not f"{command} ".startswith(_QUIET_STARTS):
        return False
    bare = re.sub(_HARMLESS, "_", command)
    if not _SYNTAX.isdisjoint(bare):
        return False
    parts = bare.replace("&", ";").replace("|", ";").split(";")
    return all(f"{part.lstrip(' ')} ".startswith(_QUIET_STARTS) for part in parts if part)


def _git_verbs(command: str) -> set[str]:
    # Quoted text is searched too, for the sake of `sh -c` and scripts in other languages.
    return set(re.findall(r"\bgit(?: +-[Cc] +\S{1,300}| +--\S{1,300}){0,9} +([a-z-]+)", command))
