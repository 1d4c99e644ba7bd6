"""Says which commits of a range took the place of some others, by what they add."""

from collections.abc import Sequence

from agent_git.lineage.graph import Node
from agent_git.project import Project
from agent_git.record.subject import hashes

_Lines = set[tuple[str, int]]  # a path, and the hash of a line added there


def _added(project: Project, node: Node) -> _Lines:
    versions = (v for v in project.ledger.versions(node) if v.new_count or not node.merge)
    return {(version.path, line) for version in versions for line in hashes(version.signature)}


def _texts(lines: _Lines) -> set[int]:
    return {line for _, line in lines}


def pair(
    project: Project, commits: Sequence[Node], sources: Sequence[Node]
) -> dict[int, list[Node]]:
    """Map commits' ids to the sources that they replace. One that shares a stray line has none."""
    paired: dict[int, list[Node]] = {}
    # A merge commit brings the sources themselves.
    stayed = {node.id for node in commits} & {source.id for source in sources}
    copies: dict[tuple[str, int, str], list[Node]] = {}
    for node in commits:
        copies.setdefault((node.email, node.authored, node.subject), []).append(node)
    folded = []
    for source in (source for source in sources if source.id not in stayed):
        if alike := copies.get((source.email, source.authored, source.subject)):
            # Commits made in one second may share a subject too.
            shared = _added(project, source).intersection
            copy = max(alike, key=lambda node: len(shared(_added(project, node))))
            paired.setdefault(copy.id, []).append(source)
        else:
            folded.append(source)
    if not folded:
        return paired
    pool = _Lines().union(*(_added(project, source) for source in folded))
    unclaimed = _texts(pool)
    size = len(unclaimed)

    def likeness(node: Node) -> tuple[int, int]:
        lines = _added(project, node)
        return len(lines & pool), len(_texts(lines) & unclaimed)

    # The closest commit claims its lines first, so that no other can take them from it.
    for node in sorted((n for n in commits if n.id not in stayed), key=likeness, reverse=True):
        texts = _texts(_added(project, node))
        for original in paired.get(node.id, ()):  # a squash may keep its first commit's name
            texts -= _texts(_added(project, original))
        if 2 * len(texts & unclaimed) >= min(len(texts), size):
            paired.setdefault(node.id, []).extend(folded)
            unclaimed -= texts
    return paired
