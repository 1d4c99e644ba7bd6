"""Decides when to look for text that must be erased, which is too slow for every commit."""

import os
import time
from collections.abc import Sequence
from functools import partial

from agent_git.events import schedule
from agent_git.git.ignores import Ignores
from agent_git.project import Project
from agent_git.record.ingest import News

_DAY = 86400
_RECENT_EDITS = 100  # a rule for a new file is usually added before its first commit


def _changes_waiting_path(project: Project, commits: Sequence[str]) -> bool:
    paths = set(map(os.fsdecode, project.index.get("waiting paths", ())))
    nodes = filter(None, map(project.graph.find, commits if paths else ()))
    return any(version.path in paths for node in nodes for version in project.ledger.versions(node))


def erase_text(
    project: Project, ignores: Ignores, news: News, commits: Sequence[str], sweep: bool
) -> None:
    """Call once the `commits` that are new have been examined."""
    index = project.index
    is_overdue = abs(time.time() - index.get("tidied", 0)) > _DAY
    is_thorough = sweep or is_overdue or news.has_lost_logs
    has_news = bool(commits) or news.earliest != float("inf")
    if not (is_thorough or has_news) or not index.column("SELECT 1 FROM edits LIMIT 1"):
        return
    from agent_git.record import erase

    erase.erase_ignored(project, ignores, -1 if is_thorough else _RECENT_EDITS)
    if is_thorough or _changes_waiting_path(project, commits):
        erase.erase_spent(project, partial(schedule.record_events, project))
    if index.get("erased") or is_overdue:
        erase.erase_captures(project)
    if is_thorough:
        index.put("tidied", time.time())


def shrink_index(project: Project) -> None:
    if project.index.get("erased"):
        from agent_git.record import erase

        erase.shrink(project)
