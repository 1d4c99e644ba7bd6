"""Extends the ledger to more commits."""

import re
from collections.abc import Iterable, Iterator, Sequence

from agent_git.git import diff
from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import Ledger
from agent_git.lineage.origins import Comparison, derive
from agent_git.listener import Listener
from agent_git.model import Struct
from agent_git.store.nodes import Node
from agent_git.store.versions import LineChanges, Version

_REVERTS = r"This reverts commit ([0-9a-f]{7,64})"


class Planned(Struct):
    """A commit that is about to be followed."""

    commit: Commit
    is_base: bool
    reverted: Commit | None

    @property
    def pairs(self) -> list[diff.Pair]:
        """The diffs that following it takes."""
        if self.is_base:
            return []
        parents: Sequence[str | None] = self.commit.parents or [None]
        pairs = [(self.commit.id, parent) for parent in parents]
        return [*pairs, (self.reverted.id, self.reverted.parents[0])] if self.reverted else pairs


def add_versions(
    ledger: Ledger, node: Node, parents: Sequence[Comparison], reverted: Comparison | None = None
) -> None:
    """Derive a commit's versions, and store them."""
    derived = derive(ledger, node.id, parents, reverted)
    # Where a file's type changes git shows two changes, and the later id wins.
    versions = [each.version for each in derived]
    # A renamed file's old path needs a version too, or it would seem to keep its lines.
    vacated = {each.old_path for each in versions if each.old_path} - {
        each.path for each in versions
    }
    nothing = LineChanges([], [], [], [], []).packed()
    for path in sorted(vacated):
        versions.append(
            Version(versions[-1].id + 1, node.id, path, None, None, None, 0, b"", nothing)
        )
    ledger.index.versions.add(node, versions)
    for version, origins in derived:
        ledger.add_origins(version.id, origins)
    ledger.joined.save()


def _reverted(repo: GitRepo, commit: Commit) -> Commit | None:
    named = re.search(_REVERTS, commit.message) if "This reverts" in commit.message else None
    target = repo.commit(named[1]) if named else None
    return target if target and target.parents else None


def _plan(repo: GitRepo, ledger: Ledger, tips: Iterable[Commit], floor: float) -> Iterator[Planned]:
    """Yield the commits that the ledger lacks, parents first."""
    graph, seen = ledger.graph, set[str]()
    stack = [(tip, False) for tip in sorted(tips, key=lambda tip: -tip.committed)]
    while stack:
        commit, are_parents_done = stack.pop()
        # A long history's messages would fill the memory, and only their subjects are stored.
        brief = commit._replace(message=commit.subject)
        if are_parents_done:
            yield Planned(commit=brief, is_base=False, reverted=_reverted(repo, commit))
        elif commit.id not in seen and not graph.find(commit.id):
            seen.add(commit.id)
            is_too_old = commit.committed < floor or commit.id in repo.shallow
            unknown = (
                [] if is_too_old else [name for name in commit.parents if not graph.find(name)]
            )
            parents = [parent for name in unknown if (parent := repo.commit(name))]
            if is_too_old or len(parents) < len(unknown):
                yield Planned(commit=brief, is_base=True, reverted=None)
            else:
                stack.append((commit, True))
                stack += ((parent, False) for parent in reversed(parents))


def _add(ledger: Ledger, planned: Planned, diffs: Iterator[list[diff.FileDiff]]) -> None:
    """Follow one commit, taking as many of `diffs` as it has pairs."""
    graph = ledger.graph
    if planned.is_base:
        graph.add(planned.commit, [], is_base=True)
        return
    parents = list(filter(None, map(graph.find, planned.commit.parents)))
    node = graph.add(planned.commit, parents, is_base=False)
    compared: Sequence[Node | None] = parents or [None]
    comparisons = [(parent, next(diffs)) for parent in compared]
    reverted = None
    if planned.reverted:
        files, target = next(diffs), graph.find(planned.reverted.id)
        if target and graph.reaches(node, target):
            reverted = graph.parent(target), files
    add_versions(ledger, node, comparisons, reverted)
    ledger.index.queue.add_nodes([node.id])


def add_history(
    repo: GitRepo, ledger: Ledger, listener: Listener, tips: Sequence[Commit], floor: float
) -> None:
    """Follow the history of `tips` back to the floor, and queue its commits to be examined."""
    plan, gaps = list(_plan(repo, ledger, tips, floor)), {}
    if repo.is_partial:
        from agent_git.lineage.gaps import add_gap, find_gaps

        gaps = find_gaps(repo, {each.commit.id: each.pairs for each in plan})
    pairs = [pair for each in plan if each.commit.id not in gaps for pair in each.pairs]
    diffs = diff.between(repo, pairs)
    for planned in listener.track(plan, "Following lines"):
        if gap := gaps.get(planned.commit.id):
            node, files = add_gap(repo, ledger, planned.commit, gap)
            add_versions(ledger, node, [(ledger.graph.parent(node), files)])
        else:
            _add(ledger, planned, diffs)
    next(diffs, None)  # reaching the end waits for git, and reports its failure
