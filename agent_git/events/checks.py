"""Runs each write's check exactly once: its outcome replaces it in one transaction."""

import json
import os
import time
from itertools import chain

from agent_git.events import edit_lines, writes
from agent_git.files import read_working_file
from agent_git.store.database import Index
from agent_git.store.events import Source, Write, pending
from agent_git.text.keys import checksums

_LEAST_LEEWAY_SECONDS = 5
_LEEWAY = 0.2  # of the delay: three minutes in fifteen


def _reason(index: Index, write: Write, due: float, closing: Source | None) -> Source | None:
    """Why a check runs now, if it does."""
    query = (
        "SELECT 1 FROM conversations WHERE agent = ? AND id = ? AND ended AND time BETWEEN ? AND ?"
    )
    if index.column(query, write.agent, write.conversation, write.written_at, due):
        return "quit"
    return "15min_check" if due <= time.time() else closing


def _working_text(write: Write) -> tuple[bool, bytes | None]:
    """Say whether the file exists, and read it if that is allowed."""
    name = os.path.join(write.root, os.fsdecode(write.path))
    try:
        return os.path.isfile(name), read_working_file("", os.path.realpath(name))
    except OSError:
        return True, None


def run(index: Index, store: Index, closing: Source | None = None) -> None:
    """Run the checks whose time has come; with `closing`, all the others too."""
    for write, due in pending(store):
        overwrite = writes.next_overwrite(index, write)
        source = "agent_rewrite" if overwrite else _reason(index, write, due, closing)
        if not source:
            continue
        stored = store.column("SELECT stretches FROM checks WHERE write = ?", write.id)[0]
        written = [edit_lines.Stretch(*stretch) for stretch in json.loads(stored)]
        seen = now = time.time()
        exists, text = _working_text(write)
        if overwrite:
            seen, lines = overwrite
        else:
            source = source if exists else "file_not_found"
            lines = None if text is None else checksums(text)
            written = [edit_lines.completed(stretch, text or b"") for stretch in written]
        texts = chain([text or b""], writes.texts(index, write, seen))
        kept = None if lines is None else edit_lines.retained(written, lines, texts)
        leeway = max(_LEAST_LEEWAY_SECONDS, _LEEWAY * (due - write.written_at))
        total = sum(len(stretch.added) for stretch in written)
        store.execute("DELETE FROM checks WHERE write = ?", (write.id,))
        store.execute(
            "INSERT INTO events (write, lines_retained, total_lines_checked, source, checked_at,"
            " on_time) VALUES (?, ?, ?, ?, ?, ?)",
            (write.id, kept, total, source, now, abs(seen - due) <= leeway),
        )
