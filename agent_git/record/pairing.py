"""Says which commits of a range took the place of some others, by what they add."""

from collections.abc import Sequence

from agent_git.project import Project
from agent_git.store.nodes import Node
from agent_git.text.keys import unpack_signature

_Lines = set[tuple[str, int]]  # a path, and the checksum of a line added there


def _added(project: Project, node: Node) -> _Lines:
    versions = (v for v in project.index.versions.of(node) if v.new_count or not node.is_merge)
    return {(each.path, line) for each in versions for line in unpack_signature(each.signature)}


def _in_any_file(lines: _Lines) -> set[int]:
    return {line for _, line in lines}


def _pair_squashed(
    project: Project,
    commits: Sequence[Node],
    sources: Sequence[Node],
    paired: dict[int, list[Node]],
) -> None:
    """Give `sources` to each commit that shares with them half of its lines, or half of theirs."""
    pool = _Lines().union(*(_added(project, source) for source in sources))
    unclaimed = _in_any_file(pool)
    size = len(unclaimed)

    def likeness(node: Node) -> tuple[int, int]:
        lines = _added(project, node)
        return len(lines & pool), len(_in_any_file(lines) & unclaimed)

    # The closest commit claims its lines first, so that no other can take them from it.
    for node in sorted(commits, key=likeness, reverse=True):
        lines = _in_any_file(_added(project, node))
        for original in paired.get(node.id, ()):  # a squash may keep its first commit's name
            lines -= _in_any_file(_added(project, original))
        if 2 * len(lines & unclaimed) >= min(len(lines), size):
            paired.setdefault(node.id, []).extend(sources)
            unclaimed -= lines


def pair(
    project: Project, commits: Sequence[Node], sources: Sequence[Node]
) -> dict[int, list[Node]]:
    """Map commits' ids to the sources that they replace. One that shares a stray line has none."""
    paired: dict[int, list[Node]] = {}
    unchanged = set(commits) & set(sources)  # a merge commit brings the sources themselves
    by_identity: dict[tuple[str, int, str], list[Node]] = {}
    for node in commits:
        by_identity.setdefault(node.identity, []).append(node)
    squashed = []
    for source in sources:
        if source in unchanged:
            continue
        if copies := by_identity.get(source.identity):
            # Commits made in one second may share a subject too.
            shared_with = _added(project, source).intersection
            copy = max(copies, key=lambda node: len(shared_with(_added(project, node))))
            paired.setdefault(copy.id, []).append(source)
        else:
            squashed.append(source)
    if squashed:
        _pair_squashed(
            project, [node for node in commits if node not in unchanged], squashed, paired
        )
    return paired
