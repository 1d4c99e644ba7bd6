"""Events as text, and as the watcher's live table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agent_git.query.events import Event, EventList, EventSums
from agent_git.text.words import plural, safe, share, storable
from agent_git.views.table import table
from agent_git.views.terminal import Screen, short_model, when

_RECENT = 15
_HEADINGS = ("time", "agent", "path", "event")
_CLOCK = "%Y-%m-%d %H:%M:%S"


def _time(event: Event) -> str:
    return event.checked_at or event.written_at


def _what_happened(event: Event) -> str:
    if event.source:
        kept = "?" if event.lines_retained is None else event.lines_retained
        return f"kept {kept} of {event.total_lines_checked} ({event.source})"
    wrote = f"wrote {plural(event.lines_by_agent or 0, 'line')}"
    return f"{wrote}; others had added {event.lines_by_user}" if event.lines_by_user else wrote


def cells(event: Event) -> list[str]:
    return [
        when(_time(event), _CLOCK),
        safe(event.agent),
        safe(storable(event.path)),
        _what_happened(event),
    ]


def _pending(found: EventList) -> str:
    if not found.pending:
        return "No checks are pending."
    return f"Pending checks: {found.pending:,}; the next is due at {when(found.next_due, _CLOCK)}."


def _sum_cells(sums: EventSums) -> list[str]:
    kept, checked = sums.lines_retained, sums.lines_checked
    return [
        safe(sums.agent),
        safe(short_model(sums.model or "-")),
        f"{sums.lines_written:,}",
        f"{kept:,} of {checked:,} ({share(kept, checked)})" if checked else "-",
        f"{sums.writes_committed:,} of {sums.writes:,} writes",
    ]


def as_text(screen: Screen, found: EventList) -> Iterator[str]:
    events = found.events
    if not events:
        yield "No agent has written to this repository yet, as far as the logs show."
        return
    latest = sorted(events, key=_time)[-_RECENT:]
    headings = ["agent", "model", "lines written", "kept at 15 min", "reached a commit"]
    yield from (*table(screen, [_HEADINGS, *map(cells, latest)], "<<<<"), "")
    yield from (*table(screen, [headings, *map(_sum_cells, found.sums)], "<<>>>"), "")
    if left_out := sum(sums.checks_left_out for sums in found.sums):
        yield f"Checks left out of the sums, as early, late or unmeasurable: {left_out:,}."
    yield _pending(found)
    if len(events) > _RECENT:
        yield f"These are the last {_RECENT} of {len(events):,} events; --json has them all."


@contextmanager
def live() -> Iterator[Callable[[EventList], None]]:
    """Give a function that adds new events to a table of the latest, and redraws it."""
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    recent: list[Event] = []

    def show(news: EventList) -> None:
        recent[:] = [*recent, *news.events][-_RECENT:]
        caption = f"{_pending(news)} Press q to quit."
        table = Table(*_HEADINGS, box=None, caption=caption, caption_justify="left", expand=True)
        for event in recent:
            table.add_row(*map(Text, cells(event)))
        display.update(table, refresh=True)

    with Live(auto_refresh=False) as display:
        yield show
