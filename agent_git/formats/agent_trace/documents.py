"""Reads JSON as other tools and people save it: indented, one value per line, or as a list."""

import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from agent_git.findings import Skip

Fields = dict[str, Any]  # an object whose keys have been through `fields`

_DECODER = json.JSONDecoder(strict=False)
# A list's brackets and commas are passed over like spaces, so that it is read item by item.
_VALUE_START = re.compile(r"[^\s,\[\]\x1a\ufeff]")


def documents(data: bytes) -> Iterator[tuple[int, Any]]:
    """Yield each top-level value with its line number. A broken one comes as a Skip."""
    # Stray bytes at the start can look like UTF-16's mark, so ask for a wide quote as well.
    encoding = json.detect_encoding(data) if b'"\0' in data else "utf-8"
    text = re.sub(r"\r\n?", "\n", data.decode(encoding, "replace"))
    row, unread = yield from _values(text, 1)
    # From a fault on, take an opening bracket that begins a line for the next record's.
    for chunk in re.split(r"(?m)^\ufeff?(?=[{\[])", unread):
        faulty_row, rest = yield from _values(chunk, row)
        if rest:
            yield faulty_row, Skip("not valid JSON, or nested too deeply", faulty_row)
        row += chunk.count("\n")


def _values(text: str, row: int) -> Generator[tuple[int, Any], None, tuple[int, str]]:
    """Yield values up to the first fault. Return its line number, and the text from there on."""
    position = 0
    while found := _VALUE_START.search(text, position):
        row += text.count("\n", position, found.start())
        try:
            value, position = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            return row, text[found.start() :]
        yield row, value
        row += text.count("\n", found.start(), position)
    return row, ""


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


def objects_at(holder: Fields, key: str) -> list[Fields]:
    return [fields(item) for item in items(holder.get(key))]


def first_text(holder: Fields, *keys: str) -> str:
    """Return the first of these members that is a string with something in it."""
    for key in keys:
        value = holder.get(key)
        if isinstance(value, str) and value.strip():
            return value.strip()
    return ""
