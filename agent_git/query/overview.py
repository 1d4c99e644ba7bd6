"""All that the HTML report says about one repository."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date

from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.browse import Listing, listing
from agent_git.query.counts import counted
from agent_git.query.retention import cohorts_of
from agent_git.query.stats import Tally, tally
from agent_git.results import Answer
from agent_git.retention.survival import Cohort
from agent_git.sync import Wanted, sync


class Overview(Answer):
    tip: str
    commits: int
    tally: Tally
    days: dict[date, Counter[Verdict]]
    cohorts: list[Cohort]
    listing: Listing


def overview(project: Project, revisions: Sequence[str], part: float, with_text: bool) -> Overview:
    """`part` is this repository's share of the page."""
    commits = project.repo.rev_list(*revisions or ["HEAD"])
    tip = project.repo.resolve(commits[-1] if commits else "HEAD")
    sync(project, Wanted.covering(project.repo, commits, tip))
    totals = tally(project, commits, tip.id, pathspecs=(), by=("author", "folder", "path"))
    days = defaultdict[date, Counter[Verdict]](Counter)
    for node, _, rows in counted(project, commits):
        for _, verdict, count in rows:
            days[date.fromtimestamp(node.committed)][verdict] += count
    return Overview(
        tip=tip.id,
        commits=len(commits),
        tally=totals,
        days=days,
        cohorts=cohorts_of(project, commits),
        listing=listing(project, tip.id, totals.groups["path"], part, with_text),
    )
