"""Commits of a partial clone whose diffs cannot be made, since objects are missing.

Such a gap stays in the graph, so that ancestry holds, but the files that it changes lose their
origins. A command that can fetch the objects follows it again.
"""

from collections.abc import Mapping, Sequence

from agent_git.git import partial
from agent_git.git.diff import FileDiff, Pair
from agent_git.git.process import GitError
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import Ledger, origin_of
from agent_git.store.nodes import Node


def find_gaps(repo: GitRepo, needed: Mapping[str, Sequence[Pair]]) -> dict[str, partial.Gap]:
    """Given each commit's diffs, fetch what we may, and return the commits that lack any."""
    by_pair = partial.prepare_diffs(repo, [pair for pairs in needed.values() for pair in pairs])
    gaps = {}
    for commit, pairs in needed.items():
        if found := [by_pair[pair] for pair in pairs if pair in by_pair]:
            of_first_parent = by_pair.get(pairs[0])
            objects = {name for gap in found for name in gap.objects}
            gaps[commit] = partial.Gap(objects, of_first_parent.files if of_first_parent else None)
    return gaps


def _changed_since_known_tree(
    repo: GitRepo, ledger: Ledger, commit: Commit, parent: Node | None
) -> list[FileDiff]:
    def has_tree(name: str) -> bool:
        return repo.read(f"{name}^{{tree}}") is not None

    if not has_tree(commit.id):
        return []  # nothing can be asked about its files
    earlier = next((n for n in ledger.graph.first_parents(parent) if has_tree(n.commit)), None)
    return partial.changed_files(repo, [(commit.id, earlier.commit)])[0] if earlier else []


def add_gap(
    repo: GitRepo, ledger: Ledger, commit: Commit, gap: partial.Gap
) -> tuple[Node, list[FileDiff]]:
    """Add a commit to the graph, and return it with the files that lose their origins there."""
    graph, files = ledger.graph, gap.files
    parents = list(filter(None, map(graph.find, commit.parents)))
    try:
        if files is None:
            files = _changed_since_known_tree(repo, ledger, commit, next(iter(parents), None))
        node = graph.add(commit, parents, is_base=False)
    except GitError:  # not even the files are known, so history ends here
        node, files = graph.add(commit, [], is_base=True), []
    ledger.index.nodes.add_gap(node, gap.objects)
    return node, files


def reopen_gaps(repo: GitRepo, ledger: Ledger) -> list[Commit]:
    """If the gaps' objects can be had, forget and return all commits from the first gap on."""
    index = ledger.index
    gaps = index.nodes.gaps()
    if not gaps or partial.obtain(repo, (name for names in gaps.values() for name in names)):
        return []
    first = min(gaps)
    names = [node.commit for node in index.nodes.from_id(first)]
    version = index.versions.first_id_from(first) or index.versions.next_id()
    index.drop_history(first, origin_of(version), version)
    ledger.forget()
    return list(filter(None, map(repo.commit, names)))
