"""git agent install, git agent uninstall"""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Annotated

from agent_git.agents import captures
from agent_git.cli.spec import Option
from agent_git.git.repo import GitRepo
from agent_git.git.worktrees import worktree_of
from agent_git.install import agent_settings, everywhere, installing
from agent_git.install.undo_log import UndoLog
from agent_git.model import UserError
from agent_git.project import INSTALLED, Project
from agent_git.record import erase
from agent_git.sharing import settings as sharing
from agent_git.store import database
from agent_git.text.words import safe
from agent_git.triggers.catch_up import catch_up, first_backfill, with_project
from agent_git.views.summary import backfill_summary

_NEXT = """Every commit is recorded from now on. Try:
    git agent-blame FILE    who wrote each line
    git agent stats         totals by agent and model
    git agent status        check the set-up"""

Global = Annotated[
    bool, Option("--global", help="Every repository that your logs name, and future clones.")
]


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(safe(line), flush=True)


def _install_here(project: Project, share: Sequence[str] = ()) -> Iterator[str]:
    for remote in share:
        UndoLog(project.repo.state_dir).keep_config(installing.config_file(project.repo))
        yield from sharing.enable(project, remote)
    yield from installing.install(project.repo)
    done = first_backfill(project)
    yield from backfill_summary(project, done.examined, done.written)


def _uninstall_here(project: Project) -> Iterator[str]:
    project.repo.may_fetch = False
    if project.installed:
        with suppress(UserError):  # whatever is wrong must not keep us installed
            catch_up(project)  # afterwards, nothing would show which commits were watched
    yield from sharing.disable(project)
    if UndoLog(project.repo.state_dir)["agents"] and not everywhere.undo_log()["agents"]:
        yield from _unhook_agents(UndoLog(project.repo.state_dir))
    yield from installing.uninstall(project.repo)
    erase.erase_captures(project, everything=True)
    project.index.close()
    database.discard(project.repo.state_dir)


def _erase_unused_captures() -> None:
    """With the agents' hooks gone, only a repository that still records needs what they saw."""

    @cache
    def is_recording(top: str | None) -> bool:
        with suppress(UserError):
            return bool(top) and os.path.exists(os.path.join(GitRepo(top).state_dir, INSTALLED))
        return False

    captures.erase(lambda edit: "keep" if is_recording(worktree_of(edit.path)) else "drop")
    captures.erase_snapshots()


def _in_each(folders: Iterable[str], act: Callable[[Project], Iterator[str]]) -> None:
    """A repository that refuses stops no other."""
    for folder in filter(os.path.isdir, folders):
        _say([f"{folder}:"])
        try:
            with_project(lambda p: _say(f"    {line}" for line in act(p)), folder, reading=False)
        except (UserError, OSError, sqlite3.Error) as error:
            _say([f"    passed over: {error}"])


def _install_as_global(project: Project) -> Iterator[str]:
    if not project.installed:  # or else `uninstall --global` is not the one to undo it
        everywhere.undo_log().add("repositories", project.repo.top or project.repo.git_dir)
    yield from _install_here(project)


def _hook_agents(undo_log: UndoLog) -> None:
    undo_log.add("agents", "hooked")
    _hook_users().add("receipts", undo_log.path)
    _say(agent_settings.install())


def _unhook_agents(undo_log: UndoLog) -> list[str]:
    """The agents' settings are the user's, so other repositories may still want the hooks."""
    users = _hook_users()
    others = [path for path in users["receipts"] if path != undo_log.path and os.path.exists(path)]
    if others:
        users.put("receipts", others)
        return ["The agents' hooks stay for other repositories; `uninstall --global` removes them."]
    users.discard()
    _erase_unused_captures()
    return agent_settings.uninstall()


def _hook_users() -> UndoLog:
    return UndoLog(os.path.dirname(captures.folder()), "hook-users.json")


def install(
    share: Annotated[
        Sequence[str], Option("--share", metavar="REMOTE", help="Share notes through a remote.")
    ] = (),
    agent_hooks: Annotated[
        bool, Option("--agent-hooks", help="Also capture what agents' shell commands write.")
    ] = False,
    everything: Global = False,
) -> None:
    """Record every commit from now on, and examine earlier ones."""

    def job(project: Project) -> None:
        _say(_install_here(project, share))
        if agent_hooks:
            _hook_agents(UndoLog(project.repo.state_dir))

    if not everything:
        with_project(job, reading=False)
    elif share:
        raise UserError("--share names one repository's remote; use it there, without --global")
    else:
        _say(everywhere.invite_future_clones())
        _in_each(everywhere.logged_repositories(), _install_as_global)
        if agent_hooks:
            _hook_agents(everywhere.undo_log())
    print(_NEXT)


def uninstall(everything: Global = False) -> None:
    """Stop recording, and put hooks and settings back. Notes and events are kept."""
    if everything:
        _in_each(everywhere.undo_log()["repositories"], _uninstall_here)
        _say(agent_settings.uninstall())
        _hook_users().discard()
        _erase_unused_captures()
        _say(everywhere.stop_inviting())
    else:
        with_project(lambda project: _say(_uninstall_here(project)), reading=False)
    print("Uninstalled. The notes are kept, and blame still reads them.")
