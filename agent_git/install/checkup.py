"""Tries the way from git's hooks to a note, and from a note to a remote."""

import os
import shlex
import subprocess
from collections.abc import Iterator

from agent_git.git.repo import Repo, read_text
from agent_git.install import hook_files, installing, managers
from agent_git.install.hook_files import HOOKS
from agent_git.project import INVITED, Project
from agent_git.query.health import Check, problem
from agent_git.sharing import settings as sharing
from agent_git.sharing.remote import Remote, refspec
from agent_git.sharing.send import has_news

_INSTALL = "git agent install"
_PROBE_SECONDS = 60


def _script(repo: Repo, folder: str, hook: str) -> str | None:
    """Find the copy of our script that git would reach."""
    first, path = os.path.join(folder, hook), hook_files.slot(folder, hook)
    if hook_files.is_ours(path) and os.access(path, os.X_OK) and os.access(first, os.X_OK):
        return path
    spare = os.path.join(repo.state_dir, "hooks", hook)
    called = managers.CALL + hook in read_text(first) or managers.lefthook_calls_us(repo, first)
    return spare if called and hook_files.is_ours(spare) else None


def _under_pre_commit(repo: Repo, folder: str, hook: str) -> bool:
    config = read_text(os.path.join(repo.top or repo.git_dir, ".pre-commit-config.yaml"))
    name = "agent-git-push" if hook == "pre-push" else "agent-git"
    return name in config and hook_files.is_pre_commits(os.path.join(folder, hook))


def _probe(repo: Repo, script: str) -> Check:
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
        return Check("hooks", "a trial run of post-commit worked")
    cause = said.rpartition("\n")[2] or "it did nothing"
    return problem("hooks", f"a trial run of post-commit failed: {cause}", _INSTALL)


def hooks(project: Project) -> Iterator[Check]:
    repo = project.repo
    folder = installing.lasting_folder(repo)
    if not project.index.persistent:
        fix = f"chmod -R u+w {shlex.quote(repo.common_dir)}  # or free some space"
        yield problem("hooks", "nothing can be written in this repository", fix)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        message = f"core.hooksPath is {folder}, so git runs no hooks"
        yield problem("hooks", message, f"git config --unset core.hooksPath && {_INSTALL}")
        return
    scripts = {hook: _script(repo, folder, hook) for hook in HOOKS}
    staged = [hook for hook in ("pre-commit", *HOOKS) if _under_pre_commit(repo, folder, hook)]
    invited = os.path.exists(os.path.join(repo.state_dir, INVITED))
    if not (project.installed or invited or staged):
        yield problem("hooks", "not installed, so commits are not recorded", _INSTALL)
        return
    needed = [hook for hook in HOOKS if hook != "pre-push" or sharing.shared(repo)]
    missing = [hook for hook in needed if not scripts[hook] and hook not in staged]
    fix = _INSTALL
    if staged:
        yield Check("hooks", f"run by pre-commit: {', '.join(staged)}")
        missing = [hook for hook in missing if hook != "post-applypatch"]  # it has no such stage
        fix = "pre-commit install" + "".join(f" -t {hook}" for hook in missing)
    if missing:
        yield problem("hooks", f"missing or replaced in {folder}: {', '.join(missing)}", fix)
    elif not staged:
        yield Check("hooks", f"installed in {folder}")
    if script := scripts["post-commit"]:
        yield _probe(repo, script)


def remotes(project: Project) -> Iterator[Check]:
    """Uses what the last fetch or push saw, so it makes no connection."""
    repo = project.repo
    named = dict.fromkeys(repo.config.get(sharing.SETTING, ()))
    if not named and _under_pre_commit(repo, installing.hooks_folder(repo), "pre-push"):
        yield Check("sharing", "pre-commit sends notes to the remote that you push to")
    elif not named:
        remote = next(iter(repo.lines("remote")), None)
        fix = remote and f"{_INSTALL} --share {shlex.quote(remote)}"
        yield Check("sharing", "off: notes stay in this clone", fix)
    for name in named:
        quoted = shlex.quote(name)
        if name not in sharing.shared(repo):
            fix = f"git config --fixed-value --unset {sharing.SETTING} {quoted}"
            yield problem("sharing", f"there is no remote {name}", fix)
        elif refspec(name) not in repo.config.get(f"remote.{name}.fetch", ()):
            yield problem("sharing", f"fetching {name} omits notes", f"{_INSTALL} --share {quoted}")
        elif has_news(Remote(repo, name), project.index, ()):
            yield problem("sharing", f"{name} lacks some notes", f"git agent push {quoted}")
        else:
            yield Check("sharing", f"{name} had all our notes on its commits when last seen")
