"""All that `install` and `uninstall` do in one repository."""

from collections.abc import Sequence
from contextlib import suppress

from agent_git.actions.backfill import Recorded, first_backfill
from agent_git.install import agent_hooks, everywhere, installing
from agent_git.install.undo_log import UndoLog
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.record.erase import erase_captures
from agent_git.results import Result
from agent_git.sharing import switch
from agent_git.store import index
from agent_git.sync import sync


class SetUp(Result):
    changes: list[str]  # sentences on what was done, and on what is left for the user
    recorded: Recorded | None = None  # what an installation found in earlier commits


def install(project: Project, share: Sequence[str], with_agent_hooks: bool) -> SetUp:
    repo, changes = project.repo, []
    for remote in share:
        UndoLog(repo.state_dir).keep_config(installing.config_file(repo))
        changes += switch.enable(project, remote)
    changes += installing.install(repo)
    if with_agent_hooks:
        changes += agent_hooks.add(UndoLog(repo.state_dir))
    return SetUp(changes=changes, recorded=first_backfill(project))


def uninstall(project: Project) -> SetUp:
    repo = project.repo
    if project.is_installed:
        with suppress(UserError):  # whatever is wrong must not keep us installed
            sync(project)  # afterwards, nothing would show which commits were watched
    changes, undo_log = switch.disable(repo), UndoLog(repo.state_dir)
    if agent_hooks.were_added_by(undo_log) and not agent_hooks.were_added_by(everywhere.undo_log()):
        changes += agent_hooks.remove(undo_log)
    changes += installing.uninstall(repo)
    erase_captures(project, everything=True)
    project.index.close()
    index.discard(repo.state_dir)
    return SetUp(changes=changes)
