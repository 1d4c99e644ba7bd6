"""Where git looks for a repository's hooks."""

import os
from typing import NamedTuple

from agent_git.git.repo import GitRepo


class HooksPath(NamedTuple):
    """One value of `core.hooksPath`."""

    scope: str  # as git names it: "local", "global", or "command" for the environment and `-c`
    folder: str

    @property
    def runs_no_hooks(self) -> bool:
        return os.path.lexists(self.folder) and not os.path.isdir(self.folder)

    @property
    def is_passing(self) -> bool:
        """Some agents' shells, such as Gemini CLI's, switch hooks off for their own commands."""
        return self.scope == "command" and self.runs_no_hooks


def _settings(repo: GitRepo) -> list[HooksPath]:
    if "core.hookspath" not in repo.config:
        return []
    listed = repo.run("config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath")
    fields = os.fsdecode(listed).split("\0")[:-1]
    start = repo.top or repo.git_dir
    return [
        HooksPath(scope, os.path.realpath(os.path.join(start, value)) if value else os.devnull)
        for scope, value in zip(fields[::2], fields[1::2], strict=True)
    ]


def usual(repo: GitRepo) -> str:
    return os.path.realpath(os.path.join(repo.common_dir, "hooks"))


def setting(repo: GitRepo) -> HooksPath:
    """Return where hooks are for the user's own commands, whatever this shell has switched off."""
    lasting = [each for each in _settings(repo) if not each.is_passing]
    return lasting[-1] if lasting else HooksPath("local", usual(repo))


def is_off_in_this_shell(repo: GitRepo) -> bool:
    return any(each.is_passing for each in _settings(repo)[-1:])


def husky_folder(hooks: str) -> str | None:
    """The folder whose scripts husky runs and never rewrites, if `hooks` is husky's."""
    if os.path.basename(hooks) == "_" and os.path.isfile(os.path.join(hooks, "h")):
        return os.path.dirname(hooks)
    return hooks if os.path.isfile(os.path.join(hooks, "_", "husky.sh")) else None


def is_huskys(folder: str) -> bool:
    return folder in (husky_folder(folder), husky_folder(os.path.join(folder, "_")))


def lasting(repo: GitRepo) -> str:
    """Where a hook stays put: the hooks folder, unless husky generates that."""
    folder = setting(repo).folder
    return husky_folder(folder) or folder


def for_managers(repo: GitRepo) -> str:
    """Where we keep the scripts that our snippets for husky and lefthook call."""
    return os.path.join(repo.state_dir, "hooks")
