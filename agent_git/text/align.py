"""Two ways to pair equal lines: in order, and wherever they have moved."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

_DIFFLIB_CELLS = 250_000  # above this, difflib can take longer than importing libgit2
_CANDIDATES = 12  # places tried for one line, which keeps repetitive files linear
_SCANNED = 8 * _CANDIDATES  # places looked at to find them, since many may be taken


class Run(NamedTuple):
    """Equal consecutive lines."""

    source: int
    target: int
    length: int

    def pairs(self) -> "zip[tuple[int, int]]":
        ends = self.source + self.length, self.target + self.length
        return zip(range(self.source, ends[0]), range(self.target, ends[1]), strict=True)


def matching_blocks(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int, int]]:
    """Diff lines held in memory, giving (old start, new start, length) of what they share."""
    import pygit2  # over 100 ms, so only large inputs come here

    # Numbers stand in for the lines, which libgit2 might otherwise take for binary.
    numbers: dict[bytes, bytes] = {}
    texts = [
        b"".join(numbers.setdefault(line, b"%d\n" % len(numbers)) for line in side)
        for side in (old, new)
    ]
    blocks, i, j = [], 0, 0
    for hunk in pygit2.Patch.create_from(texts[0], texts[1], context_lines=0).hunks:
        shared = hunk.old_start - bool(hunk.old_lines) - i
        blocks.append((i, j, shared))
        i, j = i + shared + hunk.old_lines, j + shared + hunk.new_lines
    return [block for block in (*blocks, (i, j, len(old) - i)) if block[2]]


def align(old: Sequence[bytes], new: Sequence[bytes]) -> list[Run]:
    """Return what two sequences share, in order."""
    limit = min(len(old), len(new))
    head = tail = 0
    while head < limit and old[head] == new[head]:
        head += 1
    while head + tail < limit and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    middle: Sequence[tuple[int, int, int]]
    if set(left).isdisjoint(right):
        middle = []
    elif len(left) * len(right) <= _DIFFLIB_CELLS:
        from difflib import SequenceMatcher

        middle = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    else:
        middle = matching_blocks(left, right)
    runs = [Run(0, 0, head), *(Run(i + head, j + head, length) for i, j, length in middle)]
    runs.append(Run(len(old) - tail, len(new) - tail, tail))
    return [run for run in runs if run.length]


def extend(source: Sequence[bytes | None], target: Sequence[bytes | None], i: int, j: int) -> Run:
    """Grow a pair of equal lines both ways. None, in either sequence, ends the run."""
    shift, start, end = j - i, i, i + 1
    low, high = max(0, -shift), min(len(source), len(target) - shift)
    while start > low and target[start - 1 + shift] == source[start - 1] is not None:
        start -= 1
    while end < high and target[end + shift] == source[end] is not None:
        end += 1
    return Run(start, start + shift, end - start)


class Finder:
    """Finds a line among the `free` lines of a target, choosing by its neighbours."""

    def __init__(self, target: Sequence[bytes | None], free: Collection[int]) -> None:
        self._target, self._free = target, free
        self._places: dict[object, list[int]] = {}
        add = self._places.setdefault
        for at in sorted(free):
            add(target[at], []).append(at)
        # A common line is also listed together with the two after it, which tell its copies apart.
        for key, places in list(self._places.items()):
            if len(places) > _CANDIDATES:
                for at in places:
                    add((key, *target[at + 1 : at + 3]), []).append(at)

    def __contains__(self, key: bytes | None) -> bool:
        return key in self._places

    def _candidates(self, wanted: object, near: int) -> list[int]:
        places = self._places.get(wanted, [])
        while places and places[-1] not in self._free:
            places.pop()
        split = bisect_left(places, near)
        # Those from `near` on come first, then the earliest. The last one is known to be free.
        nearby = (*places[split : split + _SCANNED], *places[: min(split, _SCANNED)], *places[-1:])
        return [at for at in nearby if at in self._free][:_CANDIDATES]

    def longest(self, source: Sequence[bytes | None], at: int, near: int) -> Run | None:
        """Return the best run through `source[at]`. Ties go to the first place from `near` on."""
        places = self._candidates(source[at], near)
        if len(places) == _CANDIDATES:
            places = [*self._candidates(tuple(source[at : at + 3]), near), *places]
        runs = [extend(source, self._target, at, place) for place in dict.fromkeys(places)]

        def weight(run: Run) -> int:
            lines = source[run.source : run.source + run.length]
            return run.length + sum(len(line) for line in lines if line)

        return runs[0] if len(runs) == 1 else max(runs, key=weight, default=None)
