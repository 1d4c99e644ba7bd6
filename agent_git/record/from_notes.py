"""Turns other commits' noted lines into evidence, which is all that a rewrite needs."""

from collections.abc import Iterable, Iterator

from agent_git.attribution.evidence import Evidence
from agent_git.attribution.replacements import changed_parts
from agent_git.authorship import Authorship
from agent_git.findings import Replacement
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project
from agent_git.record.commit_to_examine import HORIZON_SECONDS, CommitToExamine
from agent_git.store.nodes import Node
from agent_git.store.versions import Version
from agent_git.text.align import Run
from agent_git.text.keys import keys, unpack_signature
from agent_git.text.lines import join_lines, split_lines

_VERSIONS_PER_FILE = 200


def _comes_after(project: Project, other: Node, node: Node) -> bool:
    """Of two commits in one second, only history and the journal know which came first."""
    if project.graph.reaches(other, node):
        return True
    if other.committed != node.committed:
        return False
    theirs, ours = project.index.journal.made(other.commit), project.index.journal.made(node.commit)
    return bool(theirs and ours and theirs.turn > ours.turn)


def earlier_copies(project: Project, node: Node) -> list[Node]:
    """List the earlier commits, outside its history, that have a commit's identity."""
    return [
        other
        for other in project.index.nodes.with_identity(node.identity)
        if not other.is_base
        and other.committed <= node.committed
        and not project.graph.reaches(node, other)
        and not _comes_after(project, other, node)
    ]


def similar_versions(commit: CommitToExamine) -> list[Version]:
    """Find earlier changes to the same files, outside the commit's history."""
    project, node, found = commit.project, commit.node, dict[int, Version]()
    replaced = {old.id for old in commit.circumstances.replaces}
    for path, version in commit.files.items():
        if not version.new_count:
            continue
        names = list(dict.fromkeys((path, version.old_path or path)))
        since = commit.previous_time(path) - HORIZON_SECONDS
        for name in names:  # grows, as renames are followed back
            latest = project.index.versions.latest(name, since, node.committed, _VERSIONS_PER_FILE)
            for number, maker in latest:
                if maker in replaced or commit.descends_from(maker):
                    continue
                if not _comes_after(project, project.graph[maker], node):
                    (other,) = project.index.versions.with_ids([number])
                    found[number] = other
                    if other.old_path and other.old_path not in names:
                        names.append(other.old_path)
    commits = {version: project.graph[version.node].commit for version in found.values()}
    project.notes.load(commits.values())
    # Text from a commit with no note matters only where it would otherwise be called a person's.
    needs_note = not commit.circumstances.is_watched
    return [version for version, name in commits.items() if project.notes[name] or not needs_note]


def _replacements(
    commit: CommitToExamine, version: Version, authorship: Authorship
) -> Iterator[Replacement]:
    """Describe what a version changed as if it were an edit, with a verdict for each added line."""
    old, new = split_lines(commit.blob(version.old_blob)), split_lines(commit.blob(version.blob))
    origins = commit.project.ledger.origins_of(version.id)
    shared, added, old_at, new_at = [], set[int](), 0, 0
    for old_start, old_count, new_start, new_count in version.changes.hunks:
        shared.append(Run(old_at, new_at, old_start - old_at))
        added.update(range(new_start, min(new_start + new_count, len(origins))))
        old_at, new_at = old_start + old_count, new_start + new_count
    shared.append(Run(old_at, new_at, len(old) - old_at))
    authorship.prepare(origins[line] for line in added)
    for was, now in changed_parts(shared, len(old), len(new)):
        verdicts: list[Verdict | None] = [
            authorship.verdict(origins[line]) if line in added else None
            for line in range(now.start, now.stop)
        ]
        yield Replacement("lines", join_lines(old[was]), join_lines(new[now]), verdicts)


def _removed_by_agent(commit: CommitToExamine, version: Version) -> list[bytes]:
    old = split_lines(commit.blob(version.old_blob))
    note = commit.project.notes[commit.project.graph[version.node].commit]
    return keys([old[line] for line in note.removed_by_agent(version.old_path or "", len(old))])


def as_evidence(
    commit: CommitToExamine, versions: Iterable[Version], are_replaced: bool, corrections: bool
) -> tuple[list[Evidence], set[str]]:
    """Return the versions that are not spent as evidence, and the files that they bear on."""
    project, found, paths = commit.project, [], set[str]()
    authorship = Authorship(project, corrections)
    for version in sorted(versions, key=lambda version: version.id):
        node, own_file = project.graph[version.node], commit.renames.get(version.path, version.path)
        sharing = commit.files_adding(unpack_signature(version.signature))
        if not (sharing or version.is_renamed or (are_replaced and own_file in commit.files)):
            continue
        # A merge only repeats its parents' lines, apart from those that resolve a conflict.
        if node.is_merge and not (are_replaced and version.new_count):
            continue
        unspent = commit.unspent(version.evidence)
        if unspent.is_nothing:
            continue
        found.append(
            Evidence(
                name=version.evidence,
                path=version.path,
                moved_from=version.old_path if version.is_renamed else None,
                time=node.committed,
                verdict=UNKNOWN,
                replacements=list(_replacements(commit, version, authorship)),
                removed=_removed_by_agent(commit, version),
                remaining=unspent.lines,
                is_partly_spent=unspent.is_partly_used and not are_replaced,
                is_stale=not are_replaced and node.committed < commit.previous_time(own_file),
                is_committed=True,
                is_replaced=are_replaced,
                has_left=lambda: True,
            )
        )
        paths |= sharing | {own_file}
    return sorted(found, key=lambda evidence: evidence.time), paths
