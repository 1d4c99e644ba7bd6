"""Erases the text of edits that we have no reason to keep, since `.git` folders get copied about.

That is any text of a file which git ignores, and the text of an edit whose log has gone and which
can claim nothing more. The edit's time, path and size stay.
"""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent_git.agents import captures, registry
from agent_git.agents.protocol import Scope
from agent_git.findings import logged_id
from agent_git.git.process import GitError
from agent_git.git.worktrees import worktree_of
from agent_git.project import Project
from agent_git.record.storing import locate
from agent_git.store.edits import StoredEdit
from agent_git.store.logs import ConversationLog
from agent_git.text.keys import unpack_signature

_CAPTURES = "agent-hooks"  # the source that reads live capture's store
# Of a conversation that only live capture saw, text is kept for as long as agents keep their logs.
_LOGLESS_SECONDS = 30 * 86400


def erase(project: Project, edits: Iterable[StoredEdit], are_ignored: bool) -> None:
    index = project.index
    for edit in edits:
        index.edits.erase_text(edit, index.edits.size(edit), are_ignored)
        index.logs.rewind_gone()
        index.state.needs_vacuum = True


def _still_holds(log: ConversationLog) -> bool:
    if log.stamp is None:
        return False
    # A database outlives the conversations that are deleted from it.
    is_database = not log.path.endswith((".jsonl", ".json", ".zst"))
    return not is_database or any(registry.load(log.source).messages(log.path, log.conversation))


def _without_log(project: Project) -> Iterator[tuple[StoredEdit, bool]]:
    """Yield the edits that no log of the agent's has, and whether there ever was such a log."""
    logs, is_logged = project.index.logs, dict[tuple[str, str], bool]()
    for log in logs.conversations():
        if log.source != _CAPTURES:
            key = log.agent, log.conversation
            is_logged[key] = is_logged.get(key, False) or _still_holds(log)
    for edit in project.index.edits.with_text():
        key = edit.call.agent, edit.call.conversation
        if key in is_logged:
            if not is_logged[key]:
                yield edit, True
        elif edit.log.startswith(captures.folder()):
            yield edit, False
        elif not logs.source_of(edit.log):
            yield edit, True


def _unspent(project: Project, edit: StoredEdit) -> set[int] | None:
    """The checksums of the lines that no commit has taken. None if none has touched the edit."""
    left = [set(spend.remaining) for spend in project.index.spends.of(edit.evidence).values()]
    return set.intersection(*left) if left else None


def spent_without_log(project: Project) -> list[StoredEdit]:
    """List the edits with no log, except those with lines that are waiting to be committed."""
    # In a partial clone, a commit that cannot be examined yet may hold any of them.
    orphans = [] if project.lacks_objects else list(_without_log(project))
    kept, spent = set[str](), list[StoredEdit]()
    if orphans:
        from agent_git.record.waiting import waiting

        try:
            paths, lines = waiting(project.repo)
        except (GitError, OSError):  # without knowing what waits, all must stay
            return []
    for edit, had_log in orphans:
        unspent = _unspent(project, edit)
        if unspent is None:
            # An edit of a part of a line is in no signature of whole lines, so the path counts too.
            signature = unpack_signature(edit.signature or b"")
            is_waiting = edit.path in paths or not lines.isdisjoint(signature)
        else:
            is_waiting = not lines.isdisjoint(unspent)
        is_young = not had_log and time.time() - edit.time < _LOGLESS_SECONDS
        if is_waiting or (is_young and unspent != set()):
            kept.add(edit.path)
        else:
            spent.append(edit)
    project.index.state.waiting_paths = sorted(kept)
    return spent[::-1]


def erase_captures(project: Project, everything: bool = False) -> None:
    """Erase from live capture's store the text that the index does not keep, or `everything`."""
    index, scope = project.index, Scope(project.roots)
    with_text = {edit.id for edit in index.edits.with_text()}
    stored: dict[tuple[str, str, str, str], list[StoredEdit]] = {}
    for edit in index.edits.all():
        key = edit.call.agent, edit.call.conversation, logged_id(edit.call.id), edit.path
        stored.setdefault(key, []).append(edit)

    def is_spent(edit: StoredEdit) -> bool:
        return edit.signature == b"" or _unspent(project, edit) == set()

    def fate(row: captures.CapturedEdit) -> captures.Fate:
        place = locate(scope, row.path)
        # A repository inside this one decides for itself.
        if not place or worktree_of(os.path.realpath(row.path)) not in (None, *scope.roots):
            return "keep"
        edits = stored.get((row.agent, row.conversation, logged_id(row.id), place.path), [])
        if not everything and (not edits or any(edit.id in with_text for edit in edits)):
            return "keep"
        return "drop" if edits and all(map(is_spent, edits)) else "path only"

    with suppress(OSError):  # a sandbox may keep us out of the home folder
        captures.erase(fate)
        if everything:
            captures.erase_snapshots(scope.roots)
