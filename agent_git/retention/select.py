"""Narrows a question to the lines of some paths, or of one commit."""

from collections.abc import Callable

from agent_git.lineage.ledger import version_id
from agent_git.project import Project
from agent_git.retention.effects import Selection
from agent_git.store.nodes import Node


def _by_path(project: Project, tip: Node, is_wanted: Callable[[str], bool]) -> Selection:
    """Lines that began in, live in or were lost from a wanted file, under any earlier name."""
    graph, ledger = project.graph, project.ledger
    selection, paths = Selection(versions=set(), origins=set()), set[str]()
    renamers: dict[str, list[Node]] = {}  # a wanted file's earlier name, and who changed it
    newest_first = (
        each for on in graph.first_parents(tip) for each in (on, *reversed(graph.merged_by(on)))
    )
    for node in newest_first:
        for version in project.index.versions.of(node):
            others = (other for other in renamers.get(version.path, ()) if other.id != node.id)
            if is_wanted(version.path):
                paths.add(version.path)
            elif not any(graph.reaches(renamer, node) for renamer in others):
                continue
            selection.versions.add(version.id)
            selection.origins.update(origin for _, origin in version.changes.lost)
            if version.old_path and version.is_renamed:
                renamers.setdefault(version.old_path, []).append(node)
    for path in paths:
        selection.origins.update(ledger.joined.expand(ledger.origins(tip, path)))
    return selection


def select(
    project: Project, tip: Node, is_wanted: Callable[[str], bool] | None, written_by: Node | None
) -> Selection | None:
    """None stands for every line."""
    selection = _by_path(project, tip, is_wanted) if is_wanted else None
    if not written_by:
        return selection
    own = {version.id for version in project.index.versions.of(written_by)}
    if not selection:
        return Selection(versions=own, origins=set())
    return Selection(
        versions=own & selection.versions,
        origins={o for o in selection.origins if version_id(o) in own},
    )
