"""Events as JSON, as lines of text, and as the watcher's live table."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

from agent_git.model import logged_id
from agent_git.store.events import Event, Write
from agent_git.text.words import plural, safe
from agent_git.views.table import table
from agent_git.views.terminal import Screen, print_json, share, short_model

Waiting = Sequence[tuple[Write, float]]
Show = Callable[[Sequence[Event], Waiting], None]
_RECENT = 15
_HEADINGS = ("time", "agent", "path", "event")


def _iso(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def as_json(event: Event) -> dict[str, object]:
    write = event.write
    return {
        "conversation_id": write.conversation,
        "tool_use_id": logged_id(write.call),
        "agent": write.agent,
        "model": write.model,
        "path": os.fsdecode(write.path),
        "lines_by_agent": event.lines_by_agent,
        "lines_by_user": event.lines_by_user,
        "lines_retained": event.lines_retained,
        "total_lines_checked": event.total_lines_checked,
        "source": event.source,
        "written_at": _iso(write.written_at),
        "checked_at": _iso(event.checked_at),
        "on_time": bool(event.on_time) if event.source else None,
    }


def _clock(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"


def _cells(event: Event) -> list[str]:
    if event.source:
        kept = "?" if event.lines_retained is None else event.lines_retained
        what = f"kept {kept} of {event.total_lines_checked} ({event.source})"
    else:
        what = f"wrote {plural(event.lines_by_agent or 0, 'line')}"
        what += f"; others had added {event.lines_by_user}" if event.lines_by_user else ""
    write = event.write
    when = _clock(event.checked_at or write.written_at)
    return [when, safe(write.agent), safe(write.path.decode(errors="replace")), what]


def _waiting(waiting: Waiting) -> str:
    if not waiting:
        return "No checks are pending."
    return f"Pending checks: {len(waiting):,}; the next is due at {_clock(waiting[0][1])}."


def as_text(
    screen: Screen,
    events: Sequence[Event],
    sums: Mapping[tuple[str, str | None], Counter[str]],
    waiting: Waiting,
) -> Iterator[str]:
    if not events:
        yield "No agent has written to this repository yet, as far as the logs show."
        return
    latest = sorted(events, key=lambda e: e.checked_at or e.write.written_at)[-_RECENT:]
    rows = [["agent", "model", "lines written", "kept at 15 min", "reached a commit"]]
    for (agent, model), n in sums.items():
        kept = f"{n['kept']:,} of {n['checked']:,} ({share(n['kept'], n['checked'])})"
        who = safe(agent), safe(short_model(model or "-"))
        reached = f"{n['committed']:,} of {n['writes']:,} writes"
        rows.append([*who, f"{n['written']:,}", kept if n["checked"] else "-", reached])
    yield from (*table(screen, [_HEADINGS, *map(_cells, latest)], "<<<<"), "")
    yield from (*table(screen, rows, "<<>>>"), "")
    if uncounted := sum(n["uncounted"] for n in sums.values()):
        yield f"Checks left out of the sums, as early, late or unmeasurable: {uncounted:,}."
    yield _waiting(waiting)
    if len(events) > _RECENT:
        yield f"These are the last {_RECENT} of {len(events):,} events; --json has them all."


@contextmanager
def streamed(in_json: bool) -> Iterator[Show]:
    """A line for each new event."""

    def show(events: Sequence[Event], _: Waiting) -> None:
        for event in events:
            if in_json:
                print_json(as_json(event))
            else:
                print(*_cells(event), sep="  ")
        print(end="", flush=True)

    yield show


@contextmanager
def live() -> Iterator[Show]:
    """A table of the latest events, redrawn only when something has happened."""
    from rich.live import Live
    from rich.table import Table
    from rich.text import Text

    recent: list[Event] = []

    def show(events: Sequence[Event], waiting: Waiting) -> None:
        recent[:] = [*recent, *events][-_RECENT:]
        caption = f"{_waiting(waiting)} Press q to quit."
        table = Table(*_HEADINGS, box=None, caption=caption, caption_justify="left", expand=True)
        for event in recent:
            table.add_row(*map(Text, _cells(event)))
        display.update(table, refresh=True)

    with Live(auto_refresh=False) as display:
        yield show
