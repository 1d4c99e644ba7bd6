"""Keeps installed hooks working with no step by the user. Every hook and command starts here.

It replaces scripts from an earlier release, and puts back those that Git LFS has overwritten.
"""

import os
from contextlib import suppress

from agent_git import notices
from agent_git.files import replace_file
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, lfs
from agent_git.install.undo_log import UndoLog
from agent_git.listener import Listener
from agent_git.project import INSTALLED, INVITED

# Left in the state folder of each repository that uses a mended hook, which may be a shared one.
_LFS_WAS_BLOCKED = "lfs-was-blocked"
_LFS_WARNING = (
    "warning: our pre-push hook kept Git LFS from uploading, so earlier pushes may have left"
    " large files behind. The hook is mended; run `git lfs push --all {remote}` to send them."
)


def _is_overwritten(folder: str) -> bool:
    has_guard = hook_files.is_ours(os.path.join(folder, hook_files.GUARD_HOOK))
    return has_guard and lfs.wrote(os.path.join(folder, "post-commit"))


def _looks_sound(repo: GitRepo) -> bool:
    """Look where hooks were put, which takes no git process."""
    names = dict.fromkeys([*UndoLog(repo.state_dir)["hooks"], "hooks", "agent-git/hooks"])
    folders = (os.path.join(repo.common_dir, name) for name in names)
    return not any(hook_files.outdated(folder) or _is_overwritten(folder) for folder in folders)


def _blocks_lfs(folder: str) -> bool:
    """Version 1 of the script held the pre-push slot without running LFS."""
    if hook_files.version(hook_files.slot(folder, "pre-push")) != 1:
        return False
    return not os.path.lexists(hook_files.earlier_hook(folder, "pre-push"))


def _mend(repo: GitRepo, folder: str) -> None:
    from agent_git.install import installing

    present = hook_files.versions(folder)
    if not present:
        return
    left_alone = set(installing.tracked_hooks(repo, folder))
    if _blocks_lfs(folder):
        others = map(os.path.dirname, installing.folder_users(folder)["markers"])
        for state_dir in filter(os.path.isdir, {repo.state_dir, *others}):
            replace_file(os.path.join(state_dir, _LFS_WAS_BLOCKED), "")
        if lfs.is_in_use(repo):  # losing large files is worse than changing a tracked one
            left_alone.discard("pre-push")
    wanted = hook_files.outdated(folder)
    if any(os.path.exists(os.path.join(repo.state_dir, name)) for name in (INSTALLED, INVITED)):
        for hook in installing.needed_hooks(repo, folder):
            # A recording hook that has gone in any other way is for `status` to report.
            was_overwritten = lfs.wrote(os.path.join(folder, hook))
            is_owed = was_overwritten or hook not in hook_files.RECORDING_HOOKS
            if is_owed and not installing.is_left_to_manager(repo, folder, hook):
                wanted.append(hook)
    installing.write_hooks(repo, folder, [hook for hook in wanted if hook not in left_alone])


def _warn_of_lfs(repo: GitRepo) -> None:
    flag = os.path.join(repo.state_dir, _LFS_WAS_BLOCKED)
    if os.path.exists(flag):
        if lfs.is_in_use(repo):
            from agent_git.sharing.remote import default_name

            notices.keep(repo.state_dir, _LFS_WARNING.format(remote=default_name(repo)))
        os.remove(flag)


def repair(repo: GitRepo, listener: Listener, suspected: bool = False) -> None:
    """Mend the hooks if they need it. With `suspected`, the caller has seen that they may."""
    # Where nothing can be written, as in a sandbox, a later hook or command does the work.
    with suppress(OSError):
        if suspected or not _looks_sound(repo):
            from agent_git.install import everywhere, hooks_folder

            for folder in dict.fromkeys([hooks_folder.lasting(repo), hooks_folder.usual(repo)]):
                _mend(repo, folder)
            if outdated := hook_files.outdated(hooks_folder.for_managers(repo)):
                hook_files.add(hooks_folder.for_managers(repo), outdated)
            everywhere.update_template()
        _warn_of_lfs(repo)
        notices.tell(repo.state_dir, listener)
