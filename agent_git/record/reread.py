"""Reads an ignored file's edit from its log again, since the index does not keep the text."""

import os
from functools import lru_cache

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.model import Edit
from agent_git.project import Project
from agent_git.record import rows

_LOGS = """
SELECT source, path, stamp FROM logs WHERE stamp NOTNULL
AND path IN (SELECT ? UNION SELECT log FROM conversations WHERE agent = ? AND id = ?)
"""


@lru_cache(4)
def _edits(source: str, log: str, stamp: str, scope: Scope) -> list[Edit]:
    """`stamp` is part of the key, so that a log which has grown is read again."""
    try:
        found = registry.load(source).read(log, {}, scope)
        return [finding for finding in found if isinstance(finding, Edit)]
    except Exception:  # reading it the first time has reported the cause
        return []


def text_of(project: Project, edit_id: int) -> tuple[bytes, bytes] | None:
    """Return an edit's signature and body, or None if no log has it any more."""
    query = "SELECT log, agent, conversation, call, path FROM edits WHERE id = ?"
    own_log, agent, conversation, call, path = project.index.execute(query, (edit_id,)).fetchone()
    scope = Scope(project.roots)
    for source, log, stamp in project.index.execute(_LOGS, (own_log, agent, conversation)):
        for edit in reversed(_edits(source, os.fsdecode(log), stamp, scope)):
            if call in (edit.call.id, f"{edit.call.id}@{conversation}"):
                place = rows.locate(scope, edit.path)
                if place and place[1] == path:
                    return rows.text_of(edit)
    return None
