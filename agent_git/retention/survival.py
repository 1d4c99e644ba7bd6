"""How long lines last on a branch: cohorts of lines, and Kaplan-Meier curves from them.

lives = lifetimes(Steps(project), branch(project, tip))  # once history is covered, since=0
curve(c for c in lives.cohorts if c.verdict.kind == "ai").at(30)
curves(lives.cohorts, "model")  # {(model, "ai"): Curve, ("", "human"): Curve, ...}
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from agent_git.lineage.graph import Node
from agent_git.lineage.origins import LINE_BITS
from agent_git.model import KINDS, Kind, Verdict
from agent_git.retention.steps import Batch, Cause, Steps

DAY = 86400
AGES = (1, 7, 30, 90)  # in days


class Cohort(NamedTuple):
    """Lines with the same beginning and the same fate."""

    verdict: Verdict
    author: str  # `Name <address>` of the commit that wrote them
    path: str  # where they were written
    born: int  # when they reached the branch, in Unix seconds
    died: int | None
    cause: Cause | None
    age: int  # seconds until they died, or else until the branch's last commit
    lines: int
    commit: str = ""  # that wrote them


class Lifetimes(NamedTuple):
    cohorts: list[Cohort]
    unmerged: Counter[Kind]  # lines lost on a side branch, whose clock never started


def lifetimes(steps: Steps, branch: Sequence[Node]) -> Lifetimes:
    """Follow every line along first parents. A line that was restored never died."""
    unmerged, now = set[int](), 0
    reached: dict[int, int] = {}  # version: when its lines reached the branch
    born = Counter[Batch]()
    deaths: dict[int, tuple[int, Cause]] = {}
    for step in steps.of(branch):
        now = max(now, step.node.committed)  # commit dates can run backwards
        unmerged.update(step.unmerged)
        arrivals = step.written - Counter(map(steps.batch, step.unmerged))
        arrivals.update(map(steps.batch, unmerged.intersection(step.restored)))
        unmerged.difference_update(step.restored)
        born.update(arrivals)
        for version, _ in arrivals:
            reached.setdefault(version, now)
        for origin in step.restored:
            deaths.pop(origin, None)
        fates = {cause: (now, cause) for cause in set(step.lost.values())}
        deaths.update((origin, fates[cause]) for origin, cause in step.lost.items())

    def cohort(
        number: int, verdict: Verdict, died: int | None, cause: Cause | None, lines: int
    ) -> Cohort:
        version, start = steps.version(number << LINE_BITS), reached[number]
        by, age = steps.project.graph[version.node], (now if died is None else died) - start
        author = f"{by.author} <{by.email}>"
        return Cohort(verdict, author, version.path, start, died, cause, age, lines, by.commit)

    dead = Counter((*steps.batch(origin), fate) for origin, fate in deaths.items())
    cohorts = []
    for (version, verdict, fate), count in dead.items():
        if version in reached:
            born[version, verdict] -= count
            cohorts.append(cohort(version, verdict, *fate, count))
    cohorts += (cohort(*key, None, None, count) for key, count in born.items() if count > 0)
    return Lifetimes(cohorts, Counter(steps.verdict(origin).kind for origin in unmerged))


class Point(NamedTuple):
    age: int  # seconds
    survival: float  # just after the deaths at this age
    at_risk: int  # lines that reached this age


class Curve(NamedTuple):
    points: list[Point]  # one for each age at which lines died or were last seen
    lines: int
    lost: Counter[Cause]

    def at(self, days: float) -> float | None:
        """The share of lines that outlive this age; None if they are too young to tell."""
        if not self.points or (days * DAY > self.points[-1].age and self.points[-1].survival):
            return None
        passed = bisect_right(self.points, days * DAY, key=lambda point: point.age)
        return self.points[passed - 1].survival if passed else 1.0

    def at_risk(self, days: float) -> int:
        """How many lines were seen to reach this age."""
        return next((point.at_risk for point in self.points if point.age >= days * DAY), 0)


def curve(cohorts: Iterable[Cohort]) -> Curve:
    """The Kaplan-Meier estimate: a line that still lives counts only up to its present age."""
    leaving, dying, lost = Counter[int](), Counter[int](), Counter[Cause]()
    for cohort in cohorts:
        leaving[cohort.age] += cohort.lines
        if cohort.cause:
            dying[cohort.age] += cohort.lines
            lost[cohort.cause] += cohort.lines
    points, survival, at_risk = [], 1.0, leaving.total()
    for age in sorted(leaving):
        survival *= 1 - dying[age] / at_risk
        points.append(Point(age, survival, at_risk))
        at_risk -= leaving[age]
    return Curve(points, leaving.total(), lost)


def _folder(path: str) -> str:
    return "".join(path.partition("/")[:2])


GROUPINGS: dict[str, Callable[[Cohort], str]] = {
    "agent": lambda c: (c.verdict.agent or "unknown") if c.verdict.by_agent else "",
    "model": lambda c: (c.verdict.model or "ai (model unspecified)") if c.verdict.by_agent else "",
    "author": lambda c: c.author,
    "path": lambda c: _folder(c.path),
}


def curves(cohorts: Iterable[Cohort], by: str | None = None) -> dict[tuple[str, Kind], Curve]:
    """A curve for each group and kind but `mixed`. The groups with most `ai` lines come first.

    The group's name is empty without `by`, and where a line has no agent or model to go by.
    """
    groups: dict[tuple[str, Kind], list[Cohort]] = {}
    by_agents = Counter[str]()
    for cohort in cohorts:
        if cohort.verdict.kind != "mixed":
            name = GROUPINGS[by](cohort) if by else ""
            groups.setdefault((name, cohort.verdict.kind), []).append(cohort)
            by_agents[name] += cohort.lines * (cohort.verdict.kind == "ai")
    order = sorted(groups, key=lambda key: (-by_agents[key[0]], key[0], KINDS.index(key[1])))
    return {key: curve(groups[key]) for key in order}
