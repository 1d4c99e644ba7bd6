"""Keeps a note of each commit's totals. The ref is derived and local: no answer depends on it.

Nodes are numbered parents first, and stale totals are dropped from some node onwards. So the
work left to do, on any branch and in any worktree, is the nodes after the last that has totals.
"""

from collections.abc import Container, Iterator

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


def _has_work(project: Project) -> bool:
    index = project.index
    if project.lacks_objects:  # the totals would be wrong; a command that fetches writes them
        return False
    if project.notes.tips.get(REF) != index.state.retention_tip:  # deleted, or moved by hand
        index.sums.forget_totals()
    return index.sums.first_without_totals() < index.nodes.next_id()


def save_with_totals(project: Project, only: Container[str] | None) -> None:
    """Save the new records as `NoteStore.save` does, and the totals that are missing or stale."""
    if not _has_work(project):
        project.notes.save(only)
        return
    notes = dict(_outstanding(project))

    def differing(tip: str | None) -> dict[str, bytes]:
        return {
            commit: note
            for commit, note in notes.items()
            if not tip or note != project.repo.blob(f"{tip}:{commit[:2]}/{commit[2:]}")
        }

    project.notes.save(only, {REF: differing})
    project.index.state.retention_tip = project.notes.tips.get(REF)
