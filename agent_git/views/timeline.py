"""Agents' edits as text."""

from collections.abc import Iterator

from agent_git.query.timeline import Timeline, TimelineEdit
from agent_git.text.words import plural, safe
from agent_git.views.table import abbreviations, table
from agent_git.views.terminal import Screen, model_label, when


def _outcome(screen: Screen, edit: TimelineEdit) -> str:
    if not edit.commits:
        return screen.paint(
            "overwritten" if edit.details.was_overwritten else "not committed", "dim"
        )
    first, *others = edit.commits
    return f"{first[:8]} +{len(others)}" if others else first[:8]


def as_text(screen: Screen, timeline: Timeline) -> Iterator[str]:
    edits = timeline.edits
    if not edits:
        yield "No agent's edits were found. If you expected some, `git agent status` says why."
        return
    short = abbreviations(edit.details.verdict.conversation or "" for edit in edits)
    rows = [["Time", "Agent", "Model", "Conversation", "Lines", "Commit", "Path"]]
    for edit in edits:
        verdict = edit.details.verdict
        who = safe(edit.agent or ""), model_label(verdict), short[verdict.conversation or ""]
        size = f"+{edit.added} -{edit.removed}" if edit.removed else f"+{edit.added}"
        source = "" if edit.source == "log" else screen.paint(f" ({edit.source})", "dim")
        rows.append([when(edit.time), *who, size, _outcome(screen, edit), safe(edit.path) + source])
    yield from table(screen, rows, "<<<<<<<")
    yield ""
    reached = sum(edit.committed for edit in edits)
    files = plural(len({edit.path for edit in edits}), "file")
    yield f"{plural(len(edits), 'edit')} to {files}; {reached:,} reached a commit."
