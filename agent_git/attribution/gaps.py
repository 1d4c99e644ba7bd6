"""Fills what exact runs leave open: short lines, and lines that a person changed in place."""

from collections.abc import Iterator, Sequence

from agent_git.attribution.evidence import CONTEXT, Draft, Mark, Writing
from agent_git.attribution.target import Target
from agent_git.text.align import align
from agent_git.text.keys import SHORT, has_words
from agent_git.text.ranges import spans
from agent_git.text.similarity import similarity

_REACH = 12  # written lines compared with each committed one
_TRIES = 20  # gaps tried for each stretch of written lines
_SIMILAR = 0.65
_SIMILAR_IN_PLACE = 0.4  # as many lines as were written, between the same two neighbours
_SIMILAR_ALONE = 0.5  # the same for an edit's only line, with no others to vouch for it
_SIMILAR_THROUGHOUT = 0.8  # where no line of a longer edit was left as written
_EDGE = b"\n"


def _neighbours(keys: Sequence[bytes], extent: range) -> tuple[list[bytes], list[bytes]]:
    """The lines before and after, nearest first."""
    before = [*reversed(keys[max(0, extent.start - CONTEXT) : extent.start]), _EDGE]
    return before[:CONTEXT], [*keys[extent.stop : extent.stop + CONTEXT], _EDGE][:CONTEXT]


def _agreement(ours: list[bytes], theirs: list[bytes]) -> int:
    """Weigh the neighbours that are the same on one side."""
    weight = 0
    for left, right in zip(ours, theirs, strict=False):
        if left != right:
            break
        weight += len(left) + 1 + (SHORT // 2 if has_words(left) and left != _EDGE else 0)
    return weight


def _share_alike(keys: Sequence[bytes], others: Sequence[bytes], least: float) -> float:
    """The share of the first few lines with words that have a similar line among `others`."""
    worded, near = [key for key in keys if has_words(key)][:_REACH], others[: 2 * _REACH]
    alike = sum(key in near or any(similarity(key, o) >= least for o in near) for key in worded)
    return alike / len(worded) if worded else 0


class Gaps:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._by_neighbour: dict[object, list[range]] = {}
        for gap in target.gaps():
            for handle in self._handles(target.keys, gap, self._marks_beside(gap)):
                self._by_neighbour.setdefault(handle, []).append(gap)

    def _marks_beside(self, gap: range) -> list[Mark | None]:
        return [self._target.marks.get(line) for line in (gap.start - 1, gap.stop)]

    @staticmethod
    def _handles(keys: Sequence[bytes], extent: range, beside: list[Mark | None]) -> list[object]:
        before, after = _neighbours(keys, extent)
        whole = tuple(keys[extent.start : extent.stop])
        marks = [(side, mark) for side, mark in enumerate(beside) if mark]
        return [("<", *before), (">", *after), ("<", before[0]), (">", after[0]), whole, *marks]

    def _places(self, draft: Draft, stretch: range) -> Iterator[tuple[range, int, int]]:
        """Yield gaps that could be a stretch's place, and how well each side agrees."""
        ours = _neighbours(draft.keys, stretch)
        ends = stretch.start - 1, stretch.stop
        beside = [draft.marks[at] if 0 <= at < len(draft.marks) else None for at in ends]
        candidates: dict[range, None] = {}
        for handle in self._handles(draft.keys, stretch, beside):
            gaps = self._by_neighbour.get(handle, [])
            while gaps and self._target.free.isdisjoint(gaps[0]):
                del gaps[0]
            candidates |= dict.fromkeys(gaps[:_TRIES])
        for gap in candidates:
            if not self._target.free.isdisjoint(gap):
                left, right = map(_agreement, ours, _neighbours(self._target.keys, gap))
                # A neighbour that was wrapped has other text, but is known to be the same line.
                same = [a and a is b for a, b in zip(beside, self._marks_beside(gap), strict=True)]
                yield gap, left or SHORT * bool(same[0]), right or SHORT * bool(same[1])

    def _grow(self, marks: Sequence[Mark | None], i: int, j: int, step: int) -> None:
        target = self._target
        while 0 <= i < len(marks) and (mark := marks[i]) and mark.live and j in target.free:
            if mark.key != target.keys[j]:
                break
            target.claim(j, mark)
            i, j = i + step, j + step

    def _pair_similar(self, marks: Sequence[Mark | None], gap: range, least: float) -> None:
        target, start = self._target, 0
        lines = [line for line in gap if line in target.free]
        for line in lines[: 4 * _REACH + len(marks)]:
            key = target.keys[line]
            live = [
                (i, m) for i, m in enumerate(marks[start : start + _REACH], start) if m and m.live
            ]
            scored = [(similarity(m.key, key), -i, m) for i, m in live if line in target.free]
            score, i, mark = max(scored, default=(0, 0, None), key=lambda entry: entry[:2])
            # A later line of the gap may be the one that this written line became.
            following = range(line + 1, min(gap.stop, line + _REACH))
            later = (target.keys[other] for other in following if other in target.free)
            if mark and score >= least and all(similarity(mark.key, k) <= score for k in later):
                target.claim(line, mark, altered=mark.key != key)
                self._grow(marks, -i + 1, line + 1, 1)
                self._grow(marks, -i - 1, line - 1, -1)
                start = -i + 1

    def fill(self, writing: Writing, draft: Draft, present: bool) -> None:
        """`present` says that other lines of the writing are known to be in this file."""
        live = (at for at, mark in enumerate(draft.marks) if mark and mark.live)
        for start, end in spans(live):
            marks, written = draft.marks[start:end], draft.keys[start:end]
            places = self._places(draft, range(start, end))
            for gap, left, right in sorted(places, key=lambda place: -place[1] - place[2])[:3]:
                there = self._target.keys[gap.start : gap.stop]
                same, exact = written == there, left and right and len(gap) == len(marks)
                beside = [self._is_found(line) for line in (gap.start - 1, gap.stop)]
                placed = left + right > SHORT or (present and left and right and any(beside))
                if left and right and not placed and not (writing.stale or writing.used_before):
                    placed = self._claim_short(marks, written, gap)
                    present |= placed
                if not placed and not (same and writing.trusted):
                    continue
                if left or same:
                    self._grow(marks, 0, gap.start, 1)
                if right:
                    self._grow(marks, len(marks) - 1, gap.stop - 1, -1)
                if present or any(m and m.used and has_words(m.key) for m in marks):
                    self._pair_similar(marks, gap, _SIMILAR_IN_PLACE if exact else _SIMILAR)
                elif not writing.stale and (writing.trusted or not writing.committed):
                    # One similar line in a discarded edit's place is chance; most lines are not.
                    least = _SIMILAR_ALONE if exact and len(marks) == 1 else _SIMILAR_THROUGHOUT
                    if _share_alike(written, there, least) > 0.5:
                        self._pair_similar(marks, gap, least)

    def _claim_short(self, marks: Sequence[Mark | None], written: list[bytes], gap: range) -> bool:
        """Lines too short to tell alone count where they are half of both an edit and its place."""
        there = self._target.keys[gap.start : gap.stop]
        if max(len(written), len(there)) > _REACH:
            return False
        pairs = [pair for run in align(written, there) for pair in run.pairs()]
        shared = sum(has_words(written[i]) for i, _ in pairs)
        if 2 * shared < max(1, *(sum(map(has_words, side)) for side in (written, there))):
            return False
        for i, j in pairs:
            if (mark := marks[i]) and mark.live and gap[j] in self._target.free:
                self._target.claim(gap[j], mark)
        return True

    def _is_found(self, line: int) -> bool:
        return line in self._target.found
