"""Matches writings with a commit's new lines. A false claim is worse than a miss."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from agent_git.attribution.evidence import Draft, Mark, Writing
from agent_git.attribution.gaps import Gaps
from agent_git.attribution.replay import Replay, Sheet
from agent_git.attribution.target import Target
from agent_git.text.align import Run
from agent_git.text.keys import SHORT, has_words
from agent_git.text.reflow import regroup
from agent_git.text.similarity import distinctive

_MOSTLY = 0.8
_LONG = 20  # characters


class _Hit(NamedTuple):
    """A run of a draft that is in a file, and may or may not be there by chance."""

    draft: Draft
    run: Run
    marks: list[Mark]  # its live lines that have words
    placed: bool  # a neighbour that the edit did not write is there too

    @property
    def distinct(self) -> int:
        return sum(distinctive(mark.key) for mark in self.marks[:50])


def _hits(writing: Writing, target: Target) -> list[_Hit]:
    """Find a writing's runs in a file, longest first."""
    hits = []
    for draft in writing.drafts:
        covered = near = 0
        for at, mark in enumerate(draft.marks):
            if at < covered or not mark or not mark.live or mark.key not in target.finder:
                continue
            run = target.finder.longest(draft.keys, at, near) if has_words(mark.key) else None
            if run:
                covered, near = run.source + run.length, run.target + run.length
                extent = slice(run.source, covered)
                lines = list(zip(draft.keys[extent], draft.marks[extent], strict=True))
                marks = [m for key, m in lines if m and m.live and has_words(key)]
                placed = any(
                    has_words(key) and not (m and m.live) and line not in target.free
                    for line, (key, m) in enumerate(lines, run.target)
                )
                weight = sum(len(key) + 1 for key, _ in lines)
                if weight > SHORT or run.length == len(draft.keys):
                    hits.append(_Hit(draft, run, marks, placed))
    return sorted(hits, key=lambda hit: -hit.run.length)


def _share(writing: Writing, hits: Sequence[_Hit]) -> float:
    """How much of what a writing has left is in these hits, or already found."""
    hit = {id(mark) for one in hits for mark in one.marks}
    marks = [mark for mark in writing.marks if not mark.withdrawn and has_words(mark.key)]
    return sum(mark.used or id(mark) in hit for mark in marks) / len(marks) if marks else 1


def _present(writing: Writing) -> bool:
    return any(mark.used for mark in writing.marks)


def _claim_sure(writing: Writing, target: Target) -> bool:
    """Claim the runs that are no coincidence, and say whether there were any."""
    hits = _hits(writing, target)
    if not hits:
        return False
    mostly = _share(writing, hits) >= (_MOSTLY if writing.late else 0.5)
    # Two authors at one task share a line or two, but not three distinctive ones. An old edit
    # must fit better, since boilerplate is written again and again.
    if writing.stale or writing.used_before:
        sure = [hit for hit in hits if hit.placed or (mostly and len(hit.marks) > 1)]
        sure = hits if mostly and sum(hit.distinct for hit in sure) >= 3 else sure
    elif mostly or (not writing.late and sum(hit.distinct for hit in hits) >= 3):
        sure = hits
    else:
        sure = [hit for hit in hits if hit.placed or (hit.distinct >= 2 and not writing.late)]
    free = len(target.free)
    for hit in sure:
        target.claim_run(hit.draft, hit.run)
    return len(target.free) < free


def _claim_alone(writing: Writing, target: Target) -> None:
    """Claim a small remnant of an edit, unless it stands amid lines that someone else wrote."""
    hits = _hits(writing, target)
    old = writing.stale or writing.used_before or writing.late
    hits = [hit for hit in hits if not old or hit.distinct >= 2]
    covered = {line for hit in hits for _, line in hit.run.pairs()}
    alone: set[int] = set()
    for gap in target.gaps() if hits else ():
        worded = [line in covered for line in gap if has_words(target.keys[line])]
        if sum(worded) > (_MOSTLY if old else 0.5) * len(worded):
            alone.update(gap)
    for hit in hits:
        if any(line in alone for _, line in hit.run.pairs()):
            target.claim_run(hit.draft, hit.run)


def _claim_reflowed(writing: Writing, target: Target) -> None:
    marks = [mark for draft in writing.drafts for mark in (*draft.marks, None)]
    written = [mark.key if mark and mark.live else None for mark in marks]
    lines = [line for gap in target.gaps() for line in (*gap, None)] if any(written) else []
    for group in regroup(written, [None if line is None else target.keys[line] for line in lines]):
        if sum(len(written[i] or b"") for i in {i for i, _ in group}) >= SHORT:
            for i, j in group:
                if (mark := marks[i]) and (line := lines[j]) is not None:
                    target.claim(line, mark)


def _claim_moved(writing: Writing, target: Target, at_home: bool) -> bool:
    """Claim what was moved to another file before the commit: whole, or as a block."""
    if writing.late and not at_home:
        return False
    hits = [
        hit._replace(marks=[mark for mark in hit.marks if mark.writing is writing])
        for hit in _hits(writing, target)
    ]
    share = 0 if writing.used_before else _share(writing, hits)
    known = writing.trusted or (share >= _MOSTLY and sum(hit.distinct for hit in hits) >= 2)
    fresh = not writing.stale and (share >= _MOSTLY or at_home)
    free = len(target.free)
    for hit in hits:
        long = any(len(mark.key) >= _LONG and distinctive(mark.key) for mark in hit.marks[:50])
        if known or (fresh and long) or (share >= 1 / 3 and hit.distinct >= 5):
            target.claim_run(hit.draft, hit.run)
    return len(target.free) < free


def _withdraw(writing: Writing) -> None:
    """Drop lines that a later edit took out, unless that edit was left out of the commit."""
    gone: dict[int, bool] = {}  # lines removed together share their successors
    for draft in writing.drafts:
        for mark in draft.marks:
            if mark and mark.remover and not mark.remover.late:
                if id(mark.successors) not in gone:
                    absent = sum(successor.live for successor in mark.successors)
                    gone[id(mark.successors)] = 2 * absent <= len(mark.successors)
                mark.withdrawn |= mark.remover is writing or gone[id(mark.successors)]


def _homes(writings: Sequence[Writing], renames: Mapping[str, str]) -> dict[str, str]:
    """Map each writing to the path where its file ended up."""
    moves, homes = dict(renames), {}
    for writing in reversed(writings):
        homes[writing.name] = moves.get(writing.path, writing.path)
        if writing.moved_from:
            moves[writing.moved_from] = homes[writing.name]
    return homes


def match(
    writings: Sequence[Writing],
    targets: Mapping[str, Target],
    renames: Mapping[str, str],
    sheet_for: Callable[[str], Sheet],
) -> dict[str, str]:
    """Give the targets' lines their verdicts, from writings in time order. Returns their homes."""
    homes, replay, sheets = _homes(writings, renames), Replay(), dict[str, Sheet]()
    for writing in writings:
        path = homes[writing.name]
        if path not in sheets:
            sheets[path] = sheet_for(path)
        replay.play(writing, sheets[path])

    order = [w for late in (False, True) for w in reversed(writings) if w.late == late]
    placed = [(w, targets[homes[w.name]]) for w in order if homes[w.name] in targets]
    for writing in order:
        _withdraw(writing)
        if target := targets.get(homes[writing.name]):
            # A second look finds what repeated lines hid from the first.
            if _claim_sure(writing, target):
                _claim_sure(writing, target)
            if target.free and (not writing.stale or _present(writing) or writing.trusted):
                free = len(target.free)
                _claim_reflowed(writing, target)
                if 0 < len(target.free) < free:
                    _claim_sure(writing, target)
    for writing, target in placed:
        if target.free:
            _claim_alone(writing, target)
    placed += _moved(order, homes, targets)
    for target in targets.values():
        target.use_spares()
    gaps = {path: Gaps(target) for path, target in targets.items() if target.free}
    for writing, target in placed:
        for draft in writing.drafts if target.free else ():
            gaps[target.path].fill(writing, draft, _present(writing))
    return homes


def _moved(
    writings: Sequence[Writing], homes: Mapping[str, str], targets: Mapping[str, Target]
) -> Iterator[tuple[Writing, Target]]:
    holders: dict[bytes, dict[str, None]] = {}
    for path, target in targets.items():
        for line in target.free:
            if has_words(target.keys[line]):
                holders.setdefault(target.keys[line], {})[path] = None
    present = {writing.name for writing in writings if _present(writing)}
    for writing in writings if holders else ():
        home = homes[writing.name]
        live = (mark.key for mark in writing.marks if mark.live)
        votes = Counter(path for key in live for path in list(holders.get(key, ()))[:20])
        votes.pop(home, None)
        for path, _ in votes.most_common(4) if votes and writing.movable() else ():
            if _claim_moved(writing, targets[path], writing.name in present):
                yield writing, targets[path]


def remaining(writing: Writing, home: Target | None) -> tuple[Counter[int], bool] | None:
    """Return what a commit leaves of a writing, and whether it used any; None if untouched."""
    used = _present(writing)
    left = [mark for mark in writing.marks if mark.live]
    worded = [mark.key for mark in left if has_words(mark.key)]
    if home and worded and not used:
        # The same text was written twice, and the other copy took the credit.
        found = {home.keys[line] for line in home.found}
        if sum(key in found for key in worded) >= _MOSTLY * len(worded):
            left, used = [mark for mark in left if mark.key not in found], True
    # An overwrite does not show what it replaced, so that text may be safe in a stash.
    removed = any(m.withdrawn and not (m.remover and m.remover.blind) for m in writing.marks)
    if not used and not removed and not (home and (writing.blind or not writing.marks)):
        return None
    has_worded_left = any(has_words(mark.key) for mark in left)
    if writing.late and (not used or has_worded_left):
        return None  # after a rebase, it may belong to a commit that is still to come
    return Counter(crc32(mark.key) for mark in left if has_worded_left), used
