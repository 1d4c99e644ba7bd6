"""git agent status"""

from collections.abc import Iterator, Sequence

from agent_git.cli.spec import Json
from agent_git.install import checkup
from agent_git.project import Project
from agent_git.query import health
from agent_git.text.words import safe
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.terminal import Screen, print_json

_RECENT_COMMITS = 1000


def _as_text(screen: Screen, checks: Sequence[health.Check]) -> Iterator[str]:
    area = None
    for check in checks:
        label, area = ("" if check.area == area else check.area), check.area
        mark = screen.paint("problem: ", "mixed") if check.problem else ""
        yield f"{screen.paint(f'{label:9}', 'bold')}{mark}{safe(check.message)}"
        if check.fix:
            yield f"{'':11}{'fix' if check.problem else 'try'}: {safe(check.fix)}"
    count = sum(check.problem for check in checks)
    yield f"\n{count or 'No'} problem{'s' * (count != 1)} found."


def status(as_json: Json = False) -> None:
    """Find out why something is not recorded, and how to fix it."""

    def job(project: Project) -> None:
        repo = project.repo
        checks = list(checkup.hooks(project))
        recent = (f"--max-count={_RECENT_COMMITS}",)
        commits = repo.rev_list("HEAD", options=recent) if repo.commit("HEAD") else []
        catch_up(project, Wanted.covering(repo, commits)._replace(sweep=True))
        unknown = health.unknown_lines(project, commits)
        checks += [*health.logs(project), *health.records(project), *checkup.remotes(project)]
        checks += [
            *health.notes(project, commits),
            *health.unknown(unknown, checkup.hints(project, unknown)),
        ]
        if as_json:
            print_json(
                {
                    "ok": not any(check.problem for check in checks),
                    "installed": project.installed,
                    "checks": [check._asdict() for check in checks],
                    "lines": unknown.total,
                    "unknown": unknown.causes,
                }
            )
        else:
            screen = Screen(repo)
            screen.show(_as_text(screen, checks))

    with_project(job, fetching=False)
