"""JSON as other tools and people save it: indented, one value per line, or a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agent_git.model import Skip

Fields = dict[str, Any]


def documents(data: bytes) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value with its line number. A broken one comes as a Skip."""
    text = data.decode(json.detect_encoding(data), "replace")
    text = re.sub(r"\r\n?", "\n", text)
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        row = 1
        # Only a record's opening bracket begins a line, so a broken record hides no other.
        for chunk in re.split(r"(?m)^\ufeff?(?=[{\[])", text):
            yield from _values(chunk, row)
            row += chunk.count("\n")
    else:
        yield 1, whole


def _values(chunk: str, row: int) -> Iterator[tuple[int, Any]]:
    decoder, content = json.JSONDecoder(strict=False), re.compile(r"[^\s,\[\]\x1a]")
    position = 0
    while found := content.search(chunk, position):
        row += chunk.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(chunk, found.start())
        except RecursionError:
            yield row, Skip("JSON is nested too deeply", row)
            return
        except ValueError:
            yield row, Skip("not valid JSON", row)
            return
        yield row, value
        row += chunk.count("\n", found.start(), position)


def fields(value: object) -> Fields:
    """Give an object's keys one spelling: `startLine` and `start_line` become `startline`."""
    if not isinstance(value, dict):
        return {}
    return {key.strip().lower().replace("_", ""): member for key, member in value.items()}


def items(value: object) -> list[Any]:
    """Return a list's items. PowerShell saves a list of one as the item alone."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def text(record: Fields, *keys: str) -> str:
    """Return the first of these members that is a string with something in it."""
    values = (record.get(key) for key in keys)
    return next((value.strip() for value in values if isinstance(value, str) and value.strip()), "")
