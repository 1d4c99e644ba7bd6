"""Finds runs of written lines in a committed file, and claims those that are no coincidence."""

from collections.abc import Sequence
from typing import NamedTuple

from agent_git.attribution import limits
from agent_git.attribution.committed_file import CommittedFile
from agent_git.attribution.evidence import Evidence, Passage, WrittenLine
from agent_git.model import Rule
from agent_git.text.align import Run
from agent_git.text.keys import SHORT, has_words
from agent_git.text.reflow import regroup
from agent_git.text.similarity import distinctive


class _Hit(NamedTuple):
    """A run of a passage that is in a file, and may or may not be there by chance."""

    passage: Passage
    run: Run
    lines: list[WrittenLine]  # those with words that can still claim
    is_in_place: bool  # an old neighbour that the edit shows is beside it in the file too

    @property
    def distinctive_keys(self) -> list[bytes]:
        judged = self.lines[: limits.LINES_JUDGED_IN_RUN]
        return [line.key for line in judged if distinctive(line.key)]

    @property
    def distinct(self) -> int:
        return len(self.distinctive_keys)


def _hit(passage: Passage, run: Run, file: CommittedFile) -> _Hit | None:
    """Describe a run, unless it is a part of its passage that is too short to mean anything."""
    lines, is_in_place, size = [], False, 0
    for at, line in run.pairs():
        key, written = passage.keys[at], passage.lines[at]
        size += len(key) + 1
        if not has_words(key):
            continue
        if written and written.can_claim:
            lines.append(written)
        elif line not in file.unexplained:
            is_in_place = True
    is_whole = run.length == len(passage.keys)
    return _Hit(passage, run, lines, is_in_place) if size > SHORT or is_whole else None


def _hits(evidence: Evidence, file: CommittedFile) -> list[_Hit]:
    """Find the runs of a piece of evidence in a file, longest first."""
    hits, finder = [], file.finder
    for passage in evidence.passages:
        searched_to = near = 0
        for at, written in enumerate(passage.lines):
            if at < searched_to or not written or not written.can_claim:
                continue
            if written.key not in finder or not has_words(written.key):
                continue
            if run := finder.longest(passage.keys, at, near):
                searched_to, near = run.source + run.length, run.target + run.length
                if hit := _hit(passage, run, file):
                    hits.append(hit)
    return sorted(hits, key=lambda hit: -hit.run.length)


def _share_found(evidence: Evidence, hits: Sequence[_Hit]) -> float:
    """The share of its lines with words that are in these hits, or have been found before."""
    in_hits = {line for hit in hits for line in hit.lines}
    lines = [line for line in evidence.lines if not line.is_withdrawn and has_words(line.key)]
    return sum(line.is_used or line in in_hits for line in lines) / len(lines) if lines else 1


def _distinct(hits: Sequence[_Hit]) -> int:
    return sum(hit.distinct for hit in hits)


def _claim(file: CommittedFile, hits: Sequence[_Hit], rule: Rule) -> bool:
    """Say whether the hits explained any line."""
    before = len(file.unexplained)
    for hit in hits:
        file.claim_run(hit.passage, hit.run, rule)
    return len(file.unexplained) < before


def _believable(evidence: Evidence, hits: list[_Hit]) -> list[_Hit]:
    needed = limits.MOSTLY if evidence.is_late else limits.HALF
    is_mostly_there = _share_found(evidence, hits) >= needed
    if evidence.is_old:  # it must fit better, since boilerplate is written again and again
        good = [h for h in hits if h.is_in_place or (is_mostly_there and len(h.lines) > 1)]
        return hits if is_mostly_there and _distinct(good) >= limits.DISTINCT_IN_EDIT else good
    if is_mostly_there:
        return hits
    if evidence.is_late:
        return [hit for hit in hits if hit.is_in_place]
    if _distinct(hits) >= limits.DISTINCT_IN_EDIT:
        return hits
    return [hit for hit in hits if hit.is_in_place or hit.distinct >= limits.DISTINCT_IN_RUN]


def claim_believable(evidence: Evidence, file: CommittedFile) -> bool:
    """Claim the runs that are no coincidence, and say whether there were any."""
    hits = _hits(evidence, file)
    return bool(hits) and _claim(file, _believable(evidence, hits), "as written")


def claim_rewrapped(evidence: Evidence, file: CommittedFile) -> bool:
    """Claim lines that a formatter has joined or split, and say whether there were any."""
    # None parts the passages and the gaps, so that no group of lines crosses from one to the next.
    written = [line for passage in evidence.passages for line in (*passage.lines, None)]
    written_keys = [line.key if line and line.can_claim else None for line in written]
    if not any(written_keys):
        return False
    lines = [line for gap in file.gaps() for line in (*gap, None)]
    line_keys = [None if line is None else file.keys[line] for line in lines]
    before = len(file.unexplained)
    for group in regroup(written_keys, line_keys):
        if sum(len(written_keys[i] or b"") for i in {i for i, _ in group}) >= SHORT:
            for i, j in group:
                if (source := written[i]) and (line := lines[j]) is not None:
                    file.claim(line, source, "rewrapped")
    return len(file.unexplained) < before


def claim_remnant(evidence: Evidence, file: CommittedFile) -> None:
    """Claim a small remnant of an edit, unless it stands amid lines that someone else wrote."""
    hits, needed = _hits(evidence, file), limits.HALF
    if evidence.is_old or evidence.is_late:
        hits = [hit for hit in hits if hit.distinct >= limits.DISTINCT_IN_RUN]
        needed = limits.MOSTLY
    if not hits:
        return
    covered = {line for hit in hits for _, line in hit.run.pairs()}
    filled: set[int] = set()
    for gap in file.gaps():
        worded = [line for line in gap if has_words(file.keys[line])]
        if len(covered.intersection(worded)) > needed * len(worded):
            filled.update(gap)
    _claim(file, [h for h in hits if any(line in filled for _, line in h.run.pairs())], "remnant")


def claim_moved(evidence: Evidence, file: CommittedFile, is_in_own_file: bool) -> bool:
    """Claim what was moved to another file, whole or as a block, and say whether any was."""
    if evidence.is_late and not is_in_own_file:
        return False
    hits = [
        hit._replace(lines=[line for line in hit.lines if line.evidence is evidence])
        for hit in _hits(evidence, file)
    ]
    share = 0 if evidence.is_partly_spent else _share_found(evidence, hits)
    is_moved_whole = share >= limits.MOSTLY
    if evidence.is_replaced or (is_moved_whole and _distinct(hits) >= limits.DISTINCT_IN_RUN):
        return _claim(file, hits, "moved")
    is_recent_work = not evidence.is_stale and (is_moved_whole or is_in_own_file)

    def is_believable(hit: _Hit) -> bool:
        if is_recent_work and any(len(key) >= limits.LONG_LINE for key in hit.distinctive_keys):
            return True
        return (
            share >= limits.SHARE_IN_MOVED_BLOCK and hit.distinct >= limits.DISTINCT_IN_MOVED_BLOCK
        )

    return _claim(file, list(filter(is_believable, hits)), "moved")
