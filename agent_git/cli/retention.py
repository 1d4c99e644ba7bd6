"""git agent retention"""

import os
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.blame import warn_of_gaps
from agent_git.cli.spec import Argument, Json, Option, split_at_dashes
from agent_git.git.paths import selector
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.graph import Node
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query.stats import names
from agent_git.retention.choose import branch, choose
from agent_git.retention.steps import Steps
from agent_git.retention.survival import GROUPINGS, lifetimes
from agent_git.retention.totals import along
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views import retention as view
from agent_git.views.terminal import Screen, print_json


def _revision_and_paths(repo: GitRepo, words: Sequence[str]) -> tuple[Commit, list[str]]:
    revisions, paths = split_at_dashes(words)
    if paths is None:
        named = bool(revisions and (repo.commit(revisions[0]) or not os.path.lexists(revisions[0])))
        revisions, paths = revisions[:named], revisions[named:]
        if missing := [path for path in paths if not os.path.lexists(path)]:
            raise UserError(f"no such path: {missing[0]}; retention takes one revision")
    if len(revisions) > 1:
        raise UserError("usage: git agent retention [REV] [--of COMMIT] [-- PATH...]")
    return repo.resolve(revisions[0] if revisions else "HEAD"), paths


def _ancestor(project: Project, tip: Node, commit: Commit) -> Node:
    node = project.graph.find(commit.id)
    if not node or not project.graph.reaches(tip, node):
        raise UserError(f"{commit.id[:8]} is not in the history of {tip.commit[:8]}")
    return node


def retention(
    words: Annotated[
        Sequence[str], Argument("[REV] [-- PATH...]", "By default, HEAD and every path.", True)
    ] = (),
    of: Annotated[
        str | None, Option("--of", metavar="COMMIT", help="Only the lines that COMMIT wrote.")
    ] = None,
    by: Annotated[
        str | None, Option("--by", metavar="|".join(GROUPINGS), help="Compare at equal age.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how long agents' lines last, beside people's."""
    if by is not None and by not in GROUPINGS:
        raise UserError(f"--by takes one of {', '.join(GROUPINGS)}")

    def job(project: Project) -> None:
        repo = project.repo
        commit, paths = _revision_and_paths(repo, words)
        writer = repo.resolve(of) if of is not None else None
        wanted = selector(repo, paths) if paths else None
        catch_up(project, Wanted([commit], since=0))
        tip = project.graph.where("commit_id = ?", commit.id)[0]
        source = _ancestor(project, tip, writer) if writer else None
        steps = Steps(project, choose(project, tip, wanted, source))
        nodes = [n for n in branch(project, tip) if not source or project.graph.reaches(n, source)]
        lives = lifetimes(steps, nodes)
        if by == "author":
            named = names(repo, list({cohort.author for cohort in lives.cohorts}))
            lives.cohorts[:] = [c._replace(author=named[c.author]) for c in lives.cohorts]
        if as_json:
            commits = [totals._asdict() for totals in along(steps, nodes)]
            print_json({"commits": commits} | view.as_json(lives, by))
        else:
            screen = Screen(repo)
            changes = view.commits_as_text(screen, list(along(steps, nodes))) if source else ()
            screen.show([*view.as_text(screen, lives, by), *changes])
        warn_of_gaps(project)

    with_project(job)
