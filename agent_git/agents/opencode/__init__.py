"""Finds what is new in opencode's store. A session has messages, whose parts change in place."""

import zlib
from collections.abc import Iterator

from agent_git.agents.opencode import store
from agent_git.agents.opencode.reader import OpencodeReader
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import databases, driver
from agent_git.agents.shared.databases import Query
from agent_git.findings import Finding, Message
from agent_git.formats.fields import is_folder, prose

# A session's time can lag behind its parts, so its newest part is asked for too. That is one step
# down an index, and so an idle session costs next to nothing.
_SESSIONS = """select id, directory, time_updated,
    (select id from part where session_id = session.id order by rowid desc limit 1) from session"""
_CHANGED_MESSAGES = """select message_id, max(time_updated) from part
    where session_id = ? and time_updated >= ? group by 1 order by min(time_created), 1"""
_ALL_MESSAGES = "select id from message where session_id = ? order by time_created, id"
_MENTION = "select 1 from part where session_id = ? and instr(data, ?) limit 1"


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    def is_nearby(folder: object) -> bool:
        return is_folder(folder) and scope.overlaps(folder)

    def changed_sessions(query: Query) -> Iterator[Finding]:
        sessions = query(_SESSIONS)
        nearby = set(filter(is_nearby, {folder for _, folder, *_ in sessions}))
        for name, folder, time, newest_part in sessions:
            if folder not in nearby and not (scope.wide and is_folder(folder)):
                continue
            session, version = str(name), ascii([time, newest_part])
            own = bookmark.setdefault(session, {})
            was_read = "since" in own
            if folder in nearby or was_read or _mentions(query, session, version, own, scope):
                reader = OpencodeReader(log, query, session, folder, own.setdefault("seen", {}))
                yield from _read_changes(reader, version, own, scope)

    return store.read(log, changed_sessions, is_nearby, databases.UNREADABLE_DATABASE)


def messages(log: str, conversation: str) -> Iterator[Message]:
    def transcript(query: Query) -> Iterator[Message]:
        reader = OpencodeReader(log, query, conversation, "", {})
        rows = ({"id": name} for (name,) in query(_ALL_MESSAGES, conversation))
        return driver.messages(reader, rows, conversation)

    return store.read(log, transcript, lambda folder: True)


def parent(log: str, conversation: str) -> str | None:
    def parents(query: Query) -> list[str]:
        rows = query("select parent_id from session where id = ?", conversation)
        return [prose(name) for (name,) in rows]

    return next(store.read(log, parents, lambda folder: True), None)


def _read_changes(
    reader: OpencodeReader, version: str, bookmark: Bookmark, scope: Scope
) -> Iterator[Finding]:
    # A call's part changes when it ends, which need not change the session's version.
    if bookmark.get("version") == version and not bookmark.get("running"):
        return
    changed = reader.query(_CHANGED_MESSAGES, reader.conversation, bookmark.get("since", 0))
    reader.last_change = max((time for _, time in changed), default=0)
    yield from driver.read_rows(reader, [{"id": name} for name, _ in changed], bookmark, scope)
    bookmark.update(version=version, since=reader.last_change, running=reader.has_running_call)


def _mentions(query: Query, session: str, version: str, bookmark: Bookmark, scope: Scope) -> bool:
    """Search a session that ran elsewhere for a worktree's path, once for each of its versions."""
    roots = databases.roots_as_json(scope)
    search = zlib.crc32(ascii((version, roots)).encode())
    if bookmark.get("searched") == search:
        return False
    bookmark["searched"] = search
    return any(query(_MENTION, session, root) for root in roots)
