"""Matches evidence with a commit's new lines, in passes, of which the surest comes first."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from zlib import crc32

from agent_git.attribution import limits, runs
from agent_git.attribution.committed_file import CommittedFile
from agent_git.attribution.evidence import Evidence
from agent_git.attribution.replay import Replay
from agent_git.attribution.replayed_file import ReplayedFile
from agent_git.text.keys import has_words


class Matching:
    """The state that the passes share."""

    def __init__(
        self,
        evidence: Sequence[Evidence],
        files: Mapping[str, CommittedFile],
        renames: Mapping[str, str],
    ) -> None:
        self.files = files
        self.final_path = _final_paths(evidence, renames)
        # The newest edit goes first, since its text is the likeliest to have been committed.
        newest_first = evidence[::-1]
        self.evidence = sorted(newest_first, key=lambda each: each.is_late)
        # Each piece of evidence with each file that it may have lines in.
        self.pairs = [(each, file) for each in self.evidence if (file := self.own_file(each))]

    def own_file(self, evidence: Evidence) -> CommittedFile | None:
        return self.files.get(self.final_path[evidence])


def _final_paths(evidence: Sequence[Evidence], renames: Mapping[str, str]) -> dict[Evidence, str]:
    """Follow each edit's file through later moves, to the path that it has in the commit."""
    moves, paths = dict(renames), {}
    for each in reversed(evidence):
        paths[each] = moves.get(each.path, each.path)
        if each.moved_from:
            moves[each.moved_from] = paths[each]
    return paths


def _withdraw_removed(evidence: Evidence) -> None:
    """Withdraw the lines that a later edit took out, unless the commit lacks that edit."""
    is_gone: dict[int, bool] = {}  # lines that were removed together share their successors
    for passage in evidence.passages:
        for line in passage.lines:
            if not line or not line.remover or line.remover.is_late:
                continue
            group = id(line.successors)
            if group not in is_gone:
                absent = sum(successor.can_claim for successor in line.successors)
                is_gone[group] = absent <= limits.HALF * len(line.successors)
            if line.remover is evidence or is_gone[group]:
                line.is_withdrawn = True


def as_written(matching: Matching) -> None:
    """Claim lines that are in their own file as they were written, or only rewrapped.

    Both rules run for one edit before the next, because whether an edit's lines were taken out
    again turns on all that the later edits have claimed.
    """
    for evidence in matching.evidence:
        _withdraw_removed(evidence)
        file = matching.own_file(evidence)
        if not file:
            continue
        if runs.claim_believable(evidence, file):
            runs.claim_believable(evidence, file)  # repeated lines may have hidden others
        is_likely = not evidence.is_stale or evidence.is_present or evidence.is_replaced
        if file.unexplained and is_likely and runs.claim_rewrapped(evidence, file):
            runs.claim_believable(evidence, file)  # more of the edit is now known to be there


def remnants(matching: Matching) -> None:
    """Claim what is left of a mostly discarded edit, once surer claims show what surrounds it."""
    for evidence, file in matching.pairs:
        if file.unexplained:
            runs.claim_remnant(evidence, file)


def moved(matching: Matching) -> None:
    """Claim text that was moved to another file before the commit."""
    holders: dict[bytes, dict[str, None]] = {}
    for path, file in matching.files.items():
        for line in file.unexplained:
            if has_words(file.keys[line]):
                holders.setdefault(file.keys[line], {})[path] = None
    if not holders:
        return
    in_own_file = {evidence for evidence in matching.evidence if evidence.is_present}
    for evidence in matching.evidence:
        votes = Counter[str]()
        for written in evidence.lines:
            if written.can_claim and written.key in holders:
                votes.update(list(holders[written.key])[: limits.FILES_PER_LINE])
        votes.pop(matching.final_path[evidence], None)
        if votes and evidence.has_left():
            for path, _ in votes.most_common(limits.FILES_PER_MOVE):
                if runs.claim_moved(evidence, matching.files[path], evidence in in_own_file):
                    matching.pairs.append((evidence, matching.files[path]))


def repeated(matching: Matching) -> None:
    """Where git's diff calls the written copy of a repeated line old, claim its new one."""
    for file in matching.files.values():
        if not file.diffed_as_old:
            continue
        waiting = [*file.shown_as_old, *(line + step for line in file.claims for step in (-1, 1))]
        for line in waiting:  # grows by the neighbours of each line that is claimed
            if line in file.unexplained and file.diffed_as_old.get(file.keys[line]):
                file.claim(line, file.diffed_as_old[file.keys[line]].pop(), "repeated")
                waiting += (line - 1, line + 1)


def in_place(matching: Matching) -> None:
    """Claim short lines, and lines that a person has altered, by the neighbours around them."""
    unfinished = [(evidence, file) for evidence, file in matching.pairs if file.unexplained]
    if not unfinished:
        return
    from agent_git.attribution.in_place import Gaps  # many commits leave nothing to explain

    gaps = {file: Gaps(file) for file in {file for _, file in unfinished}}
    for evidence, file in unfinished:
        if file.unexplained:
            for passage in evidence.passages:
                gaps[file].fill(evidence, passage)


PASSES = (as_written, remnants, moved, repeated, in_place)


def match(
    evidence: Sequence[Evidence],
    files: Mapping[str, CommittedFile],
    renames: Mapping[str, str],
    replayed_file: Callable[[str], ReplayedFile],
) -> Matching:
    """Put claims on the files' lines, given evidence in time order."""
    matching = Matching(evidence, files, renames)
    replay = Replay()
    replayed = dict[str, ReplayedFile]()
    for each in evidence:
        path = matching.final_path[each]
        if path not in replayed:
            replayed[path] = replayed_file(path)
        replay.play(each, replayed[path])
    for one_pass in PASSES:
        one_pass(matching)
    return matching


def what_is_left(
    evidence: Evidence, own_file: CommittedFile | None
) -> tuple[Counter[int], bool] | None:
    """Return the checksums that later commits may still claim, and whether this one used any.

    None means that this commit says nothing about the evidence.
    """
    is_used = evidence.is_present
    left = [line.key for line in evidence.lines if line.can_claim]
    worded = list(filter(has_words, left))
    if own_file and worded and not is_used:
        # If the same text was written twice, the other copy has taken the credit.
        claimed = {own_file.keys[line] for line in own_file.claims}
        if sum(key in claimed for key in worded) >= limits.MOSTLY * len(worded):
            left, is_used = [key for key in left if key not in claimed], True
    # An overwrite does not show what it replaced, so that text may be safe in a stash.
    is_taken_out = any(
        line.is_withdrawn and not (line.remover and line.remover.is_overwrite)
        for line in evidence.lines
    )
    # An overwrite or a mere deletion has had its effect once its file is committed.
    is_settled = own_file and (evidence.is_overwrite or not evidence.lines)
    if not (is_used or is_taken_out or is_settled):
        return None
    has_words_left = any(map(has_words, left))
    if evidence.is_late and (not is_used or has_words_left):
        return None  # after a rebase, it may belong to a commit that is still to come
    return (Counter(map(crc32, left)) if has_words_left else Counter()), is_used
