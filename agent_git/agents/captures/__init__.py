"""Live capture's store: a file for each day, with a row for each edit or ended conversation."""

import json
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from agent_git.agents import registry
from agent_git.agents.listing import entries, files_in
from agent_git.findings import Call, Edit, PossibleEdit

# What `erase` does with a captured edit. Its path alone still keeps the file from being `human`.
Fate = Literal["keep", "path only", "drop"]

_SNAPSHOTS = "snapshots"
_MARKERS = "cursor"  # so far the only agent whose logs live capture replaces
_KEPT_DAYS = {".": 90, _MARKERS: 90, _SNAPSHOTS: 1}  # for the files in each folder
_DAY = 86_400


class CapturedEdit(NamedTuple):
    agent: str
    conversation: str
    id: str  # as the reader gives it
    path: str


def folder() -> str:
    return registry.folders("agent-hooks")[0]


def snapshot_path(name: str) -> str:
    return os.path.join(folder(), _SNAPSHOTS, name)


def replace_log(conversation: str) -> None:
    """Note that hooks saw a conversation whose log would only repeat them, with less detail."""
    write_private(_marker_path(conversation), b"")


def replaces_log(conversation: str) -> bool:
    return os.path.exists(_marker_path(conversation))


def edit_row(edit: Edit | PossibleEdit) -> dict[str, Any]:
    row = edit.call._asdict() | edit._asdict()
    del row["call"]
    return row


def end_row(call: Call, cwd: str) -> dict[str, Any]:
    return call._asdict() | {"ended": True, "cwd": cwd}


def append(rows: list[dict[str, Any]]) -> None:
    """Add rows in one write, so that hooks running at the same time cannot interleave."""
    if rows:
        # The first newline ends any row that a full disk cut short.
        lines = "\n" + "".join(f"{json.dumps(row)}\n" for row in rows)
        write_private(os.path.join(folder(), time.strftime("%Y-%m-%d.jsonl")), lines.encode(), "ab")


def erase(fate_of: Callable[[CapturedEdit], Fate]) -> None:
    """Overwrite rows where they stand, which is safe while hooks append to the same file."""
    for log in files_in(folder(), ".jsonl"):
        with open(log, "rb") as reading, open(log, "r+b") as writing:
            offset = 0
            for line in reading:
                if (replacement := _replacement(line.rstrip(b"\n"), fate_of)) is not None:
                    writing.seek(offset)
                    writing.write(replacement)
                offset += len(line)


def erase_snapshots(roots: Iterable[str] | None = None) -> None:
    """Remove what was noted before commands that never ran, in some worktrees or in all."""
    for entry in entries(os.path.join(folder(), _SNAPSHOTS)):
        with open(entry.path, "rb") as file:
            content = file.read()
        if roots is None or any(os.fsencode(root) in content for root in roots):
            os.remove(entry.path)


def remove_old_files() -> None:
    for subfolder, days in _KEPT_DAYS.items():
        for entry in entries(os.path.join(folder(), subfolder)):
            if entry.is_file() and entry.stat().st_mtime < time.time() - days * _DAY:
                os.remove(entry.path)


def write_private(path: str, data: bytes, mode: str = "wb") -> None:
    """Write a file that only its owner can read, in one system call."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(path, mode, 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.write(data) != len(data):
            raise OSError("the disk is full")


def _replacement(line: bytes, fate_of: Callable[[CapturedEdit], Fate]) -> bytes | None:
    """Return the bytes, of the same length, that take a row's place. None if it stays."""
    from agent_git.agents.captures.reader import call_of  # which the hooks never need
    from agent_git.formats.fields import UNREADABLE, text

    try:
        row = json.loads(line)
        call, path = call_of(row), text(row["path"])
        fate = fate_of(CapturedEdit(call.agent, call.conversation, call.id, path))
    except UNREADABLE:  # such as a row that is no edit
        return None
    if fate == "keep":
        return None
    path_only = json.dumps(edit_row(PossibleEdit(call, (path,)))).encode()
    if fate == "path only" and len(path_only) <= len(line):
        return path_only.ljust(len(line))
    return b" " * len(line)


def _marker_path(conversation: str) -> str:
    return os.path.join(folder(), _MARKERS, conversation.encode(errors="replace")[:100].hex())
