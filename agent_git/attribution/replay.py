"""Replays edits on the parent's files, to tell the lines that each wrote from those it kept."""

from collections import Counter
from collections.abc import Iterator, Sequence
from zlib import crc32

from agent_git.attribution import limits
from agent_git.attribution.evidence import Evidence, Passage, WrittenLine
from agent_git.attribution.replayed_file import Located, ReplayedFile
from agent_git.model import Struct, Verdict
from agent_git.text.align import align
from agent_git.text.keys import SHORT, has_words, keys, text_keys
from agent_git.text.reflow import regroup
from agent_git.text.similarity import similarity

Added = dict[int, None]  # the positions in a passage of its added lines, as an ordered set


class _Cut(Struct):
    """A removed line, which an edit may put back elsewhere."""

    key: bytes
    written: WrittenLine | None
    is_foreign: bool  # neither the parent's nor any evidence's, so someone's uncommitted line


class _Clipboard:
    """The lines that edits have removed. Whoever moves a line, it keeps its origin."""

    def __init__(self) -> None:
        self._cuts: list[_Cut | None] = []  # None parts the runs, and replaces a pasted line
        self._position: dict[bytes, int] = {}

    def __bool__(self) -> bool:
        return bool(self._position)

    def clear(self) -> None:
        self._position.clear()

    def add(self, cuts: Sequence[_Cut | None]) -> None:
        for at, cut in enumerate(cuts, len(self._cuts)):
            if cut and len(cut.key) >= SHORT and (cut.written or cut.is_foreign):
                self._position[cut.key] = at
        self._cuts += (*cuts, None)

    def take_pasted(self, passage: Passage, added: Added) -> Iterator[tuple[int, _Cut]]:
        """Take the lines that were cut earlier out of `added`, and yield each with its cut."""
        for first in list(added):
            if first not in added or (start := self._position.get(passage.keys[first])) is None:
                continue
            # From a line that is long enough to recognise, go forwards and then backwards.
            for line, at, step in ((first, start, 1), (first - 1, start - 1, -1)):
                while line in added and (cut := self._cuts[at]) and cut.key == passage.keys[line]:
                    self._cuts[at] = None
                    del added[line]
                    yield line, cut
                    line, at = line + step, at + step


def _as_accepted(verdict: Verdict, key: bytes, proposed: list[bytes]) -> Verdict | None:
    """Judge a line of an edit that a person altered before accepting it."""
    # A proposed fragment may begin inside a line.
    if key in proposed or (proposed and proposed[0] and key.endswith(proposed[0])):
        return verdict
    compared = proposed[: limits.PROPOSED_LINES_COMPARED]
    if any(similarity(key, line) >= limits.SIMILAR_TO_PROPOSAL for line in compared):
        return verdict._replace(kind="mixed")
    return None


def _link_successors(
    old_lines: Sequence[WrittenLine | None], passage: Passage, kept: dict[int, int]
) -> None:
    """Tell each removed line what was written in its place, between the lines that were kept."""
    old_start = new_start = 0
    for old_end, new_end in (*kept.items(), (len(old_lines), len(passage.keys))):
        if old_start < old_end:
            in_place = passage.lines[new_start:new_end]
            successors = [line for line in in_place if line and has_words(line.key)]
            for line in filter(None, old_lines[old_start:old_end]):
                line.successors = successors
        old_start, new_start = old_end + 1, new_end + 1


class Replay:
    """Give it evidence in time order, and it fills in each one's lines and passages."""

    def __init__(self) -> None:
        self._clipboard = _Clipboard()

    def _compare(
        self,
        evidence: Evidence,
        file: ReplayedFile,
        located: Located,
        old_lines: Sequence[WrittenLine | None],
    ) -> tuple[Passage, Added, dict[int, int]]:
        """Return a replacement's passage, the lines that it added, and where it kept old ones."""
        passage = Passage(keys=keys(located.new_text), lines=[None] * len(located.new_text))
        added, kept = dict.fromkeys(range(len(passage.keys))), {}
        for run in align(located.old_keys, passage.keys):
            for old, new in run.pairs():
                # A line that a note has a verdict for is one that its commit added.
                if not located.verdicts or not located.verdicts[new]:
                    passage.lines[new], kept[old] = old_lines[old], new
                    del added[new]
        cuts: list[_Cut | None] = [None] * len(old_lines)
        for old, (key, written) in enumerate(zip(located.old_keys, old_lines, strict=True)):
            if old not in kept:
                is_known = key in file.accounted_for or (written and not written.is_withdrawn)
                cuts[old] = _Cut(key=key, written=written, is_foreign=not is_known)
                if written:
                    written.remover = evidence
        if located.verdicts is None and any(cuts):
            evidence.removed.update(cut.key for cut in cuts if cut)
            self._drop_rewrapped_foreign_lines(cuts, passage, added)
            self._clipboard.add(cuts)
        return passage, added, kept

    @staticmethod
    def _drop_rewrapped_foreign_lines(
        cuts: Sequence[_Cut | None], passage: Passage, added: Added
    ) -> None:
        """An agent that only rewraps a person's uncommitted lines has not written them."""
        theirs = [cut.key if cut and cut.is_foreign else None for cut in cuts]
        if any(theirs):
            ours = [key if line in added else None for line, key in enumerate(passage.keys)]
            for group in regroup(theirs, ours):
                for _, line in group:
                    added.pop(line, None)

    def _keep_origins_of_pasted_lines(self, passage: Passage, added: Added) -> None:
        for line, cut in self._clipboard.take_pasted(passage, added):
            if not (pasted := passage.lines[line]):
                continue
            if cut.written and not cut.written.is_withdrawn:
                pasted.verdict = cut.written.verdict
            else:
                pasted.is_withdrawn = True  # it is someone else's line, merely moved

    def play(self, evidence: Evidence, file: ReplayedFile) -> None:
        unspent = None if evidence.remaining is None else Counter(evidence.remaining)
        proposed = None if evidence.proposed is None else text_keys(evidence.proposed)
        played = []
        for replacement in evidence.replacements:
            for located in file.locate(replacement):
                old_lines = [None if at is None else file.lines[at] for at in located.places]
                passage, added, kept = self._compare(evidence, file, located, old_lines)
                for line in added:
                    key = passage.keys[line]
                    verdict = located.verdicts[line] if located.verdicts else evidence.verdict
                    if verdict and proposed is not None:
                        verdict = _as_accepted(verdict, key, proposed)
                    if verdict and _take(unspent, key):
                        passage.lines[line] = written = WrittenLine(key, verdict, evidence)
                        evidence.lines.append(written)
                _link_successors(old_lines, passage, kept)
                file.apply(located, passage, kept)
                evidence.passages.append(passage)
                played.append((passage, added))
        # One edit may paste in its first replacement what it cuts in its last.
        if self._clipboard:
            for passage, added in played:
                self._keep_origins_of_pasted_lines(passage, added)
        file.accounted_for.update(line.key for line in evidence.lines if not line.is_withdrawn)
        if evidence.is_old:  # it was made on another text, so what it cut may not have been there
            self._clipboard.clear()


def _take(unspent: Counter[int] | None, key: bytes) -> bool:
    """Say whether ancestors have left a copy of a written line, and if so count it as taken."""
    if unspent is None:
        return True
    unspent[crc32(key)] -= 1
    return unspent[crc32(key)] >= 0
