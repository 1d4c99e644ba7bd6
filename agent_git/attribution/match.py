"""Matches writings with a commit's new lines. A false claim is worse than a miss."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_git.attribution.evidence import Draft, Mark, Writing
from agent_git.attribution.gaps import Gaps
from agent_git.attribution.replay import Replay, Sheet
from agent_git.attribution.similarity import distinctive
from agent_git.attribution.target import Target
from agent_git.lineage.align import Run
from agent_git.lineage.keys import SHORT, has_words
from agent_git.lineage.reflow import regroup

_MOSTLY = 0.8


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
            run = target.finder.longest(draft.keys, at, 0, near) if has_words(mark.key) else None
            if run:
                covered, near = run.source + run.length, run.target + run.length
                extent = slice(run.source, covered)
                lines = list(zip(draft.keys[extent], draft.marks[extent], strict=True))
                marks = [m for key, m in lines if m and m.live and has_words(key)]
                placed = any(has_words(key) and not (m and m.live) for key, m in lines)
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
    old = writing.stale or writing.used_before
    mostly = _share(writing, hits) >= 0.5
    # Two authors at one task share a line or two. They do not share three distinctive ones.
    certain = (mostly and not old) or sum(hit.distinct for hit in hits) >= 3
    free = len(target.free)
    for hit in hits:
        if certain or hit.placed or hit.distinct >= 2 or (mostly and len(hit.marks) > 1):
            target.claim_run(hit.draft, hit.run)
    return len(target.free) < free


def _claim_alone(writing: Writing, target: Target) -> None:
    """Claim a small remnant of an edit, unless it stands amid lines that someone else wrote."""
    hits = _hits(writing, target)
    covered = {line for hit in hits for _, line in hit.run.pairs()}
    alone: set[int] = set()
    for gap in target.gaps() if hits else ():
        worded = [line in covered for line in gap if has_words(target.keys[line])]
        if 2 * sum(worded) > len(worded):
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


def _claim_moved(writing: Writing, target: Target, home: Target | None) -> bool:
    """Claim what was moved to another file before the commit: whole, or as a long block."""
    hits = _hits(writing, target)
    whole = _share(writing, hits) >= _MOSTLY and not writing.used_before
    known = writing.trusted or (whole and sum(hit.distinct for hit in hits) >= 2)
    fresh = not writing.stale and (home is not None or _present(writing))
    free = len(target.free)
    for hit in hits:
        if known or hit.distinct >= (2 if fresh and _present(writing) else 5):
            target.claim_run(hit.draft, hit.run)
    return len(target.free) < free


def _took_effect(writing: Writing, settled: dict[str, bool]) -> bool:
    """Say whether a commit shows an edit as made. It may have been left unstaged instead."""
    worded = [mark for mark in writing.marks if has_words(mark.key)]
    if not worded:
        return not writing.late
    removed_again = any(mark.remover and settled.get(mark.remover.name) for mark in worded)
    return writing.used_before or removed_again or _present(writing)


def _withdraw(writing: Writing, effective: dict[str, bool]) -> None:
    for draft in writing.drafts:
        for mark in draft.marks:
            if mark and mark.remover:
                mark.withdrawn |= mark.remover is writing or effective.get(mark.remover.name, False)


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
    effective: dict[str, bool] = {}
    for writing in order:
        _withdraw(writing, effective)
        if target := targets.get(homes[writing.name]):
            # A second look finds what repeated lines hid from the first.
            if _claim_sure(writing, target):
                _claim_sure(writing, target)
            if target.free and (not writing.stale or _present(writing) or writing.trusted):
                _claim_reflowed(writing, target)
        effective[writing.name] = _took_effect(writing, effective)
    for writing, target in placed:
        if target.free and not writing.stale and not writing.used_before:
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
    for writing in writings if holders else ():
        home = homes[writing.name]
        live = (mark.key for mark in writing.marks if mark.live)
        votes = Counter(path for key in live for path in list(holders.get(key, ()))[:20])
        for path, _ in votes.most_common(4):
            if path != home and _claim_moved(writing, targets[path], targets.get(home)):
                yield writing, targets[path]


def remaining(writing: Writing, home: Target | None) -> tuple[Counter[bytes], bool] | None:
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
    counts = Counter(mark.key for mark in left)
    return (counts if any(map(has_words, counts)) else Counter()), used
