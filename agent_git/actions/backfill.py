"""Writes notes for commits that exist already."""

from collections.abc import Sequence

from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.query.found import Found, found, newly_skipped
from agent_git.record.commit_to_examine import ROUNDING
from agent_git.results import Result
from agent_git.sync import Wanted, sync

_SHORT_HISTORY = 100  # commits


class Recorded(Result):
    examined: int  # commits
    written: list[str]  # those that got a new note
    found: Found  # in those
    skipped: int  # records in logs and sidecars that could not be read
    passed_over: bool  # the logs may explain other authors' commits, which were not examined


def sync_and_sum_up(project: Project, wanted: Wanted) -> Recorded:
    synced = sync(project, wanted)
    return Recorded(
        examined=synced.examined,
        written=list(synced.written),
        found=found(project, synced.written),
        skipped=newly_skipped(project, again=True),
        passed_over=False,
    )


def _logs_may_explain(project: Project, commits: Sequence[str]) -> bool:
    """Say whether a commit with no note added to a file that an agent had edited here."""
    edits = project.index.edits
    if not edits.any():
        return False
    for node, is_noted, lines in counted(project, commits):
        earlier = (
            e for path, _, _ in lines for e in edits.of_file(path, 0, node.committed + ROUNDING)
        )
        if not is_noted and any(earlier):
            return True
    return False


def backfill(
    project: Project, revisions: Sequence[str], all_authors: bool, source: str | None
) -> Recorded:
    """`source` is the range of commits that these replace, as after a squash."""
    repo = project.repo
    commits = repo.rev_list(*revisions) if revisions else repo.branch_history()
    sources = repo.rev_list(source) if source else []
    wanted = Wanted.covering(repo, [*commits, *sources])._replace(
        commits=commits, all_authors=all_authors, sources=sources, write=True, sweep=True
    )
    recorded = sync_and_sum_up(project, wanted)
    if recorded.examined < len(commits) and not all_authors and not source:
        recorded.passed_over = _logs_may_explain(project, commits)
    return recorded


def first_backfill(project: Project) -> Recorded:
    """Examine the commits that evidence can reach, or all of a short history."""
    commits = project.repo.branch_history(f"-n{_SHORT_HISTORY + 1}")
    if len(commits) > _SHORT_HISTORY:
        commits = []
    wanted = Wanted.covering(project.repo, commits)
    return sync_and_sum_up(project, wanted._replace(commits=commits, sweep=True, branches=True))
