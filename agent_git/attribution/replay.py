"""Replays edits on the parent's files, to learn which lines each one wrote and removed."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from agent_git.attribution.evidence import Draft, Mark, Step, Writing, around, windows
from agent_git.model import Verdict
from agent_git.text.align import Run, align, extend
from agent_git.text.keys import SHORT, file_keys, has_words, keys
from agent_git.text.lines import split_lines, with_lf
from agent_git.text.reflow import regroup
from agent_git.text.similarity import similarity

_SEARCHES = 60  # lines looked for, and places tried for each, before a diff is cheaper


class _Piece(NamedTuple):
    """A replacement of whole lines, and where its old lines are in the sheet."""

    old: list[bytes]  # keys
    text: list[bytes]
    places: list[int | None]
    verdicts: list[Verdict | None] | None


class Sheet:
    """A file as the evidence so far has left it. Text that fits nowhere goes at its end."""

    def __init__(self, parent: bytes, committed: bytes) -> None:
        self.text = split_lines(with_lf(parent))
        self.keys = file_keys(parent)
        self.marks: list[Mark | None] = [None] * len(self.text)
        self.known = set(self.keys)  # the parent's lines, and those that evidence wrote
        self._committed = committed

    def _run_through(self, old: list[bytes], anchor: int) -> Run:
        """Find the longest run of `old` through one of its lines; of equals, the latest."""
        best, at = Run(anchor, 0, 0), -1
        with suppress(ValueError):
            for _ in range(_SEARCHES):
                at = self.keys.index(old[anchor], at + 1)
                run = extend(old, self.keys, anchor, at)
                best = run if run.length >= best.length else best
                if run.length == len(old):
                    break
        return best

    def _fit(self, old: list[bytes]) -> list[int | None]:
        """Say where each old line is. Someone may have changed the file around them."""
        places: list[int | None] = [None] * len(old)
        for tried, anchor in enumerate(sorted(range(len(old)), key=lambda at: -len(old[at]))):
            if places[anchor] is None and (not tried or len(old[anchor]) >= SHORT):
                runs = (
                    [self._run_through(old, anchor)] if tried < _SEARCHES else align(old, self.keys)
                )
                taken = set(places)
                for i, j in (pair for run in runs for pair in run.pairs()):
                    if places[i] is None and j not in taken:
                        places[i] = j
                if tried >= _SEARCHES:
                    break
        return places

    def _rewritten(self, text: list[bytes]) -> Iterator[_Piece]:
        """Yield what differs from a new whole text, last first so that places stay valid."""
        extents = windows(align(self.keys, keys(text)), len(self.keys), len(text))
        for left, right in reversed(list(extents)):
            yield _Piece(self.keys[left], text[right], list(range(left.start, left.stop)), None)

    def _whole_lines(self, step: Step) -> tuple[bytes, bytes]:
        """Complete a fragment's first and last lines, from the sheet or else from the commit."""
        sheet = b"\n".join((*self.text, b""))
        at, text, found = sheet.find(step.before), sheet, step.before
        if at < 0 and len(step.after) > SHORT:
            text, found = with_lf(self._committed), step.after
            at = text.find(found) if text.count(found) == 1 else -1
        if at < 0:
            return step.before, step.after
        start, end = around(text, at, at + len(found))
        head, tail = text[start:at], text[at + len(found) : end]
        return head + step.before + tail, head + step.after + tail

    def pieces(self, step: Step) -> Iterator[_Piece]:
        if step.style == "overwrite":
            yield from self._rewritten(split_lines(step.after))
            return
        if step.style == "everywhere" and step.before in (sheet := b"\n".join((*self.text, b""))):
            yield from self._rewritten(split_lines(sheet.replace(step.before, step.after)))
            return
        before, after = step[1:3] if step.style == "lines" else self._whole_lines(step)
        old = keys(split_lines(before))
        verdicts = None if step.verdicts is None else list(step.verdicts)
        yield _Piece(old, split_lines(after), self._fit(old), verdicts)

    def put(self, piece: _Piece, draft: Draft, kept: dict[int, int]) -> None:
        places = [place for place in piece.places if place is not None]
        if places and piece.places == list(range(places[0], places[-1] + 1)):
            span = slice(places[0], places[-1] + 1)
        else:
            cut = (p for at, p in enumerate(piece.places) if p is not None and at not in kept)
            for place in sorted(cut, reverse=True):
                del self.text[place], self.keys[place], self.marks[place]
            span = slice(len(self.text), len(self.text))
        self.text[span], self.keys[span], self.marks[span] = piece.text, draft.keys, draft.marks


class _Cut(NamedTuple):
    """A removed line, which an edit may put back elsewhere."""

    key: bytes
    mark: Mark | None
    foreign: bool  # neither the parent's nor written by any evidence: someone's uncommitted line


class Replay:
    """Give it writings in time order; it fills in their marks and drafts."""

    def __init__(self) -> None:
        self._cuts: list[_Cut | None] = []
        self._cut_at: dict[bytes, int] = {}

    def _cut(self, cuts: list[_Cut | None]) -> None:
        for at, cut in enumerate(cuts, len(self._cuts)):
            if cut and len(cut.key) >= SHORT and (cut.mark or cut.foreign):
                self._cut_at[cut.key] = at
        self._cuts += (*cuts, None)

    def _pasted(self, draft: Draft, written: dict[int, None]) -> Iterator[tuple[int, _Cut]]:
        """Find written lines that were cut earlier: whoever moves a line, it keeps its origin."""
        for line in list(written):
            start = self._cut_at.get(draft.keys[line]) if line in written else None
            for step, skip in ((1, 0), (-1, 1)) if start is not None else ():
                assert start is not None
                j, at = line - skip, start - skip
                while j in written and (cut := self._cuts[at]) and cut.key == draft.keys[j]:
                    self._cuts[at] = None
                    del written[j]
                    yield j, cut
                    j, at = j + step, at + step

    def _compare(
        self, writing: Writing, sheet: Sheet, piece: _Piece
    ) -> tuple[Draft, dict[int, None], dict[int, int]]:
        """Return a piece's draft, the lines that it wrote, and where it kept old lines."""
        draft = Draft(keys(piece.text), [None] * len(piece.text))
        marks = [None if place is None else sheet.marks[place] for place in piece.places]
        written, kept = dict.fromkeys(range(len(draft.keys))), {}
        for run in align(piece.old, draft.keys):
            for i, j in run.pairs():
                if not piece.verdicts or not piece.verdicts[j]:
                    draft.marks[j] = marks[i]
                    kept[i] = j
                    del written[j]
        cuts = [
            None
            if i in kept
            else _Cut(key, marks[i], key not in sheet.known and not _own(marks[i]))
            for i, key in enumerate(piece.old)
        ]
        for cut in filter(None, cuts):
            if cut.mark:
                cut.mark.remover = writing
        if piece.verdicts is None and len(kept) < len(cuts):
            writing.removes.update(cut.key for cut in cuts if cut)
            theirs = [cut.key if cut and cut.foreign else None for cut in cuts]
            if any(theirs):
                ours = [key if j in written else None for j, key in enumerate(draft.keys)]
                for _, j in (pair for group in regroup(theirs, ours) for pair in group):
                    written.pop(j, None)
            self._cut(cuts)
        return draft, written, kept

    def play(self, writing: Writing, sheet: Sheet) -> None:
        budget = None if writing.remaining is None else Counter(writing.remaining)
        proposed = None if writing.proposed is None else keys(split_lines(writing.proposed))
        applied = []
        for step in writing.steps:
            for piece in sheet.pieces(step):
                draft, written, kept = self._compare(writing, sheet, piece)
                for j in written:
                    key = draft.keys[j]
                    verdict = piece.verdicts[j] if piece.verdicts else writing.verdict
                    if verdict and proposed is not None:
                        verdict = _as_accepted(verdict, key, proposed)
                    if verdict and (budget is None or budget[crc32(key)] > 0):
                        draft.marks[j] = mark = Mark(key, verdict, writing)
                        writing.marks.append(mark)
                        if budget is not None:
                            budget[crc32(key)] -= 1
                _link_successors(sheet, piece, draft, kept)
                sheet.put(piece, draft, kept)
                applied.append((draft, written))
                writing.drafts.append(draft)
        for draft, written in applied if self._cut_at else ():
            for j, cut in self._pasted(draft, written):
                if (pasted := draft.marks[j]) and cut.mark and not cut.mark.withdrawn:
                    pasted.verdict = cut.mark.verdict
                elif pasted:
                    pasted.withdrawn = True  # someone else's line, merely moved
        sheet.known.update(mark.key for mark in writing.marks if not mark.withdrawn)
        if writing.stale or writing.used_before:  # it was made on another text than this parent's
            self._cut_at.clear()


def _own(mark: Mark | None) -> bool:
    return mark is not None and not mark.withdrawn


def _link_successors(sheet: Sheet, piece: _Piece, draft: Draft, kept: dict[int, int]) -> None:
    """Tell each removed line what was written in its place."""
    i = j = 0
    for next_i, next_j in (*kept.items(), (len(piece.old), len(draft.keys))):
        if i < next_i:
            successors = [mark for mark in draft.marks[j:next_j] if mark and has_words(mark.key)]
            for place in piece.places[i:next_i]:
                if place is not None and (mark := sheet.marks[place]):
                    mark.successors = successors
        i, j = next_i + 1, next_j + 1


def _as_accepted(verdict: Verdict, key: bytes, proposed: list[bytes]) -> Verdict | None:
    """Judge a line of an edit that a person altered before accepting it."""
    # A proposed fragment may begin inside a line.
    if key in proposed or (proposed and proposed[0] and key.endswith(proposed[0])):
        return verdict
    if any(similarity(key, line) >= 0.6 for line in proposed[:500]):
        return verdict._replace(kind="mixed")
    return None
