"""A parent's file, as the edits replayed so far have left it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from agent_git.attribution.evidence import Passage, WrittenLine
from agent_git.attribution.limits import SEARCHES
from agent_git.attribution.replacements import changed_parts, with_context
from agent_git.findings import Replacement
from agent_git.model import Struct, Verdict
from agent_git.text.align import Run, align, extend
from agent_git.text.keys import SHORT, file_keys, keys, text_keys
from agent_git.text.lines import join_lines, split_lines, with_lf


class Located(Struct):
    """A replacement of whole lines, and where in the file its old lines are."""

    old_keys: list[bytes]
    places: Sequence[int | None]  # None for an old line that the file does not have
    new_text: list[bytes]
    verdicts: Sequence[Verdict | None] | None  # from a note: one for each new line


class ReplayedFile:
    """Text that fits nowhere goes at the end, where later edits can still find it."""

    def __init__(self, parent: bytes, committed: bytes) -> None:
        self._text = split_lines(with_lf(parent))
        self._keys = file_keys(parent)
        self._committed = committed
        self.lines: list[WrittenLine | None] = [None] * len(self._text)
        self.accounted_for = set(self._keys)  # the parent's lines, and those that evidence wrote

    def _run_through(self, old: list[bytes], anchor: int) -> Run:
        """Find the longest run of `old` through one of its lines; of equals, the latest."""
        best, at = Run(anchor, 0, 0), -1
        with suppress(ValueError):  # the file has no further copy of the line
            for _ in range(SEARCHES):
                at = self._keys.index(old[anchor], at + 1)
                run = extend(old, self._keys, anchor, at)
                if run.length >= best.length:
                    best = run
                if run.length == len(old):
                    break
        return best

    def _places(self, old: list[bytes]) -> list[int | None]:
        """Say where each old line is. Someone may have changed the file around them."""
        places: list[int | None] = [None] * len(old)
        longest_first = sorted(range(len(old)), key=lambda at: -len(old[at]))
        for tried, anchor in enumerate(longest_first):
            is_too_short = tried > 0 and len(old[anchor]) < SHORT
            if places[anchor] is not None or is_too_short:
                continue
            gives_up = tried >= SEARCHES
            runs = align(old, self._keys) if gives_up else [self._run_through(old, anchor)]
            taken = set(places)
            for run in runs:
                for at, place in run.pairs():
                    if places[at] is None and place not in taken:
                        places[at] = place
            if gives_up:
                break
        return places

    def _rewritten(self, content: bytes) -> Iterator[Located]:
        """Yield what differs from a new whole text, last first so that places stay valid."""
        text = split_lines(content)
        parts = changed_parts(align(self._keys, keys(text)), len(self._keys), len(text))
        for was, now in reversed(list(parts)):
            yield Located(
                old_keys=self._keys[was],
                places=range(was.start, was.stop),
                new_text=text[now],
                verdicts=None,
            )

    def _as_whole_lines(self, fragment: Replacement) -> tuple[bytes, bytes]:
        """Complete a fragment's first and last lines, from this file or else from the commit."""
        text, found = join_lines(self._text), fragment.before
        at = text.find(found)
        if at < 0 and len(fragment.after) > SHORT:
            text, found = with_lf(self._committed), fragment.after
            at = text.find(found) if text.count(found) == 1 else -1
        if at < 0:
            return fragment.before, fragment.after
        start, end = with_context(text, at, at + len(found))
        head, tail = text[start:at], text[at + len(found) : end]
        return head + fragment.before + tail, head + fragment.after + tail

    def locate(self, replacement: Replacement) -> Iterator[Located]:
        style, before, after, verdicts = replacement
        if style == "overwrite":
            yield from self._rewritten(after)
        elif style == "everywhere" and before in (text := join_lines(self._text)):
            yield from self._rewritten(text.replace(before, after))
        else:
            if style != "lines":
                before, after = self._as_whole_lines(replacement)
            old = text_keys(before)
            yield Located(
                old_keys=old,
                places=self._places(old),
                new_text=split_lines(after),
                verdicts=verdicts,
            )

    def apply(self, located: Located, passage: Passage, kept: dict[int, int]) -> None:
        """Put a passage in the place of the old lines, of which it has `kept` some."""
        found = [place for place in located.places if place is not None]
        is_in_one_piece = found and list(located.places) == list(range(found[0], found[-1] + 1))
        if is_in_one_piece:
            span = slice(found[0], found[-1] + 1)
        else:
            removed = [p for at, p in enumerate(located.places) if p is not None and at not in kept]
            for place in sorted(removed, reverse=True):
                del self._text[place], self._keys[place], self.lines[place]
            span = slice(len(self._text), len(self._text))
        self._text[span] = located.new_text
        self._keys[span] = passage.keys
        self.lines[span] = passage.lines
