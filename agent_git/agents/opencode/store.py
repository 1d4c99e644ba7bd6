"""Opens opencode's store: one database or, from older releases, a file for each of its rows."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from agent_git.agents.listing import files_in
from agent_git.agents.shared import databases, whole_files
from agent_git.agents.shared.databases import Item, Query
from agent_git.formats.fields import dig, is_folder

_TABLES = ("session", "message", "part")
_SCHEMA = """
create table session (id, parent_id, directory, time_updated);
create table message (id primary key, session_id, time_created, data);
create table part (id primary key, message_id, session_id, time_created, time_updated, data);
create index part_message on part (message_id);
"""


def read(
    log: str,
    use: Callable[[Query], Iterable[Item]],
    is_wanted: Callable[[str], bool],
    *on_error: Item,
) -> Iterator[Item]:
    """Yield what `use` makes of either kind of store, as `databases.read` does.

    An older session is a folder of messages. It is loaded into a database in memory, but only if
    the folder that it ran in `is_wanted`.
    """
    if not os.path.isdir(log):
        yield from databases.read(log, _TABLES, use, *on_error)
        return
    messages = {path: whole_files.read_bytes(path) for path in files_in(log, ".json")}
    folders = (dig(whole_files.decode_object(data), "path", "cwd") for data in messages.values())
    folder = next(filter(is_folder, folders), "")
    if is_wanted(folder):
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(_SCHEMA)
            query = databases.query_of(connection)
            _load_session(query, log, folder, messages)
            yield from use(query)


def _load_session(query: Query, log: str, folder: str, messages: dict[str, bytes]) -> None:
    storage, session = os.path.dirname(os.path.dirname(log)), os.path.basename(log)
    query("insert into session values (?, null, ?, ?)", session, folder, whole_files.modified(log))
    for path, data in messages.items():
        message, created = _id(path), _milliseconds(path)
        query("insert into message values (?, ?, ?, ?)", message, session, created, data)
        for part in files_in(os.path.join(storage, "part", message), ".json"):
            updated, content = _milliseconds(part), whole_files.read_bytes(part)
            values = _id(part), message, session, created, updated, content
            query("insert or ignore into part values (?, ?, ?, ?, ?, ?)", *values)


def _id(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


def _milliseconds(path: str) -> float:
    return whole_files.modified(path) * 1000
