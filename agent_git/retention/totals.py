"""How many `ai` lines have been written up to a commit, and how many of them it still has."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agent_git.lineage.graph import Node
from agent_git.retention.steps import CAUSES, Cause, Step, Steps


class Totals(NamedTuple):
    """The field names are the keys in notes and JSON."""

    commit: str
    lines_retained: int
    total_lines_checked: int
    added: int
    restored: int
    lost: dict[Cause, int]


def advance(steps: Steps, step: Step, retained: int, checked: int) -> Totals:
    """Apply a step to its first parent's totals."""

    def by_agents(origins: Iterable[int]) -> list[int]:
        return [origin for origin in origins if steps.verdict(origin).kind == "ai"]

    added = sum(count for (_, verdict), count in step.written.items() if verdict.kind == "ai")
    restored = len(by_agents(step.restored))
    lost = dict.fromkeys(CAUSES, 0)
    for gone in (step.unmerged, step.lost):
        for origin in by_agents(gone):
            lost[gone[origin]] += 1
    retained += added + restored - sum(lost.values())
    return Totals(step.node.commit, retained, checked + added, added, restored, lost)


def along(steps: Steps, branch: Sequence[Node]) -> Iterator[Totals]:
    """Yield the totals at each commit of a line of first parents, oldest first."""
    retained = checked = 0
    for step in steps.of(branch):
        totals = advance(steps, step, retained, checked)
        retained, checked = totals.lines_retained, totals.total_lines_checked
        yield totals
