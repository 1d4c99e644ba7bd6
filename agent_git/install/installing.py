"""Switches recording on and off in one repository."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from agent_git.files import read_text, replace_file
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, hooks_folder, lfs, managers, marker
from agent_git.install.hook_files import ALL_HOOKS, GUARD_HOOK, RECORDING_HOOKS, SHARING_HOOKS
from agent_git.install.undo_log import UndoLog
from agent_git.model import UserError
from agent_git.sharing.settings import shared

_EXCLUDE_NOTE = "# git-agent-blame"


def _within(path: str, folder: str | None) -> bool:
    return folder is not None and path.startswith(os.path.join(folder, ""))


def _in_work_tree(repo: GitRepo, path: str) -> bool:
    return _within(path, repo.top) and not _within(path, repo.common_dir)


def is_private(repo: GitRepo, folder: str) -> bool:
    """Say whether a hooks folder belongs to this repository alone."""
    return _within(folder, repo.common_dir) or _within(folder, repo.top)


def tracked_hooks(repo: GitRepo, folder: str) -> list[str]:
    if not _in_work_tree(repo, folder):
        return []
    paths = [f":(literal){repo.location.path(os.path.join(folder, hook))}" for hook in ALL_HOOKS]
    return [name.rpartition("/")[2].rstrip('"') for name in repo.lines("ls-files", "--", *paths)]


def _exclude(repo: GitRepo, paths: list[str]) -> None:
    """Keep exactly these files of ours out of `git status` and `git add`."""
    file = os.path.realpath(os.path.join(repo.common_dir, "info", "exclude"))
    text = read_text(file)
    wanted = re.sub(rf"\n{_EXCLUDE_NOTE}\n.*\n", "", text)
    for path in paths:
        pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", repo.location.path(path))
        wanted += f"\n{_EXCLUDE_NOTE}\n/{pattern}\n"
    if wanted != text:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        replace_file(file, wanted)


def written_folders(repo: GitRepo) -> list[str]:
    """The hooks folders that `install` has written to."""
    names = UndoLog(repo.state_dir)["hooks"]
    return [os.path.normpath(os.path.join(repo.common_dir, name)) for name in names]


def needed_hooks(repo: GitRepo, folder: str) -> list[str]:
    """List the hooks that recording, and any sharing, need in a folder."""
    if hooks_folder.is_huskys(folder):  # husky runs only the common hooks
        return [*RECORDING_HOOKS, *(["pre-push"] if shared(repo) else [])]
    hooks = [*RECORDING_HOOKS, *(SHARING_HOOKS if shared(repo) else ())]
    # A checkout may put a tracked hook back, and the guard must not undo that.
    return hooks if "post-commit" in tracked_hooks(repo, folder) else [*hooks, GUARD_HOOK]


def write_hooks(repo: GitRepo, folder: str, hooks: Collection[str]) -> list[str]:
    """Put our script in for `hooks`, and return those of them that chain an earlier hook."""
    chained = hook_files.add(folder, hooks)
    tracked = tracked_hooks(repo, folder)
    if is_private(repo, folder) and not shared(repo):
        unneeded = [hook for hook in hook_files.versions(folder) if hook in SHARING_HOOKS]
        _remove_hooks(repo, folder, [hook for hook in unneeded if hook not in tracked])
    if _in_work_tree(repo, folder):
        ours = hook_files.versions(folder).keys()
        hidden = [hook_files.slot(folder, hook) for hook in ours if hook not in tracked]
        # If the team's hook is committed as ours, the one that it chains must go with it.
        if ours.isdisjoint(tracked):
            hidden.append(hook_files.earlier_folder(folder))
        _exclude(repo, hidden)
    return chained


def _remove_hooks(repo: GitRepo, folder: str, hooks: Collection[str]) -> list[str]:
    ran_lfs = "pre-push" in hooks and hook_files.is_ours(hook_files.slot(folder, "pre-push"))
    edited = hook_files.remove(folder, hooks)
    if ran_lfs:
        lfs.hand_over(repo, folder)
    return edited


def is_left_to_manager(repo: GitRepo, folder: str, hook: str) -> bool:
    path = os.path.join(folder, hook)
    if hooks_folder.is_huskys(folder):
        return os.path.lexists(path) and not hook_files.is_ours(path)
    return managers.lefthook_calls_us(repo, path)


def install(repo: GitRepo) -> list[str]:
    """Write the hooks, and return lines to print."""
    if hooks_folder.setting(repo).runs_no_hooks:
        raise UserError("git runs no hooks here, since core.hooksPath names no folder")
    folder, undo_log = hooks_folder.lasting(repo), UndoLog(repo.state_dir)
    needed = needed_hooks(repo, folder)
    theirs = [hook for hook in needed if is_left_to_manager(repo, folder, hook)]
    mine = [hook for hook in needed if hook not in theirs]
    if is_private(repo, folder):
        # The path is relative, so that the repository can be moved.
        undo_log.add("hooks", os.path.relpath(folder, repo.common_dir))
        undo_log.make_folder(folder)
    else:
        undo_log.add("hooks", folder)
        join(folder, marker.path(repo))
    chained = write_hooks(repo, folder, mine)
    managed = [hook for hook in needed if hook in (*RECORDING_HOOKS, "pre-push")]
    if theirs or managers.uses_lefthook(repo):
        hook_files.add(hooks_folder.for_managers(repo), managed)
    marker.write(repo)
    lines = [f"Hooks are in {folder}."]
    if chained:
        kept = hook_files.earlier_folder(folder)
        lines.append(f"Earlier hooks ({', '.join(chained)}) are now in {kept}, and run first.")
    if tracked := [hook for hook in tracked_hooks(repo, folder) if hook in mine]:
        lines.append(f"git tracks {', '.join(tracked)} there, so `git status` shows the change.")
    if hooks_folder.is_huskys(folder):
        for hook in theirs:
            lines += managers.husky_advice(os.path.join(folder, hook))
    return [*lines, *managers.lefthook_advice(repo, managed)]


def folder_users(folder: str) -> UndoLog:
    """Lists, under "markers", the installations that use a shared hooks folder."""
    return UndoLog(folder, "agent-git-users.json")


def join(folder: str, user: str) -> None:
    """Say that a shared folder's hooks are in use for as long as the file `user` exists."""
    users = folder_users(folder)
    users.make_folder(folder)
    users.add("markers", user)


def leave(folder: str, user: str, repo: GitRepo | None = None) -> Iterator[str]:
    """Take our hooks out of a folder, unless others use them."""
    users = folder_users(folder)
    if others := [path for path in users["markers"] if path != user and os.path.exists(path)]:
        users.put("markers", others)
        yield f"The hooks in {folder} stay for other repositories, and do nothing here."
        return
    edited = _remove_hooks(repo, folder, ALL_HOOKS) if repo else hook_files.remove(folder)
    for path in edited:
        yield f"{path} stays, as lines were added to it; our part now records nothing."
    users.discard()


def _leave_every_folder(repo: GitRepo) -> Iterator[str]:
    folders = [*written_folders(repo), hooks_folder.lasting(repo), hooks_folder.usual(repo)]
    for folder in dict.fromkeys(folders):
        yield from leave(folder, marker.path(repo), repo)
    hook_files.remove(hooks_folder.for_managers(repo))
    with suppress(OSError):
        os.rmdir(hooks_folder.for_managers(repo))
    _exclude(repo, [])


def uninstall(repo: GitRepo) -> list[str]:
    """Undo what was done to the hooks and the config, and return lines to print."""
    undo_log = UndoLog(repo.state_dir)
    lines = list(_leave_every_folder(repo))
    marker.remove(repo)
    for key in undo_log["settings"]:
        repo.run("config", "--local", "--unset-all", key, check=False)
    undo_log.restore_config(config_file(repo))
    undo_log.discard()
    return lines


def config_file(repo: GitRepo) -> str:
    return os.path.join(repo.common_dir, "config")
