"""Keeps a note of each commit's totals. The ref is derived and local: no answer depends on it.

Nodes are numbered parents first, and stale totals are dropped from some node onwards. So the
work left to do, on any branch and in any worktree, is the nodes after the last that has totals.
"""

import json
from collections.abc import Iterator

from agent_git.git import notes as git_notes
from agent_git.project import Project

REF = "refs/notes/agent-git-retention"
_FORMAT = 1
_LAST_DONE = "(SELECT IFNULL(MAX(node), 0) FROM totals)"


def _outstanding(project: Project) -> Iterator[tuple[str, bytes]]:
    """Store the missing totals, and yield the notes that go with them."""
    from agent_git.retention.steps import Steps
    from agent_git.retention.totals import advance

    index, steps = project.index, Steps(project)
    changed = index.column(f"SELECT path FROM versions WHERE node > {_LAST_DONE}")
    if any(path.endswith(b".gitattributes") for path in changed):
        index.execute("DELETE FROM totals")  # other paths may be left out now
    for step in steps.of(project.graph.where(f"id > {_LAST_DONE} ORDER BY id")):
        node, query = step.node, "SELECT retained, checked FROM totals WHERE node = ?"
        totals = advance(steps, step, *index.execute(query, (node.parent,)).fetchone() or (0, 0))
        row = node.id, totals.lines_retained, totals.total_lines_checked
        index.execute("INSERT INTO totals VALUES (?, ?, ?)", row)
        if not node.base:
            yield node.commit, json.dumps({"format": _FORMAT} | totals._asdict()).encode() + b"\n"


def update(project: Project) -> None:
    """Write the notes that are missing or stale. With nothing to do, this starts no process."""
    repo, index = project.repo, project.index
    if project.lacks_objects:  # the totals would be wrong; a command that fetches writes them
        return
    with index.writing():
        if project.notes.tips.get(REF) != index.get("retention"):  # deleted, or moved by hand
            index.execute("DELETE FROM totals")
        if not index.column(f"SELECT 1 FROM nodes WHERE id > {_LAST_DONE} LIMIT 1"):
            return
        notes = dict(_outstanding(project))

        def differing(tip: str | None) -> dict[str, bytes]:
            return {
                commit: note
                for commit, note in notes.items()
                if not tip or note != repo.blob(f"{tip}:{commit[:2]}/{commit[2:]}")
            }

        if tip := git_notes.update(repo, REF, differing)[1]:
            project.notes.tips[REF] = tip
        index.put("retention", tip)
