"""Finds text that is the same but for where its lines break."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

# Wrapping adds commas, parentheses, braces and backslashes, and repeats a comment's marker.
_ADDED = b"(){},;\\"
_COMMENT = b"#/*"
_BREAK = b"\n"  # stands for a blank or missing line, which no group crosses
_CANDIDATES = 16
_MOST_JOINED = 200  # lines; more is minifying, and the result would have too many origins to follow


def unclosed(keys: Iterable[bytes | None]) -> int:
    """How many more parentheses and braces these lines open than they close."""
    text = b"".join(filter(None, keys))
    return text.count(b"(") + text.count(b"{") - text.count(b")") - text.count(b"}")


class _Side:
    def __init__(self, keys: Sequence[bytes | None]) -> None:
        self.keys = keys
        self.parts = [k.translate(None, _ADDED).lstrip(_COMMENT) if k else _BREAK for k in keys]
        self.lines: dict[bytes, list[int]] = {}
        for line, part in enumerate(self.parts):
            self.lines.setdefault(part, []).append(line)
        self.ordered = sorted(self.lines)

    def continuations(self, other: "_Side") -> Iterator[tuple[int, int]]:
        """Pair a line with each line of `other` that starts as it and the line after it do."""
        seen: dict[bytes, int] = {}
        for line, (part, following) in enumerate(pairwise(self.parts)):
            if not part or _BREAK in (part, following):
                continue
            opening = part + following[:1]
            at = bisect_left(other.ordered, opening)
            for whole in other.ordered[at : at + _CANDIDATES]:
                if not whole.startswith(opening):
                    break
                # The nth copy of a repeated line is most likely the nth copy on the other side.
                seen[whole] = turn = seen.get(whole, -1) + 1
                start = max(0, min(turn - _CANDIDATES // 2, len(other.lines[whole]) - _CANDIDATES))
                yield from (
                    (line, found) for found in other.lines[whole][start : start + _CANDIDATES]
                )

    def with_closers(self, start: int, end: int, depth: int) -> int:
        """Take in following lines of bare brackets, until as many are open as `depth`."""
        still_open = self.depth(start, end)
        while end < len(self.parts) and not self.parts[end] and still_open > depth:
            still_open += self.depth(end, end + 1)
            end += 1
        return end

    def depth(self, start: int, end: int) -> int:
        return unclosed(self.keys[start:end])


def _group(old: _Side, new: _Side, i: int, j: int) -> list[tuple[int, int]] | None:
    """Pair lines from `i` and `j` on, until both sides end a line together."""
    pairs, start = [(i, j)], (i, j)
    left, right, joined = old.parts[i], new.parts[j], 1
    while left != right:
        if right.startswith(left) and i + 1 < len(old.parts) and joined < _MOST_JOINED:
            i, joined = i + 1, joined + 1
            left, right = old.parts[i], right[len(left) :]
        elif left.startswith(right) and j + 1 < len(new.parts):
            j, joined = j + 1, 1
            left, right = left[len(right) :], new.parts[j]
        else:
            return None
        pairs.append((i, j))
    depth = min(old.depth(start[0], i + 1), new.depth(start[1], j + 1))
    pairs += [(k, j) for k in range(i + 1, old.with_closers(start[0], i + 1, depth))]
    pairs += [(i, k) for k in range(j + 1, new.with_closers(start[1], j + 1, depth))]
    # On a single line, a changed parenthesis or comment marker is a real change.
    return pairs if len(pairs) > 1 else None


def regroup(
    old_keys: Sequence[bytes | None], new_keys: Sequence[bytes | None]
) -> Iterator[list[tuple[int, int]]]:
    """Yield groups of (old line, new line) whose text overlaps."""
    if not any(old_keys) or not any(new_keys):
        return
    old, new = _Side(old_keys), _Side(new_keys)
    starts = {*old.continuations(new), *((i, j) for j, i in new.continuations(old))}
    taken: set[int] = set()
    last = -1
    for i, j in sorted(starts):
        group = _group(old, new, i, j) if i > last and j not in taken else None
        if group and taken.isdisjoint(line for _, line in group):
            taken.update(line for _, line in group)
            last = max(line for line, _ in group)
            yield group
