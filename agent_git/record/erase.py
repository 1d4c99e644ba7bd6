"""Erases the text of edits that we have no reason to keep, since `.git` folders get copied about.

That is any text of a file which git ignores, and the text of an edit whose log has gone and which
can claim nothing more. The edit's time, path and size stay.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from agent_git.agents import captures, registry
from agent_git.agents.protocol import Scope
from agent_git.git.ignores import Ignores
from agent_git.git.process import GitError
from agent_git.git.worktrees import worktree_of
from agent_git.project import Project
from agent_git.record import rows
from agent_git.record.subject import hashes
from agent_git.store.database import pack, unpack

_LOGLESS_SECONDS = 30 * 86400  # a conversation that only live capture saw is treated as logged
_LISTED = "SELECT id, agent, call, path, root, moved_from, conversation, time, log FROM edits"


class _Edit(NamedTuple):
    id: int
    agent: str
    call: str
    path: bytes
    root: str
    moved_from: bytes | None
    conversation: str
    time: float
    log: bytes


def _with_text(project: Project, latest: int = -1) -> list[_Edit]:
    query = f"{_LISTED} WHERE body NOTNULL ORDER BY id DESC LIMIT ?"
    return [_Edit(*row) for row in project.index.execute(query, (latest,))]


def _drop_body(project: Project, edit: _Edit) -> None:
    index, name = project.index, f"edit {edit.id}"
    (body,) = index.column("SELECT body FROM edits WHERE id = ?", edit.id)
    was_committed = bool(index.column("SELECT 1 FROM spends WHERE evidence = ? AND used", name))
    index.execute(
        "UPDATE edits SET body = NULL, size = ?, was_committed = ? WHERE id = ?",
        (pack(rows.size_of(body)), was_committed, edit.id),
    )
    index.put("erased", True)


def erase_ignored(project: Project, ignores: Ignores, latest: int = -1) -> None:
    """Catch files that came to be ignored after we read their edits, among all or the `latest`."""
    index = project.index
    for edit in _with_text(project, latest):
        if rows.is_ignored(ignores, edit.root, edit.path, edit.moved_from):
            _drop_body(project, edit)
            index.execute("UPDATE edits SET signature = NULL WHERE id = ?", (edit.id,))
            index.execute(
                "UPDATE backdrops SET before = NULL WHERE call = ? AND agent = ? AND path = ?",
                (edit.call, edit.agent, edit.path),
            )


def _holds(source: str, log: str, conversation: str) -> bool:
    """A database outlives the conversations that are deleted from it."""
    if log.endswith((".jsonl", ".json", ".zst")):
        return True
    return any(registry.load(source).messages(log, conversation))


def _without_log(project: Project) -> Iterator[tuple[_Edit, bool]]:
    """Yield the edits that no log of the agent's has, and whether there ever was such a log."""
    query = (
        "SELECT agent, id, source, log, stamp FROM conversations JOIN logs ON log = path"
        " WHERE source != 'agent-hooks'"
    )
    is_logged: dict[tuple[str, str], bool] = {}
    for agent, name, source, log, stamp in project.index.execute(query).fetchall():
        is_there = stamp is not None and _holds(source, os.fsdecode(log), name)
        is_logged[agent, name] = is_logged.get((agent, name), False) or is_there
    query = "SELECT path FROM logs WHERE stamp NOTNULL AND relevant = 1 AND source != 'agent-hooks'"
    present = set(project.index.column(query))
    capture_folder = os.fsencode(captures.folder())
    for edit in _with_text(project):
        key = edit.agent, edit.conversation
        if not is_logged.get(key, edit.log in present):
            yield edit, key in is_logged or not edit.log.startswith(capture_folder)


def _unspent(project: Project, edit: _Edit) -> set[int] | None:
    """The checksums of the lines that no commit has taken. None if none has touched the edit."""
    query = "SELECT remaining FROM spends WHERE evidence = ?"
    left = [set(unpack(r)) if r else set() for r in project.index.column(query, f"edit {edit.id}")]
    return set.intersection(*left) if left else None


def erase_spent(project: Project, beforehand: Callable[[list[int]], None]) -> None:
    """Erase the edits with no log, except those with lines that are waiting to be committed."""
    if project.lacks_objects:  # a commit that cannot be examined yet may hold any of them
        return
    index, orphans = project.index, list(_without_log(project))
    kept, spent = set[bytes](), list[_Edit]()
    if orphans:
        from agent_git.record.waiting import waiting

        try:
            paths, lines = waiting(project.repo)
        except (GitError, OSError):  # without knowing what waits, all must stay
            return
    for edit, had_log in orphans:
        unspent = _unspent(project, edit)
        if unspent is None:
            # An edit of a part of a line is in no signature of whole lines, so the path counts too.
            (signed,) = index.column("SELECT signature FROM edits WHERE id = ?", edit.id)
            is_waiting = os.fsdecode(edit.path) in paths or not lines.isdisjoint(hashes(signed))
        else:
            is_waiting = not lines.isdisjoint(unspent)
        is_young = not had_log and time.time() - edit.time < _LOGLESS_SECONDS
        if is_waiting or (is_young and unspent != set()):
            kept.add(edit.path)
        else:
            spent.append(edit)
    if spent:
        beforehand([edit.id for edit in reversed(spent)])
    for edit in spent:
        _drop_body(project, edit)
        # With the lowest detail and no cursor, the text comes back if the log does.
        index.execute("UPDATE edits SET signature = x'', detail = -1 WHERE id = ?", (edit.id,))
        index.execute("UPDATE logs SET cursor = '{}' WHERE path = ? AND stamp IS NULL", (edit.log,))
    index.put("waiting paths", sorted(kept))


def erase_captures(project: Project, everything: bool = False) -> None:
    """Erase from live capture's store the text that the index does not keep, or `everything`."""
    index, scope = project.index, Scope(project.roots)
    query = """
    SELECT agent, call, path, body IS NULL, signature = x'' OR EXISTS (
        SELECT 1 FROM spends WHERE evidence = 'edit ' || edits.id AND remaining = x''
    ) FROM edits
    """
    edits = {(agent, call, path): rest for agent, call, path, *rest in index.execute(query)}

    def fate(row: captures.CapturedEdit) -> captures.Fate:
        place = rows.locate(scope, row.path)
        # A repository inside this one decides for itself.
        if not place or worktree_of(os.path.realpath(row.path)) not in (None, *scope.roots):
            return "keep"
        key = row.agent, row.id, place[1]
        unique = row.agent, f"{row.id}@{row.conversation}", place[1]
        is_erased, is_spent = edits.get(unique) or edits.get(key) or (False, False)
        if not (is_erased or everything):
            return "keep"
        return "drop" if is_spent else "path only"

    with suppress(OSError):  # a sandbox may keep us out of the home folder
        captures.erase(fate)
        if everything:
            captures.erase_snapshots(scope.roots)


def shrink(project: Project) -> None:
    """Rewrite the index after an erasure, since SQLite leaves deleted text in its file."""
    if not project.index.in_transaction:
        with suppress(sqlite3.OperationalError):  # on a full disk, the next run tries again
            project.index.execute("VACUUM")
            project.index.put("erased", False)
