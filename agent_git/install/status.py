"""All the checks of `status`, in the order in which it lists them."""

import shlex

from agent_git.install import agent_settings, checkup
from agent_git.project import Project
from agent_git.query import health
from agent_git.query.unknown_lines import UnknownLines, explained, mark_hint, unknown_lines
from agent_git.results import Answer
from agent_git.sharing.settings import shared
from agent_git.sync import Wanted, sync

_RECENT_COMMITS = 1000


class Status(Answer):
    ok: bool
    installed: bool
    checks: list[health.Check]
    lines: int  # that recent commits added
    unknown: dict[str, int]  # those of them that are unknown, by cause


def _hints(project: Project, found: UnknownLines) -> dict[str, str]:
    """Give each cause of unknown lines a command, where one would help in this repository."""
    hints, remote = {}, checkup.likely_remote(project.repo)
    if agent_settings.lacks_hooks():
        hints["shell"] = "git agent install --agent-hooks"
    if found.example and (hint := mark_hint(project, found.example)):
        hints["unwatched"] = hint
    # Where we share, every fetch has brought the notes already.
    if remote and remote not in shared(project.repo):
        hints["unshared"] = f"git agent fetch {shlex.quote(remote)}"
    return hints


def status(project: Project) -> Status:
    repo, recent = project.repo, (f"--max-count={_RECENT_COMMITS}",)
    commits = repo.rev_list("HEAD", options=recent) if repo.commit("HEAD") else []
    sync(project, Wanted.covering(repo, commits)._replace(sweep=True))
    unknown = unknown_lines(project, commits)
    checks = [
        *checkup.hooks(project),
        *health.logs(project),
        *health.records(project),
        *checkup.remotes(project),
        *health.notes(project, commits),
        *explained(unknown, _hints(project, unknown)),
    ]
    return Status(
        ok=not any(check.problem for check in checks),
        installed=project.is_installed,
        checks=checks,
        lines=unknown.total,
        unknown=dict(unknown.causes),
    )
