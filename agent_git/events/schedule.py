"""Brings events and checks up to date with the index, for hooks and for commands."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from agent_git.model import UserError
from agent_git.project import INSTALLED, Project
from agent_git.store.edits import StoredEdit
from agent_git.store.events import CheckReason, Events, open_events

DEFAULT_DELAY = 900.0
NEVER = float("inf")
OTEL_ENDPOINT = "agent.otelendpoint"  # the setting that names where events are sent


def seconds(text: str, what: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < NEVER:
            return float(text)
    raise UserError(f"{what} takes a number of seconds, not '{text}'")


def _configured_delay(project: Project) -> float:
    text = project.repo.setting("agent.checkdelay")
    return DEFAULT_DELAY if text is None else seconds(text, "agent.checkDelay")


def _delay(project: Project) -> float:
    """A running watcher's `--delay` holds for whichever process meets a write first."""
    if watcher := project.index.state.watcher:
        import psutil

        pid, started, delay = watcher
        with suppress(psutil.Error):
            if psutil.Process(pid).create_time() == started:
                return delay
        project.index.state.watcher = None
    return _configured_delay(project)


def _installed_at(project: Project) -> float:
    marker = os.path.join(project.repo.state_dir, INSTALLED)
    return os.stat(marker).st_mtime if project.is_installed else NEVER


def _record(project: Project, events: Events, edits: Sequence[StoredEdit], since: float) -> None:
    from agent_git.events import writes  # most hooks find no check due

    writes.record(project.index, events, edits, since, _delay(project))


def _run_checks(project: Project, events: Events, closing: CheckReason | None = None) -> None:
    from agent_git.events import checks

    if "PRE_COMMIT" not in os.environ:  # it hides unstaged changes while hooks run
        checks.run_due(project.index, events, closing)


def record_events(project: Project, edits: Sequence[StoredEdit]) -> None:
    """Record these edits' events now, if the events can be opened at all."""
    with suppress(UserError), open_events(project.repo.state_dir) as events:
        _record(project, events, edits, _installed_at(project))


def bring_up_to_date(
    project: Project,
    events: Events,
    delay: float | None = None,
    since: float = NEVER,
    closing: CheckReason | None = None,
) -> None:
    """Record every edit and run the due checks.

    A watcher gives its own `delay`, and `since` when it has watched even if we are not installed.
    """
    state = project.index.state
    if delay is None:
        _configured_delay(project)  # a bad setting is reported even with no edit to record
    else:
        import psutil

        state.watcher = os.getpid(), psutil.Process().create_time(), delay
        events.shorten_checks(delay)  # those that were set before the watcher started
    if edits := project.index.edits.added_after(state.last_edit_with_event, -NEVER):
        _record(project, events, edits, min(since, _installed_at(project)))
        # This comes last, since it is harmless to meet an edit twice.
        state.last_edit_with_event = max(edit.id for edit in edits)
    _run_checks(project, events, closing)


def _check_if_due(project: Project) -> bool:
    """Say whether any check was due. Until one is, a hook does not even record the events."""
    index, since = project.index, _installed_at(project)
    edits = index.edits.added_after(index.state.last_edit_with_check, since // 1)
    with open_events(project.repo.state_dir) as events:
        pending, delay = events.pending(), _configured_delay(project)
        due = [*(edit.time + delay for edit in edits), *(check.due for check in pending)]
        written = [*(edit.time for edit in edits), *(check.write.call.time for check in pending)]
        # The end of a conversation makes its checks due at once.
        if not due or (min(due) > time.time() and not index.logs.has_any_ended(min(written))):
            return False
        if edits:
            _record(project, events, edits, since)
            index.state.last_edit_with_check = max(edit.id for edit in edits)
        _run_checks(project, events)
    return True


def check_in_hook(project: Project, in_background: bool) -> bool:
    """Run the due checks. Say whether metrics are left for a background worker to send."""
    if "PRE_COMMIT" in os.environ or not project.is_installed:
        return False
    endpoint = project.repo.setting(OTEL_ENDPOINT)
    try:
        has_checked = _check_if_due(project)
        if endpoint and in_background:
            from agent_git.events import telemetry

            with open_events(project.repo.state_dir) as events:
                telemetry.send(endpoint, events)
    except UserError as error:
        project.listener.notice(f"checks were not run: {error}")
        return False
    return has_checked and bool(endpoint) and not in_background


def send_metrics(project: Project, events: Events) -> bool:
    """Send the unsent events if the user has named an endpoint, and say whether all went well."""
    if endpoint := project.repo.setting(OTEL_ENDPOINT):
        from agent_git.events import telemetry

        try:
            telemetry.send(endpoint, events)
        except UserError as error:
            project.listener.notice(str(error))
            return False
    return True
