"""Reads the files that agents rewrite whole, and may remove at any moment."""

import json
import os
from contextlib import suppress
from typing import Any


def read_bytes(path: str) -> bytes:
    """Read a file. One that is missing or unreadable is empty, and a pipe is not opened."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read()
    return b""


def decode_object(data: Any) -> dict[str, Any]:
    """Decode a JSON object. Anything else gives an empty one."""
    try:
        value = json.loads(data)
    except (TypeError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def read_object(path: str) -> dict[str, Any]:
    return decode_object(read_bytes(path))


def modified(path: str) -> float:
    """Say when a file, or the write-ahead log that SQLite keeps beside it, last changed."""
    existing = filter(os.path.exists, (path, f"{path}-wal"))
    return max(map(os.path.getmtime, existing), default=0.0)
