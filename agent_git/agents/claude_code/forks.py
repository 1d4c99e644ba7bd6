"""Find the conversation in which a call was made, when a fork holds a copy of it.

A fork names no source. It shares its first message with its relatives, and its own first row is
younger than the rows that it copied.
"""

import os
from functools import lru_cache
from itertools import islice

from agent_git.agents.listing import entries
from agent_git.agents.shared import jsonl
from agent_git.formats.fields import UNREADABLE, text, timestamp

_OPENING_ROWS = 50


def origins(log: str, born: float) -> dict[str, str]:
    """Map the id of each call in a fork's older relatives to the oldest one that holds it."""
    family = _opening(log)[1]
    others = (e.path for e in entries(os.path.dirname(log)) if e.name.endswith(".jsonl"))
    relatives = sorted((_opening(other), other) for other in others)
    found: dict[str, str] = {}
    for (began, first_message), other in relatives:
        if family and first_message == family and began < born:
            for row in jsonl.rows(other, lambda line: b'"tool_use"' in line):
                try:
                    for block in row["message"]["content"]:
                        found.setdefault(block.get("id"), text(row["sessionId"]))
                except UNREADABLE:
                    continue
    return found


@lru_cache(maxsize=10_000)
def _opening(log: str) -> tuple[float, str]:
    """Return when a log began, and the id of its first message."""
    born = 0.0
    try:
        for row in islice(jsonl.rows(log), _OPENING_ROWS):
            born = born or timestamp(row.get("timestamp", 0))
            if row.get("type") == "user":
                return born, text(row["uuid"])
    except UNREADABLE:
        pass
    return born, ""
