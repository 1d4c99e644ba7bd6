"""Evidence that has text: an agent's edit, or the noted lines of an earlier commit."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from agent_git.model import Edit, Verdict
from agent_git.text.align import Run, align
from agent_git.text.keys import keys
from agent_git.text.lines import join_lines, split_lines, with_lf

CONTEXT = 3


class Step(NamedTuple):
    """One replacement. An `overwrite` is of a whole file whose old text is not known."""

    style: Literal["lines", "fragment", "everywhere", "overwrite"]
    before: bytes
    after: bytes
    verdicts: Sequence[Verdict | None] | None = None  # from a note: for each line of `after`


class Writing:
    """The steps of one edit, and what matching has found out about them."""

    def __init__(
        self, name: str, path: str, time: float, verdict: Verdict, steps: Sequence[Step]
    ) -> None:
        self.name, self.path, self.time, self.verdict, self.steps = name, path, time, verdict, steps
        self.proposed: bytes | None = None
        self.moved_from: str | None = None
        self.remaining: Counter[int] | None = None  # checksums of what ancestors have not spent
        self.used_before = False  # an ancestor holds some of it
        self.stale = False  # the file has been committed since, without it
        self.committed = False  # a commit outside this history holds some of it
        self.late = False  # made after the commit's author date
        self.movable: Callable[[], bool] = lambda: False  # its lines may be in other files
        self.trusted = False  # a commit that this one is known to replace
        self.removes: set[bytes] = set()  # keys of lines that an agent took out
        self.marks: list[Mark] = []
        self.drafts: list[Draft] = []

    @property
    def blind(self) -> bool:
        return any(step.style == "overwrite" for step in self.steps)


class Mark:
    """One written line, which can be spent once."""

    __slots__ = ("key", "remover", "successors", "used", "verdict", "withdrawn", "writing")

    def __init__(self, key: bytes, verdict: Verdict, writing: Writing) -> None:
        self.key, self.verdict, self.writing = key, verdict, writing
        self.remover: Writing | None = None
        self.successors: list[Mark] = []  # the lines with words that the remover put in its place
        self.used = self.withdrawn = False

    @property
    def live(self) -> bool:
        return not self.used and not self.withdrawn


class Draft(NamedTuple):
    """A stretch of a file as an edit left it. Lines that no evidence wrote have no mark."""

    keys: list[bytes]
    marks: list[Mark | None]


def windows(
    shared: Sequence[Run], old_length: int, new_length: int
) -> Iterator[tuple[slice, slice]]:
    """Yield the old and new extent of each change, with its neighbours."""
    start, i, j = (0, 0), 0, 0
    changed = False
    for run in shared:
        changed = changed or (run.source, run.target) != (i, j)
        i, j = run.source + run.length, run.target + run.length
        if run.length > 2 * CONTEXT:
            if changed:
                yield slice(start[0], run.source + CONTEXT), slice(start[1], run.target + CONTEXT)
            start, changed = (i - CONTEXT, j - CONTEXT), False
    if changed or (i, j) != (old_length, new_length):
        yield slice(start[0], old_length), slice(start[1], new_length)


def encode(text: str) -> bytes:
    return with_lf(text.encode(errors="replace"))


def around(text: bytes, start: int, end: int) -> tuple[int, int]:
    """Widen part of a text to whole lines, and their neighbours."""
    start, end = start + 1, max(end - 1, 0)
    for _ in range(CONTEXT + 1):
        start = text.rfind(b"\n", 0, max(start - 1, 0)) + 1
        end = text.find(b"\n", end) + 1 or len(text)
    return start, end


def _shared_start(left: bytes, right: bytes) -> int:
    lengths = range(1, min(len(left), len(right)) + 1)
    return bisect_left(lengths, True, key=lambda length: not left.startswith(right[:length]))


def _changes(before: bytes, after: bytes) -> list[Step]:
    # Most edits are to a small part of a file, and only that part is worth splitting into lines.
    head = _shared_start(before, after)
    tail = _shared_start(before[head:][::-1], after[head:][::-1])
    start, end = around(before, head, len(before) - tail + 1)
    old = split_lines(before[start:end])
    new = split_lines(after[start : end + len(after) - len(before)])
    extents = windows(align(keys(old), keys(new)), len(old), len(new))
    return [Step("lines", join_lines(old[left]), join_lines(new[right])) for left, right in extents]


def steps_of(edit: Edit) -> list[Step]:
    """Reduce what a log says of an edit to the lines that it changed."""
    before = None if edit.before is None else encode(edit.before)
    if edit.after is not None and before is not None:
        return _changes(before, encode(edit.after))
    if edit.after is not None:
        return [Step("overwrite", b"", encode(edit.after))]
    steps, text = [], before
    for hunk in edit.hunks:
        old, new = encode(hunk.before), encode(hunk.after)
        if not hunk.fragment or not old:
            steps.append(Step("lines", old, new))
        else:
            steps.append(Step("everywhere" if hunk.everywhere else "fragment", old, new))
        if text is not None and hunk.fragment and old and old in text:
            text = text.replace(old, new, -1 if hunk.everywhere else 1)
        else:
            text = None
    return steps if before is None or text is None else _changes(before, text)
