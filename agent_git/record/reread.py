"""Reads an ignored file's edit from its log again, since the index does not keep the text."""

from functools import lru_cache

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.attribution.replacements import text_of
from agent_git.findings import Edit, EditText
from agent_git.project import Project
from agent_git.record.storing import locate, signature_of
from agent_git.store.edits import StoredEdit


@lru_cache(4)
def _edits(source: str, log: str, stamp: str | None, scope: Scope) -> list[Edit]:
    """`stamp` is part of the key, so that a log which has grown is read again."""
    try:
        found = registry.load(source).read(log, {}, scope)
        return [finding for finding in found if isinstance(finding, Edit)]
    except Exception:  # reading it the first time has reported the cause
        return []


def reread(project: Project, stored: StoredEdit) -> tuple[bytes, EditText] | None:
    """Return an edit's signature and text, or None if no log has it any more."""
    logs, scope, call = project.index.logs, Scope(project.roots), stored.call
    # An agent may have moved or compressed the log since.
    others = logs.of_conversation(call.agent, call.conversation)
    for log in dict.fromkeys([stored.log, *others]):
        if source := logs.source_of(log):
            stamp, _ = logs.place(log)
            for edit in reversed(_edits(source, log, stamp, scope)):
                place = locate(scope, edit.path) if edit.call.id == call.id else None
                if place and place.path == stored.path:
                    text = text_of(edit)
                    return signature_of(text), text
    return None
