"""What a command has changed, in a few lines. The caller makes each one safe as it prints it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agent_git.results import Counts
from agent_git.text.words import plural
from agent_git.views import summary

if TYPE_CHECKING:  # each command needs only its own
    from agent_git.actions.annotate import Annotated
    from agent_git.actions.mark import Marked
    from agent_git.actions.transfer import Fetched, Pushed, Sent
    from agent_git.install.setup import SetUp


def _kinds(counts: Counts) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.by_kind().items() if count)


def marked(done: Marked, kind: str, places: Sequence[str], ranges: Sequence[str]) -> Iterator[str]:
    for file in done.files:
        if file.before.total:
            count = plural(file.before.total, "line")
            yield f"{file.path}: {count} marked {kind}; before: {_kinds(file.before)}"
    revision = ["--rev", done.commit[:12]] if done.commit else []
    words = [*revision, *(f"-L{lines}" for lines in ranges), *places]
    yield f"To take that back: git agent mark --undo {shlex.join(words)}"


def unmarked(done: Marked) -> Iterator[str]:
    for file in done.files:
        if file.after.total:
            count = plural(file.after.total, "line")
            yield f"{file.path}: {count} no longer marked; now {_kinds(file.after)}"
        else:
            yield f"{file.path}: no marked lines, so nothing changed"


def sent(targets: Sequence[Sent], dry_run: bool = False) -> Iterator[str]:
    for target in targets:
        if target.commits:
            verb = "Would send" if dry_run else "Sent"
            yield f"{verb} {plural(len(target.commits), 'note')} to {target.remote}."
        else:
            yield f"Nothing to send to {target.remote}."
        if dry_run:
            for commit, subject in zip(target.commits, target.details, strict=True):
                yield f"  {commit[:12]} {subject}"


def pushed(done: Pushed, dry_run: bool) -> Iterator[str]:
    yield from sent(done.sent, dry_run)
    if done.has_drafts:
        yield "Some commits have no note yet; `git agent backfill` writes them."


def fetched(done: Fetched, dry_run: bool) -> Iterator[str]:
    if not dry_run:
        things = [plural(len(done.commits), "note"), *done.other_refs]
        yield f"Fetched {', and '.join(things)} from {done.remote}."
    elif refs := [*([done.ref] if done.ref else []), *done.other_refs]:
        yield f"Would fetch {', '.join(refs)} from {done.remote}."
    else:
        yield f"No new notes from {done.remote}."


def annotated(done: Annotated, dry_run: bool) -> Iterator[str]:
    for file in done.files:
        if not file.changed:
            yield f"{file.path} is up to date."
        elif dry_run:
            yield f"Would write {file.path}:"
            yield from (f"    {line}" for line in file.lines)
        else:
            yield f"Wrote {file.path}."


def set_up(done: SetUp, folder: str | None = None) -> Iterator[str]:
    """Give `folder` to tell one repository from others."""
    lines = [*done.changes, *(summary.recorded(done.recorded) if done.recorded else ())]
    if folder:
        yield f"{folder}:"
    yield from (f"    {line}" if folder else line for line in lines)
