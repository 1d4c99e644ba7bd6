"""Tries the way from git's hooks to a note, and from a note to a remote."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator

from agent_git.files import read_text
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, hooks_folder, lfs, managers
from agent_git.project import INVITED, Project
from agent_git.query.health import Check, problem, remark
from agent_git.sharing import settings as sharing
from agent_git.sharing.remote import Remote, default_name, refspec
from agent_git.sharing.send import has_news

_INSTALL = "git agent install"
_PROBE_SECONDS = 60
_FULL_BYTES = 1 << 20


def _script(repo: GitRepo, folder: str, hook: str) -> str | None:
    """Find the copy of our script that git would reach."""
    first, path = os.path.join(folder, hook), hook_files.slot(folder, hook)
    if hook_files.is_ours(path) and os.access(path, os.X_OK) and os.access(first, os.X_OK):
        return path
    spare = os.path.join(hooks_folder.for_managers(repo), hook)
    called = managers.CALL + hook in read_text(first) or managers.lefthook_calls_us(repo, first)
    return spare if called and hook_files.is_ours(spare) else None


def _probe(repo: GitRepo, script: str) -> Check:
    """Have the script start the worker, as after a commit, but without the earlier hook."""
    try:
        said = subprocess.run(
            ["sh", script, "--check"],
            cwd=repo.top or repo.git_dir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PROBE_SECONDS,
        ).stderr.strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        said = str(error)
    if said.endswith("agent: ready"):
        return remark("hooks", "a trial run of post-commit worked")
    cause = said.rpartition("\n")[2] or "it did nothing"
    return problem("hooks", f"a trial run of post-commit failed: {cause}", _INSTALL)


def _storage(project: Project) -> Iterator[Check]:
    """Say why nothing can be stored. Where git itself cannot write, no commit is being missed."""
    repo = project.repo
    if not os.access(repo.common_dir, os.W_OK):
        yield remark("hooks", "the repository is read-only here, so no trial run was made")
    elif os.path.isdir(repo.state_dir) and not _is_writable(repo.state_dir):
        folder = shlex.quote(repo.state_dir)
        is_mine = not hasattr(os, "getuid") or _owners(repo.state_dir) == {os.getuid()}
        fix = f"chmod -R u+rwX {folder}" if is_mine else f'sudo chown -R "$(id -u)" {folder}'
        yield problem("hooks", f"{repo.state_dir} cannot be written", fix)
    elif shutil.disk_usage(repo.common_dir).free < _FULL_BYTES:
        yield problem("hooks", "the disk is full, so nothing can be recorded", None)
    else:  # some sandboxes refuse writes that the permissions allow
        yield remark(
            "hooks", "this process may not write to the repository, so no trial run was made"
        )


def _files(folder: str) -> list[str]:
    names = os.listdir(folder) if os.access(folder, os.R_OK | os.X_OK) else []
    return [folder, *(os.path.join(folder, name) for name in names)]


def _is_writable(folder: str) -> bool:
    return all(os.access(path, os.W_OK) for path in _files(folder))


def _owners(folder: str) -> set[int]:
    return {os.stat(path).st_uid for path in _files(folder)}


def _switched_off(repo: GitRepo, hooks: list[str]) -> Iterator[Check]:
    """Name what keeps git from running hooks that are in place."""
    if hooks_folder.is_off_in_this_shell(repo):
        yield remark(
            "hooks",
            "this shell switches git's hooks off; the next hook or command records its commits"
            " and sends the notes of its pushes",
        )
    generated = hooks_folder.setting(repo).folder
    lost = [hook for hook in hooks if lfs.wrote(os.path.join(generated, hook))]
    if lost and generated != hooks_folder.lasting(repo):
        yield problem("hooks", f"Git LFS has replaced husky's {', '.join(lost)}", "npx husky")


def hooks(project: Project) -> Iterator[Check]:
    repo, setting = project.repo, hooks_folder.setting(project.repo)
    can_record = project.index.is_persistent or project.is_behind
    if not can_record:
        yield from _storage(project)
    if setting.runs_no_hooks:
        fix = f"git config --{setting.scope} --unset-all core.hooksPath && {_INSTALL}"
        yield problem("hooks", f"core.hooksPath is {setting.folder}, so git runs no hooks", fix)
        return
    folder = hooks_folder.lasting(repo)
    needed = [*hook_files.RECORDING_HOOKS, *(["pre-push"] if sharing.shared(repo) else [])]
    candidates = ("pre-commit", *hook_files.RECORDING_HOOKS, "pre-push")
    staged = [hook for hook in candidates if managers.pre_commit_calls_us(repo, hook)]
    invited = os.path.exists(os.path.join(repo.state_dir, INVITED))
    if not (project.is_installed or invited or staged):
        yield problem("hooks", "not installed, so commits are not recorded", _INSTALL)
        return
    yield from _switched_off(repo, needed)
    scripts = {hook: _script(repo, folder, hook) for hook in needed}
    missing = [hook for hook in needed if not scripts[hook] and hook not in staged]
    fix = _INSTALL
    if staged:
        program = managers.pre_commit_command(repo)
        yield remark("hooks", f"run by {program}: {', '.join(staged)}")
        missing = [hook for hook in missing if hook != "post-applypatch"]  # it has no such stage
        if "pre-push" not in missing:  # which would need another id in the team's config
            fix = f"{program} install" + "".join(f" -t {hook}" for hook in missing)
    if missing:
        yield problem("hooks", f"missing or replaced in {folder}: {', '.join(missing)}", fix)
    elif not staged:
        yield remark("hooks", f"installed in {folder}")
    if can_record and (script := scripts["post-commit"]):
        yield _probe(repo, script)


def remotes(project: Project) -> Iterator[Check]:
    """Uses what the last fetch or push saw, so it makes no connection."""
    repo = project.repo
    named = dict.fromkeys(repo.config.get(sharing.SETTING, ()))
    if not named and managers.pre_commit_calls_us(repo, "pre-push"):
        program = managers.pre_commit_command(repo)
        yield remark("sharing", f"{program} sends notes to the remote that you push to")
    elif not named:
        remote = likely_remote(repo)
        fix = remote and f"{_INSTALL} --share {shlex.quote(remote)}"
        yield remark("sharing", "off: notes stay in this clone", fix)
    for name in named:
        quoted = shlex.quote(name)
        if name not in sharing.shared(repo):
            fix = f"git config --fixed-value --unset {sharing.SETTING} {quoted}"
            yield problem("sharing", f"there is no remote {name}", fix)
        elif refspec(name) not in repo.config.get(f"remote.{name}.fetch", ()):
            yield problem("sharing", f"fetching {name} omits notes", f"{_INSTALL} --share {quoted}")
        elif has_news(Remote(repo, name), project.index):
            yield problem("sharing", f"{name} lacks some notes", f"git agent push {quoted}")
        else:
            yield remark("sharing", f"{name} had all our notes on its commits when last seen")


def likely_remote(repo: GitRepo) -> str | None:
    names = repo.lines("remote")
    return default_name(repo) if default_name(repo) in names else next(iter(names), None)
