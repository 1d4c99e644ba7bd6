"""Ranges of lines. A range counts from 0 and leaves out its end."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

Value = TypeVar("Value")
Range = tuple[int, int]


def flatten(layers: Sequence[tuple[int, int, Value]]) -> list[tuple[int, int, Value]]:
    """Turn ranges that may overlap into ordered ones that do not. The later of two wins.

    The work does not depend on how long the ranges are, which whoever wrote them is free to choose.
    """
    by_start = sorted(range(len(layers)), key=lambda number: layers[number][0])
    ordered = [layers[number] for number in by_start]
    if all(left[1] <= right[0] for left, right in pairwise(ordered)):
        return ordered
    from heapq import heappop, heappush  # our own notes never overlap

    edges = sorted({edge for start, end, _ in layers for edge in (start, end)})
    waiting = by_start[::-1]
    begun: list[int] = []  # a heap of layers' numbers, negated so that the latest is on top
    flat = []
    for start, end in pairwise(edges):
        while waiting and layers[waiting[-1]][0] <= start:
            heappush(begun, -waiting.pop())
        while begun and layers[-begun[0]][1] <= start:
            heappop(begun)
        if begun:
            flat.append((start, end, layers[-begun[0]][2]))
    return flat


def lines_in(ranges: Iterable[Range], length: int) -> set[int]:
    """Return those of the first `length` lines that any of the ranges cover."""
    flat = flatten([(start, end, None) for start, end in ranges])
    return {line for start, end, _ in flat for line in range(start, min(end, length))}


def spans(lines: Iterable[int]) -> list[Range]:
    """Fold ascending line numbers into ranges."""
    found: list[Range] = []
    start = end = -1
    for line in lines:
        if line != end:
            if end > 0:
                found.append((start, end))
            start = line
        end = line + 1
    if end > 0:
        found.append((start, end))
    return found
