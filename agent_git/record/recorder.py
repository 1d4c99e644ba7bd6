"""Examines the queued commits, parents first, and stores their notes."""

from collections.abc import Collection, Container

from agent_git.model import UNKNOWN, Struct
from agent_git.project import Project
from agent_git.record.circumstances import Inquiry, Request
from agent_git.record.commit_to_examine import CommitToExamine
from agent_git.record.examine import examine
from agent_git.record.new_records import new_records
from agent_git.record.queue import forget_sums
from agent_git.store.nodes import Node

_BATCH = 2000  # commits whose notes are held in memory and written together


class Recorded(Struct):
    unchanged: list[str]  # examined, with a note that was right already
    written: list[str]


def _in_order(project: Project, nodes: list[Node]) -> list[Node]:
    """Sort by date, but after parents. Within one second, the order of making them here decides."""
    dates: dict[int, int] = {}
    turns: dict[int, int] = {}
    for node in nodes:  # their ids put parents first
        made = project.index.journal.made(node.commit)
        dates[node.id] = max([node.committed, *(dates.get(parent, 0) for parent in node.parents)])
        turns[node.id] = max(
            [made.turn if made else 0, *(turns.get(parent, 0) for parent in node.parents)]
        )
    return sorted(nodes, key=lambda node: (dates[node.id], turns[node.id], node.id))


def _records_for(project: Project, inquiry: Inquiry, node: Node) -> bytes | None:
    """Examine a commit, and return what its note lacks. None if it is to have no note."""
    circumstances = inquiry.circumstances(node)
    if not circumstances:
        return None
    commit = CommitToExamine(project, node, project.index.versions.of(node), circumstances)
    note = project.notes[node.commit]
    outcome = examine(commit, note)
    project.index.spends.replace(node.id, commit.spends)
    verdicts = (verdict for path in outcome.lines for verdict in outcome.verdicts(path).values())
    has_findings = outcome.removed or any(verdict != UNKNOWN for verdict in verdicts)
    if not has_findings and not inquiry.needs_note(node, circumstances):
        return None
    return new_records(commit, outcome, note)


def record(
    project: Project, request: Request, just_made: Collection[str], only: Container[str] | None
) -> Recorded:
    """Empty the queue. Given `only`, all other commits get drafts instead of notes.

    The last batch of records is left for the caller to save, together with retention's totals.
    """
    index, notes, recorded = project.index, project.notes, Recorded(unchanged=[], written=[])
    index.queue.add_commits(request.commits)
    inquiry, nodes = Inquiry(project, request, just_made), _in_order(project, index.nodes.queued())
    for at, node in enumerate(project.listener.track(nodes, "Attributing commits")):
        if at % _BATCH == 0:
            if at > 0:
                notes.save(only)
                notes.forget()
            inquiry.prepare(nodes[at : at + _BATCH])
        records = _records_for(project, inquiry, node)
        if records:
            if notes[node.commit] and node.commit not in request.commits:
                index.state.has_revised_notes = True  # a remote may have the earlier note
            notes.add(node.commit, records)
            recorded.written.append(node.commit)
        elif records is not None:
            recorded.unchanged.append(node.commit)
    index.queue.clear()
    forget_sums(project, recorded.written)
    return recorded
