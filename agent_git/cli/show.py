"""git agent show, git agent why"""

import re
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.blame import lines_of, warn_of_gaps
from agent_git.cli.spec import Argument, Json
from agent_git.cli.stats import revisions_and_paths
from agent_git.git.paths import selector
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.terminal import Screen, print_json


def show(
    words: Annotated[Sequence[str], Argument("[REV] [-- PATH...]", "By default, HEAD.", True)] = (),
    as_json: Json = False,
) -> None:
    """Show a commit's diff, with who wrote each added line."""
    from agent_git.query import show as query
    from agent_git.views import show as view

    def job(project: Project) -> None:
        repo = project.repo
        revisions, paths = revisions_and_paths(repo, words)
        if len(revisions) > 1 or any(".." in r and not repo.commit(r) for r in revisions):
            raise UserError("show takes one commit; for a range, use `git agent report` or `stats`")
        commit = repo.resolve(revisions[0] if revisions else "HEAD")
        catch_up(project, Wanted(tips=[commit], since=commit.committed))
        files = query.show(project, commit, selector(repo, paths))
        if as_json:
            print_json(view.as_json(commit, files, project.is_incomplete))
        else:
            screen = Screen(repo)
            screen.show(view.as_text(screen, repo, commit, files))
        warn_of_gaps(project)

    with_project(job)


def why(
    words: Annotated[
        Sequence[str], Argument("[REV] FILE:LINE", "Without REV, a line of the working file.")
    ] = (),
    as_json: Json = False,
) -> None:
    """Explain one line: its commit, agent and model, and the prompt that led to it."""
    from agent_git.query import why as query
    from agent_git.views import why as view

    words = [word for word in words if word != "--"]
    place = re.fullmatch(r"(.+):0*([1-9][0-9]{0,8})", words[-1], re.DOTALL) if words else None
    if not place or len(words) > 2:
        raise UserError("usage: git agent why [REV] FILE:LINE, with lines counted from 1")

    def job(project: Project) -> None:
        repo, revision = project.repo, words[0] if words[1:] else None
        commit = repo.resolve(revision or "HEAD") if revision or not repo.top else None
        path = repo.path(place[1])
        lines = lines_of(project, commit, path, [f"{place[2]},{place[2]}"])
        reason = query.why(project, lines[0], path)
        if as_json:
            print_json(view.as_json(reason, path))
        else:
            screen = Screen(repo)
            screen.show(view.as_text(screen, reason, path))
        warn_of_gaps(project)

    with_project(job)
