"""What Agent Trace sidecars say about each file."""

import os
from typing import Any

from agent_git.findings import Span, Trace
from agent_git.model import Verdict
from agent_git.store.database import Tables, pack, unpack

SCHEMA = """
CREATE TABLE traces (id, path, spans, revision, time, style, local, log, UNIQUE (path, id));
CREATE INDEX traces_by_log ON traces (log);
"""
_LISTED = "SELECT id, path, spans, revision, time, style, local FROM traces"


def _trace(row: tuple[Any, ...]) -> Trace:
    name, path, packed, revision, time, style, local = row
    spans = tuple(
        Span(start, end, Verdict(*verdict), content_hash)
        for start, end, verdict, content_hash in unpack(packed)
    )
    return Trace(name, os.fsdecode(path), spans, revision, time, style, bool(local))


def evidence_name(trace: Trace) -> str:
    """Give a trace's name among the spends."""
    return f"trace {trace.id} {trace.path!a}"


class Sidecars(Tables):
    def add(self, log: str, trace: Trace) -> bool:
        """Store a trace, and say whether it is new."""
        spans = [(s.start, s.end, tuple(s.verdict), s.content_hash) for s in trace.spans]
        return self._db.change(
            "INSERT OR IGNORE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(trace.id, trace.path.encode(errors="replace"), pack(spans), trace.revision),
            *(trace.time, trace.style, trace.local, os.fsencode(log)),
        )

    def clear(self, log: str) -> None:
        self._db.change("DELETE FROM traces WHERE log = ?", os.fsencode(log))

    def any(self) -> bool:
        return self._db.has("SELECT 1 FROM traces")

    def all(self) -> list[Trace]:
        return [_trace(row) for row in self._db.execute(f"{_LISTED} ORDER BY rowid")]

    def revisions(self) -> list[str]:
        return self._db.column("SELECT revision FROM traces WHERE revision NOTNULL")

    def of_file(self, names: tuple[str, str], commit: str, until: float, count: int) -> list[Trace]:
        """List a file's traces: those that name the commit, those made by a time, then the rest.

        Within each group the newest comes first. `names` are the file's path and its earlier one.
        """
        order = "? LIKE revision || '%' DESC, time > ?, time DESC, rowid DESC"
        query = f"{_LISTED} WHERE path IN (?, ?) ORDER BY {order} LIMIT ?"
        rows = self._db.execute(query, (*map(os.fsencode, names), commit, until, count))
        return [_trace(row) for row in rows]
