"""Chooses the logged edits and commands that can bear on a commit."""

import os
from functools import partial
from typing import Any

from agent_git.attribution.evidence import Step, Writing
from agent_git.files import read_working_file
from agent_git.git.paths import matches
from agent_git.model import Verdict
from agent_git.record.subject import HORIZON_SECONDS, ROUNDING, Subject, hashes
from agent_git.store.database import unpack
from agent_git.text.keys import keys

_OLD_EDITS = 500  # of one file, from before its last commit
_RECENT_EDITS = 300  # of other files, from which text may have been moved
_RECENT_SECONDS = 14 * 86400
_LISTED = "SELECT id, path, time, root, moved_from, signature FROM edits"
# What is committed in its own file, on whatever branch, was not moved to another.
_TAKEN = (
    "SELECT 1 FROM spends WHERE evidence = 'edit ' || id AND node != ? AND used AND remaining = x''"
)


def _has_left(root: str, writing: Writing) -> bool:
    """Say whether an edit is gone from where it was made, as if moved or stashed."""
    there = set(keys(read_working_file(root, writing.path).split(b"\n")))
    for step in writing.steps:
        before, after = (set(keys(text.split(b"\n"))) for text in (step.before, step.after))
        if after - before - there:
            return True
    return len(there) < 2


def _writing(
    subject: Subject, row: tuple[Any, ...], home: str | None, root: str | None
) -> Writing | None:
    """Load an edit, unless it is spent, or is old and has no line in common with the commit."""
    edit_id, path, time, edit_root, moved_from, signed = row
    name = f"edit {edit_id}"
    stale = time < subject.previous_time(home or os.fsdecode(path))
    query = "SELECT agent, model, conversation, body FROM edits WHERE id = ?"
    body = None
    if signed is None:  # git ignored the file, and it has been added by force or moved
        from agent_git.record import reread

        signed, body = reread.text_of(subject.project, edit_id) or (b"", None)
        if not body and home and not stale:
            subject.doubted.add(home)
    shared = subject.signatures[home] if home else set()
    if home and stale and not moved_from and shared.isdisjoint(hashes(signed)):
        return None
    left, used = subject.spent(name)
    if left is not None and (not left or (home and stale and shared.isdisjoint(left))):
        return None
    *who, stored = subject.project.index.execute(query, (edit_id,)).fetchone()
    if not (body := body or stored):
        return None
    steps, proposed = unpack(body)
    writing = Writing(name, os.fsdecode(path), time, Verdict("ai", *who), [Step(*s) for s in steps])
    writing.proposed, writing.moved_from = proposed, moved_from and os.fsdecode(moved_from)
    writing.remaining, writing.used_before, writing.stale = left, used, stale
    writing.committed = subject.used_earlier(name)
    writing.late = time >= subject.written + ROUNDING
    if root and root != edit_root and not _has_left(edit_root, writing):
        return None
    return writing


def edits(subject: Subject, root: str | None) -> tuple[list[Writing], set[str]]:
    """Return unspent edits in time order, and the files that they may have written."""
    index, until = subject.project.index, subject.until
    if not index.column("SELECT 1 FROM edits WHERE time < ? LIMIT 1", until):
        return [], set()
    found: dict[int, Writing | None] = {}
    paths = set()
    for home, version in subject.files.items():
        previous = subject.previous_time(home)
        since = previous - HORIZON_SECONDS
        names = list(dict.fromkeys((home, version.old_path or home)))
        for name in names:  # grows, as renames are followed back
            query = f"{_LISTED} WHERE path = ? AND time > ? AND time < ? ORDER BY time DESC"
            older = 0
            for row in index.execute(query, (os.fsencode(name), since, until)):
                if (older := older + (row[2] < previous)) > _OLD_EDITS:
                    break
                if writing := _writing(subject, row, home, root):
                    found[row[0]] = writing
                    paths.add(home)
                    if writing.moved_from and writing.moved_from not in names:
                        names.append(writing.moved_from)
                        subject.renames.setdefault(writing.moved_from, home)
    added = set(subject.holders)
    latest = index.column("SELECT MAX(time) FROM edits WHERE time < ?", until)[0]
    window = min(subject.written, latest) - _RECENT_SECONDS, until
    recent = "SELECT id FROM edits WHERE time > ? AND time < ? ORDER BY time DESC"
    query = f"{_LISTED} WHERE id IN ({recent} LIMIT {_RECENT_EDITS}) AND NOT EXISTS ({_TAKEN})"
    for row in index.execute(query, (*window, subject.node.id)) if added else ():
        fresh = not subject.parent or row[2] >= subject.parent.authored
        signed = _signature_if_moved(subject, row, fresh) if row[5] is None else row[5]
        shared = added.intersection(hashes(signed))
        others = subject.holding(shared) - {os.fsdecode(row[1])}
        if others and (fresh or (len(shared) > 1 and (row[0] in found or _mostly(shared, signed)))):
            writing = found[row[0]] = found.get(row[0]) or _writing(subject, row, None, root)
            if writing:
                writing.movable = partial(_has_left, row[3], writing)
                paths |= others
    ordered = sorted((w.time, number, w) for number, w in found.items() if w)
    return [writing for *_, writing in ordered], paths


def _signature_if_moved(subject: Subject, row: tuple[Any, ...], fresh: bool) -> bytes:
    """Read an ignored file's edit again only if the file may have become one of the commit's."""
    edit_id, path, _, root, *_ = row
    name = os.path.basename(os.fsdecode(path))
    created = [home for home, version in subject.files.items() if not version.old_path]
    namesakes = [home for home in created if os.path.basename(home) == name]
    if not (namesakes or (fresh and created)):
        return b""
    if os.path.lexists(os.path.join(root, os.fsdecode(path))):
        return b""
    from agent_git.record import reread

    text = reread.text_of(subject.project, edit_id)
    if not text and fresh:
        subject.doubted.update(namesakes)
    return text[0] if text else b""


def _mostly(shared: set[int], signed: bytes) -> bool:
    return len(shared) >= min(5, len(hashes(signed)) / 2)


def _captured(subject: Subject, call: str, time: float) -> set[str]:
    """The files in which live capture saw what a command wrote. Some agents give hooks no id."""
    query = (
        "SELECT path FROM edits JOIN backdrops USING (call, agent, path) WHERE length(before)"
        " AND (call = ?1 OR time BETWEEN ?2 - 5 AND ?2 + 5 AND call GLOB 'hook-*'"
        " AND agent IN (SELECT agent FROM touches WHERE call = ?1))"
    )
    paths = [] if call.endswith("#late") else subject.project.index.column(query, call, time)
    return set(map(os.fsdecode, paths))


def commands(subject: Subject, root: str | None) -> tuple[set[str], set[str]]:
    """Return the files that agents' commands named, and others that they may have written."""
    named, unnamed = set[str](), set(subject.doubted)
    parent_time = min(subject.parent.authored, subject.parent.committed) if subject.parent else 0
    since = {path: subject.previous_time(path) for path in subject.files}
    query = "SELECT call, pattern, time, root FROM touches WHERE time >= ? AND time < ?"
    window = min([parent_time, *since.values()]), subject.until
    rows = subject.project.index.execute(f"{query} ORDER BY time DESC LIMIT 2000", window)
    for call, encoded, time, touched_root in rows if subject.files else ():
        pattern = os.fsdecode(encoded)
        if pattern in since:
            hit = [pattern] if time >= since[pattern] else []
        else:
            hit = [path for path in since if matches(path, pattern)] if time >= parent_time else []
        hit = list(set(hit) - _captured(subject, call, time)) if hit else hit
        name = f"touch {call} {encoded!r}"
        if hit and root in (None, touched_root) and subject.spent(name)[0] is None:
            (named if pattern in since or "*" in pattern else unnamed).update(hit)
            subject.spends[name] = b"", True
    return named, unnamed
