"""Brings events and checks up to date with the index, for hooks and for commands."""

import os
import sys
import time
from contextlib import suppress

from agent_git.model import UserError
from agent_git.project import INSTALLED, Project
from agent_git.store.database import Index
from agent_git.store.events import OTEL_ENDPOINT, Source, opened

DEFAULT_DELAY = 900.0
NEVER = float("inf")


def seconds(text: str, what: str) -> float:
    try:
        if 0 <= float(text) < NEVER:
            return float(text)
    except ValueError:
        pass
    raise UserError(f"{what} takes a number of seconds, not '{text}'")


def configured_delay(project: Project) -> float:
    text = project.repo.setting("agent.checkdelay")
    return DEFAULT_DELAY if text is None else seconds(text, "agent.checkDelay")


def installed_at(project: Project) -> float:
    marker = os.path.join(project.repo.state_dir, INSTALLED)
    return os.stat(marker).st_mtime if project.installed else NEVER


def _watchers_delay(index: Index) -> float | None:
    """The `--delay` of a running watcher, which holds for whichever process meets a write first."""
    if watcher := index.get("watcher"):
        import psutil

        with suppress(psutil.Error):
            if psutil.Process(watcher[0]).create_time() == watcher[1]:
                return float(watcher[2])
        index.put("watcher", None)
    return None


def _advance(
    project: Project, store: Index, mark: str, oldest: float, since: float, delay: float
) -> None:
    """Record the edits from `oldest` on that are past the index's `mark`."""
    from agent_git.events import writes

    index = project.index
    query = "SELECT id FROM edits WHERE id > ? AND time >= ? AND body NOTNULL ORDER BY time, id"
    if edits := index.column(query, index.get(mark, 0), oldest):
        watched = _watchers_delay(index)
        with store.writing():
            writes.record(index, store, edits, since, delay if watched is None else watched)
        index.put(mark, max(edits))  # only now: to meet an edit twice is harmless


def record_events(project: Project, edits: list[int]) -> None:
    """Record these edits' events now, since their text is about to be erased."""
    from agent_git.events import writes

    with suppress(UserError), opened(project.repo.state_dir) as store, store.writing():
        writes.record(project.index, store, edits, installed_at(project), configured_delay(project))


def _check(project: Project, store: Index, closing: Source | None = None) -> None:
    from agent_git.events import checks

    if "PRE_COMMIT" not in os.environ:  # it hides unstaged changes while hooks run
        with store.writing():
            checks.run(project.index, store, closing)


def settle(
    project: Project,
    store: Index,
    delay: float | None = None,
    since: float = NEVER,
    closing: Source | None = None,
) -> None:
    """Record every edit and run the due checks.

    A watcher gives its own `delay`, and `since` when it has watched even if we are not installed.
    """
    if delay is not None:
        import psutil

        project.index.put("watcher", (os.getpid(), psutil.Process().create_time(), delay))
    chosen = configured_delay(project) if delay is None else delay
    _advance(project, store, "recorded edits", -NEVER, min(since, installed_at(project)), chosen)
    if delay is not None:  # checks that were set before the watcher started
        sooner = "(SELECT written_at + ? FROM writes WHERE id = write)"
        store.execute(f"UPDATE checks SET due = {sooner} WHERE due > {sooner}", (delay, delay))
    _check(project, store, closing)


def _settle_if_due(project: Project) -> bool:
    """A hook's share, which is nothing until some check is due. Says whether one was."""
    index, since, delay = project.index, installed_at(project), configured_delay(project)
    query = "SELECT MIN(time) FROM edits WHERE id > ? AND +time >= ? AND body NOTNULL"
    unseen = index.column(query, index.get("timed edits", 0), since // 1)[0]
    with opened(project.repo.state_dir) as store:
        waiting = store.execute(
            "SELECT MIN(due), MIN(written_at) FROM checks JOIN writes ON id = write"
        ).fetchone()
        oldest = min(unseen or NEVER, waiting[1] or NEVER)
        due = min((unseen or NEVER) + delay, waiting[0] or NEVER) <= time.time()
        ended = "SELECT 1 FROM conversations WHERE ended AND time >= ? LIMIT 1"
        if not due and (oldest == NEVER or not index.column(ended, oldest)):
            return False
        _advance(project, store, "timed edits", since // 1, since, delay)
        _check(project, store)
    return True


def settle_in_hook(project: Project, background: bool) -> bool:
    """Run the due checks. Says whether metrics are left for a background worker to send."""
    if "PRE_COMMIT" in os.environ or not project.installed:
        return False
    sending = bool(project.repo.setting(OTEL_ENDPOINT))
    try:
        checked = _settle_if_due(project)
        if background and sending:
            from agent_git.events import telemetry

            with opened(project.repo.state_dir) as store:
                telemetry.send(project.repo, store)
    except UserError as error:
        print(f"agent: checks were not run: {error}", file=sys.stderr)
        return False
    return checked and sending and not background
