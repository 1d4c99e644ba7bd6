"""git agent stats"""

import os
from collections.abc import Sequence
from functools import cache
from typing import Annotated

from agent_git.cli.blame import warn_of_gaps
from agent_git.cli.spec import Argument, Json, Option, split_at_dashes
from agent_git.git.dates import committed_between, period
from agent_git.git.paths import selector
from agent_git.git.repo import GitRepo
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query import stats as query
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views import stats as view
from agent_git.views.terminal import Screen, print_json

Since = Annotated[
    str | None, Option("--since", metavar="DATE", help="From a date, such as '2 weeks ago'.")
]
Until = Annotated[
    str | None, Option("--until", metavar="DATE", help="Up to a date, such as 2026-03-31.")
]


def revisions_and_paths(repo: GitRepo, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """As in git, `--` may be left out before a path that exists and is no revision."""
    revisions, paths = split_at_dashes(words)
    if paths is None:
        paths = [word for word in revisions if os.path.lexists(word) and not repo.commit(word)]
        revisions = [word for word in revisions if word not in paths]
    return revisions, paths


def stats(
    words: Annotated[
        Sequence[str], Argument("[RANGE] [-- PATH...]", "By default, all of HEAD's history.", True)
    ] = (),
    by: Annotated[
        Sequence[str],
        Option("--by", metavar="GROUP", help=f"Break down by {', '.join(query.GROUPINGS)}."),
    ] = (),
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Count the lines that agents and people added, and those in the tree now."""
    for name in by:
        if name not in query.GROUPINGS:
            raise UserError(f"--by takes {', '.join(query.GROUPINGS)}; not '{name}'")

    def job(project: Project) -> None:
        repo = project.repo
        revisions, paths = revisions_and_paths(repo, words)
        selected, (first, last) = cache(selector(repo, paths)), period(repo, since, until)
        head = repo.commit("HEAD")
        commits = repo.rev_list(*revisions or ["HEAD"]) if revisions or head else []
        tip = repo.commit(commits[-1]) if commits else head
        if since or until:
            commits = committed_between(repo, commits, first, last)
        whole = not (revisions or since or until)
        wanted = Wanted(since=0) if whole else Wanted.covering(repo, commits)
        catch_up(project, wanted._replace(tips=[*wanted.tips, *([tip] if tip else [])]))
        found = query.stats(project, commits, tip.id if tip else None, selected, by)
        if as_json:
            print_json(view.as_json(found))
        else:
            screen = Screen(repo)
            screen.show(view.as_text(screen, found, by))
        warn_of_gaps(project)

    with_project(job)
