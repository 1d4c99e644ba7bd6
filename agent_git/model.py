"""The types that every layer shares."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Literal, NamedTuple, dataclass_transform

if TYPE_CHECKING:  # a namespace would make any attribute pass the type checker
    _Namespace = object
else:
    _Namespace = SimpleNamespace

Kind = Literal["ai", "mixed", "human", "unknown"]
KINDS: tuple[Kind, ...] = ("ai", "mixed", "human", "unknown")
# Why an agent may have written a line that no log shows.
Doubt = Literal["shell command", "unclear edit", "unreadable log", "lost history"]
# Why a line has its verdict. docs/attribution.md explains each, and `why` reports it.
Rule = Literal[
    "as written",
    "rewrapped",
    "remnant",
    "moved",
    "repeated",
    "in place",
    "altered",
    "correction",
    "replaced commit",
    "retyped",
    "sidecar",
    "similar commit",
    "bot author",
    "shell command",
    "no agent",
    "note",
]


@dataclass_transform(kw_only_default=True)
class Struct(_Namespace):
    """A base for typed fields. It costs nothing to import, where a dataclass costs 15 ms."""


class UserError(Exception):
    """A failure that the user can act on. Its message is shown as one line."""


class Verdict(NamedTuple):
    """Who wrote a line. Only `ai` and `mixed` lines name an agent."""

    kind: Kind
    agent: str | None = None
    model: str | None = None
    conversation: str | None = None
    url: str | None = None
    corrected: bool = False

    @property
    def by_agent(self) -> bool:
        return self.kind in ("ai", "mixed")


HUMAN = Verdict("human")
UNKNOWN = Verdict("unknown")
