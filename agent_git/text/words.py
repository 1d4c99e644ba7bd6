"""Words for people to read."""

import re
from collections.abc import Iterable

# Control characters other than tab, and those that break a line or change its direction.
_INVISIBLE = (
    *range(9),
    *range(10, 32),
    *range(127, 160),
    *range(0x2028, 0x202F),
    *range(0x2066, 0x206A),
)
_ESCAPES = {code: repr(chr(code))[1:-1] for code in _INVISIBLE}


def safe(text: str) -> str:
    """Spell out control characters, which could move the cursor or reorder the line."""
    return text if text.replace("\t", "").isprintable() else text.translate(_ESCAPES)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def share(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else "-"


def line_ranges(ranges: Iterable[tuple[int, int]]) -> list[str]:
    """Spell ranges as people count lines: (0, 3) and (6, 7) are `1-3` and `7`."""
    return [f"{start + 1}-{end}" if end > start + 1 else str(end) for start, end in ranges]


def markdown_literal(text: str) -> str:
    """Make a table's cell of foreign text. In a code span nothing is a link or a mention."""
    text = safe(text).replace("|", r"\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if text.strip("` ") != text else ""
    return f"{fence}{space}{text}{space}{fence}"


def storable(text: str) -> str:
    """Replace lone surrogates, which SQLite refuses in text."""
    return text.encode(errors="replace").decode()
