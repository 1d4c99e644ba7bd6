"""Runs each write's check exactly once: its outcome replaces it in one transaction."""

import os
import time
from collections.abc import Iterator

from agent_git.events import edit_lines
from agent_git.files import read_working_file
from agent_git.store.edits import StoredEdit
from agent_git.store.events import CheckReason, Events, Write, is_same_call
from agent_git.store.index import Index
from agent_git.text.keys import checksums

# A check is on time if it sees the file within this share of the delay, or these few seconds.
_LEEWAY = 0.2
_LEAST_LEEWAY_SECONDS = 5


def _next_overwrite(index: Index, write: Write) -> StoredEdit | None:
    at_once = index.edits.made_at(write.path, write.root, write.call.time)
    own = next((edit.id for edit in at_once if is_same_call(edit.call, write.call)), None)
    return index.edits.next_overwrite(write.path, write.root, write.call.time, own)


def _reason(
    index: Index, write: Write, due: float, closing: CheckReason | None
) -> CheckReason | None:
    """Say why a check runs now, if it does, for a file that has not been overwritten."""
    if index.logs.has_ended(write.call.agent, write.call.conversation, write.call.time, due):
        return "quit"
    return "15min_check" if due <= time.time() else closing


def _working_text(write: Write) -> tuple[bool, bytes | None]:
    """Say whether the file exists, and read it if that is allowed."""
    name = os.path.join(write.root, write.path)
    try:
        return os.path.isfile(name), read_working_file("", os.path.realpath(name))
    except OSError:
        return True, None


def _texts(index: Index, write: Write, working: bytes, seen: float) -> Iterator[bytes]:
    """Yield all text that may spell out the lines, of which a check holds only checksums."""
    yield working
    for edit in index.edits.made_at(write.path, write.root, write.call.time, seen):
        if text := index.edits.text(edit):
            for replacement in text.replacements:
                yield from (replacement.before, replacement.after)


def _run(
    index: Index, events: Events, write: Write, due: float, closing: CheckReason | None
) -> None:
    overwrite = _next_overwrite(index, write)
    reason = "agent_rewrite" if overwrite else _reason(index, write, due, closing)
    if not reason:
        return
    written = [edit_lines.Stretch(*stretch) for stretch in events.stretches(write)]
    now = time.time()
    exists, text = _working_text(write)
    if overwrite:  # the file counts as it was just before
        seen, lines = overwrite.time, index.edits.earlier_lines(overwrite)
    else:
        reason = reason if exists else "file_not_found"
        seen, lines = now, None if text is None else checksums(text)
        written = [edit_lines.completed(stretch, text or b"") for stretch in written]
    texts = _texts(index, write, text or b"", seen)
    retained = None if lines is None else edit_lines.retained(written, lines, texts)
    total = sum(len(stretch.added) for stretch in written)
    leeway = max(_LEAST_LEEWAY_SECONDS, _LEEWAY * (due - write.call.time))
    events.finish_check(write, retained, total, reason, now, on_time=abs(seen - due) <= leeway)


def run_due(index: Index, events: Events, closing: CheckReason | None = None) -> None:
    """Run the checks that are due. With `closing`, run all the others too, for that reason."""
    with events.writing():
        for check in events.pending():
            _run(index, events, check.write, check.due, closing)
