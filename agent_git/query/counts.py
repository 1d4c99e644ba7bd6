"""How many new lines each commit has, by path and verdict. Every total is a sum of these."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.git.paths import left_out
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project
from agent_git.store.nodes import Node
from agent_git.store.work import LineCounts

_BATCH = 2000


class Counted(NamedTuple):
    node: Node
    is_noted: bool
    lines: LineCounts  # without left-out paths


def _count(project: Project, node: Node) -> tuple[bool, LineCounts]:
    note, rows = project.notes[node.commit], LineCounts()
    for version in project.index.versions.with_new_lines(node):
        if not note:
            rows.append((version.path, UNKNOWN, version.new_count))
            continue
        changes, counts = version.changes, Counter[Verdict | None]()
        verdicts = note.lines(version.path, changes.end_of_new)
        for start, end in changes.new:
            counts.update(verdicts[start:end])
        rows += ((version.path, verdict or UNKNOWN, count) for verdict, count in counts.items())
    return bool(note), rows


def counted(project: Project, commits: Sequence[str]) -> Iterator[Counted]:
    """Count those of the commits whose lines have been followed. Sync first."""
    index = project.index
    for start in project.listener.track(range(0, len(commits), _BATCH), "Counting lines"):
        batch = commits[start : start + _BATCH]
        followed = {node.commit: node for node in index.nodes.followed(batch)}
        nodes = [followed[commit] for commit in batch if commit in followed]
        known = index.sums.counts([node.id for node in nodes])
        if missing := [node for node in nodes if node.id not in known]:
            with index.writing():
                project.notes.load(node.commit for node in missing)
                for node in missing:
                    known[node.id] = _count(project, node)
                    index.sums.put_counts(node.id, *known[node.id])
        ignored = left_out(
            project.repo, (path for _, rows in known.values() for path, _, _ in rows)
        )
        for node in nodes:
            is_noted, rows = known[node.id]
            yield Counted(
                node, is_noted, [(path, v, n) for path, v, n in rows if path not in ignored]
            )
