"""Reads what is new in the agents' logs into the index."""

import json
import os
import time
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from agent_git.index.database import Index, pack
from agent_git.model import Conversation, Edit, Finding, Skip, Touch, Trace
from agent_git.progress import track
from agent_git.sources import registry
from agent_git.sources.protocol import Scope

_FEW_LOGS = 400  # up to here, looking at every project's logs costs about 2 ms
_SWEEP_SECONDS = 600  # beyond it, other projects' logs are looked at this often
_PARALLEL_BYTES = 24 << 20
_CLAUDE_WORKTREES = ".claude/worktrees/"

Row = tuple[Any, ...]


class _Job(NamedTuple):
    source: str
    log: str
    stamp: str
    cursor: str
    scope: Scope
    size: int


def _plain(text: str | None) -> str | None:
    """SQLite refuses lone surrogates."""
    return text and text.encode(errors="replace").decode()


def _locate(scope: Scope, path: str) -> tuple[str, bytes] | None:
    try:
        found = scope.locate(path)
        root, name = found or ("", "")
        if name.startswith(_CLAUDE_WORKTREES):  # a worktree that has since been removed
            folder, _, name = name.removeprefix(_CLAUDE_WORKTREES).partition("/")
            root = os.path.join(root, _CLAUDE_WORKTREES, folder)
        return (_plain(root) or "", os.fsencode(name)) if found else None
    except (ValueError, OSError):  # no file has such a name
        return None


def _edit_rows(edit: Edit, scope: Scope) -> Iterator[tuple[str, Row]]:
    from agent_git.attribution.evidence import encode, steps_of
    from agent_git.lineage.keys import checksums, keys, signature

    if place := _locate(scope, edit.path):
        call, steps = edit.call, steps_of(edit)
        changed: set[bytes] = set()
        for step in steps:
            changed |= set(keys(step.before.split(b"\n"))) ^ set(keys(step.after.split(b"\n")))
        source = _locate(scope, edit.moved_from) if edit.moved_from else None
        proposed = None if edit.proposed is None else encode(edit.proposed)
        old = None if edit.before is None else array("I", checksums(encode(edit.before))).tobytes()
        overwrites = bool(edit.after) and not edit.targeted
        yield "backdrops", (_plain(call.id), call.agent, place[1], overwrites, old)
        yield (
            "edits",
            (
                *(
                    call.agent,
                    _plain(call.id),
                    place[1],
                    _plain(call.conversation),
                    _plain(call.model),
                ),
                *(call.time, place[0], source and source[1]),
                2 * (edit.before is not None or bool(edit.hunks)) + bool(call.model),
                array("I", signature(changed)).tobytes(),
                pack(([tuple(step) for step in steps], proposed)),
            ),
        )


def _rows(finding: Finding, job: _Job) -> Iterator[tuple[str, Row]]:
    log = os.fsencode(job.log)
    if isinstance(finding, Edit | Touch):
        yield "settled", (_plain(finding.call.id), finding.call.agent)
    if isinstance(finding, Edit):
        yield from _edit_rows(finding, job.scope)
    elif isinstance(finding, Touch):
        call = finding.call
        for path in finding.paths:
            above = [(root, b"") for root in job.scope.roots if root.startswith(f"{path}{os.sep}")]
            if place := _locate(job.scope, path) or next(iter(above), None):
                who = call.agent, _plain(call.id)
                yield "touches", (*who, place[1], call.time, finding.pending, place[0])
    elif isinstance(finding, Trace):
        spans = pack([(s.start, s.end, tuple(s.verdict), s.content_hash) for s in finding.spans])
        name = finding.path.encode(errors="replace")
        yield "traces", (finding.id, name, *finding[3:], spans, log)
    elif isinstance(finding, Conversation):
        yield "conversations", (finding.agent, _plain(finding.id), log, finding.time, finding.ended)
    else:
        yield "skips", (log, finding.row or 0, _plain(finding.reason))


def _read(job: _Job) -> tuple[_Job, list[tuple[str, Row]]]:
    cursor, rows = json.loads(job.cursor), list[tuple[str, Row]]()
    try:
        for finding in registry.load(job.source).read(job.log, cursor, job.scope):
            rows += _rows(finding, job)
    except Exception as error:  # one unreadable log must hide nothing else
        rows += _rows(Skip(f"could not be read ({type(error).__name__})"), job)
        return job, rows
    return job._replace(cursor=json.dumps(cursor)), rows


_STATEMENTS = {
    "settled": "DELETE FROM touches WHERE call = ? AND agent = ? AND pending",
    "edits": "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    " ON CONFLICT DO UPDATE SET (model, detail, signature, body)"
    " = (excluded.model, excluded.detail, excluded.signature, excluded.body)"
    " WHERE excluded.detail > detail",
    "backdrops": "INSERT INTO backdrops VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
    " SET before = IFNULL(before, excluded.before), overwrites = overwrites & excluded.overwrites",
    "touches": "INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?, ?, ?)",
    "traces": "INSERT OR IGNORE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    "conversations": "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)",
    "skips": "INSERT OR IGNORE INTO skips VALUES (?, ?, ?)",
}


def _stamp(log: str) -> tuple[str, int]:
    status = os.stat(log)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ino}"
    if not log.endswith((".jsonl", ".json")) and os.path.exists(f"{log}-wal"):
        stamp += _stamp(f"{log}-wal")[0]
    return stamp, status.st_size


def _jobs(index: Index, scope: Scope) -> tuple[list[_Job], int]:
    jobs, count = [], 0
    for source in registry.present():
        query = "SELECT path, stamp FROM logs WHERE relevant = 1 AND source = ?"
        stamps = {os.fsdecode(path): stamp for path, stamp in index.execute(query, (source,))}
        try:
            listed = set(registry.load(source).logs(scope))
        except OSError:
            listed = set()
        count += len(listed)
        for log in sorted(listed if scope.wide else listed | stamps.keys()):
            try:
                stamp, size = _stamp(log)
            except OSError:
                continue
            if stamps.get(log) != stamp:
                query = "SELECT stamp, cursor FROM logs WHERE path = ?"
                known = index.execute(query, (os.fsencode(log),)).fetchone() or (None, "{}")
                if known[0] != stamp:
                    jobs.append(_Job(source, log, stamp, known[1], scope, 0 if known[0] else size))
    return jobs, count


def _results(jobs: list[_Job], parallel: bool) -> Iterable[tuple[_Job, list[tuple[str, Row]]]]:
    if not parallel or len(jobs) < 2 or sum(job.size for job in jobs) < _PARALLEL_BYTES:
        yield from map(_read, jobs)
        return
    import multiprocessing

    with multiprocessing.Pool(min(os.cpu_count() or 1, 8)) as pool:
        yield from pool.imap(_read, jobs, 1 + len(jobs) // 500)


class News:
    """What reading found that the index did not have."""

    def __init__(self) -> None:
        self.earliest = float("inf")  # time of an edit or a command
        self.traces: list[tuple[bytes, str | None, float | None]] = []  # path, revision, time


def sweep_due(index: Index) -> bool:
    """Say whether other projects' logs have been passed over for long enough."""
    when, count = index.get("sweep", (0, 0))
    return bool(count > _FEW_LOGS and abs(time.time() - when) > _SWEEP_SECONDS)


def read_logs(index: Index, roots: tuple[str, ...], sweep: bool, parallel: bool) -> News:
    few = index.get("sweep", (0, 0))[1] <= _FEW_LOGS
    jobs, count = _jobs(index, Scope(roots, wide=sweep or few))
    if sweep or few:
        index.put("sweep", (time.time(), count) if count > _FEW_LOGS else (0, 0))
    news = News()
    for job, rows in track(_results(jobs, parallel), "Reading logs", len(jobs)):
        log = os.fsencode(job.log)
        if job.log.endswith(".json"):  # read whole each time, so it may have been mended
            index.execute("DELETE FROM skips WHERE log = ?", (log,))
            index.execute("DELETE FROM traces WHERE log = ?", (log,))
        for table, row in rows:
            if index.execute(_STATEMENTS[table], row).rowcount:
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
