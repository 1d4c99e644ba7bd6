"""Each commit's new lines, one by one, for as long a history as there is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.authorship import Authorship
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project

_BATCH = 500


class NewLines(NamedTuple):
    commit: str
    committed: int
    verdicts: dict[str, dict[int, Verdict]]  # by path, and line from 0
    blobs: dict[str, str | None]


def new_lines(project: Project, commits: Sequence[str]) -> Iterator[NewLines]:
    """Yield the commits that have a note and new lines. Sync first."""
    for start in project.listener.track(range(0, len(commits), _BATCH), "Exporting"):
        batch, authorship = commits[start : start + _BATCH], Authorship(project)
        project.notes.forget()  # or memory would grow with history
        project.notes.load(batch)
        for commit in batch:
            node = project.graph.find(commit)
            if not node or not project.notes[commit]:
                continue
            found = NewLines(commit, node.committed, {}, {})
            for version in project.index.versions.with_new_lines(node):
                noted = authorship.noted(version)
                found.verdicts[version.path] = {
                    n: noted[n] or UNKNOWN for n in version.changes.new_lines
                }
                found.blobs[version.path] = version.blob
            if found.verdicts:
                yield found
