"""HEAD's reflog, which tells a commit made here from one that was pulled."""

import os

from agent_git.git.repo import GitRepo
from agent_git.model import Struct


class Move(Struct):
    commit: str
    time: int
    action: str  # such as "commit (amend)"
    detail: str


def moves(repo: GitRepo, git_dir: str, count: int) -> list[Move]:
    """Return a worktree's latest moves, newest first."""
    options = ("-g", f"-n{count}", "--date=unix", "--format=%H %gd %gs", "HEAD", "--")
    output = repo.run("log", *options, check=False, env={"GIT_DIR": git_dir})
    found = []
    for line in os.fsdecode(output).split("\n")[:-1]:
        commit, selector, subject = line.split(" ", 2)
        action, _, detail = subject.partition(": ")
        found.append(
            Move(
                commit=commit,
                time=int(selector.partition("{")[2][:-1] or 0),
                action=action,
                detail=detail,
            )
        )
    return found


def moment(repo: GitRepo, move: Move) -> float | None:
    """Say when in its second a new commit was made, if its loose object still shows that."""
    loose = os.path.join(repo.common_dir, "objects", move.commit[:2], move.commit[2:])
    written = os.path.getmtime(loose) if os.path.exists(loose) else 0
    return written if move.time < written < move.time + 1 else None


def stamp(git_dir: str) -> str | None:
    """Return a value that changes whenever the reflog does, or None if there is none."""
    for name in ("logs/HEAD", "reftable/tables.list"):
        path = os.path.join(git_dir, name)
        if os.path.exists(path):
            status = os.stat(path)
            return f"{status.st_size} {status.st_mtime_ns}"
    return None
