"""Decides when to look for text that must be erased, which is too slow for every commit."""

import time
from collections.abc import Sequence

from agent_git.project import Project
from agent_git.record.ingest import News

_DAY = 86400
_RECENT_EDITS = 100  # a rule for a new file is usually added before its first commit


def _changes_waiting_path(project: Project, commits: Sequence[str]) -> bool:
    paths = set(project.index.state.waiting_paths)
    if not paths:
        return False
    nodes = filter(None, map(project.graph.find, commits))
    return any(
        version.path in paths for node in nodes for version in project.index.versions.of(node)
    )


def tidy(project: Project, news: News, commits: Sequence[str], sweep: bool) -> None:
    """Call once the `commits` that are new have been examined."""
    index, state = project.index, project.index.state
    is_overdue = abs(time.time() - state.last_erasure) > _DAY
    is_thorough = sweep or is_overdue or news.has_lost_logs
    if is_thorough:
        state.last_erasure = time.time()
    elif not commits and news.earliest == float("inf"):
        return
    # A file may have come to be ignored since its edits were read.
    edits = index.edits.with_text() if is_thorough else index.edits.with_text(_RECENT_EDITS)
    ignored = [e for e in edits if project.repo.ignores.cover_any(e.root, e.path, e.moved_from)]
    looks_for_spent = is_thorough or _changes_waiting_path(project, commits)
    if not (ignored or looks_for_spent) or not index.edits.any():
        return
    from agent_git.record import erase

    erase.erase(project, ignored, are_ignored=True)
    if looks_for_spent and (spent := erase.spent_without_log(project)):
        from agent_git.events.schedule import record_events

        record_events(project, spent)  # afterwards their lines could not be counted
        erase.erase(project, spent, are_ignored=False)
    if state.needs_vacuum or is_overdue:
        erase.erase_captures(project)
