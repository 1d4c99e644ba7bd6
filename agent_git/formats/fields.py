"""Turns the values found in logs into the model's types.

A value of the wrong type raises one of `UNREADABLE`, which callers report as a `Skip`.
"""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeGuard

from agent_git.findings import Edit, Finding, PossibleEdit, Skip
from agent_git.text.model_names import maker, own_name

UNREADABLE = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)

Row = dict[str, Any]  # a JSON object from a log

_NO_MODEL = ("", "auto", "default", "none", "null", "unknown")
_SUBJECTS = ("file_path", "filePath", "notebook_path", "command", "cmd", "path", "pattern", "input")
_YEAR_10000 = 253_402_300_800
_LATEST_IN_SECONDS = 1e11  # the year 5138; a larger number is taken to be in milliseconds


def text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def optional_text(value: object) -> str | None:
    return None if value is None else text(value)


def dig(value: Any, *keys: str | int) -> Any:
    """Follow optional keys into a JSON value. Give None if one of them is missing."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def first_of(value: object, *keys: str) -> Any:
    """Return the first of these members that a JSON object has, or None."""
    if isinstance(value, dict):
        for key in keys:
            if value.get(key) is not None:
                return value[key]
    return None


def list_at(value: Any, *keys: str) -> list[Any]:
    """Follow optional keys to a list. Anything else there counts as an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def count(value: object) -> int:
    """Read a number, such as of tokens, that logs often leave out."""
    return value if isinstance(value, int) and 0 <= value < 2**53 else 0


def total(usage: object, *keys: str) -> int:
    """Add up the numbers of tokens under these keys."""
    return sum(count(dig(usage, key)) for key in keys)


def prose(content: object) -> str:
    """Read a message's content: a string, or a list of blocks of which some hold `text`."""
    if isinstance(content, list):
        parts = (block.get("text") for block in content if isinstance(block, dict))
        return "\n".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def call_subject(arguments: object) -> str:
    """Say what a call is about, for a transcript: its command, or the files that it names."""
    if isinstance(arguments, dict):
        arguments = next((arguments[key] for key in _SUBJECTS if arguments.get(key)), "")
    subject = " ".join(map(str, arguments)) if isinstance(arguments, list) else prose(arguments)
    if subject.startswith("*** Begin Patch"):
        return ", ".join(re.findall(r"(?m)^\*\*\* \w+ File: (.+)", subject))
    return subject


def timestamp(value: object) -> float:
    """Give Unix seconds for an ISO date (UTC unless it says), or Unix seconds or milliseconds."""
    if isinstance(value, int | float):
        seconds = value / 1000 if value > _LATEST_IN_SECONDS else float(value)
    else:
        import datetime  # which most runs of an agent's hook do not need

        date = datetime.datetime.fromisoformat(text(value))
        if date.tzinfo is None:
            date = date.replace(tzinfo=datetime.UTC)
        seconds = date.timestamp()
    if not 0 <= seconds < _YEAR_10000:
        raise ValueError("not a time")
    return seconds


def optional_timestamp(value: object) -> float | None:
    """Read a time that can be done without, if it is missing or unreadable."""
    try:
        return timestamp(value)
    except UNREADABLE:
        return None


def absolute(path: object, cwd: str | None = None) -> str:
    """Resolve a logged path or `file://` URL against the agent's folder, never against ours."""
    name = text(path)
    if name.startswith("file://"):
        from urllib.parse import unquote

        name = without_slash_before_drive(unquote(name.removeprefix("file://")))
    if name.startswith("~/"):
        name = os.path.expanduser(name)
    joined = os.path.join(cwd or "", name)
    if not name or "\0" in joined or not os.path.isabs(joined):
        raise ValueError("not a usable path")
    joined.encode()  # raises on a lone surrogate, which the file system would refuse
    return os.path.normpath(joined)


def without_slash_before_drive(path: str) -> str:
    """URLs, and Cursor's hooks, spell the Windows path `c:/app` as `/c:/app`."""
    return path[1:] if os.name == "nt" and path[2:3] == ":" else path


def is_folder(value: object) -> TypeGuard[str]:
    """Say whether a logged value can be the folder that an agent ran in."""
    try:
        return bool(absolute(value)) and os.path.isabs(str(value))
    except UNREADABLE:
        return False


def model_name(model: object, provider: object = None) -> str | None:
    """Give `provider/model`, naming the model's maker where known rather than its reseller."""
    return _qualified_model(model, prose(provider)) if isinstance(model, str) else None


@lru_cache(maxsize=64)
def _qualified_model(model: str, provider: str) -> str | None:
    route, _, name = (own_name(model.strip()) or "").rpartition("/")
    if name.lower() in _NO_MODEL or name.startswith("<"):
        return None
    prefix = maker(name) or route.rpartition("/")[2] or provider
    return f"{prefix}/{name}" if prefix else name


def storable(finding: Finding) -> Iterator[Finding]:
    """Pass a finding on, unless it holds a lone surrogate, which JSON allows and UTF-8 does not."""
    if is_valid_unicode(finding):
        yield finding
        return
    yield Skip("text that is not valid Unicode")
    if isinstance(finding, Edit):
        doubt = PossibleEdit(finding.call, (finding.path,))
        if is_valid_unicode(doubt):
            yield doubt


def is_valid_unicode(value: object) -> bool:
    """Check a string, or all the strings in nested tuples."""
    if isinstance(value, str):
        try:
            return value.isascii() or bool(value.encode())
        except UnicodeEncodeError:
            return False
    return not isinstance(value, tuple) or all(map(is_valid_unicode, value))
