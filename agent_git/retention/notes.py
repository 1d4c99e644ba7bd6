"""Keeps a note of each commit's totals. The ref is derived and local: no answer depends on it.

Nodes are numbered parents first, and stale totals are dropped from some node onwards. So the
work left to do, on any branch and in any worktree, is the nodes after the last that has totals.
"""

from collections.abc import Iterator

from agent_git.git import notes as git_notes
from agent_git.project import Project

REF = "refs/notes/agent-git-retention"
_FORMAT = 1


def _outstanding(project: Project) -> Iterator[tuple[str, bytes]]:
    """Store the missing totals, and yield the notes that go with them."""
    from agent_git.results import to_json
    from agent_git.retention.effects import Effects  # most readers find none missing
    from agent_git.retention.totals import NotedTotals, totals_after

    index, effects = project.index, Effects(project)
    changed = index.versions.paths_from(index.sums.first_without_totals())
    if any(path.endswith(".gitattributes") for path in changed):
        index.sums.forget_totals()  # other paths may be left out now
    for effect in effects.of(index.nodes.from_id(index.sums.first_without_totals())):
        node = effect.node
        totals = totals_after(effects, effect, *index.sums.totals(node.parent))
        index.sums.put_totals(node.id, totals.lines_retained, totals.total_lines_checked)
        if not node.is_base:
            yield node.commit, f"{to_json(NotedTotals(format=_FORMAT, **vars(totals)))}\n".encode()


def update(project: Project) -> None:
    """Write the notes that are missing or stale. With nothing to do, this starts no process."""
    repo, index = project.repo, project.index
    if project.lacks_objects:  # the totals would be wrong; a command that fetches writes them
        return
    if project.notes.tips.get(REF) != index.state.retention_tip:  # deleted, or moved by hand
        index.sums.forget_totals()
    if index.sums.first_without_totals() >= index.nodes.next_id():
        return
    notes = dict(_outstanding(project))

    def differing(tip: str | None) -> dict[str, bytes]:
        return {
            commit: note
            for commit, note in notes.items()
            if not tip or note != repo.blob(f"{tip}:{commit[:2]}/{commit[2:]}")
        }

    _, tip = git_notes.update(repo, REF, differing)
    if tip:
        project.notes.tips[REF] = tip
    index.state.retention_tip = tip
