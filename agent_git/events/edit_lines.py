"""Which lines an edit added, and how many of them a later state of the file still has.

Lines are compared by the checksums of their keys, so whitespace changes nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, cast
from zlib import crc32

from agent_git.findings import Replacement
from agent_git.text.align import Run, align
from agent_git.text.keys import checksums, signature, text_keys
from agent_git.text.reflow import regroup

_MOVES = 8  # rounds of looking for blocks that have changed places


class Stretch(NamedTuple):
    """A file as an edit left it, or as much of it as the log shows."""

    lines: list[int]
    added: list[int]
    worded: list[int]  # the checksums of the edit's lines that are more than punctuation
    ends: list[tuple[int, str]]  # added lines of which the log may show only a part, and that part
    whole: bool


def _shared(old: Sequence[int], new: Sequence[int]) -> list[Run]:
    return align(cast(Sequence[bytes], old), cast(Sequence[bytes], new))


def added(old: Sequence[int], new: Sequence[int]) -> list[int]:
    kept = {line for run in _shared(old, new) for _, line in run.pairs()}
    return [line for line in range(len(new)) if line not in kept]


def file_after(before: list[int] | None, replacements: Sequence[Replacement]) -> list[int] | None:
    """The whole file after an edit, if the log tells."""
    if replacements and replacements[0].style == "overwrite":
        return checksums(replacements[0].after)
    if before is None:
        return None
    lines, at = list(before), 0
    for each in replacements:
        old, new = checksums(each.before), checksums(each.after)
        if each.style != "lines" or (lines and not old):
            return None
        places = range(at, len(lines) - len(old) + 1)
        found = next((n for n in places if lines[n : n + len(old)] == old), None)
        if found is None:
            return None
        lines[found : found + len(old)], at = new, found + len(new)
    return lines


def stretches(before: list[int] | None, replacements: Sequence[Replacement]) -> list[Stretch]:
    def worded(*texts: bytes) -> list[int]:
        return sorted(signature(key for text in texts for key in text_keys(text)))

    if (after := file_after(before, replacements)) is not None:
        words = worded(*(each.after for each in replacements))
        return [Stretch(after, added(before or [], after), words, [], True)]
    found = []
    for each in replacements:
        lines, texts = checksums(each.after), text_keys(each.after)
        new = added(checksums(each.before), lines)
        edges = (0, len(lines) - 1) if each.style != "lines" else ()
        ends = [(n, texts[n].decode(errors="replace")) for n in new if n in edges and texts[n]]
        found.append(Stretch(lines, new, worded(each.after), ends, False))
    return found


def _holds(key: bytes, piece: bytes, at: int, length: int) -> bool:
    """A fragment's first line is the end of a whole one, and its last line is the start."""
    if length == 1:
        return piece in key
    return key.endswith(piece) if at == 0 else key.startswith(piece)


def completed(stretch: Stretch, text: bytes) -> Stretch:
    """Take the lines that a fragment starts and ends inside from the file's text."""
    there = text_keys(text) if stretch.ends else []
    lines, worded = list(stretch.lines), list(stretch.worded)
    for at, part in stretch.ends:
        piece = part.encode()
        holders = (key for key in there if _holds(key, piece, at, len(lines)))
        if piece not in there and (line := next(holders, None)):
            lines[at] = crc32(line)
            worded.append(lines[at])
    return stretch._replace(lines=lines, worded=worded, ends=[])


def _kept(
    stretch: Stretch, now: Sequence[int], spelling: Callable[[], Mapping[int, bytes]]
) -> set[int]:
    """A brace or a blank line counts only in its place, or beside a line that has words."""
    left, right = list(range(len(stretch.lines))), list(range(len(now)))
    wanted, worded, kept = set(stretch.added), set(stretch.worded), set[int]()
    # `left` and `right` are the lines of the stretch and of the file that are still unpaired.
    for attempt in range(_MOVES):
        old, pairs = [stretch.lines[n] for n in left], dict[int, int]()
        are_in_place = stretch.whole and attempt == 0
        for run in _shared(old, [now[n] for n in right]):
            if are_in_place or not worded.isdisjoint(old[run.source : run.source + run.length]):
                pairs |= {left[i]: right[j] for i, j in run.pairs()}
        kept |= wanted.intersection(pairs)
        if kept == wanted:
            return kept
        if not pairs:
            break
        taken = set(pairs.values())
        left, right = [n for n in left if n not in pairs], [n for n in right if n not in taken]
    # What is left may have been rewrapped, which takes the text and not only its checksums.
    spelt = spelling()
    before = {n: spelt.get(stretch.lines[n]) for n in left}
    after = {n: spelt.get(now[n]) for n in right}
    sides = [*map(before.get, range(len(stretch.lines)))], [*map(after.get, range(len(now)))]
    kept.update(line for group in regroup(*sides) for line, _ in group)
    spare = Counter(now[n] for n in right if now[n] in worded)  # scattered, as by sorting
    for line in left:
        if spare[stretch.lines[line]]:
            spare[stretch.lines[line]] -= 1
            kept.add(line)
    return kept & wanted


def retained(written: Sequence[Stretch], now: Sequence[int], texts: Iterable[bytes]) -> int | None:
    """Count the added lines that are in `now`; None if that turns on a partly known line.

    A rewrapped line is found only if `texts` spell it out, both before and after.
    """

    @cache  # most checks find every line as it was written, and never ask
    def spelling() -> dict[int, bytes]:
        return {crc32(key): key for text in texts for key in text_keys(text)}

    count = 0
    for stretch in written:
        kept = _kept(stretch, now, spelling)
        if any(at not in kept for at, _ in stretch.ends):
            return None
        count += len(kept)
    return count
