"""All that the HTML report says about one repository."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.browse import Listing, listing
from agent_git.query.counts import counted
from agent_git.query.fates import cohorts
from agent_git.query.stats import Stats, stats
from agent_git.retention.survival import Cohort


class Overview(NamedTuple):
    name: str
    stats: Stats
    days: dict[date, Counter[Verdict]]
    cohorts: list[Cohort]
    listing: Listing


def overview(
    project: Project, name: str, commits: Sequence[str], tip: str, part: float, code: bool
) -> Overview:
    """`part` is this repository's share of the page. Catch up with `commits` and `tip` first."""
    totals = stats(project, commits, tip, lambda _: True, ("author", "folder", "path"))
    days = defaultdict[date, Counter[Verdict]](Counter)
    for node, _, rows in counted(project, commits):
        for _, verdict, count in rows:
            days[date.fromtimestamp(node.committed)][verdict] += count
    files = listing(project, tip, totals.groups["path"], part, code)
    return Overview(name, totals, days, cohorts(project, commits), files)
