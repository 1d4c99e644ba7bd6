"""Switches recording on and off in one repository."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress

import agent_git
from agent_git.git.repo import Repo, read_text
from agent_git.install import hook_files, managers
from agent_git.install.hook_files import ALL_HOOKS, HOOKS
from agent_git.install.receipt import Receipt
from agent_git.model import UserError
from agent_git.project import INSTALLED, INVITED
from agent_git.record import journal
from agent_git.sharing import settings as sharing

_EXCLUDE_NOTE = "# git-agent-blame"


def marker_text() -> str:
    """Tells the hook script which Python to run, and how to see that we are still in it."""
    return f"{sys.executable}\n{agent_git.__file__}\n".replace(os.sep, "/")


def _spare(repo: Repo) -> str:
    """A copy of the marker, with where recording began, that outlives the state folder."""
    return os.path.join(repo.common_dir, "info", "agent-git")


def _marks(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.startswith("seen ")]


def restore(repo: Repo) -> None:
    """Go on recording after the state folder was deleted or damaged."""
    if spare := read_text(_spare(repo)):
        marker = "".join(spare.splitlines(keepends=True)[:2])
        hook_files.write(os.path.join(repo.state_dir, INSTALLED), marker)
        journal.restore(repo, _marks(spare))


def activate(repo: Repo, include_latest: bool = False) -> None:
    """Record from now on. Commits made so far are never called human."""
    marker = os.path.join(repo.state_dir, INSTALLED)
    os.makedirs(repo.state_dir, 0o700, exist_ok=True)
    first = os.stat(marker) if os.path.exists(marker) else None
    start = _marks(read_text(_spare(repo))) if first else journal.start(repo, include_latest)
    hook_files.write(marker, marker_text())
    os.makedirs(os.path.dirname(_spare(repo)), exist_ok=True)
    hook_files.write(_spare(repo), marker_text() + "".join(f"{line}\n" for line in start))
    if first:  # edits get a timed check from the marker's time on
        os.utime(marker, ns=(first.st_atime_ns, first.st_mtime_ns))


def hooks_folder(repo: Repo) -> str:
    asked = repo.lines("rev-parse", "--path-format=absolute", "--git-path", "hooks")
    return os.path.realpath(asked[0])


def lasting_folder(repo: Repo) -> str:
    """Where a hook stays put: the hooks folder, unless husky generates that."""
    folder = hooks_folder(repo)
    return managers.husky_folder(folder) or folder


def _within(path: str, folder: str | None) -> bool:
    return folder is not None and path.startswith(os.path.join(folder, ""))


def _in_work_tree(repo: Repo, path: str) -> bool:
    return _within(path, repo.top) and not _within(path, repo.common_dir)


def _tracked(repo: Repo, folder: str) -> list[str]:
    if not _in_work_tree(repo, folder):
        return []
    paths = [f":(literal){repo.path(os.path.join(folder, hook))}" for hook in ALL_HOOKS]
    return [name.rpartition("/")[2].rstrip('"') for name in repo.lines("ls-files", "--", *paths)]


def _exclude(repo: Repo, paths: list[str]) -> None:
    """Keep exactly these files of ours out of `git status` and `git add`."""
    file = os.path.realpath(os.path.join(repo.common_dir, "info", "exclude"))
    text = read_text(file)
    wanted = re.sub(rf"\n{_EXCLUDE_NOTE}\n.*\n", "", text)
    for path in paths:
        pattern = re.sub(r"[][*?\\ ]", r"\\\g<0>", repo.path(path))
        wanted += f"\n{_EXCLUDE_NOTE}\n/{pattern}\n"
    if wanted != text:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        hook_files.write(file, wanted)


def _folders(repo: Repo, receipt: Receipt) -> list[str]:
    return [os.path.normpath(os.path.join(repo.common_dir, name)) for name in receipt["hooks"]]


def _left_to_manager(repo: Repo, path: str, husky: bool) -> bool:
    if husky:
        return os.path.lexists(path) and not hook_files.is_ours(path)
    return managers.lefthook_calls_us(repo, path)


def install(repo: Repo) -> list[str]:
    """Write the hooks, and return lines to print."""
    folder, receipt = lasting_folder(repo), Receipt(repo.state_dir)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise UserError(f"git runs no hooks here: {folder} is not a folder; see core.hooksPath")
    husky = managers.husky_folder(hooks_folder(repo)) is not None
    theirs = [hook for hook in HOOKS if _left_to_manager(repo, os.path.join(folder, hook), husky)]
    wanted = ALL_HOOKS if sharing.shared(repo) and not husky else HOOKS
    mine = tuple(hook for hook in wanted if hook not in theirs)
    tracked = [hook for hook in _tracked(repo, folder) if hook in mine]
    # Relative where it moves with the repository.
    private = _within(folder, repo.common_dir) or _within(folder, repo.top)
    receipt.add("hooks", os.path.relpath(folder, repo.common_dir) if private else folder)
    if private:
        receipt.make_folder(folder)
    else:
        join(folder, os.path.join(repo.state_dir, INSTALLED))
    chained = hook_files.add(folder, mine)
    if _in_work_tree(repo, folder):
        ours = [os.path.join(folder, hook) for hook in mine if hook not in tracked]
        # If the team's hook is committed as ours, the one that it chains must go with it.
        _exclude(repo, ours + ([] if tracked else [hook_files.earlier_folder(folder)]))
    if theirs or managers.lefthook_configs(repo):
        hook_files.add(os.path.join(repo.state_dir, "hooks"))
    activate(repo)
    lines = [f"Hooks are in {folder}."]
    if chained:
        kept = hook_files.earlier_folder(folder)
        lines.append(f"Earlier hooks ({', '.join(chained)}) are now in {kept}, and run first.")
    if tracked:
        lines.append(f"git tracks {', '.join(tracked)} there, so `git status` shows the change.")
    for hook in theirs if husky else ():
        lines += managers.husky_advice(os.path.join(folder, hook))
    return [*lines, *managers.lefthook_advice(repo)]


def _users(folder: str) -> Receipt:
    return Receipt(folder, "agent-git-users.json")


def join(folder: str, marker: str) -> None:
    """Say that a shared folder's hooks are in use for as long as the file `marker` exists."""
    users = _users(folder)
    users.make_folder(folder)
    users.add("markers", marker)


def leave(folder: str, marker: str) -> Iterator[str]:
    """Take our hooks out of a folder, unless others use them."""
    users = _users(folder)
    if others := [path for path in users["markers"] if path != marker and os.path.exists(path)]:
        users.put("markers", others)
        yield f"The hooks in {folder} stay for other repositories, and do nothing here."
        return
    for path in hook_files.remove(folder):
        yield f"{path} stays, as lines were added to it; our part now records nothing."
    users.discard()


def _remove_hooks(repo: Repo, receipt: Receipt) -> Iterator[str]:
    usual = os.path.realpath(os.path.join(repo.common_dir, "hooks"))
    for folder in dict.fromkeys([*_folders(repo, receipt), lasting_folder(repo), usual]):
        yield from leave(folder, os.path.join(repo.state_dir, INSTALLED))
    spare = os.path.join(repo.state_dir, "hooks")
    hook_files.remove(spare)
    with suppress(OSError):
        os.rmdir(spare)
    _exclude(repo, [])


def uninstall(repo: Repo) -> list[str]:
    """Undo what was done to the hooks and the config, and return lines to print."""
    receipt = Receipt(repo.state_dir)
    lines = list(_remove_hooks(repo, receipt))
    for path in (_spare(repo), *(os.path.join(repo.state_dir, n) for n in (INSTALLED, INVITED))):
        with suppress(FileNotFoundError):
            os.remove(path)
    for key in receipt["settings"]:
        repo.run("config", "--local", "--unset-all", key, check=False)
    receipt.restore_config(config_file(repo))
    receipt.discard()
    return lines


def config_file(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "config")
