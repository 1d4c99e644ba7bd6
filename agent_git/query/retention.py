"""How long the lines of a branch last."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from agent_git.git.repo import Commit
from agent_git.model import Kind, UserError
from agent_git.project import Project
from agent_git.query.filters import path_filter
from agent_git.query.stats import author_names
from agent_git.results import Answer, Result
from agent_git.retention.effects import Effect, Effects
from agent_git.retention.select import select
from agent_git.retention.survival import AGES, GROUPINGS, Cohort, Curve, curves, lifetimes
from agent_git.retention.totals import Lost, Totals, totals_after
from agent_git.store.nodes import Node
from agent_git.sync import Wanted, sync


class AtAge(Result):
    days: int
    survival: float | None  # None if the lines are too young to tell
    at_risk: int  # how many lines were seen to reach this age


class Survival(Result):
    group: str | None
    kind: Kind
    lines: int
    lost: Lost
    ages: list[AtAge]


class Retention(Answer):
    commits: list[Totals]  # along first parents, oldest first
    survival: list[Survival]
    mixed: int  # lines that are in neither of those
    lost_before_merge: int
    details: dict[Kind, Curve]  # of all groups together


def cohorts_of(project: Project, commits: Sequence[str]) -> list[Cohort]:
    """Follow the lines that these commits wrote as far as the last of them. Sync first."""
    inside, tip = set(commits), project.graph.find(commits[-1]) if commits else None
    branch = list(takewhile(lambda node: node.commit in inside, project.graph.first_parents(tip)))
    effects = Effects(project)
    cohorts, _ = lifetimes(effects, effects.of(branch[::-1]))
    return [cohort for cohort in cohorts if cohort.commit in inside]


def _in_history(project: Project, tip: Node, commit: Commit) -> Node:
    node = project.graph.find(commit.id)
    if not node or not project.graph.reaches(tip, node):
        raise UserError(f"{commit.id[:8]} is not in the history of {tip.commit[:8]}")
    return node


def _summing(effects: Effects, branch: Sequence[Node], totals: list[Totals]) -> Iterator[Effect]:
    """Yield each commit's effect and add its totals to the list, so that one pass gives both."""
    retained = checked = 0
    for effect in effects.of(branch):
        latest = totals_after(effects, effect, retained, checked)
        retained, checked = latest.lines_retained, latest.total_lines_checked
        totals.append(latest)
        yield effect


def _survival(group: str, kind: Kind, curve: Curve) -> Survival:
    ages = [AtAge(days=days, survival=curve.at(days), at_risk=curve.at_risk(days)) for days in AGES]
    return Survival(
        group=group or None, kind=kind, lines=curve.lines, lost=Lost.of(curve.lost), ages=ages
    )


def retention(
    project: Project, revision: str, pathspecs: Sequence[str], of: str | None, by: str | None
) -> Retention:
    if by is not None and by not in GROUPINGS:
        raise UserError(f"--by takes one of {', '.join(GROUPINGS)}")
    repo, versions = project.repo, project.index.versions
    commit, written_by = repo.resolve(revision), None if of is None else repo.resolve(of)
    sync(project, Wanted([commit], since=0))
    tip = project.graph.find(commit.id)
    assert tip
    source = _in_history(project, tip, written_by) if written_by else None
    is_selected = path_filter(repo, pathspecs, versions.all_paths) if pathspecs else None
    effects = Effects(project, select(project, tip, is_selected, source))
    branch = list(project.graph.first_parents(tip))[::-1]
    if source:
        branch = [node for node in branch if project.graph.reaches(node, source)]
    totals: list[Totals] = []
    cohorts, unmerged = lifetimes(effects, _summing(effects, branch, totals))
    if by == "author":
        names = author_names(repo, {cohort.author for cohort in cohorts})
        cohorts = [cohort._replace(author=names[cohort.author]) for cohort in cohorts]
    overall = curves(cohorts)
    groups = curves(cohorts, by) if by else overall
    return Retention(
        commits=totals,
        survival=[_survival(group, kind, curve) for (group, kind), curve in groups.items()],
        mixed=sum(cohort.lines for cohort in cohorts if cohort.verdict.kind == "mixed"),
        lost_before_merge=unmerged["ai"],
        details={kind: curve for (_, kind), curve in overall.items()},
    )
