"""What became of agents' writes, by agent and model."""

from collections import Counter
from collections.abc import Iterable

from agent_git.store.database import Index
from agent_git.store.events import Event

_COMMITTED = (
    "SELECT call, agent, path FROM edits"
    " WHERE was_committed"
    " OR EXISTS (SELECT 1 FROM spends WHERE evidence = 'edit ' || edits.id AND used)"
)


def funnel(index: Index, events: Iterable[Event]) -> dict[tuple[str, str | None], Counter[str]]:
    """Count `writes` and those `committed`; lines `written`, `checked` on time and `kept`."""
    committed = set(index.execute(_COMMITTED))
    sums: dict[tuple[str, str | None], Counter[str]] = {}
    for event in events:
        write = event.write
        counts = sums.setdefault((write.agent, write.model), Counter())
        if not event.source:
            reached = (write.call, write.agent, write.path) in committed
            counts.update(writes=1, written=event.lines_by_agent or 0, committed=int(reached))
        elif event.on_time and event.lines_retained is not None:
            counts.update(kept=event.lines_retained, checked=event.total_lines_checked or 0)
        else:
            counts.update(uncounted=1)
    return dict(sorted(sums.items(), key=lambda item: -item[1]["written"]))
