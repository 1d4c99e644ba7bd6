"""What the API's results have in common. Their attributes are the keys of the commands' JSON."""

import json
import time
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypedDict

from agent_git.model import KINDS, Kind, Struct, Verdict


class Result(Struct):
    """An attribute named `details` holds what only our views need, and is not part of the API."""


class Answer(Result):
    """The base of what each reading method returns."""

    behind: bool = False  # another process is recording, so the latest logs have not been read
    partial: bool = False  # the clone is shallow, or lacks objects
    warnings: Sequence[str] = ()  # those two and any others, as sentences to show


def _members(result: Result) -> dict[str, object]:
    members = vars(result).copy()
    members.pop("details", None)
    return members


def to_json(result: Result) -> str:
    """Spell a result as `--json` prints it."""
    return json.dumps(result, default=_members)


class Counts(Result):
    """Lines by kind."""

    ai: int
    mixed: int
    human: int
    unknown: int

    @property
    def total(self) -> int:
        return self.ai + self.mixed + self.human + self.unknown

    def by_kind(self) -> dict[Kind, int]:
        return {"ai": self.ai, "mixed": self.mixed, "human": self.human, "unknown": self.unknown}

    @staticmethod
    def of(verdicts: Mapping[Verdict, int]) -> "Counts":
        counts = dict.fromkeys(KINDS, 0)
        for verdict, count in verdicts.items():
            counts[verdict.kind] += count
        return Counts(**{str(kind): count for kind, count in counts.items()})


class AgentCounts(Result):
    """The lines of one agent or model, which are of these two kinds."""

    ai: int
    mixed: int

    def by_kind(self) -> dict[Kind, int]:
        return {"ai": self.ai, "mixed": self.mixed}


class Attributed(Result):
    """The base of each result that says who wrote something. Only an agent's lines name one."""

    kind: Kind
    agent: str | None
    model: str | None
    conversation: str | None


class _Author(TypedDict):
    kind: Kind
    agent: str | None
    model: str | None
    conversation: str | None


@cache  # a file has many lines and few authors
def described(verdict: Verdict) -> _Author:
    """Give the attributes of `Attributed`, with words for what is not known of an agent."""
    if not verdict.by_agent:
        return {"kind": verdict.kind, "agent": None, "model": None, "conversation": None}
    return {
        "kind": verdict.kind,
        "agent": verdict.agent or "unknown",
        "model": verdict.model or f"{verdict.kind} (model unspecified)",
        "conversation": verdict.conversation or "unknown",
    }


def iso(seconds: float | None) -> str | None:
    """Spell a time as results give it: ISO 8601, in UTC."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds)) if seconds else None
