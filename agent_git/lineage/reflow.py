"""Finds text that is the same but for where its lines break."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from agent_git.lineage.keys import SHORT

# Wrapping adds commas, parentheses and backslashes, and repeats a comment's marker.
_ADDED = b"(),;\\"
_COMMENT = b"#/*"
_BREAK = b"\n"


class _Stream:
    """Lines run together. A None among them is a break that no group crosses."""

    def __init__(self, keys: Sequence[bytes | None]) -> None:
        self.keys = keys
        self.parts = [
            key.translate(None, _ADDED).lstrip(_COMMENT) if key else _BREAK for key in keys
        ]
        self.offsets = [0, *accumulate(map(len, self.parts))]
        self.text = b"".join(self.parts)

    def opening(self, line: int) -> bytes:
        start = self.offsets[line]
        return self.text[start : start + SHORT].partition(_BREAK)[0]

    def with_closers(self, start: int, end: int, depth: int) -> int:
        """Take in following lines of bare parentheses, until as many are open as `depth`."""
        while end < len(self.parts) and not self.parts[end] and self.depth(start, end) > depth:
            end += 1
        return end

    def depth(self, start: int, end: int) -> int:
        text = b"".join(key or b"" for key in self.keys[start:end])
        return text.count(b"(") - text.count(b")")


def _group(old: _Stream, new: _Stream, i: int, j: int) -> list[tuple[int, int]] | None:
    """Pair lines from `i` and `j` on, until both sides end a line together."""
    pairs, start = [(i, j)], (i, j)
    left, right = old.parts[i], new.parts[j]
    while left != right:
        if right.startswith(left) and i + 1 < len(old.parts):
            i += 1
            left, right = old.parts[i], right[len(left) :]
        elif left.startswith(right) and j + 1 < len(new.parts):
            j += 1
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
    old, new = _Stream(old_keys), _Stream(new_keys)
    starts: dict[bytes, list[int]] = {}
    for j in reversed(range(len(new_keys))):
        if new.parts[j] and (opening := new.opening(j)[:4]):
            starts.setdefault(opening, []).append(j)
            if len(opening := new.opening(j)) == SHORT:
                starts.setdefault(opening, []).append(j)
    taken: set[int] = set()
    i = 0
    while i < len(old_keys):
        opening = old.opening(i) if old.parts[i] else b""
        for places in (starts.get(opening, []), starts.get(opening[:4], [])):
            while places and places[-1] in taken:
                places.pop()
            groups = (_group(old, new, i, j) for j in reversed(places[-32:]))
            if group := next((g for g in groups if g and taken.isdisjoint(j for _, j in g)), None):
                taken.update(j for _, j in group)
                i = max(line for line, _ in group)
                yield group
                break
        i += 1
