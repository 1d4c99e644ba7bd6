"""Narrows a question to the lines of some paths, or of one commit."""

from collections.abc import Callable

from agent_git.lineage.graph import Node
from agent_git.lineage.origins import LINE_BITS
from agent_git.project import Project
from agent_git.retention.steps import Choice


def branch(project: Project, tip: Node) -> list[Node]:
    """The commits along first parents, oldest first."""
    return list(project.graph.first_parents(tip))[::-1]


def _by_path(project: Project, tip: Node, wanted: Callable[[str], bool]) -> Choice:
    """Lines that began in, live in or were lost from a wanted file, under any earlier name."""
    graph, ledger = project.graph, project.ledger
    nodes = [node for on in branch(project, tip) for node in (*graph.brought_by(on), on)]
    choice, paths = Choice(set(), set()), set[str]()
    renamed: dict[str, list[Node]] = {}  # a wanted file's earlier name, and who changed it
    for node in reversed(nodes):
        for version in ledger.versions(node):
            later = (n for n in renamed.get(version.path, ()) if n.id != node.id)
            if wanted(version.path):
                paths.add(version.path)
            elif not any(graph.reaches(renamer, node) for renamer in later):
                continue
            choice.versions.add(version.id)
            choice.origins.update(origin for _, origin in version.detail.lost)
            if version.old_path and version.old_path != version.path:
                renamed.setdefault(version.old_path, []).append(node)
    for path in paths:
        choice.origins.update(ledger.joined.expand(ledger.origins(tip, path)))
    return choice


def choose(
    project: Project, tip: Node, wanted: Callable[[str], bool] | None, of: Node | None = None
) -> Choice | None:
    """None stands for every line."""
    choice = _by_path(project, tip, wanted) if wanted else None
    if not of:
        return choice
    own = {version.id for version in project.ledger.versions(of)}
    if not choice:
        return Choice(own, set())
    return Choice(own & choice.versions, {o for o in choice.origins if o >> LINE_BITS in own})
