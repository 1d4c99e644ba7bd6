"""Words for people to read."""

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
