"""Fills the gaps that runs leave open: short lines, and lines that a person changed in place.

Such lines prove nothing by their text, so they are judged by whether they stand between the
neighbours that the edit shows.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.attribution import limits
from agent_git.attribution.committed_file import CommittedFile
from agent_git.attribution.evidence import Evidence, Passage, WrittenLine
from agent_git.attribution.limits import CONTEXT, LINES_COMPARED
from agent_git.text.align import align
from agent_git.text.keys import SHORT, has_words
from agent_git.text.ranges import spans
from agent_git.text.similarity import similarity

Written = Sequence[WrittenLine | None]
_EDGE = b"\n"  # stands for the start or the end of the text, and is no line's key


class _Place(NamedTuple):
    """A gap in which some written lines may have been, and how well each side of it agrees."""

    gap: range
    before: int
    after: int

    @property
    def is_enclosed(self) -> bool:
        return bool(self.before and self.after)

    @property
    def agreement(self) -> int:
        return self.before + self.after


def _neighbours(keys: Sequence[bytes], lines: range) -> tuple[list[bytes], list[bytes]]:
    """The lines before and after, nearest first."""
    before = [*reversed(keys[max(0, lines.start - CONTEXT) : lines.start]), _EDGE]
    after = [*keys[lines.stop : lines.stop + CONTEXT], _EDGE]
    return before[:CONTEXT], after[:CONTEXT]


def _agreement(ours: list[bytes], theirs: list[bytes]) -> int:
    """Weigh the neighbours that agree on one side: by length, and more if they have words."""
    weight = 0
    for key, other in zip(ours, theirs, strict=False):
        if key != other:
            break
        weight += len(key) + 1
        if key != _EDGE and has_words(key):
            weight += SHORT // 2
    return weight


def _share_alike(keys: Sequence[bytes], others: Sequence[bytes], least: float) -> float:
    """The share of the first few lines with words that have a similar line among `others`."""
    worded, near = list(filter(has_words, keys))[:LINES_COMPARED], others[: 2 * LINES_COMPARED]
    alike = [key for key in worded if key in near or any(similarity(key, o) >= least for o in near)]
    return len(alike) / len(worded) if worded else 0


def _clues(keys: Sequence[bytes], lines: range, beside: Written) -> list[object]:
    """List all that some lines can be looked up by: their neighbours, and their own text."""
    before, after = _neighbours(keys, lines)
    all_neighbours = [("before", *before), ("after", *after)]
    nearest = [("before", before[0]), ("after", after[0])]
    written = [(side, line) for side, line in enumerate(beside) if line]
    return [*all_neighbours, *nearest, tuple(keys[lines.start : lines.stop]), *written]


class Gaps:
    def __init__(self, file: CommittedFile) -> None:
        self._file = file
        self._by_clue: dict[object, list[range]] = {}
        for gap in file.gaps():
            for clue in _clues(file.keys, gap, self._written_beside(gap)):
                self._by_clue.setdefault(clue, []).append(gap)

    def _written_beside(self, gap: range) -> Written:
        return [self._file.sources.get(line) for line in (gap.start - 1, gap.stop)]

    def _is_filled(self, gap: range) -> bool:
        return self._file.unexplained.isdisjoint(gap)

    def _places(self, passage: Passage, stretch: range) -> Iterator[_Place]:
        ends = stretch.start - 1, stretch.stop
        beside = [passage.lines[at] if 0 <= at < len(passage.lines) else None for at in ends]
        candidates: dict[range, None] = {}
        for clue in _clues(passage.keys, stretch, beside):
            gaps = self._by_clue.get(clue, [])
            while gaps and self._is_filled(gaps[0]):
                del gaps[0]
            candidates |= dict.fromkeys(gaps[: limits.GAPS_PER_NEIGHBOUR])
        ours = _neighbours(passage.keys, stretch)
        for gap in candidates:
            if self._is_filled(gap):
                continue
            weights = list(map(_agreement, ours, _neighbours(self._file.keys, gap)))
            # A neighbour that was wrapped has other text, but is known to be the same line.
            for side, there in enumerate(self._written_beside(gap)):
                if not weights[side] and there and there is beside[side]:
                    weights[side] = SHORT
            yield _Place(gap, *weights)

    def _claim_equal(self, written: Written, at: int, line: int, step: int) -> None:
        """Claim lines in one direction, for as long as they are the same as those written."""
        file = self._file
        while 0 <= at < len(written) and line in file.unexplained:
            source = written[at]
            if not source or not source.can_claim or source.key != file.keys[line]:
                break
            file.claim(line, source, "in place")
            at, line = at + step, line + step

    def _claim_similar(self, written: Written, gap: range, least: float) -> None:
        """Pair a gap's lines in order with the written lines that they are most like."""
        file, start = self._file, 0
        lines = [line for line in gap if line in file.unexplained]
        for line in lines[: 4 * LINES_COMPARED + len(written)]:
            if line not in file.unexplained:
                continue
            key = file.keys[line]
            ahead = enumerate(written[start : start + LINES_COMPARED], start)
            sources = {at: source for at, source in ahead if source and source.can_claim}
            if not sources:
                continue
            scores = {at: similarity(source.key, key) for at, source in sources.items()}
            at = max(scores, key=scores.__getitem__)  # of equals, the first
            source, score = sources[at], scores[at]
            # A later line of the gap may be the one that this written line became.
            following = range(line + 1, min(gap.stop, line + LINES_COMPARED))
            rivals = (file.keys[other] for other in following if other in file.unexplained)
            if score >= least and all(similarity(source.key, rival) <= score for rival in rivals):
                file.claim(line, source, "in place" if source.key == key else "altered")
                self._claim_equal(written, at + 1, line + 1, step=1)
                self._claim_equal(written, at - 1, line - 1, step=-1)
                start = at + 1

    def _claim_short(self, written: Written, keys: list[bytes], gap: range) -> bool:
        """Claim lines too short to tell alone, if they are half of both an edit and its place."""
        there = self._file.keys[gap.start : gap.stop]
        if max(len(keys), len(there)) > LINES_COMPARED:
            return False
        pairs = [pair for run in align(keys, there) for pair in run.pairs()]
        shared = sum(has_words(keys[at]) for at, _ in pairs)
        most_worded = max(sum(map(has_words, keys)), sum(map(has_words, there)), 1)
        if shared < limits.HALF * most_worded:
            return False
        for at, offset in pairs:
            source = written[at]
            if source and source.can_claim and gap[offset] in self._file.unexplained:
                self._file.claim(gap[offset], source, "in place")
        return True

    def _claim_altered(
        self,
        evidence: Evidence,
        written: Written,
        keys: list[bytes],
        place: _Place,
        is_present: bool,
    ) -> None:
        gap = place.gap
        fits_exactly = place.is_enclosed and len(gap) == len(written)
        if is_present or any(line and line.is_used and has_words(line.key) for line in written):
            self._claim_similar(
                written, gap, limits.SIMILAR_IN_PLACE if fits_exactly else limits.SIMILAR
            )
        elif not evidence.is_stale and (evidence.is_replaced or not evidence.is_committed):
            # One similar line in a discarded edit's place is chance, but most of its lines are not.
            is_alone = fits_exactly and len(written) == 1
            least = limits.SIMILAR_ALONE if is_alone else limits.SIMILAR_THROUGHOUT
            if _share_alike(keys, self._file.keys[gap.start : gap.stop], least) > limits.HALF:
                self._claim_similar(written, gap, least)

    def fill(self, evidence: Evidence, passage: Passage) -> None:
        """Look for the place of each stretch of a passage that has claimed nothing yet."""
        file, is_present = self._file, evidence.is_present
        unclaimed = (at for at, line in enumerate(passage.lines) if line and line.can_claim)
        for start, end in spans(unclaimed):
            written, keys = passage.lines[start:end], passage.keys[start:end]
            places = sorted(self._places(passage, range(start, end)), key=lambda p: -p.agreement)
            for place in places[: limits.GAPS_PER_STRETCH]:
                gap = place.gap
                is_same_text = keys == file.keys[gap.start : gap.stop]
                adjoins_a_claim = gap.start - 1 in file.claims or gap.stop in file.claims
                is_amid_the_edit = is_present and place.is_enclosed and adjoins_a_claim
                is_its_place = place.agreement > SHORT or is_amid_the_edit
                if not is_its_place and place.is_enclosed and not evidence.is_old:
                    is_its_place = self._claim_short(written, keys, gap)
                    is_present = is_present or is_its_place
                if not is_its_place and not (is_same_text and evidence.is_replaced):
                    continue
                if place.before or is_same_text:
                    self._claim_equal(written, 0, gap.start, step=1)
                if place.after:
                    self._claim_equal(written, len(written) - 1, gap.stop - 1, step=-1)
                self._claim_altered(evidence, written, keys, place, is_present)
