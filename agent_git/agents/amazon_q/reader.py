"""Amazon Q Developer CLI and Kiro CLI: a database of whole conversations, or Kiro's sessions."""

import os
from collections.abc import Iterator
from functools import partial

from agent_git.agents.amazon_q import AGENT
from agent_git.agents.amazon_q.records import READERS, Records, shown
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, stores, thread, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.mentions import Mentions
from agent_git.agents.shared.stores import Query, dig, items
from agent_git.agents.shared.thread import Record
from agent_git.model import Call, Finding, Message, PossibleEdit, Skip

_TABLES = ("conversations", "conversations_v2")


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    def report(name: str, records: Iterator[Record], cwd: str) -> Iterator[Finding]:
        return tools.involved(thread.findings(AGENT, name, records, READERS, shown), cwd, scope, {})

    def conversations(query: Query) -> Iterator[Finding]:
        for place, folder, value in _rows(query, scope):
            if cursor.get(place) != (mark := stores.checksum(value)):
                cursor[place] = mark
                fields = stores.decode(value)
                if not isinstance(fields.get("history"), list):
                    yield Skip("a conversation without a history")
                yield from report(*_stored(log, fields, folder, cursor), folder)

    if log.endswith(".sqlite3"):
        unreadable: Finding = Skip("the database could not be read")
        yield from stores.database(log, _TABLES, conversations, unreadable)
    elif os.path.basename(log) == "messages.jsonl":
        yield from _unknown_session(log, scope)
    else:
        records = _session(log, cursor)
        if scope.overlaps(records.cwd) or jsonl.concerns(log, cursor.setdefault("gate", {}), scope):
            rows: list[Row] = []

            def keep(row: Row) -> list[Finding]:
                rows.append(row)
                return []

            yield from jsonl.findings(log, {}, keep)  # reports the rows that are not JSON
            yield from report(records.name, map(records.line, rows), records.cwd)


def messages(log: str, conversation: str) -> Iterator[Message]:
    def turns(query: Query) -> Iterator[Message]:
        for table in _tables(query):
            sql = f"select key, value from {table} where instr(value, ?)"
            for folder, value in query(sql, conversation):
                name, records = _stored(log, stores.decode(value), folder, {})
                if name == conversation:
                    yield from thread.messages(records)
                    return

    if log.endswith(".sqlite3"):
        return stores.database(log, _TABLES, turns)
    return thread.messages(map(_session(log, {}).line, jsonl.rows(log)))


def _tables(query: Query) -> list[str]:
    return [name for (name,) in query("select name from sqlite_master") if name in _TABLES]


def _rows(query: Query, scope: Scope) -> Iterator[tuple[str, str, str]]:
    """Yield the place, start folder and JSON of each conversation that concerns the scope."""
    roots = stores.spellings(scope)
    for table in _tables(query):
        for row, folder in query(f"select rowid, key from {table}"):
            ran_here = stores.is_folder(folder) and scope.overlaps(folder)
            if ran_here or (scope.wide and stores.is_folder(folder)):
                sql = f"select cast(value as text) from {table} where rowid = ?"
                value = dig(query(sql, row), 0, 0) or ""
                if ran_here or any(root in value for root in roots):
                    yield f"{table}/{row}", folder, value


def _stored(log: str, fields: Row, folder: str, cursor: Bookmark) -> tuple[str, Iterator[Record]]:
    name = str(fields.get("conversation_id"))
    model = dig(fields, "model_info", "model_id") or fields.get("model")
    clock = partial(stores.first_seen, cursor, now=stores.modified(log))
    unsent = [{"user": fields["next_message"]}] if fields.get("next_message") else []
    return name, map(Records(name, folder, model, clock).entry, items(fields, "history") + unsent)


def _session(log: str, cursor: Bookmark) -> Records:
    stem = log.removesuffix(".jsonl")
    about = stores.decode(stores.content(stem + ".json"))
    cwd = about["cwd"] if stores.is_folder(about.get("cwd")) else os.path.dirname(log)
    model = dig(about, "session_state", "rts_model_state", "model_info", "model_id")
    clock = partial(stores.first_seen, cursor, now=stores.modified(log))
    return Records(str(about.get("session_id") or os.path.basename(stem)), cwd, model, clock)


def _unknown_session(log: str, scope: Scope) -> Iterator[Finding]:
    """Kiro's `--v3` edit records are undocumented: say only that it was at work."""
    folder, time = os.path.dirname(log), stores.modified(log)
    about, name = stores.content(os.path.join(folder, "session.json")), os.path.basename(folder)
    if roots := tuple(r for r in scope.roots if Mentions(Scope((r,)), None).found_in(about)):
        yield Skip("Kiro's v3 sessions cannot be read")
        yield PossibleEdit(Call(AGENT, name, f"{name}@{time}", time), roots)
