"""Works out which commits need examining: new ones, and those that new evidence can reach."""

from collections.abc import Collection, Sequence

from agent_git.git import notes as git_notes
from agent_git.git.repo import Commit
from agent_git.notes.store import is_ours
from agent_git.project import Project
from agent_git.record.ingest import News

_UNDATED_TRACE_SECONDS = 30 * 86400
_SAME_AUTHORSHIP = "authored = ? AND email = ? AND subject = ?"


def peer_refs(project: Project) -> dict[str, str]:
    """Map other tools' notes refs, fetched copies too, to their usual names."""
    others = [ref for ref in project.notes.tips if "/agent-git" not in ref]
    if not others:
        return {}
    from agent_git.formats.peer_notes import REFS

    return {
        ref: name
        for ref in others
        for name in REFS
        if ref == name or (ref.startswith("refs/notes/remotes/") and ref.endswith(name[10:]))
    }


def _noted_since(project: Project, followed: dict[str, str]) -> tuple[set[str], set[str]]:
    """Return the commits whose notes have changed: ours, and other tools'."""
    tips, peers = project.notes.tips, peer_refs(project)
    ours, theirs = set[str](), set[str]()
    for ref in tips.keys() | followed.keys():
        if (is_ours(ref) or ref in peers) and tips.get(ref) != followed.get(ref):
            old, new = (followed.get(ref), tips[ref]) if ref in tips else (None, followed[ref])
            (theirs if ref in peers else ours).update(git_notes.changed(project.repo, old, new))
    return ours, theirs


def complete_notes(project: Project) -> None:
    """Fetch the notes that a partial clone lacks. Hooks have done without, so they count as new."""
    from agent_git.git import partial

    index, peers = project.index, peer_refs(project)
    completed = index.get("complete notes", {})
    tips = project.notes.tips.items()
    moved = {r: tip for r, tip in tips if (is_ours(r) or r in peers) and tip != completed.get(r)}
    if not moved or not partial.complete(project.repo, ["--no-walk", *moved.values()]):
        return
    if (followed := index.get("followed")) is not None:
        unmoved = {ref: tip for ref, tip in followed.items() if ref not in moved}
        index.put("followed", unmoved | {r: completed[r] for r in moved if r in completed})
    index.put("tree", (None, None))
    index.put("complete notes", completed | moved)


def _commits(project: Project, names: Collection[str]) -> list[Commit]:
    unknown = (
        name for name in sorted(names) if not (node := project.graph.find(name)) or node.base
    )
    return [commit for name in unknown if (commit := project.repo.commit(name))]


def reopen(project: Project, condition: str, *values: object) -> None:
    query = f"INSERT OR IGNORE INTO pending SELECT id FROM nodes WHERE NOT base AND {condition}"
    project.index.execute(query, values)


def reopen_drafts(project: Project) -> None:
    """Drafts become notes by being examined again."""
    reopen(project, "commit_id IN (SELECT commit_id FROM drafts)")
    # A draft may be all that is left of an edit whose text has been erased.
    has_erased = project.index.column("SELECT 1 FROM edits WHERE was_committed LIMIT 1")
    kept = project.index.execute("SELECT * FROM drafts").fetchall() if has_erased else []
    project.index.execute("DELETE FROM drafts")
    project.notes.load(commit for commit, _ in kept)
    for commit, draft in kept:
        project.notes.add(commit, draft)
    project.index.execute("DELETE FROM totals")
    project.index.execute("DELETE FROM counts")


def forget_totals(project: Project, commits: Collection[str]) -> None:
    """A changed note makes its commit's counts stale, and every later commit's retention."""
    if nodes := [node.id for commit in commits if (node := project.graph.find(commit))]:
        project.index.execute("DELETE FROM totals WHERE node >= ?", (min(nodes),))
        project.index.executemany("DELETE FROM counts WHERE node = ?", ((n,) for n in nodes))


def _follow(
    project: Project, tips: Sequence[Commit], since: float, news: News, journal: Collection[str]
) -> tuple[set[str], set[str]]:
    """Extend the ledger, and return the commits whose notes have changed: ours and others'."""
    index, followed = project.index, project.index.get("followed")
    ours, theirs = _noted_since(project, followed or {})
    made = {*journal, *(index.column("SELECT commit_id FROM made") if followed is None else ())}
    named = {*made, *ours, *(revision for _, revision, _ in news.traces if revision)}
    if followed is None:  # the ledger is starting afresh
        named.update(index.column("SELECT revision FROM traces WHERE revision NOTNULL"))
    for commit in made:
        named.update(index.column("SELECT old FROM replaced WHERE commit_id = ?", commit))
    commits, strays = _commits(project, named), _commits(project, theirs)
    times = [since, news.earliest, *(commit.committed for commit in (*commits, *strays))]
    times += (t - _UNDATED_TRACE_SECONDS for _, revision, t in news.traces if t and not revision)
    index.put("followed", followed or {})
    project.ledger.cover([*tips, *commits], min(times))
    if index.get("followed") is None:  # reaching further back has emptied the ledger
        return _follow(project, tips, since, news, journal)
    # Other tools note many abandoned branches. Of those, follow the originals of our commits.
    copy = f"SELECT 1 FROM nodes WHERE {_SAME_AUTHORSHIP}"
    project.ledger.cover([c for c in strays if index.column(copy, c.authored, c.email, c.subject)])
    # A late note reaches the copies of its commit.
    for commit in ours if followed is not None else ():
        reopen(project, "commit_id IN (SELECT commit_id FROM replaced WHERE old = ?)", commit)
        if node := project.graph.find(commit):
            same = node.authored, node.email, node.subject, node.id
            reopen(project, f"{_SAME_AUTHORSHIP} AND id != ?", *same)
    return ours, theirs


def prepare(
    project: Project, tips: Sequence[Commit], since: float, news: News, journal: Collection[str]
) -> None:
    """Follow all history that has notes or that evidence can reach, and fill the pending list."""
    index = project.index
    ours, theirs = _follow(project, tips, since, news, journal)
    peers = peer_refs(project)
    index.put(
        "followed", {r: tip for r, tip in project.notes.tips.items() if is_ours(r) or r in peers}
    )
    forget_totals(project, ours)
    for commit in {*journal, *theirs}:
        reopen(project, "commit_id = ?", commit)
    reopen(project, "committed > ?", news.earliest - 1)
    for path in {path for path, _, _ in news.traces}:
        latest = "SELECT node FROM versions WHERE path = ? ORDER BY committed DESC LIMIT 20"
        reopen(project, f"id IN ({latest})", path)
    for path, revision, _ in set(news.traces):
        if revision and (base := project.graph.abbreviated(revision)):
            following = "SELECT node FROM versions WHERE path = ? AND depth >= ? ORDER BY depth"
            reopen(project, f"id IN ({following} LIMIT 4)", path, base.depth)
