"""git agent events, git agent watch"""

import sys
import time
from typing import Annotated

from agent_git import progress
from agent_git.cli.spec import Json, Option
from agent_git.events import schedule, telemetry
from agent_git.events.funnel import funnel
from agent_git.git.process import GitError
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.store import events as event_store
from agent_git.store.database import Index
from agent_git.store.events import Event, Source
from agent_git.triggers.catch_up import Wanted, catch_up, send_owed_notes, with_project
from agent_git.triggers.watch import Alarm
from agent_git.views import events as view
from agent_git.views.terminal import Screen, print_json

_RESEND_SECONDS = 300


def _send(project: Project, store: Index) -> bool:
    try:
        telemetry.send(project.repo, store)
    except UserError as error:
        print(f"agent: {error}", file=sys.stderr)
        return False
    return True


def events(as_json: Json = False) -> None:
    """Show what agents wrote, and how much of it was there 15 minutes later."""

    def job(project: Project) -> None:
        catch_up(project, Wanted(sweep=True))
        with event_store.opened(project.repo.state_dir) as store:
            schedule.settle(project, store)
            found, waiting = event_store.events(store), event_store.pending(store)
            _send(project, store)
        if as_json:
            for event in found:
                print_json(view.as_json(event))
        else:
            screen = Screen(project.repo)
            screen.show(view.as_text(screen, found, funnel(project.index, found), waiting))

    with_project(job, reading=False, fetching=False)


class _Rounds:
    """The watcher's work. Nothing stays open between rounds, so the index may be rebuilt."""

    def __init__(self, delay: float | None) -> None:
        self._delay, self._started = delay, time.time()
        self._shown: int | None = None
        self._send_at = 0.0

    def _unshown(self, store: Index) -> list[Event]:
        """The first round passes over what happened before the watcher started."""
        new = event_store.events(store, "events.id > ?", self._shown or 0)
        since = self._started if self._shown is None else 0
        self._shown = new[-1].id if new else self._shown or 0
        return [event for event in new if (event.checked_at or event.write.written_at) >= since]

    def run(self, closing: Source | None) -> tuple[list[Event], view.Waiting]:
        def job(project: Project) -> tuple[list[Event], view.Waiting]:
            catch_up(project, Wanted(sweep=bool(closing)))
            send_owed_notes(project)
            with event_store.opened(project.repo.state_dir) as store:
                schedule.settle(project, store, self._delay, self._started, closing)
                new = self._unshown(store)
                if time.time() >= self._send_at and not _send(project, store):
                    self._send_at = time.time() + _RESEND_SECONDS
                return new, event_store.pending(store)

        return with_project(job, reading=False, fetching=False)


def watch(
    delay: Annotated[
        str | None,
        Option("--delay", metavar="SECONDS", help="Check this long after a write, not 900."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Follow agents' writes as they happen, and run each check on time."""
    rounds = _Rounds(None if delay is None else schedule.seconds(delay, "--delay"))
    alarm, on_screen = Alarm(), sys.stdout.isatty() and not as_json
    progress.enabled = False  # a terminal has room for one live display
    with alarm.armed(), view.live() if on_screen else view.streamed(as_json) as show:
        announced = on_screen
        while not alarm.closing:
            try:
                new, waiting = rounds.run(None)
            except (GitError, OSError):
                if alarm.closing:  # Ctrl-C reaches our git processes too
                    break
                raise
            if not announced:
                print("agent: watching for agents' writes; Ctrl-C stops", file=sys.stderr)
                announced = True
            show(new, waiting)
            alarm.sleep(max(waiting[0][1], time.time() + 0.02) if waiting else schedule.NEVER)
        show(*rounds.run(alarm.closing))
