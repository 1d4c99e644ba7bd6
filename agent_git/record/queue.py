"""Works out which commits need examining: new ones, and those that new evidence can reach."""

from collections.abc import Collection, Iterable, Sequence

from agent_git.git import notes as git_notes
from agent_git.git.repo import Commit
from agent_git.notes.store import REMOTES, is_ours
from agent_git.project import Project
from agent_git.record.ingest import News

# A sidecar that names no revision may be about a commit made this long before it.
_UNNAMED_REVISION_SECONDS = 30 * 86400
_LATEST_CHANGES = 20  # of a file, any of which a new sidecar may be about
_CHANGES_FROM_REVISION = 4  # and these many from the revision that it names


def peer_refs(project: Project) -> dict[str, str]:
    """Map other tools' notes refs, fetched copies too, to their usual names."""
    others = [ref for ref in project.notes.tips if "/agent-git" not in ref]
    if not others:
        return {}
    from agent_git.formats.peer_notes import REFS

    def is_copy(ref: str, usual: str) -> bool:
        return ref.startswith(REMOTES) and ref.endswith(usual.removeprefix("refs/notes"))

    return {ref: usual for ref in others for usual in REFS if ref == usual or is_copy(ref, usual)}


def _read_tips(project: Project) -> dict[str, str]:
    """The tips of all notes refs that we read."""
    peers = peer_refs(project)
    return {ref: tip for ref, tip in project.notes.tips.items() if is_ours(ref) or ref in peers}


def _changed_notes(project: Project, seen: dict[str, str]) -> tuple[set[str], set[str]]:
    """Return the commits whose notes have changed: ours, and other tools'."""
    tips, ours, theirs = _read_tips(project), set[str](), set[str]()
    for ref, tip in tips.items():
        if tip != seen.get(ref):
            changed = git_notes.changed(project.repo, seen.get(ref), tip)
            (ours if is_ours(ref) else theirs).update(changed)
    for ref in filter(is_ours, seen.keys() - tips.keys()):  # all its notes have gone
        ours |= git_notes.changed(project.repo, None, seen[ref])
    return ours, theirs


def complete_notes(project: Project) -> None:
    """Fetch the notes that a partial clone lacks. Hooks have done without, so they count as new."""
    from agent_git.git import partial

    state = project.index.state
    complete = state.complete_notes
    moved = {ref: tip for ref, tip in _read_tips(project).items() if tip != complete.get(ref)}
    if not moved or not partial.complete(project.repo, ["--no-walk", *moved.values()]):
        return
    if (seen := state.seen_notes) is not None:
        unmoved = {ref: tip for ref, tip in seen.items() if ref not in moved}
        state.seen_notes = unmoved | {ref: complete[ref] for ref in moved if ref in complete}
    state.tree_counts, state.complete_notes = None, complete | moved


def _unfollowed(project: Project, names: Collection[str]) -> list[Commit]:
    """Pick the commits that this clone has and whose lines the ledger lacks."""
    nodes = ((name, project.graph.find(name)) for name in sorted(names))
    wanted = (name for name, node in nodes if not node or node.is_base)
    return list(filter(None, map(project.repo.commit, wanted)))


def queue_drafts(project: Project) -> None:
    """Drafts become notes by being examined again."""
    index = project.index
    drafts = index.drafts.take_all()
    index.queue.add_commits(drafts)
    index.sums.forget_all()
    # A draft may be all that is left of an edit whose text has been erased.
    if index.edits.any_committed_and_erased():
        project.notes.load(drafts)
        for commit, draft in drafts.items():
            project.notes.add(commit, draft)


def forget_sums(project: Project, commits: Iterable[str]) -> None:
    """Call when these commits' notes have changed."""
    project.index.sums.forget([node.id for node in map(project.graph.find, commits) if node])


def _queue_copies(project: Project, commit: str) -> None:
    """A late note reaches the commits that replace its own, or are copies of it."""
    index = project.index
    index.queue.add_commits(index.journal.replacements_of(commit))
    if node := project.graph.find(commit):
        copies = index.nodes.with_identity(node.identity)
        index.queue.add_nodes(copy.id for copy in copies if copy.id != node.id)


def _follow(
    project: Project, tips: Sequence[Commit], since: float, news: News, journalled: Collection[str]
) -> tuple[set[str], set[str]]:
    """Extend the ledger, and return the commits whose notes have changed: ours and other tools'."""
    index, seen = project.index, project.index.state.seen_notes
    ours, theirs = _changed_notes(project, seen or {})
    made, revisions = set(journalled), {trace.revision for trace in news.traces if trace.revision}
    if seen is None:  # the ledger is starting afresh
        made.update(index.journal.all_made())
        revisions.update(index.sidecars.revisions())
    replaced = {old for commit in made for old in index.journal.replaced_by(commit)}
    named = _unfollowed(project, made | replaced | ours | revisions)
    noted_by_peers = _unfollowed(project, theirs)
    times = [since, news.earliest, *(commit.committed for commit in (*named, *noted_by_peers))]
    times += (t.time - _UNNAMED_REVISION_SECONDS for t in news.traces if t.time and not t.revision)
    index.state.seen_notes = seen or {}
    project.follow([*tips, *named], min(times))
    if index.state.seen_notes is None:  # reaching further back has emptied the ledger
        return _follow(project, tips, since, news, journalled)
    # Other tools note many abandoned branches. Of those, follow the originals of our commits.
    project.follow([each for each in noted_by_peers if index.nodes.with_identity(each.identity)])
    if seen is not None:
        for commit in ours:
            _queue_copies(project, commit)
    return ours, theirs


def _queue_for_sidecars(project: Project, news: News) -> None:
    index = project.index
    for path in {trace.path for trace in news.traces}:
        latest = index.versions.latest(path, 0, float("inf"), _LATEST_CHANGES)
        index.queue.add_nodes(node for _, node in latest)
    for path, revision in {(trace.path, trace.revision) for trace in news.traces}:
        if revision and (named := index.nodes.starting_with(revision)):
            index.queue.add_nodes(
                index.versions.first_nodes(path, named.depth, _CHANGES_FROM_REVISION)
            )


def fill(
    project: Project, tips: Sequence[Commit], since: float, news: News, journalled: Collection[str]
) -> None:
    """Follow all history that has notes or that evidence can reach, and fill the queue."""
    index = project.index
    ours, theirs = _follow(project, tips, since, news, journalled)
    index.state.seen_notes = _read_tips(project)
    forget_sums(project, ours)
    index.queue.add_commits({*journalled, *theirs})
    index.queue.add_later_than(news.earliest - 1)  # git's dates are rounded down to the second
    _queue_for_sidecars(project, news)
