"""Turn the values found in logs into the model's types.

A value of the wrong type raises one of `UNREADABLE`, which callers report as a `Skip`.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeGuard

from agent_git.model import Edit, Finding, PossibleEdit, Skip
from agent_git.text.model_names import maker, own_name

UNREADABLE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)

_PLACEHOLDERS = ("", "auto", "default", "none", "null", "unknown")
_SUBJECTS = ("file_path", "filePath", "notebook_path", "command", "cmd", "path", "pattern", "input")
_YEAR_10000 = 253_402_300_800


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def count(value: object) -> int:
    """Read a number of tokens, which logs often leave out."""
    return value if isinstance(value, int) and 0 <= value < 2**53 else 0


def prose(content: object) -> str:
    """Read a message's content: a string, or a list of blocks of which some hold `text`."""
    if isinstance(content, list):
        parts = (block.get("text") for block in content if isinstance(block, dict))
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def tool_summary(name: object, given: object) -> str:
    """Describe a call in a transcript: the tool, then its command or the files that it names."""
    if isinstance(given, dict):
        given = next((given[key] for key in _SUBJECTS if given.get(key)), "")
    subject = " ".join(map(str, given)) if isinstance(given, list) else prose(given)
    if subject.startswith("*** Begin Patch"):
        subject = ", ".join(re.findall(r"(?m)^\*\*\* \w+ File: (.+)", subject))
    return f"{text(name)} {subject}".strip()


def timestamp(value: object) -> float:
    """Give Unix seconds for an ISO date (UTC unless it says), or Unix seconds or milliseconds."""
    if isinstance(value, int | float):
        seconds = value / 1000 if value > 1e11 else float(value)
    else:
        from datetime import UTC, datetime

        date = datetime.fromisoformat(text(value))
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    if not 0 <= seconds < _YEAR_10000:
        raise ValueError("not a time")
    return seconds


def absolute(path: object, cwd: str | None = None) -> str:
    """Resolve a logged path or `file://` URL against the agent's folder, never against ours."""
    name = text(path)
    if name.startswith("file://"):
        from urllib.parse import unquote

        name = unquote(name.removeprefix("file://"))
        if os.name == "nt" and name[2:3] == ":":
            name = name[1:]
    if name.startswith("~/"):
        name = os.path.expanduser(name)
    joined = os.path.join(cwd or "", name)
    if not name or "\0" in joined or not os.path.isabs(joined):
        raise ValueError("not a usable path")
    joined.encode()  # the file system refuses lone surrogates
    return os.path.normpath(joined)


def model_name(model: object, provider: object = None) -> str | None:
    """Give `provider/model`, naming the model's maker where known rather than its reseller."""
    return _qualified(model, prose(provider)) if isinstance(model, str) else None


@lru_cache(maxsize=64)
def _qualified(model: str, provider: str) -> str | None:
    route, _, name = (own_name(model.strip()) or "").rpartition("/")
    if name.lower() in _PLACEHOLDERS or name.startswith("<"):
        return None
    prefix = maker(name) or route.rpartition("/")[2] or provider
    return f"{prefix}/{name}" if prefix else name


def is_folder(value: object) -> TypeGuard[str]:
    """Say whether a logged value can be the folder that an agent ran in."""
    try:
        return bool(absolute(value)) and os.path.isabs(str(value))
    except UNREADABLE:
        return False


def storable(finding: Finding, row: int | None = None) -> Iterator[Finding]:
    """Pass a finding on, unless it holds a lone surrogate, which JSON allows and UTF-8 does not."""
    if _encodes(finding):
        yield finding
        return
    yield Skip("text that is not valid Unicode", row)
    if isinstance(finding, Edit) and _encodes(touch := PossibleEdit(finding.call, (finding.path,))):
        yield touch


def _encodes(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_encodes, value))
    if isinstance(value, str) and not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return False
    return True
