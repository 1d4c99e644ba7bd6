"""Which of a change's added lines are carried: its removed lines, moved or reformatted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from agent_git.git.diff import DiffHunk
from agent_git.text.align import Finder, Run, align
from agent_git.text.keys import SHORT, has_words, keys
from agent_git.text.reflow import regroup, unclosed

Place = tuple[int, int]  # a file's position in the change, and a line of it

_DISTINCT = 20  # characters; git's --color-moved asks as much of a block
_BLOCK = 60  # characters; enough that two lines cut from the middle of other code are no chance
_NEARBY = 50  # lines that are searched on each side of a run


class _Side:
    """All of a change's removed lines, or all of its added ones, in one row.

    `keys` has None after each hunk, and for each line that has been paired.
    """

    def __init__(self, hunks: list[tuple[int, int, list[bytes]]]) -> None:
        self.places: list[Place] = []
        self.hunks: list[slice] = []
        self.hunk_of: list[int] = []
        text: list[bytes] = []
        for number, (file, start, lines) in enumerate(hunks):
            self.hunks.append(slice(len(text), len(text) + len(lines)))
            text += (*lines, b"")
            self.places += ((file, line) for line in range(start, start + len(lines) + 1))
            self.hunk_of += [number] * (len(lines) + 1)
        self.all_keys = keys(text)
        self.keys: list[bytes | None] = list(self.all_keys)
        for hunk in self.hunks:
            self.keys[hunk.stop] = None

    def file_of(self, at: int) -> int:
        file, _ = self.places[at]
        return file

    @cached_property
    def _keys_by_file(self) -> set[tuple[int, bytes]]:
        return {(file, key) for (file, _), key in zip(self.places, self.all_keys, strict=True)}

    def stands_alone(self, start: int, length: int, other: "_Side") -> bool:
        """Say whether the only words beside these lines in their hunk were reordered with them."""
        file = self.file_of(start)
        for first, step in ((start - 1, -1), (start + length, 1)):
            for at in range(first, max(-1, first + step * _NEARBY), step):
                if (key := self.keys[at]) is None:
                    break
                if has_words(key) and (file, key) not in other._keys_by_file:
                    return False
        return True

    def wordless_beside(self, start: int, length: int) -> Iterator[int]:
        """Yield the unpaired blank lines and braces on both sides of some lines."""
        for at, step in ((start - 1, -1), (start + length, 1)):
            while at >= 0 and (key := self.keys[at]) is not None and not has_words(key):
                yield at
                at += step


class _Pairing:
    """Pairs removed lines, numbered `i`, with added lines, numbered `j`."""

    def __init__(self, files: Sequence[Sequence[DiffHunk]]) -> None:
        hunks = [(number, hunk) for number, file in enumerate(files) for hunk in file]
        self.old = _Side([(file, hunk.old_start, hunk.removed) for file, hunk in hunks])
        self.new = _Side([(file, hunk.new_start, hunk.added) for file, hunk in hunks])
        self._unpaired = {j for j, key in enumerate(self.new.keys) if key is not None}
        self.sources: dict[int, list[int]] = {}

    def _pair(self, i: int, j: int) -> None:
        self.sources.setdefault(j, []).append(i)
        self.old.keys[i] = self.new.keys[j] = None
        self._unpaired.discard(j)

    def pair_restyled(self) -> None:
        """Pair lines that stayed in place, with other quotes or commas."""
        for before, after in zip(self.old.hunks, self.new.hunks, strict=True):
            old, new = self.old.all_keys[before], self.new.all_keys[after]
            if old and new:
                for run in align(old, new):
                    for i, j in run.pairs():
                        self._pair(before.start + i, after.start + j)

    def pair_rewrapped(self) -> None:
        """Pair lines that were joined or split."""
        lacking_closers: dict[int, list[int]] = {}  # by file: an old line for each such bracket
        for group in list(regroup(self.old.keys, self.new.keys)):
            (first_old, first_new), (last_old, last_new) = group[0], group[-1]
            size = sum(len(self.old.all_keys[i]) for i in {i for i, _ in group})
            is_in_place = self.old.hunk_of[first_old] == self.new.hunk_of[first_new]
            if is_in_place or size >= _DISTINCT:
                for i, j in group:
                    self._pair(i, j)
                open_before = unclosed(self.old.all_keys[first_old : last_old + 1])
                open_after = unclosed(self.new.all_keys[first_new : last_new + 1])
                waiting = lacking_closers.setdefault(self.new.file_of(last_new), [])
                waiting += [last_old] * (open_after - open_before)
        if any(lacking_closers.values()):
            self._pair_closers(lacking_closers)

    def _pair_closers(self, lacking_closers: dict[int, list[int]]) -> None:
        """A diff may take a wrapped line's last brace for an old one, and call that one new."""
        for j in sorted(self._unpaired):
            key, waiting = self.new.all_keys[j], lacking_closers.get(self.new.file_of(j))
            is_closer = key and not key.strip(b")}")
            if waiting and is_closer and (j - 1 in self.sources or j + 1 in self.sources):
                self._pair(waiting.pop(), j)

    def _is_move(self, run: Run, counts: Counter[bytes | None]) -> bool:
        """Tell a move from a look-alike: it is long or rare, or all that left or arrived."""
        worded = list(filter(has_words, self.old.all_keys[run.source : run.source + run.length]))
        size = sum(map(len, worded))
        before = run.source - 1, run.target - 1
        after = run.source + run.length, run.target + run.length
        adjoins_a_move = any(i in self.sources.get(j, ()) for i, j in (before, after))
        if adjoins_a_move or (len(worded) > 1 and size >= _BLOCK):
            return True
        if size >= _DISTINCT and any(counts[key] == 2 for key in worded):
            return True  # it left one place and arrived in one
        left_alone = self.old.stands_alone(run.source, run.length, self.new)
        arrived_alone = self.new.stands_alone(run.target, run.length, self.old)
        if len(worded) == 1 and self.old.file_of(run.source) != self.new.file_of(run.target):
            return left_alone and arrived_alone and size >= 2 * SHORT
        if size >= _DISTINCT:
            return left_alone or arrived_alone
        return left_alone and arrived_alone

    def pair_moved(self) -> None:
        finder = Finder(self.new.keys, self._unpaired)
        counts = Counter(self.new.keys + self.old.keys)
        searched_to = near = 0
        for i, key in enumerate(self.old.keys):
            if i < searched_to or not key or key not in finder or not has_words(key):
                continue
            run = finder.longest(self.old.keys, i, near)
            if not run:
                continue
            if self._is_move(run, counts):
                for source, target in run.pairs():
                    self._pair(source, target)
                near = run.target + run.length
                self._pair_edges(run)
            searched_to = run.source + run.length

    def _pair_edges(self, run: Run) -> None:
        """A diff may put a moved block's blank lines and braces at either end of it."""
        spare: dict[bytes | None, list[int]] = {}
        for i in self.old.wordless_beside(run.source, run.length):
            spare.setdefault(self.old.keys[i], []).append(i)
        for j in list(self.new.wordless_beside(run.target, run.length)):
            if spare.get(self.new.keys[j]):
                self._pair(spare[self.new.keys[j]].pop(0), j)


def carried(files: Sequence[Sequence[DiffHunk]]) -> dict[Place, list[Place]]:
    """Map each carried line to the removed lines that it continues."""
    hunks = [hunk for file in files for hunk in file]
    if not any(hunk.removed for hunk in hunks) or not any(hunk.added for hunk in hunks):
        return {}
    pairing = _Pairing(files)
    pairing.pair_restyled()
    pairing.pair_rewrapped()
    pairing.pair_moved()
    old, new = pairing.old.places, pairing.new.places
    return {new[j]: [old[i] for i in sources] for j, sources in pairing.sources.items()}
