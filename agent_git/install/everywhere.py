"""`install --global`: the repositories that the logs name, and git's template for future ones."""

import os
from collections.abc import Iterator
from contextlib import suppress

from agent_git.agents import captures, registry
from agent_git.agents.protocol import Scope
from agent_git.files import read_text, remove_file, replace_file
from agent_git.findings import Edit
from agent_git.git import process
from agent_git.git.repo import GitRepo
from agent_git.git.worktrees import worktree_of
from agent_git.install import hook_files, installing, marker
from agent_git.install.undo_log import UndoLog
from agent_git.listener import Listener
from agent_git.model import UserError
from agent_git.project import INVITED
from agent_git.store import index

_SETTING = "init.templateDir"
_HOOKS = (*hook_files.RECORDING_HOOKS, hook_files.GUARD_HOOK)


def undo_log() -> UndoLog:
    return UndoLog(os.path.dirname(captures.folder()), "global.json")


def logged_repositories(listener: Listener) -> list[str]:
    """Find the work trees where agents ran or wrote."""
    places: set[str] = set()

    class Anywhere(Scope):
        """Wants nothing, but hears of each folder and file as a source asks about it."""

        def locate(self, path: str) -> None:
            places.add(path)

    scope = Anywhere(())
    logs = []
    for source in map(registry.load, set(registry.present()) - {"agent-trace"}):
        with suppress(OSError):
            logs += [(source, log) for log in source.logs(scope)]
    for source, log in listener.track(logs, "Looking for repositories"):
        with suppress(Exception):  # one unreadable log must hide nothing else
            places.update(f.path for f in source.read(log, {}, scope) if isinstance(f, Edit))
    tops = {worktree_of(place) for place in places if os.path.isabs(place)}
    return sorted({os.path.realpath(top) for top in tops if top})


def _git_config(*args: str) -> str:
    return os.fsdecode(process.run("config", *args, check=False)).removesuffix("\n")


def _global_config() -> str:
    """The file that `git config --global` writes."""
    usual = os.path.expanduser("~/.gitconfig")
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    other = os.path.join(base, "git", "config")
    chosen = other if os.path.exists(other) and not os.path.exists(usual) else usual
    return os.environ.get("GIT_CONFIG_GLOBAL") or chosen


def _own_template() -> str:
    return os.path.join(os.path.dirname(undo_log().path), "template")


def _copy_default_template(folder: str) -> None:
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        process.run("init", "--quiet", "--bare", scratch)
        not_template = shutil.ignore_patterns("HEAD", "config", "objects", "refs", "reftable")
        shutil.copytree(scratch, folder, ignore=not_template, dirs_exist_ok=True)


def invite_future_clones() -> Iterator[str]:
    """Add our hooks to the user's template, or to a copy of git's."""
    if _global_config() == os.devnull:
        raise UserError("this shell hides your global git config; run this in one of your own")
    kept = undo_log()
    personal = _git_config("--global", "--includes", "--type=path", _SETTING)
    template = os.path.realpath(personal or _own_template())
    if not personal:
        kept.keep_config(_global_config())
        _copy_default_template(template)  # git takes it from the system's setting, if any
        process.run("config", "--global", _SETTING, template.replace(os.sep, "/"))
    kept.add("templates", template)
    for name in ("hooks", "agent-git"):
        kept.make_folder(os.path.join(template, name))
    hook_files.add(os.path.realpath(os.path.join(template, "hooks")), _HOOKS)
    replace_file(os.path.join(template, "agent-git", INVITED), marker.text())
    yield f"Future clones get our hooks from {template}."
    if folder := _git_config("--global", "--includes", "--type=path", "core.hooksPath"):
        if os.path.isabs(folder):  # where git looks instead; our hook there sees the invitation
            kept.add("hooks", os.path.realpath(folder))
            installing.join(os.path.realpath(folder), kept.path)
            hook_files.add(os.path.realpath(folder), _HOOKS)
        else:
            yield "core.hooksPath hides them, so run `git agent install` in each new clone."


def update_template() -> None:
    """Bring the scripts that future clones get up to date."""
    for template in undo_log()["templates"]:
        folder = os.path.realpath(os.path.join(template, "hooks"))
        if hook_files.outdated(folder):
            hook_files.remove(folder, hook_files.SHARING_HOOKS)
            hook_files.add(folder, _HOOKS)


def stop_inviting() -> Iterator[str]:
    import shutil

    kept = undo_log()
    for template in kept["templates"]:
        hook_files.remove(os.path.realpath(os.path.join(template, "hooks")))
        remove_file(os.path.join(template, "agent-git", INVITED))
    for folder in kept["hooks"]:
        yield from installing.leave(folder, kept.path)
    own = os.path.realpath(_own_template())
    if os.path.realpath(_git_config("--global", "--type=path", _SETTING)) == own:
        _git_config("--global", "--unset", _SETTING)
    shutil.rmtree(own, ignore_errors=True)
    kept.restore_config(_global_config())
    kept.discard()


def accept_invitation(repo: GitRepo, just_committed: bool) -> bool:
    """Turn a clone's invitation into an installation, or leave if it has been withdrawn."""
    invitation = os.path.join(repo.state_dir, INVITED)
    if not read_text(invitation):
        return False
    if not undo_log()["templates"]:
        installing.uninstall(repo)
        index.discard(repo.state_dir)
        return False
    # git copies the template before it makes `objects`, unless `git init` is run a second time.
    objects = os.path.join(repo.common_dir, "objects", "info")
    if os.path.isdir(objects) and os.stat(invitation).st_mtime_ns <= os.stat(objects).st_mtime_ns:
        replace_file(marker.path(repo), marker.text())
    marker.write(repo, include_latest=just_committed)
    os.chmod(repo.state_dir, 0o700)
    undo_log().add("repositories", repo.top or repo.git_dir)
    remove_file(invitation)
    return True
