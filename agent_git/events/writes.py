"""Turns the index's edits into events, and sets a check for each."""

import time
from collections.abc import Iterable

from agent_git.events import edit_lines
from agent_git.git.paths import matches
from agent_git.store.edits import StoredEdit
from agent_git.store.events import Events
from agent_git.store.index import Index


def _left_by(index: Index, edit: StoredEdit) -> list[int] | None:
    """The checksums of the whole file as an edit left it, if the log tells."""
    text = index.edits.text(edit)
    return (
        edit_lines.file_after(index.edits.earlier_lines(edit), text.replacements) if text else None
    )


def _had_command_between(index: Index, earlier: StoredEdit, edit: StoredEdit) -> bool:
    """Say whether an agent's command may have written the file between two edits."""
    return any(
        command.time > earlier.time
        and command.root == edit.root
        and matches(edit.path, command.pattern)
        for command in index.possible_edits.between(earlier.time, edit.time)
    )


def _measure(index: Index, edit: StoredEdit) -> tuple[list[edit_lines.Stretch], int | None]:
    """Return what an edit wrote, and how many lines others had added since the previous one."""
    text, before = index.edits.text(edit), index.edits.earlier_lines(edit)
    replacements = text.replacements if text else []
    previous = index.edits.previous(edit)
    left = _left_by(index, previous) if previous else None
    by_user = 0 if before == [] else None  # nobody has added to a file that is new
    if before and previous and left is not None:
        count = len(edit_lines.added(left, before))
        by_user = None if count and _had_command_between(index, previous, edit) else count
    if before is None and replacements and replacements[0].style == "overwrite":
        before = left  # the best guess at what was overwritten
    return edit_lines.stretches(before, replacements), by_user


def record(
    index: Index, events: Events, edits: Iterable[StoredEdit], since: float, delay: float
) -> None:
    """Record the edits that have no event yet. Those made from `since` on get a check."""
    with events.writing():
        for edit in edits:
            write = events.add_write(edit.call, edit.root, edit.path)
            if not write:
                continue
            written, by_user = _measure(index, edit)
            events.add_first_event(write, sum(len(stretch.added) for stretch in written), by_user)
            # Some logs round their times down to the second.
            if edit.time >= since or edit.time == since // 1:
                events.add_check(write, min(edit.time, time.time()) + delay, written)
