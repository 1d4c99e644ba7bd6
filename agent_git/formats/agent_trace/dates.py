"""Reads a record's date, however it is spelt."""

import re

from agent_git.formats.fields import timestamp

_MAX_LENGTH = 100


def seconds_of(value: object) -> float | None:
    """Return Unix seconds. A date that could mean two days, such as 01/02/2026, is no date."""
    spelling = str(value).strip().upper() if isinstance(value, str | int | float) else ""
    if not 0 < len(spelling) < _MAX_LENGTH:
        return None
    try:
        return timestamp(float(spelling) if re.fullmatch(r"\d{9,}\.?\d*", spelling) else spelling)
    except ValueError:
        pass
    try:
        readings = {_parse(spelling, day_first=False)}
        if not spelling[:4].isdigit():  # after a year, the month always comes first
            readings.add(_parse(spelling, day_first=True))
    except (ValueError, ArithmeticError):
        return None
    return readings.pop() if len(readings) == 1 else None


def _parse(spelling: str, day_first: bool) -> float:
    from datetime import datetime

    from dateutil.parser import parse

    return timestamp(
        str(parse(spelling, dayfirst=day_first, default=datetime.min, tzinfos=_offset))
    )


def _offset(name: str | None, seconds: int | None) -> int | None:
    """Keep dateutil from consulting the local zone, or warning about a zone's name."""
    return seconds
