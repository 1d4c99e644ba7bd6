"""Columns, bars and small pieces of text for a terminal."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from unicodedata import east_asian_width

from agent_git.model import KINDS, Kind
from agent_git.text.words import safe
from agent_git.views.terminal import Screen

_BAR_WIDTH = 16
_WIDEST = 60  # a longer cell pushes its own row along, not every row
_SHADES = dict(zip(KINDS, "█▓▒░", strict=True))
_ASCII_SHADES = dict(zip(KINDS, "#+-.", strict=True))
_SHORT_ID, _LONGEST_WHOLE_ID = 8, 16


def paragraph(text: str, indent: str = "    ") -> list[str]:
    """Make safe lines of foreign text. Indented, it cannot pass for our own."""
    return [indent + safe(line.removesuffix("\r")) for line in text.strip("\n").split("\n")]


def abbreviations(names: Iterable[str]) -> dict[str, str]:
    """Map ids to safe beginnings that tell them apart."""
    ordered = ["", *sorted(set(names)), ""]
    found = {}
    for before, name, after in zip(ordered, ordered[1:], ordered[2:], strict=False):
        shared = max(len(commonprefix((name, other))) for other in (before, after))  # noqa: RUF071
        found[name] = safe(
            name[: max(_SHORT_ID, shared + 1)] if len(name) > _LONGEST_WHOLE_ID else name
        )
    return found


def bar(screen: Screen, counts: Mapping[Kind, int], total: int) -> str:
    """Stack the kinds, each with its own shade so that colour is not needed."""
    shades = _SHADES if screen.has_unicode else _ASCII_SHADES
    parts, drawn, done = [], 0, 0
    for kind, count in counts.items():
        done += count
        end = round(done * _BAR_WIDTH / (total or 1))
        parts.append(screen.paint(shades[kind] * (end - drawn), kind))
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
