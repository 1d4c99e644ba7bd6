"""How long lines last on a branch: cohorts of lines, and Kaplan-Meier curves from them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agent_git.lineage.ledger import origin_of
from agent_git.model import KINDS, Kind, Verdict
from agent_git.results import described
from agent_git.retention.effects import Cause, Effect, Effects, Group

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


def lifetimes(effects: Effects, along_branch: Iterable[Effect]) -> Lifetimes:
    """Follow every line through the effects of first parents. A restored line never died."""
    unmerged, now = set[int](), 0
    arrival: dict[int, int] = {}  # by version: when its lines reached the branch
    born = Counter[Group]()
    deaths: dict[int, tuple[int, Cause]] = {}
    for effect in along_branch:
        now = max(now, effect.node.committed)  # commit dates can run backwards
        unmerged.update(effect.unmerged)
        arrived = effect.written - Counter(map(effects.group_of, effect.unmerged))
        arrived.update(map(effects.group_of, unmerged.intersection(effect.restored)))
        unmerged.difference_update(effect.restored)
        born.update(arrived)
        for version, _ in arrived:
            arrival.setdefault(version, now)
        for origin in effect.restored:
            deaths.pop(origin, None)
        # Many lines share each of these pairs, which saves memory in a long history.
        death_by = {cause: (now, cause) for cause in set(effect.lost.values())}
        deaths.update((origin, death_by[cause]) for origin, cause in effect.lost.items())

    def cohort(
        group: Group, lines: int, died: int | None = None, cause: Cause | None = None
    ) -> Cohort:
        number, verdict = group
        version, start = effects.authorship.version(origin_of(number)), arrival[number]
        node, age = effects.project.graph[version.node], (now if died is None else died) - start
        return Cohort(
            verdict,
            node.name_and_address,
            version.path,
            start,
            died,
            cause,
            age,
            lines,
            node.commit,
        )

    cohorts = []
    dead = Counter((effects.group_of(origin), death) for origin, death in deaths.items())
    for ((version, verdict), death), count in dead.items():
        if version in arrival:
            born[version, verdict] -= count
            cohorts.append(cohort((version, verdict), count, *death))
    cohorts += (cohort(group, count) for group, count in born.items() if count > 0)
    return Lifetimes(
        cohorts, Counter(effects.authorship.verdict(origin).kind for origin in unmerged)
    )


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
        if not self.points:
            return None
        oldest = self.points[-1]
        if days * DAY > oldest.age and oldest.survival > 0:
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


def _top_folder(path: str) -> str:
    folder, slash, _ = path.partition("/")
    return folder + slash


GROUPINGS: dict[str, Callable[[Cohort], str]] = {
    "agent": lambda cohort: described(cohort.verdict)["agent"] or "",
    "model": lambda cohort: described(cohort.verdict)["model"] or "",
    "author": lambda cohort: cohort.author,
    "path": lambda cohort: _top_folder(cohort.path),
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
            if cohort.verdict.kind == "ai":
                by_agents[name] += cohort.lines

    def rank(group: tuple[str, Kind]) -> tuple[int, str, int]:
        name, kind = group
        return -by_agents[name], name, KINDS.index(kind)

    return {group: curve(groups[group]) for group in sorted(groups, key=rank)}
