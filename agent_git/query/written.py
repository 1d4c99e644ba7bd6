"""Each commit's new lines, one by one, for as long a history as there is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.lineage.graph import Node
from agent_git.model import UNKNOWN, Verdict
from agent_git.progress import track
from agent_git.project import Authorship, Project

_BATCH = 500


class Written(NamedTuple):
    node: Node
    lines: dict[str, dict[int, Verdict]]
    blobs: dict[str, str | None]


def written(project: Project, commits: Sequence[str]) -> Iterator[Written]:
    """Yield the commits that have a note and new lines. Catch up first."""
    for start in track(range(0, len(commits), _BATCH), "Exporting"):
        batch, authorship = commits[start : start + _BATCH], Authorship(project)
        project.notes.forget()  # or memory would grow with history
        project.notes.load(batch)
        for commit in batch:
            node = project.graph.find(commit)
            if not node or not project.notes[commit]:
                continue
            found = Written(node, {}, {})
            for version in project.ledger.where("node = ? AND new_count", node.id):
                noted = authorship.noted(version)
                lines = {line: noted[line] or UNKNOWN for line in version.detail.new_lines}
                found.lines[version.path], found.blobs[version.path] = lines, version.blob
            if found.lines:
                yield found
