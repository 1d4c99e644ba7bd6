"""Writes the records that bring a commit's note up to what examining it has found."""

from agent_git.model import UNKNOWN
from agent_git.notes import writer
from agent_git.notes.format import Note
from agent_git.record.commit_to_examine import CommitToExamine
from agent_git.record.examine import Lines, Outcome

_MANY_FILES = 1000


def _differs(lines: Lines, note: Note, corrections: bool) -> bool:
    for path, verdicts in lines.items():
        noted = note.lines(path, max(verdicts, default=-1) + 1, corrections)
        if any((noted[line] or UNKNOWN) != verdict for line, verdict in verdicts.items()):
            return True
    return False


def _evidence_record(commit: CommitToExamine, outcome: Outcome, note: Note) -> bytes:
    is_news = not note or _differs(outcome.lines, note, corrections=False)
    removed = dict(outcome.removed)
    for path, version in commit.files.items():
        hunks = commit.changes[path].hunks
        if version.old_path and hunks:
            old_start, old_count, _, _ = hunks[-1]
            noted = note.removed_by_agent(version.old_path, old_start + old_count)
            is_news = is_news or not noted.issuperset(removed.get(version.old_path, ()))
            if noted:
                removed[version.old_path] = removed.get(version.old_path, set()) | noted
    if not is_news:
        return b""
    lines = outcome.lines
    # Every blame that reaches a huge import reads its note, and no verdict means unknown.
    if len(lines) > _MANY_FILES:
        lines = {path: lines[path] for path in lines if set(lines[path].values()) - {UNKNOWN}}
    body = writer.record(
        commit.node.commit,
        commit.node.committed,
        lines,
        supersedes=[record.id for record in note.records if not record.correction],
        carried=[(path, *line) for path, each in commit.changes.items() for line in each.carried],
        removed=removed,
    )
    return writer.serialise(body)


def new_records(commit: CommitToExamine, outcome: Outcome, note: Note) -> bytes:
    """Return nothing if the note says all of it already."""
    written = _evidence_record(commit, outcome, note)
    if _differs(outcome.corrections, note, corrections=True):
        from agent_git.record.correct import correction_record  # few commits inherit one

        written += correction_record(commit.project, commit.node.commit, outcome.corrections)
    return written
