"""Where a repository is, and where in it the user stands."""

import os
from collections.abc import Callable
from functools import partial
from subprocess import Popen

from agent_git.git import process
from agent_git.model import Struct, UserError

_ASKED = ("--git-dir", "--git-common-dir", "--show-prefix", "--show-toplevel")


class Location(Struct):
    git_dir: str  # of this worktree
    common_dir: str  # which all worktrees share
    top: str | None  # None in a bare repository
    prefix: str  # the user's folder from the top, as git spells it

    @property
    def state_dir(self) -> str:
        return os.path.join(self.common_dir, "agent-git")

    def has(self, typed: str) -> bool:
        """Say whether a path, as the user typed it, is in the working tree."""
        return os.path.lexists(os.path.join(self.top or self.git_dir, self.prefix, typed))

    def path(self, typed: str) -> str:
        """Turn a path as the user typed it into git's name for it; the top is ''."""
        if os.path.isabs(typed) and self.top:
            folder, name = os.path.split(typed)
            relative = os.path.relpath(os.path.join(os.path.realpath(folder), name), self.top)
        else:
            relative = os.path.normpath(os.path.join(self.prefix, typed))
        relative = relative.replace(os.sep, "/")
        if os.path.isabs(relative) or relative.partition("/")[0] == "..":
            raise UserError(f"'{typed}' is outside the repository")
        return "" if relative == "." else relative


def locate(folder: str | None = None) -> Location:
    """Find the repository that holds a folder, or else the one that git would use here."""
    return start_locating(folder)()


def start_locating(folder: str | None = None) -> Callable[[], Location]:
    """Like `locate`, but git works until the function that this returns is called."""
    if folder is not None and not os.path.isdir(folder):
        raise UserError(f"no such folder: {folder}")
    # A hook or an alias has these set for its own repository, which need not be the one asked for.
    unset = () if folder is None else ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR")
    git = process.start("rev-parse", "--path-format=absolute", *_ASKED, cwd=folder, unset=unset)
    return partial(_read_location, git)


def _read_location(git: "Popen[bytes]") -> Location:
    # The last answer fails in a bare repository, after the others have been given.
    output, errors = git.communicate()
    answers = os.fsdecode(output).split("\n")
    if len(answers) < len(_ASKED):
        cause = errors.decode(errors="replace").partition("\n")[0]
        raise UserError(cause.removeprefix("fatal: "))
    git_dir, common_dir, prefix, top, *_ = answers
    if git_dir.startswith("--"):  # an older git prints the option that it does not know
        raise UserError("git 2.31 or later is needed")
    real = os.path.realpath
    return Location(
        git_dir=real(git_dir),
        common_dir=real(common_dir),
        top=real(top) if top else None,
        prefix=prefix,
    )
