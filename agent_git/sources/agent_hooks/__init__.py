"""What our hooks inside the agents captured: a file per day, a row per edit or ended thread."""

import os
from collections.abc import Iterable
from typing import Any

from agent_git.model import Call, Edit, Touch
from agent_git.sources import registry
from agent_git.sources.fields import entries
from agent_git.sources.protocol import Scope


def folder() -> str:
    return registry.folders("agent-hooks")[0]


def logs(scope: Scope) -> Iterable[str]:
    return [e.path for e in entries(folder()) if e.name.endswith(".jsonl") and e.is_file()]


def covers(conversation: str) -> bool:
    """Say whether hooks saw a Cursor conversation, whose transcript then only repeats them."""
    return os.path.exists(_marker(conversation))


def cover(conversation: str) -> None:
    write_private(_marker(conversation), b"")


def edit_row(edit: Edit | Touch) -> dict[str, Any]:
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


def write_private(path: str, data: bytes, mode: str = "wb") -> None:
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(path, mode, 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if file.write(data) != len(data):
            raise OSError("the disk is full")


def _marker(conversation: str) -> str:
    return os.path.join(folder(), "cursor", conversation.encode(errors="replace")[:100].hex())
