"""How many `ai` lines have been written up to a commit, and how many of them it still has."""

from collections import Counter
from collections.abc import Mapping

from agent_git.results import Result
from agent_git.retention.effects import Cause, Effect, Effects


class Lost(Result):
    """Lines by the cause of their loss."""

    person: int
    agent: int
    file_deleted: int

    @property
    def total(self) -> int:
        return self.person + self.agent + self.file_deleted

    @staticmethod
    def of(causes: Mapping[Cause, int]) -> "Lost":
        return Lost(
            person=causes.get("person", 0),
            agent=causes.get("agent", 0),
            file_deleted=causes.get("file_deleted", 0),
        )


class Totals(Result):
    """The last three attributes are against the first parent."""

    commit: str
    lines_retained: int
    total_lines_checked: int
    added: int
    restored: int
    lost: Lost


class NotedTotals(Totals):
    format: int


def totals_after(effects: Effects, effect: Effect, retained: int, checked: int) -> Totals:
    """Apply a commit's effect to its first parent's totals."""

    def is_agents(origin: int) -> bool:
        return effects.authorship.verdict(origin).kind == "ai"

    added = sum(count for (_, verdict), count in effect.written.items() if verdict.kind == "ai")
    restored = sum(map(is_agents, effect.restored))
    gone = (*effect.unmerged.items(), *effect.lost.items())
    lost = Lost.of(Counter(cause for origin, cause in gone if is_agents(origin)))
    return Totals(
        commit=effect.node.commit,
        lines_retained=retained + added + restored - lost.total,
        total_lines_checked=checked + added,
        added=added,
        restored=restored,
        lost=lost,
    )
