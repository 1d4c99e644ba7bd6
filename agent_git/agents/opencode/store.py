"""Where opencode keeps conversations: one database or, in older releases, a file for each row."""

import os
from collections.abc import Callable, Iterable, Iterator

from agent_git.agents.shared import stores
from agent_git.agents.shared.stores import Item, Query, dig

_TABLES = ("session", "message", "part")
_SCHEMA = """
create table session (id, directory, time_updated);
create table message (id primary key, session_id, time_created, data);
create table part (id primary key, message_id, session_id, time_created, time_updated, data);
create index part_message on part (message_id);
"""


def query(
    log: str,
    read: Callable[[Query], Iterable[Item]],
    wanted: Callable[[str], bool],
    *on_error: Item,
) -> Iterator[Item]:
    """Let `read` query either store. Old sessions load only if their folder is `wanted`."""
    if not os.path.isdir(log):
        yield from stores.database(log, _TABLES, read, *on_error)
        return
    messages = {path: stores.content(path) for path in stores.files(log, ".json")}
    folders = (dig(stores.decode(data), "path", "cwd") for data in messages.values())
    folder = next(filter(stores.is_folder, folders), "")
    if not wanted(folder):
        return
    import sqlite3
    from contextlib import closing

    storage, session = os.path.dirname(os.path.dirname(log)), os.path.basename(log)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(_SCHEMA)
        run = stores.querier(connection)
        run("insert into session values (?, ?, ?)", session, folder, stores.modified(log))
        for path, data in messages.items():  # ids sort by time
            message = _id(path)
            run("insert into message values (?, ?, ?, ?)", message, session, _time(path), data)
            for part in stores.files(os.path.join(storage, "part", message), ".json"):
                row = _id(part), message, session, _time(path), _time(part), stores.content(part)
                run("insert or ignore into part values (?, ?, ?, ?, ?, ?)", *row)
        yield from read(run)


def _id(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")


def _time(path: str) -> float:
    return stores.modified(path) * 1000
