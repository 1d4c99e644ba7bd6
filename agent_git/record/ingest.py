"""Reads what is new in the agents' logs into the index."""

import json
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.project import Project
from agent_git.store.index import Index

if TYPE_CHECKING:
    from agent_git.findings import Trace
    from agent_git.git.ignores import Ignores
    from agent_git.record.storing import Prepared

_FEW_LOGS = 400  # up to here, looking at every project's logs costs about 2 ms
_SWEEP_SECONDS = 600  # beyond it, other projects' logs are looked at this often
_BACKLOG_BYTES = 24 << 20  # from here on, starting other processes to read them pays
_MOST_PROCESSES = 8


class _ChangedLog(NamedTuple):
    source: str
    path: str
    stamp: str
    bookmark: str
    unread_bytes: int  # 0 for a log that has been read before, since little of it is new


class News:
    """What reading found that the index did not have."""

    def __init__(self) -> None:
        self.earliest = float("inf")  # the time of an edit or a command
        self.traces: list[Trace] = []
        self.has_lost_logs = False


def _read(log: _ChangedLog, scope: Scope, is_backlog: bool) -> "tuple[_ChangedLog, list[Prepared]]":
    """Return the log with its new bookmark, and what was found in it."""
    from agent_git.findings import Skip  # most readers find no log changed
    from agent_git.record.storing import prepare

    bookmark, found = json.loads(log.bookmark), list["Prepared"]()
    try:
        for finding in registry.load(log.source).read(log.path, bookmark, scope):
            found += prepare(finding, log.path, scope, is_backlog)
    except Exception as error:  # one unreadable log must hide nothing else
        return log, [*found, Skip(f"could not be read ({type(error).__name__})")]
    return log._replace(bookmark=json.dumps(bookmark)), found


def _stamp(log: str) -> tuple[str, int]:
    """Return a value that changes whenever a log does, and its size."""
    status = os.stat(log)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
    # A database's latest rows are in the write-ahead log beside it.
    if not log.endswith((".jsonl", ".json")) and os.path.exists(f"{log}-wal"):
        stamp += _stamp(f"{log}-wal")[0]
    return stamp, status.st_size


def _changed_logs(index: Index, scope: Scope, news: News) -> tuple[list[_ChangedLog], int]:
    """Return the logs to read, and how many logs there are in `scope`."""
    changed, count = [], 0
    for source in registry.present():
        known = index.logs.stamps(source)
        try:
            listed = set(registry.load(source).logs(scope))
        except OSError:
            listed = set()
        count += len(listed)
        for log in sorted(listed | known.keys()):
            try:
                stamp, size = _stamp(log)
            except OSError:  # agents delete old logs, which then need no more looking at
                index.logs.mark_gone(log)
                news.has_lost_logs |= log in known
                continue
            if known.get(log) != stamp:
                last_stamp, bookmark = index.logs.place(log)
                if last_stamp != stamp:
                    changed.append(
                        _ChangedLog(source, log, stamp, bookmark, 0 if last_stamp else size)
                    )
    return changed, count


def _read_all(
    logs: list[_ChangedLog], scope: Scope, meanwhile: Callable[[], None] | None
) -> "Iterator[tuple[_ChangedLog, list[Prepared]]]":
    if not meanwhile or len(logs) < 2 or sum(log.unread_bytes for log in logs) < _BACKLOG_BYTES:
        yield from (_read(log, scope, is_backlog=False) for log in logs)
        return
    import multiprocessing

    with multiprocessing.Pool(min(os.cpu_count() or 1, _MOST_PROCESSES)) as pool:
        read = partial(_read, scope=scope, is_backlog=True)
        results = pool.imap(read, logs, chunksize=1 + len(logs) // 500)
        meanwhile()
        yield from results


def is_sweep_due(index: Index) -> bool:
    """Say whether other projects' logs have been passed over for long enough."""
    last = index.state.last_sweep
    return last is not None and abs(time.time() - last) > _SWEEP_SECONDS


def _store(
    index: Index, log: _ChangedLog, found: "list[Prepared]", ignores: "Ignores", news: News
) -> None:
    from agent_git.findings import Conversation, Skip, Trace
    from agent_git.record.storing import store

    if log.path.endswith(".json"):  # it is read whole each time, and may have been mended
        index.logs.clear_skips(log.path)
        index.sidecars.clear(log.path)
    for each in found:
        if store(index, log.path, each, ignores):
            if isinstance(each, Trace):
                news.traces.append(each)
            elif not isinstance(each, Conversation | Skip):
                news.earliest = min(news.earliest, each.call.time)
    index.logs.set_place(log.path, log.source, log.stamp, log.bookmark, relevant=bool(found))


def read_logs(project: Project, sweep: bool, meanwhile: Callable[[], None] | None) -> News:
    """Read this repository's logs, and with `sweep` look through other projects' too.

    Given work to do `meanwhile`, a large backlog is read by other processes.
    """
    index, news = project.index, News()
    scope = Scope(project.roots, wide=sweep or index.state.last_sweep is None)
    changed, count = _changed_logs(index, scope, news)
    if scope.wide:
        index.state.last_sweep = time.time() if count > _FEW_LOGS else None
    results = _read_all(changed, scope, meanwhile)
    for log, found in project.listener.track(results, "Reading logs", len(changed)):
        _store(index, log, found, project.repo.ignores, news)
    return news
