"""Finds the conversations of Amazon Q Developer CLI and of its successor, Kiro CLI.

Both have a database of whole conversations. Kiro also keeps sessions in files, in two formats.
"""

import os
import zlib
from collections.abc import Iterator

from agent_git.agents.amazon_q.readers import DatabaseReader, KiroReader
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import databases, driver, jsonl, whole_files
from agent_git.agents.shared.databases import Query
from agent_git.agents.shared.mentions import Mentions
from agent_git.findings import Call, Finding, Message, PossibleEdit, Skip
from agent_git.formats.fields import Row, dig, is_folder, list_at

_TABLES = ("conversations", "conversations_v2")


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    def changed_conversations(query: Query) -> Iterator[Finding]:
        for place, folder, value in _conversations_in_scope(query, scope):
            checksum = zlib.crc32(value.encode())
            if bookmark.get(place) == checksum:
                continue
            bookmark[place] = checksum
            conversation = whole_files.decode_object(value)
            if not isinstance(conversation.get("history"), list):
                yield Skip("a conversation without a history")
            reader = DatabaseReader(log, conversation, folder)
            own_bookmark = bookmark.setdefault(reader.conversation, {})
            yield from driver.read_rows(reader, _history(conversation), own_bookmark, scope)

    if log.endswith(".sqlite3"):
        return databases.read(log, _TABLES, changed_conversations, databases.UNREADABLE_DATABASE)
    if os.path.basename(log) == "messages.jsonl":
        return _undocumented_session(log, scope)
    return driver.reread_lines(KiroReader(log), bookmark, scope)


def messages(log: str, conversation: str) -> Iterator[Message]:
    def transcript(query: Query) -> Iterator[Message]:
        for table in _tables(query):
            candidates = f"select key, value from {table} where instr(value, ?)"
            for folder, value in query(candidates, conversation):
                stored = whole_files.decode_object(value)
                reader = DatabaseReader(log, stored, folder)
                if reader.conversation == conversation:
                    yield from driver.messages(reader, _history(stored), conversation)
                    return

    if log.endswith(".sqlite3"):
        return databases.read(log, _TABLES, transcript)
    return driver.messages(KiroReader(log), jsonl.rows(log), conversation)


def _tables(query: Query) -> list[str]:
    return [name for (name,) in query("select name from sqlite_master") if name in _TABLES]


def _conversations_in_scope(query: Query, scope: Scope) -> Iterator[tuple[str, str, str]]:
    """Yield the place in the database, the start folder and the JSON of each."""
    roots = databases.roots_as_json(scope)
    for table in _tables(query):
        for row, folder in query(f"select rowid, key from {table}"):
            if not is_folder(folder):
                continue
            ran_here = scope.overlaps(folder)
            if ran_here or scope.wide:
                values = query(f"select cast(value as text) from {table} where rowid = ?", row)
                value = dig(values, 0, 0) or ""
                if ran_here or any(root in value for root in roots):
                    yield f"{table}/{row}", folder, value


def _history(conversation: Row) -> list[Row]:
    """The latest results wait in `next_message` until the model has replied to them."""
    history = list_at(conversation, "history")
    if unsent := conversation.get("next_message"):
        return [*history, {"user": unsent}]
    return history


def _undocumented_session(log: str, scope: Scope) -> Iterator[Finding]:
    """How `kiro --v3` logs its edits is not known, so doubt each worktree that it worked in."""
    folder, time = os.path.dirname(log), whole_files.modified(log)
    header = whole_files.read_bytes(os.path.join(folder, "session.json"))
    roots = tuple(root for root in scope.roots if Mentions(Scope((root,)), None).found_in(header))
    if roots:
        name = os.path.basename(folder)
        yield Skip("Kiro's v3 sessions cannot be read")
        yield PossibleEdit(Call(KiroReader.agent, name, f"{name}@{time}", time), roots)
