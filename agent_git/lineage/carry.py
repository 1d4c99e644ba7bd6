"""Which of a change's added lines are its removed lines, moved or reformatted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from agent_git.git.diff import DiffHunk
from agent_git.text.align import Finder, Run, align
from agent_git.text.keys import SHORT, has_words, keys
from agent_git.text.reflow import regroup, unclosed

Place = tuple[int, int]  # a file's position in the change, and a line of it

_DISTINCT = 20  # characters; git's --color-moved asks as much of a block
_BLOCK = 60  # enough that two lines cut from the middle of other code are no coincidence
_NEARBY = 50  # lines


class _Side:
    """All removed or all added lines in a row, with None after each hunk and for used lines."""

    def __init__(self, hunks: list[tuple[int, int, list[bytes]]]) -> None:
        self.places: list[Place] = []
        self.spans: list[slice] = []
        self.hunk: list[int] = []
        text: list[bytes] = []
        for number, (file, start, lines) in enumerate(hunks):
            self.spans.append(slice(len(text), len(text) + len(lines)))
            text += (*lines, b"")
            self.places += ((file, line) for line in range(start, start + len(lines) + 1))
            self.hunk += [number] * (len(lines) + 1)
        self.original = keys(text)
        self.keys: list[bytes | None] = list(self.original)
        for span in self.spans:
            self.keys[span.stop] = None

    @cached_property
    def held(self) -> set[tuple[int, bytes]]:
        return {(file, key) for (file, _), key in zip(self.places, self.original, strict=True)}

    def stands_alone(self, start: int, length: int, other: "_Side") -> bool:
        """Say whether the only words beside these lines in their hunk were reordered with them."""
        file = self.places[start][0]
        for first, step in ((start - 1, -1), (start + length, 1)):
            for at in range(first, max(-1, first + step * _NEARBY), step):
                if (key := self.keys[at]) is None:
                    break
                if has_words(key) and (file, key) not in other.held:
                    return False
        return True


class _Carrier:
    def __init__(self, files: Sequence[Sequence[DiffHunk]]) -> None:
        hunks = [(number, hunk) for number, file in enumerate(files) for hunk in file]
        self.old = _Side([(file, hunk.old_start, hunk.removed) for file, hunk in hunks])
        self.new = _Side([(file, hunk.new_start, hunk.added) for file, hunk in hunks])
        self.free = {at for at, key in enumerate(self.new.keys) if key is not None}
        self.sources: dict[int, list[int]] = {}

    def pair(self, i: int, j: int) -> None:
        self.sources.setdefault(j, []).append(i)
        self.old.keys[i] = self.new.keys[j] = None
        self.free.discard(j)

    def restyled(self) -> None:
        """Pair lines that stayed in place, with other quotes or commas."""
        for before, after in zip(self.old.spans, self.new.spans, strict=True):
            old, new = self.old.original[before], self.new.original[after]
            for run in align(old, new) if old and new else ():
                for i, j in run.pairs():
                    self.pair(before.start + i, after.start + j)

    def _is_move(self, run: Run, counts: Counter[bytes | None]) -> bool:
        """Tell a move from a look-alike: it is long or rare, or all that left or arrived."""
        worded = [
            k for k in self.old.original[run.source : run.source + run.length] if has_words(k)
        ]
        weight = sum(map(len, worded))
        before, after = (
            (run.source - 1, run.target - 1),
            (run.source + run.length, run.target + run.length),
        )
        follows_moved = any(i in self.sources.get(j, ()) for i, j in (before, after))
        if follows_moved or (len(worded) > 1 and weight >= _BLOCK):
            return True
        left_alone = self.old.stands_alone(run.source, run.length, self.new)
        arrived_alone = self.new.stands_alone(run.target, run.length, self.old)
        alone = left_alone + arrived_alone
        same_file = self.old.places[run.source][0] == self.new.places[run.target][0]
        if weight >= _DISTINCT and any(counts[key] == 2 for key in worded):
            return True  # it left one place and arrived in one
        if same_file or len(worded) > 1:
            return alone >= (1 if weight >= _DISTINCT else 2)
        return alone == 2 and weight >= 2 * SHORT

    def moved(self) -> None:
        finder, counts = Finder(self.new.keys, self.free), Counter(self.new.keys + self.old.keys)
        floor = near = 0
        for at, key in enumerate(self.old.keys):
            if at >= floor and key and key in finder and has_words(key):
                run = finder.longest(self.old.keys, at, near)
                if run and self._is_move(run, counts):
                    for i, j in run.pairs():
                        self.pair(i, j)
                    near = run.target + run.length
                    self._pair_edges(run)
                floor = run.source + run.length if run else floor

    def _edges(self, side: _Side, start: int, length: int) -> Iterator[int]:
        for at, step in ((start - 1, -1), (start + length, 1)):
            while at >= 0 and (key := side.keys[at]) is not None and not has_words(key):
                yield at
                at += step

    def _pair_edges(self, run: Run) -> None:
        """A diff may put a moved block's blank lines and braces at either end of it."""
        spare: dict[bytes | None, list[int]] = {}
        for i in self._edges(self.old, run.source, run.length):
            spare.setdefault(self.old.keys[i], []).append(i)
        for j in list(self._edges(self.new, run.target, run.length)):
            if spare.get(self.new.keys[j]):
                self.pair(spare[self.new.keys[j]].pop(0), j)

    def reflowed(self) -> None:
        left_open: dict[int, list[int]] = {}  # by file: an old line for each closer that it lacks
        for group in list(regroup(self.old.keys, self.new.keys)):
            (first_old, first_new), (last_old, last_new) = group[0], group[-1]
            weight = sum(len(self.old.original[line]) for line in {line for line, _ in group})
            if self.old.hunk[first_old] == self.new.hunk[first_new] or weight >= _DISTINCT:
                for i, j in group:
                    self.pair(i, j)
                old = unclosed(self.old.original[first_old : last_old + 1])
                new = unclosed(self.new.original[first_new : last_new + 1])
                file = self.new.places[last_new][0]
                left_open.setdefault(file, []).extend([last_old] * (new - old))
        if any(left_open.values()):
            self._pair_closers(left_open)

    def _pair_closers(self, left_open: dict[int, list[int]]) -> None:
        """A diff may take a wrapped line's last brace for an old one, and call that one new."""
        for j in sorted(self.free):
            key, waiting = self.new.original[j], left_open.get(self.new.places[j][0])
            beside = j - 1 in self.sources or j + 1 in self.sources
            if waiting and beside and key and not key.strip(b")}"):
                self.pair(waiting.pop(), j)


def carried(files: Sequence[Sequence[DiffHunk]]) -> dict[Place, list[Place]]:
    """Map each carried line to the removed lines that it continues."""
    hunks = [hunk for file in files for hunk in file]
    if not any(hunk.removed for hunk in hunks) or not any(hunk.added for hunk in hunks):
        return {}
    carrier = _Carrier(files)
    carrier.restyled()
    carrier.reflowed()
    carrier.moved()
    old, new = carrier.old.places, carrier.new.places
    return {new[j]: [old[i] for i in sources] for j, sources in carrier.sources.items()}
