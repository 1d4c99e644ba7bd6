"""What agents wrote, and how much of it was there at each write's check."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from agent_git.events import schedule
from agent_git.findings import Call, logged_id
from agent_git.project import Project
from agent_git.results import Answer, Result
from agent_git.store.events import CheckReason, Events, StoredEvent, is_same_call, open_events
from agent_git.store.index import Index
from agent_git.sync import Wanted, sync


class Event(Result):
    """A write, or the outcome of its check, which has a `source`. See docs/retention.md."""

    conversation_id: str
    tool_use_id: str
    agent: str
    model: str | None
    path: str
    lines_by_agent: int | None
    lines_by_user: int | None
    lines_retained: int | None
    total_lines_checked: int | None
    source: CheckReason | None
    written_at: str
    checked_at: str | None
    on_time: bool | None
    behind: bool = False  # as in the list, since JSON gives each event a line of its own


class EventSums(Result):
    agent: str
    model: str | None
    writes: int
    writes_committed: int  # of which some line has reached a commit
    lines_written: int
    lines_checked: int  # by checks that ran on time
    lines_retained: int
    checks_left_out: int  # as early, late or unmeasurable


class EventList(Answer):
    events: list[Event]
    sums: list[EventSums]  # those with the most lines first
    pending: int  # checks that have not run
    next_due: str | None


def _exact_time(seconds: float) -> str:
    return (
        datetime.fromtimestamp(seconds, UTC)
        .isoformat(timespec="milliseconds")
        .replace("+00:00", "Z")
    )


def _event(stored: StoredEvent) -> Event:
    call = stored.write.call
    return Event(
        conversation_id=call.conversation,
        tool_use_id=logged_id(call.id),
        agent=call.agent,
        model=call.model,
        path=stored.write.path,
        lines_by_agent=stored.lines_by_agent,
        lines_by_user=stored.lines_by_user,
        lines_retained=stored.lines_retained,
        total_lines_checked=stored.total_lines_checked,
        source=stored.source,
        written_at=_exact_time(call.time),
        checked_at=None if stored.checked_at is None else _exact_time(stored.checked_at),
        on_time=bool(stored.on_time) if stored.source else None,
    )


def _sums(index: Index, stored: Iterable[StoredEvent]) -> list[EventSums]:
    committed: dict[tuple[str, str], list[Call]] = {}
    for edit in index.edits.committed():
        committed.setdefault((logged_id(edit.call.id), edit.path), []).append(edit.call)
    groups: dict[tuple[str, str | None], list[StoredEvent]] = {}
    for event in stored:
        groups.setdefault((event.write.call.agent, event.write.call.model), []).append(event)

    def is_committed(event: StoredEvent) -> bool:
        call, path = event.write.call, event.write.path
        return any(
            is_same_call(call, other) for other in committed.get((logged_id(call.id), path), ())
        )

    found = []
    for (agent, model), events in groups.items():
        writes = [event for event in events if not event.source]
        checks = [e for e in events if e.source and e.on_time and e.lines_retained is not None]
        found.append(
            EventSums(
                agent=agent,
                model=model,
                writes=len(writes),
                writes_committed=sum(map(is_committed, writes)),
                lines_written=sum(event.lines_by_agent or 0 for event in writes),
                lines_checked=sum(event.total_lines_checked or 0 for event in checks),
                lines_retained=sum(event.lines_retained or 0 for event in checks),
                checks_left_out=len(events) - len(writes) - len(checks),
            )
        )
    return sorted(found, key=lambda sums: -sums.lines_written)


def event_list(table: Events, stored: Sequence[StoredEvent], sums: list[EventSums]) -> EventList:
    pending = table.pending()
    return EventList(
        events=list(map(_event, stored)),
        sums=sums,
        pending=len(pending),
        next_due=_exact_time(pending[0].due) if pending else None,
    )


def events(project: Project) -> EventList:
    sync(project, Wanted(sweep=True))
    with open_events(project.repo.state_dir) as table:
        if project.index.is_persistent:  # a check runs only once, so it needs the latest logs
            schedule.bring_up_to_date(project, table)
            schedule.send_metrics(project, table)
        stored = table.after()
        found = event_list(table, stored, _sums(project.index, stored))
    if project.is_behind:
        for event in found.events:
            event.behind = True
    return found
