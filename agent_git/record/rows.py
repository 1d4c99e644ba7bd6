"""Turns what a source found into rows of the index."""

import os
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import Any

from agent_git.agents.protocol import Scope
from agent_git.attribution.evidence import encode, steps_of
from agent_git.git.ignores import Ignores
from agent_git.model import Conversation, Edit, Finding, PossibleEdit, Trace
from agent_git.store.database import Index, pack, unpack
from agent_git.text.keys import checksums, keys, signature

Row = tuple[Any, ...]
_LONG_ID = 16  # characters; some model servers number the calls of each conversation from 0
_CLAUDE_WORKTREES = ".claude/worktrees/"
_STATEMENTS = {
    "settled": "DELETE FROM touches WHERE call = ? AND agent = ? AND pending",
    "edits": "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)"
    " ON CONFLICT DO UPDATE SET (model, detail, signature, body, size, log) = (excluded.model,"
    " excluded.detail, excluded.signature, excluded.body, excluded.size, excluded.log)"
    " WHERE excluded.detail > detail",
    "retracted": "UPDATE edits SET signature = x'', body = ? WHERE call = ? AND agent = ?",
    "backdrops": "INSERT INTO backdrops VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
    " SET before = IFNULL(before, excluded.before), overwrites = overwrites & excluded.overwrites",
    "touches": "INSERT OR IGNORE INTO touches VALUES (?, ?, ?, ?, ?, ?)",
    "traces": "INSERT OR IGNORE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    "conversations": "INSERT OR REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)",
    "skips": "INSERT OR IGNORE INTO skips VALUES (?, ?, ?)",
}


def _plain(text: str | None) -> str | None:
    """SQLite refuses lone surrogates."""
    return text and text.encode(errors="replace").decode()


def locate(scope: Scope, path: str) -> tuple[str, bytes] | None:
    try:
        found = scope.locate(path)
        root, name = found or ("", "")
        if name.startswith(_CLAUDE_WORKTREES):  # a worktree that has since been removed
            folder, _, name = name.removeprefix(_CLAUDE_WORKTREES).partition("/")
            root = os.path.join(root, _CLAUDE_WORKTREES, folder)
        return (_plain(root) or "", os.fsencode(name)) if found else None
    except (ValueError, OSError):  # no file has such a name
        return None


def text_of(edit: Edit) -> tuple[bytes, bytes]:
    """Return an edit's signature and body."""
    steps, changed = steps_of(edit), set[bytes]()
    for step in steps:
        changed |= set(keys(step.before.split(b"\n"))) ^ set(keys(step.after.split(b"\n")))
    proposed = None if edit.proposed is None else encode(edit.proposed)
    body = pack(([tuple(step) for step in steps], proposed))
    return array("I", signature(changed)).tobytes(), body


def size_of(body: bytes) -> tuple[int, int]:
    """Count the lines that an edit added and removed."""
    change = Counter[bytes]()
    for _, before, after, *_ in unpack(body)[0]:
        change.update(after.splitlines())
        change.subtract(before.splitlines())
    return (+change).total(), (-change).total()


def is_ignored(ignores: Ignores, root: str, *paths: bytes | None) -> bool:
    return any(ignores.cover(root, os.fsdecode(path)) for path in paths if path)


def _edit_rows(edit: Edit, log: bytes, scope: Scope, bulk: bool) -> Iterator[tuple[str, Row]]:
    place = locate(scope, edit.path)
    if not place:
        return
    (root, path), call = place, edit.call
    name = _plain(call.id)
    # Only timed checks need the whole earlier file, and they are for edits as they happen.
    old = None if bulk or edit.before is None else checksums(encode(edit.before))
    overwrites = bool(edit.after) and not edit.targeted
    backdrop = None if old is None else array("I", old).tobytes()
    source = locate(scope, edit.moved_from) if edit.moved_from else None
    who = call.agent, name, path, _plain(call.conversation), _plain(call.model)
    detail = 2 * (edit.before is not None or bool(edit.hunks)) + bool(call.model)
    row = *who, call.time, root, source and source[1], detail, *text_of(edit), None, log
    yield "edits", (*row, overwrites, backdrop)


def store(index: Index, table: str, row: Row, ignores: Ignores) -> bool:
    """Store a row, and say whether it was news."""
    if table == "edits":
        agent, call, path, conversation, _, time, root, moved_from = row[:8]
        if is_ignored(ignores, root, path, moved_from):
            body, _, log, overwrites, _ = row[10:]
            row = *row[:9], None, None, pack(size_of(body)), log, overwrites, None
        # A fork's copy of a call has the same time, and a hook's the same conversation.
        other = "SELECT 1 FROM edits WHERE call = ? AND agent = ? AND path = ?"
        other += " AND conversation != ? AND time != ?"
        if len(call) < _LONG_ID and index.column(other, call, agent, path, conversation, time):
            call = f"{call}@{conversation}"
        index.execute(_STATEMENTS["backdrops"], (call, agent, path, *row[-2:]))
        row = agent, call, *row[2:-2]
    return bool(index.execute(_STATEMENTS[table], row).rowcount)


def rows_of(finding: Finding, log: bytes, scope: Scope, bulk: bool) -> Iterator[tuple[str, Row]]:
    if isinstance(finding, Edit | PossibleEdit):
        yield "settled", (_plain(finding.call.id), finding.call.agent)
    if isinstance(finding, Edit):
        yield from _edit_rows(finding, log, scope, bulk)
    elif isinstance(finding, PossibleEdit):
        call = finding.call
        if finding.retracts:
            yield "retracted", (pack(([], None)), _plain(call.id), call.agent)
        for path in finding.paths:
            above = [(root, b"") for root in scope.roots if root.startswith(f"{path}{os.sep}")]
            if place := locate(scope, path) or next(iter(above), None):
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
