"""Every new line of a range with what became of it: the counts of `stats`, split by cohort."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from agent_git.lineage.graph import Node
from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.query.stats import names
from agent_git.retention.steps import Steps
from agent_git.retention.survival import Cohort, lifetimes


class Fate(NamedTuple):
    node: Node
    author: str
    path: str
    verdict: Verdict
    lines: int
    cohort: Cohort | None  # None if the lines never reached the branch


def cohorts(project: Project, commits: Sequence[str]) -> list[Cohort]:
    """Follow the lines that these commits wrote as far as the last commit. Catch up first."""
    inside, tip = set(commits), project.graph.find(commits[-1]) if commits else None
    branch = [*takewhile(lambda node: node.commit in inside, project.graph.first_parents(tip))]
    return [c for c in lifetimes(Steps(project), branch[::-1]).cohorts if c.commit in inside]


def fates(project: Project, commits: Sequence[str]) -> Iterator[Fate]:
    followed = defaultdict[tuple[str, str, Verdict], list[Cohort]](list)
    for cohort in cohorts(project, commits):
        followed[cohort.commit, cohort.path, cohort.verdict].append(cohort)
    signatures = "SELECT DISTINCT author || ' <' || email || '>' FROM nodes"
    authors = names(project.repo, project.index.column(signatures))
    for node, _, rows in counted(project, commits):
        author = authors[f"{node.author} <{node.email}>"]
        for path, verdict, count in rows:
            for cohort in followed.pop((node.commit, path, verdict), ()):
                count -= cohort.lines
                yield Fate(node, author, path, verdict, cohort.lines, cohort)
            if count:
                yield Fate(node, author, path, verdict, count, None)
