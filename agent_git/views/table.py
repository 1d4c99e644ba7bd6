"""Columns and bars for a terminal."""

import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from unicodedata import east_asian_width

from agent_git.views.terminal import Screen

_BAR_WIDTH = 16
_WIDEST = 60  # a longer cell pushes its own row along, not every row
_BLOCKS = {"ai": "█#", "mixed": "▓+", "human": "▒-", "unknown": "░."}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def when(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) if seconds else "-"


def bar(screen: Screen, counts: Mapping[str, int], total: int) -> str:
    """Stack the kinds, each with its own shade so that colour is not needed."""
    plain = not (sys.stdout.encoding or "utf").lower().startswith("utf")
    parts, drawn, done = [], 0, 0
    for kind, count in counts.items():
        done += count
        end = round(done * _BAR_WIDTH / (total or 1))
        parts.append(screen.paint(_BLOCKS[kind][plain] * (end - drawn), kind))
        drawn = end
    return "".join(parts)


def _width(cell: str) -> int:
    text = re.sub("\x1b.*?m", "", cell) if "\x1b" in cell else cell
    return len(text) + (0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text))


def table(screen: Screen, rows: Sequence[Sequence[str]], alignments: str) -> Iterator[str]:
    """Lay out safe cells under a heading row, with `<` or `>` for each column."""
    widths = [min(_WIDEST, max(map(_width, column))) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        cells = zip(row, gaps, alignments, strict=True)
        line = "  ".join(cell + gap if side == "<" else gap + cell for cell, gap, side in cells)
        yield line.rstrip() if number else screen.paint(line.rstrip(), "bold")
