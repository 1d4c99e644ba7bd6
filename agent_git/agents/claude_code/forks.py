"""Finds the conversation in which a call was made, when a fork holds a copy of it.

A fork does not name its source. But it has the same first message as its relatives, and its own
first row is younger than the rows that it copied.
"""

import os
from contextlib import suppress
from itertools import islice

from agent_git.agents.call_ids import unique_id
from agent_git.agents.listing import files_in
from agent_git.agents.shared import jsonl
from agent_git.formats.fields import UNREADABLE, text, timestamp

_OPENING_ROWS = 50


def original_conversations(log: str, began: float) -> dict[str, str]:
    """Map the id of each call in a fork's older relatives to the oldest one that holds it."""
    _, first_message = _opening(log)
    if not first_message:
        return {}
    relatives = []
    for other in files_in(os.path.dirname(log), ".jsonl"):
        other_began, other_first_message = _opening(other)
        if other_first_message == first_message and other_began < began:
            relatives.append((other_began, other))
    found: dict[str, str] = {}
    for _, relative in sorted(relatives):
        for row in jsonl.rows(relative, lambda line: b'"tool_use"' in line):
            with suppress(*UNREADABLE):
                for block in row["message"]["content"]:
                    if block.get("type") == "tool_use":
                        name = unique_id(block["id"], timestamp(row["timestamp"]))
                        found.setdefault(name, text(row["sessionId"]))
    return found


def _opening(log: str) -> tuple[float, str | None]:
    """Return when a log began, and the id of its first message."""
    began = 0.0
    with suppress(*UNREADABLE):
        for row in islice(jsonl.rows(log), _OPENING_ROWS):
            began = began or timestamp(row.get("timestamp", 0))
            if row.get("type") == "user":
                return began, text(row["uuid"])
    return began, None
