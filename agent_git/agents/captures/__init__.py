"""What our hooks inside the agents captured: a file per day, a row per edit or ended thread."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from agent_git.agents import registry
from agent_git.agents.listing import entries
from agent_git.agents.protocol import Scope
from agent_git.formats.fields import UNREADABLE, text
from agent_git.model import Call, Edit, PossibleEdit

# What becomes of a captured edit. Its path alone still keeps the file from being called human.
Fate = Literal["keep", "path only", "drop"]


class CapturedEdit(NamedTuple):
    agent: str
    conversation: str
    id: str
    path: str


def folder() -> str:
    return registry.folders("agent-hooks")[0]


def logs(scope: Scope) -> Iterable[str]:
    return [e.path for e in entries(folder()) if e.name.endswith(".jsonl") and e.is_file()]


def covers(conversation: str) -> bool:
    """Say whether hooks saw a Cursor conversation, whose transcript then only repeats them."""
    return os.path.exists(_marker(conversation))


def cover(conversation: str) -> None:
    write_private(_marker(conversation), b"")


def edit_row(edit: Edit | PossibleEdit) -> dict[str, Any]:
    return edit.call._asdict() | {key: v for key, v in edit._asdict().items() if key != "call"}


def end_row(call: Call, cwd: str) -> dict[str, Any]:
    return call._asdict() | {"ended": True, "cwd": cwd}


def append(rows: list[dict[str, Any]]) -> None:
    """Add rows in one write, so that hooks running at the same time cannot interleave."""
    import json
    import time

    if rows:
        # The first newline ends any row that a full disk cut short.
        lines = "\n" + "".join(f"{json.dumps(row)}\n" for row in rows)
        write_private(os.path.join(folder(), time.strftime("%Y-%m-%d.jsonl")), lines.encode(), "ab")


def _erased(line: bytes, fate_of: Callable[[CapturedEdit], Fate]) -> bytes | None:
    """Return what takes a row's place, or None if it stays."""
    import json

    try:
        row = json.loads(line)
        fate = fate_of(CapturedEdit(*(text(row[key]) for key in CapturedEdit._fields)))
        touch = PossibleEdit(Call(*(row[key] for key in Call._fields)), (row["path"],))
    except UNREADABLE:  # such as a row that is no edit
        return None
    return {"drop": b"", "path only": json.dumps(edit_row(touch)).encode()}.get(fate)


def erase(fate_of: Callable[[CapturedEdit], Fate]) -> None:
    """Overwrite rows where they stand, which is safe while hooks append to the same file."""
    for log in logs(Scope(())):
        with open(log, "rb") as reading, open(log, "r+b") as writing:
            start = 0
            for line in reading:
                length, replacement = len(line.rstrip(b"\n")), _erased(line, fate_of)
                if replacement is not None:
                    writing.seek(start)
                    writing.write(
                        (replacement if len(replacement) <= length else b"").ljust(length)
                    )
                start += len(line)


def erase_snapshots(roots: Iterable[str] | None = None) -> None:
    """Remove what was noted before commands that never ran, in some worktrees or in all."""
    for entry in entries(os.path.join(folder(), "snapshots")):
        with open(entry.path, "rb") as file:
            content = file.read()
        if roots is None or any(os.fsencode(root) in content for root in roots):
            os.remove(entry.path)


def write_private(path: str, data: bytes, mode: str = "wb") -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(path, mode, 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.write(data) != len(data):
            raise OSError("the disk is full")


def _marker(conversation: str) -> str:
    return os.path.join(folder(), "cursor", conversation.encode(errors="replace")[:100].hex())
