"""The file whose presence means that a repository records. It tells the hook script what to run."""

import os
import sys

import agent_git
from agent_git.files import read_text, remove_file, replace_file
from agent_git.git.repo import GitRepo
from agent_git.project import INSTALLED, INVITED
from agent_git.record import journal


def text() -> str:
    """Name the Python to run, and a file that shows whether we are still installed in it."""
    return f"{sys.executable}\n{agent_git.__file__}\n".replace(os.sep, "/")


def path(repo: GitRepo) -> str:
    return os.path.join(repo.state_dir, INSTALLED)


def _spare(repo: GitRepo) -> str:
    """A copy that outlives the state folder. It also has the journal's lines on where we began."""
    return os.path.join(repo.common_dir, "info", "agent-git")


def _journal_lines(spare: str) -> list[str]:
    return [line for line in spare.split("\n") if line.startswith("seen ")]


def restore(repo: GitRepo) -> None:
    """Go on recording after the state folder was deleted or damaged."""
    if spare := read_text(_spare(repo)):
        replace_file(path(repo), "".join(spare.splitlines(keepends=True)[:2]))
        journal.restore(repo, _journal_lines(spare))


def write(repo: GitRepo, include_latest: bool = False) -> None:
    """Record from now on. Commits made so far are never called human."""
    os.makedirs(repo.state_dir, 0o700, exist_ok=True)
    earlier = os.stat(path(repo)) if os.path.exists(path(repo)) else None
    start = (
        _journal_lines(read_text(_spare(repo))) if earlier else journal.start(repo, include_latest)
    )
    replace_file(path(repo), text())
    os.makedirs(os.path.dirname(_spare(repo)), exist_ok=True)
    replace_file(_spare(repo), text() + "".join(f"{line}\n" for line in start))
    if earlier:  # edits get a timed check from the marker's time on
        os.utime(path(repo), ns=(earlier.st_atime_ns, earlier.st_mtime_ns))


def remove(repo: GitRepo) -> None:
    for file in (_spare(repo), path(repo), os.path.join(repo.state_dir, INVITED)):
        remove_file(file)
