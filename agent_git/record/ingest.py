"""Reads what is new in the agents' logs into the index."""

import json
import os
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.git.ignores import Ignores
from agent_git.model import Skip
from agent_git.progress import track
from agent_git.store.database import Index

_FEW_LOGS = 400  # up to here, looking at every project's logs costs about 2 ms
_SWEEP_SECONDS = 600  # beyond it, other projects' logs are looked at this often
_PARALLEL_BYTES = 24 << 20

Row = tuple[Any, ...]


class _Job(NamedTuple):
    source: str
    log: str
    stamp: str
    cursor: str
    scope: Scope
    size: int


_Result = tuple[_Job, list[tuple[str, Row]]]


def _read(job: _Job, bulk: bool = False) -> _Result:
    from agent_git.record.rows import rows_of

    cursor, log, rows = json.loads(job.cursor), os.fsencode(job.log), list[tuple[str, Row]]()
    try:
        for finding in registry.load(job.source).read(job.log, cursor, job.scope):
            rows += rows_of(finding, log, job.scope, bulk)
    except Exception as error:  # one unreadable log must hide nothing else
        skip = Skip(f"could not be read ({type(error).__name__})")
        return job, [*rows, *rows_of(skip, log, job.scope, bulk)]
    return job._replace(cursor=json.dumps(cursor)), rows


def _stamp(log: str) -> tuple[str, int]:
    status = os.stat(log)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
    if not log.endswith((".jsonl", ".json")) and os.path.exists(f"{log}-wal"):
        stamp += _stamp(f"{log}-wal")[0]
    return stamp, status.st_size


def _jobs(index: Index, scope: Scope, news: "News") -> tuple[list[_Job], int]:
    jobs, count = [], 0
    for source in registry.present():
        query = "SELECT path, stamp FROM logs WHERE relevant = 1 AND source = ? AND stamp NOTNULL"
        stamps = {os.fsdecode(path): stamp for path, stamp in index.execute(query, (source,))}
        try:
            listed = set(registry.load(source).logs(scope))
        except OSError:
            listed = set()
        count += len(listed)
        for log in listed | stamps.keys():
            try:
                stamp, size = _stamp(log)
            except OSError:  # agents delete old logs, which need no more looking at
                index.execute("UPDATE logs SET stamp = NULL WHERE path = ?", (os.fsencode(log),))
                news.has_lost_logs |= log in stamps
                continue
            if stamps.get(log) != stamp:
                query = "SELECT stamp, cursor FROM logs WHERE path = ?"
                known = index.execute(query, (os.fsencode(log),)).fetchone() or (None, "{}")
                if known[0] != stamp:
                    jobs.append(_Job(source, log, stamp, known[1], scope, 0 if known[0] else size))
    return sorted(jobs, key=lambda job: (registry.NAMES.index(job.source), job.log)), count


def _results(jobs: list[_Job], meanwhile: Callable[[], None] | None) -> Iterable[_Result]:
    if not meanwhile or len(jobs) < 2 or sum(job.size for job in jobs) < _PARALLEL_BYTES:
        yield from map(_read, jobs)
        return
    import multiprocessing

    with multiprocessing.Pool(min(os.cpu_count() or 1, 8)) as pool:
        results = pool.imap(partial(_read, bulk=True), jobs, 1 + len(jobs) // 500)
        meanwhile()
        yield from results


class News:
    """What reading found that the index did not have."""

    def __init__(self) -> None:
        self.earliest = float("inf")  # time of an edit or a command
        self.has_lost_logs = False
        self.traces: list[tuple[bytes, str | None, float | None]] = []  # path, revision, time


def sweep_due(index: Index) -> bool:
    """Say whether other projects' logs have been passed over for long enough."""
    when, count = index.get("sweep", (0, 0))
    return bool(count > _FEW_LOGS and abs(time.time() - when) > _SWEEP_SECONDS)


def read_logs(
    index: Index,
    roots: tuple[str, ...],
    ignores: Ignores,
    sweep: bool,
    meanwhile: Callable[[], None] | None,
) -> News:
    """Given work to do `meanwhile`, large amounts are read by other processes."""
    few = index.get("sweep", (0, 0))[1] <= _FEW_LOGS
    news = News()
    jobs, count = _jobs(index, Scope(roots, wide=sweep or few), news)
    if sweep or few:
        index.put("sweep", (time.time(), count) if count > _FEW_LOGS else (0, 0))
    for job, rows in track(_results(jobs, meanwhile), "Reading logs", len(jobs)):
        from agent_git.record.rows import store

        log = os.fsencode(job.log)
        if job.log.endswith(".json"):  # read whole each time, so it may have been mended
            index.execute("DELETE FROM skips WHERE log = ?", (log,))
            index.execute("DELETE FROM traces WHERE log = ?", (log,))
        for table, row in rows:
            if store(index, table, row, ignores):
                if table in ("edits", "touches"):
                    news.earliest = min(news.earliest, row[5 if table == "edits" else 3])
                elif table == "traces":
                    news.traces.append(row[1:4])
        index.execute(
            "INSERT INTO logs VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (stamp, cursor,"
            " relevant) = (excluded.stamp, excluded.cursor, relevant OR excluded.relevant)",
            (log, job.source, job.stamp, job.cursor, bool(rows)),
        )
    return news


def log_stamps(index: Index) -> list[str]:
    """Return a value that changes whenever more of this repository's logs has been read."""
    return index.column("SELECT stamp FROM logs WHERE relevant = 1 ORDER BY path")
