"""Agents' edits as text and as JSON."""

from collections.abc import Iterator, Sequence

from agent_git.model import logged_id
from agent_git.query.timeline import Entry
from agent_git.text.words import plural, safe
from agent_git.views.blame import model_label
from agent_git.views.table import abbreviations, iso, table, when
from agent_git.views.terminal import Screen, described


def as_json(entry: Entry) -> dict[str, object]:
    return {
        "time": iso(entry.time),
        "path": entry.path,
        **described(entry.verdict),
        "tool_use_id": entry.call and logged_id(entry.call),
        "source": entry.source,
        "added": entry.added,
        "removed": entry.removed,
        "committed": bool(entry.commits),
        "commits": entry.commits,
    }


def _outcome(screen: Screen, entry: Entry) -> str:
    if entry.commits:
        return entry.commits[0][:8] + (f" +{len(entry.commits) - 1}" if entry.commits[1:] else "")
    return screen.paint("overwritten" if entry.dropped else "not committed", "dim")


def as_text(screen: Screen, entries: Sequence[Entry]) -> Iterator[str]:
    if not entries:
        yield "No agent's edits were found. If you expected some, `git agent status` says why."
        return
    short = abbreviations(entry.verdict.conversation or "" for entry in entries)
    rows = [["Time", "Agent", "Model", "Conversation", "Lines", "Commit", "Path"]]
    for entry in entries:
        verdict = entry.verdict
        who = safe(verdict.agent or "unknown"), model_label(verdict)
        size = f"+{entry.added}" + (f" -{entry.removed}" if entry.removed else "")
        path = safe(entry.path) + screen.paint(f" ({entry.source})" * (not entry.call), "dim")
        conversation = short[verdict.conversation or ""]
        rows.append([when(entry.time), *who, conversation, size, _outcome(screen, entry), path])
    yield from table(screen, rows, "<<<<<<<")
    yield ""
    reached = sum(bool(entry.commits) for entry in entries)
    files = plural(len({entry.path for entry in entries}), "file")
    yield f"{plural(len(entries), 'edit')} to {files}; {reached:,} reached a commit."
