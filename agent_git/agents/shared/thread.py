"""Follow a conversation that is stored whole, where a call's result comes in a later message."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from agent_git.agents.shared import tools
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.model import Conversation, Edit, Finding, Message


class Asked(NamedTuple):
    id: str  # as logged
    use: Use


class Answered(NamedTuple):
    id: str
    outcome: Outcome | None
    result: Any


Event = Message | Asked | Answered
Record = Iterable[Event]  # a generator over one record, which raises if it cannot be read


def findings(
    agent: str,
    conversation: str,
    records: Iterable[Record],
    readers: Mapping[str, Reader],
    shown: Callable[[Use], tuple[str, str] | None] = lambda _: None,
) -> Iterator[Finding]:
    """Report every call. `shown` gives the path and text of a file that a call read whole."""
    waiting: dict[str, Use] = {}
    texts: dict[str, str] = {}
    times: list[float] = []

    def follow(record: Record) -> Iterator[Finding]:
        for event in record:
            if isinstance(event, Message):
                times.append(event.time or 0)
            elif isinstance(event, Asked):
                waiting[event.id] = event.use
            elif use := waiting.pop(event.id, None):
                done = use._replace(outcome=event.outcome, result=event.result)
                yield from tools.guarded(finish(done))

    def finish(use: Use) -> Iterator[Finding]:
        for finding in tools.overwrites(tools.findings(use, readers), texts.get):
            if isinstance(finding, Edit) and finding.after is not None:
                texts[finding.path] = finding.after
            yield finding
        if use.outcome == "done" and (whole := shown(use)):
            texts[whole[0]] = whole[1]

    for record in records:
        yield from tools.guarded(follow(record))
    for use in waiting.values():
        yield from tools.guarded(tools.findings(use, readers))
    if times:
        yield from tools.guarded([Conversation(agent, conversation, max(times))])


def messages(records: Iterable[Record]) -> Iterator[Message]:
    for record in records:
        told = (event for event in record if not isinstance(event, Answered))
        yield from tools.readable(e.use.message() if isinstance(e, Asked) else e for e in told)
