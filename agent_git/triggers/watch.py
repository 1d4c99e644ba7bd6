"""The watcher: it records agents' writes as they happen, and runs each check on time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from agent_git.api.opening import Opener
from agent_git.events import schedule
from agent_git.git.location import locate
from agent_git.git.process import GitError
from agent_git.listener import Listener
from agent_git.project import Project
from agent_git.query.events import EventList, event_list
from agent_git.store.events import CheckReason, Events, StoredEvent, open_events
from agent_git.sync import Wanted, sync
from agent_git.triggers.alarm import Alarm
from agent_git.triggers.recording import share_what_is_owed

_RESEND_SECONDS = 300
_SHORTEST_SLEEP_SECONDS = 0.02


class _Watcher:
    """Nothing stays open between its rounds, so the index may be rebuilt meanwhile."""

    def __init__(self, listener: Listener, delay: float | None) -> None:
        self._opener, self._delay = Opener(locate(), listener, may_start_processes=True), delay
        self._started, self._send_at, self._next_due = time.time(), 0.0, schedule.NEVER
        self._last_shown: int | None = None

    def _unshown(self, events: Events) -> list[StoredEvent]:
        """The first round passes over what happened before the watcher started."""
        new = events.after(self._last_shown or 0)
        since = self._started if self._last_shown is None else 0
        self._last_shown = new[-1].id if new else self._last_shown or 0
        return [event for event in new if event.time >= since]

    def _round(self, project: Project, closing: CheckReason | None) -> EventList:
        sync(project, Wanted(sweep=bool(closing)))
        share_what_is_owed(project)
        with open_events(project.repo.state_dir) as events:
            schedule.bring_up_to_date(project, events, self._delay, self._started, closing)
            if time.time() >= self._send_at and not schedule.send_metrics(project, events):
                self._send_at = time.time() + _RESEND_SECONDS
            self._next_due = min((check.due for check in events.pending()), default=schedule.NEVER)
            return event_list(events, self._unshown(events), sums=[])

    def rounds(self, alarm: Alarm) -> Iterator[EventList]:
        while not alarm.closing:
            try:
                news = self._opener.write(lambda project: self._round(project, None))
            except (GitError, OSError):
                if alarm.closing:  # Ctrl-C reaches our git processes too
                    break
                raise
            yield news
            alarm.sleep(until=max(self._next_due, time.time() + _SHORTEST_SLEEP_SECONDS))
        yield self._opener.write(lambda project: self._round(project, alarm.closing))


@contextmanager
def watching(listener: Listener, delay: str | None) -> Iterator[Iterator[EventList]]:
    """Give the new events of each round, until the user stops us. `delay` is as typed."""
    watcher = _Watcher(listener, None if delay is None else schedule.seconds(delay, "--delay"))
    alarm = Alarm()
    with alarm.armed():
        yield watcher.rounds(alarm)
