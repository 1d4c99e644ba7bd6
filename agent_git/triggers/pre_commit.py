"""What pre-commit and prek run for the id `agent-git`. They pass variables, not git's input."""

import os
import shlex
import sys

from agent_git.actions.backfill import first_backfill
from agent_git.api.opening import Opener
from agent_git.files import read_text
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, hooks_folder, installing, managers, marker
from agent_git.install.undo_log import UndoLog
from agent_git.record import journal
from agent_git.views import summary

_HINT = """agent: commits are recorded one commit late. To record them at once, rebases too, add
    default_install_hook_types: [pre-commit, post-commit, post-merge, post-rewrite]
to .pre-commit-config.yaml, and run `{program} install` again."""
# git runs an alias at the top of the work tree; with GIT_DIR set, a subfolder would pass for it.
_RETURN = 'test -z "$GIT_PREFIX" || { export GIT_WORK_TREE="$PWD"; cd "./$GIT_PREFIX"; };'


def _ours_runs(repo: GitRepo, name: str) -> bool:
    """Our own script may be installed as well."""
    folder = hooks_folder.setting(repo).folder
    is_off = hooks_folder.is_off_in_this_shell(repo)  # hooks in git's config run even so
    return hook_files.is_ours(hook_files.slot(folder, name)) and not is_off


def _just_committed(repo: GitRepo) -> bool:
    """Tell the post-commit stage from the pre-commit stage, as pre-commit does not."""
    head, index = repo.commit("HEAD"), os.environ.get("GIT_INDEX_FILE")
    if not head or not index or not managers.pre_commit_runner(repo, "post-commit"):
        return False
    if not os.environ.get("GIT_AUTHOR_DATE", "").startswith(f"@{head.authored} "):
        return False
    staged = ("diff-index", "--cached", "--name-only", "HEAD", "--")
    return not repo.run(*staged, env={"GIT_INDEX_FILE": os.path.abspath(index)})


def _add_aliases(repo: GitRepo) -> None:
    """pre-commit's environment is not on PATH."""
    undo_log, python = UndoLog(repo.state_dir), shlex.quote(sys.executable.replace(os.sep, "/"))
    undo_log.keep_config(installing.config_file(repo))
    for key, command in (("alias.agent", ""), ("alias.agent-blame", " blame")):
        if key in undo_log["settings"] or key not in repo.config:
            undo_log.add("settings", key)
            repo.run("config", "--local", key, f"!{_RETURN} {python} -E -P -m agent_git{command}")


def _hint_once(repo: GitRepo) -> None:
    undo_log = UndoLog(repo.state_dir)
    if not (undo_log["hinted"] or managers.pre_commit_runner(repo, "post-commit")):
        undo_log.add("hinted", "stages")
        print(_HINT.format(program=managers.pre_commit_command(repo)), file=sys.stderr)


def _stage(repo: GitRepo) -> list[str] | None:
    """Return the worker's arguments, or None where a later stage will do the work."""
    if rewrite := os.environ.get("PRE_COMMIT_REWRITE_COMMAND"):
        return ["post-rewrite", rewrite] if rewrite == "rebase" else None
    rebasing = ("rebase-merge", "rebase-apply/rebasing")
    if any(os.path.exists(os.path.join(repo.git_dir, name)) for name in rebasing):
        return None
    if "PRE_COMMIT_IS_SQUASH_MERGE" in os.environ:
        return ["post-merge"]
    return ["post-commit", "HEAD"] if _just_committed(repo) else ["pre-commit"]


def prepare(opener: Opener) -> list[str] | None:
    """Start recording if need be, and return the worker's arguments, if it has work."""
    repo = GitRepo(opener.location)
    stage = _stage(repo)
    if not stage or _ours_runs(repo, "post-commit" if stage == ["pre-commit"] else stage[0]):
        return None
    marked = read_text(marker.path(repo))
    is_installed_by_user = marked and UndoLog(repo.state_dir)["hooks"]
    # The manager rebuilds its environment at times, and the marker must name the present one.
    if marked != marker.text() and not is_installed_by_user:
        _add_aliases(repo)
        marker.write(repo, include_latest=stage[0] == "post-commit")
    if stage[0] == "post-rewrite":
        lists = ("rebase-merge/rewritten-list", "rebase-apply/rewritten")
        pairs = "".join(read_text(os.path.join(repo.git_dir, name)) for name in lists)
        journal.append(repo, [f"replaced {pair}" for pair in pairs.splitlines()])
    if not marked:
        for line in summary.recorded(opener.write(first_backfill)):
            opener.listener.notice(line)
    _hint_once(repo)
    return stage
