"""Reduces what a log says of an edit to the lines that it changed, with a few neighbours."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence

from agent_git.attribution.limits import CONTEXT
from agent_git.findings import Edit, EditText, Hunk, Replacement
from agent_git.text.align import Run, align
from agent_git.text.keys import keys
from agent_git.text.lines import join_lines, split_lines, with_lf


def encode(text: str) -> bytes:
    return with_lf(text.encode(errors="replace"))


def changed_parts(
    shared: Sequence[Run], old_length: int, new_length: int
) -> Iterator[tuple[slice, slice]]:
    """Given what two texts share, yield the old and new extent of each change with its context."""
    old_start = new_start = old_end = new_end = 0
    has_change = False
    for run in shared:
        has_change = has_change or (run.source, run.target) != (old_end, new_end)
        old_end, new_end = run.source + run.length, run.target + run.length
        if run.length > 2 * CONTEXT:  # long enough to part the changes on its two sides
            if has_change:
                yield slice(old_start, run.source + CONTEXT), slice(new_start, run.target + CONTEXT)
            old_start, new_start, has_change = old_end - CONTEXT, new_end - CONTEXT, False
    if has_change or (old_end, new_end) != (old_length, new_length):
        yield slice(old_start, old_length), slice(new_start, new_length)


def with_context(text: bytes, start: int, end: int) -> tuple[int, int]:
    """Widen part of a text to whole lines, and then by the lines around them."""
    start, end = start + 1, max(end - 1, 0)
    for _ in range(CONTEXT + 1):
        start = text.rfind(b"\n", 0, max(start - 1, 0)) + 1
        end = text.find(b"\n", end) + 1 or len(text)
    return start, end


def _common_start(left: bytes, right: bytes) -> int:
    lengths = range(1, min(len(left), len(right)) + 1)
    return bisect_left(lengths, True, key=lambda length: not left.startswith(right[:length]))


def _between(before: bytes, after: bytes) -> list[Replacement]:
    # Most edits are to a small part of a file, and only that part is worth splitting into lines.
    head = _common_start(before, after)
    tail = _common_start(before[head:][::-1], after[head:][::-1])
    start, end = with_context(before, head, len(before) - tail + 1)
    old = split_lines(before[start:end])
    new = split_lines(after[start : end + len(after) - len(before)])
    parts = changed_parts(align(keys(old), keys(new)), len(old), len(new))
    return [Replacement("lines", join_lines(old[was]), join_lines(new[now])) for was, now in parts]


def _from_hunk(hunk: Hunk) -> Replacement:
    old, new = encode(hunk.before), encode(hunk.after)
    if not hunk.fragment or not old:
        return Replacement("lines", old, new)
    return Replacement("everywhere" if hunk.everywhere else "fragment", old, new)


def _applied(text: bytes, replacements: Sequence[Replacement]) -> bytes | None:
    """Search and replace in a whole file, or return None if that is not all there is to do."""
    for each in replacements:
        if each.style == "lines" or each.before not in text:
            return None
        text = text.replace(each.before, each.after, -1 if each.style == "everywhere" else 1)
    return text


def _replacements(edit: Edit) -> list[Replacement]:
    if edit.after is not None:
        if edit.before is None:
            return [Replacement("overwrite", b"", encode(edit.after))]
        return _between(encode(edit.before), encode(edit.after))
    replacements = [_from_hunk(hunk) for hunk in edit.hunks]
    if edit.before is None:
        return replacements
    # With the whole file, a fragment's first and last lines can be completed.
    before = encode(edit.before)
    after = _applied(before, replacements)
    return replacements if after is None else _between(before, after)


def text_of(edit: Edit) -> EditText:
    return EditText(_replacements(edit), None if edit.proposed is None else encode(edit.proposed))
