"""Keeps track of which installations want the hooks in agents' settings, which they all share."""

import os
from contextlib import suppress
from functools import cache

from agent_git.agents import captures
from agent_git.git.location import locate
from agent_git.git.worktrees import worktree_of
from agent_git.install import agent_settings
from agent_git.install.undo_log import UndoLog
from agent_git.model import UserError
from agent_git.project import INSTALLED

_USERS = "receipts"  # the paths of their undo logs


def _users() -> UndoLog:
    return UndoLog(os.path.dirname(captures.folder()), "hook-users.json")


def were_added_by(undo_log: UndoLog) -> bool:
    return bool(undo_log["agents"])


def add(undo_log: UndoLog) -> list[str]:
    """Hook the agents for the installation that has this undo log, and return lines to print."""
    undo_log.add("agents", "hooked")
    _users().add(_USERS, undo_log.path)
    return agent_settings.install()


def remove(undo_log: UndoLog) -> list[str]:
    """Take the hooks out, unless another installation wants them."""
    users = _users()
    if others := [path for path in users[_USERS] if path != undo_log.path and os.path.exists(path)]:
        users.put(_USERS, others)
        return ["The agents' hooks stay for other repositories; `uninstall --global` removes them."]
    return remove_for_all()


def remove_for_all() -> list[str]:
    @cache
    def is_recording(top: str | None) -> bool:
        with suppress(UserError):
            return bool(top) and os.path.exists(os.path.join(locate(top).state_dir, INSTALLED))
        return False

    lines = agent_settings.uninstall()
    _users().discard()
    # Only a repository that still records has a use for what the hooks saw.
    captures.erase(lambda edit: "keep" if is_recording(worktree_of(edit.path)) else "drop")
    captures.erase_snapshots()
    return lines
