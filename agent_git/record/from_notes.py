"""Turns other commits' noted lines into evidence, which is all that a rewrite needs."""

import os
from collections.abc import Iterable, Iterator

from agent_git.attribution.evidence import Step, Writing, windows
from agent_git.lineage.graph import Node
from agent_git.lineage.ledger import Version
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Authorship, Project
from agent_git.record.subject import HORIZON_SECONDS, Subject, hashes
from agent_git.text.align import Run
from agent_git.text.keys import keys
from agent_git.text.lines import join_lines, split_lines

_VERSIONS_PER_FILE = 200


def _comes_after(project: Project, other: Node, node: Node) -> bool:
    """Of two commits in one second, only history and the journal know which came first."""
    query = "SELECT 1 FROM made a, made b WHERE a.commit_id = ? AND b.commit_id = ?"
    return project.graph.reaches(other, node) or (
        other.committed == node.committed
        and bool(project.index.column(f"{query} AND a.rowid > b.rowid", other.commit, node.commit))
    )


def copies(project: Project, node: Node) -> list[Node]:
    """Earlier commits with the same author, author date and subject, outside its history."""
    same = "authored = ? AND email = ? AND subject = ? AND id != ? AND committed <= ? AND NOT base"
    found = project.graph.where(
        same, node.authored, node.email, node.subject, node.id, node.committed
    )
    reaches = project.graph.reaches
    return [o for o in found if not reaches(node, o) and not _comes_after(project, o, node)]


def similar_versions(subject: Subject, known: set[int], unnoted: bool) -> list[Version]:
    """Find earlier changes to the same files, outside the subject's history."""
    project, node, found = subject.project, subject.node, dict[int, Version]()
    query = "SELECT id, node, old_path FROM versions WHERE path = ? AND committed BETWEEN ? AND ?"
    for home, version in subject.files.items():
        names = list(dict.fromkeys(map(os.fsencode, (home, version.old_path or home))))
        since = subject.previous_time(home) - HORIZON_SECONDS
        for name in names if version.new_count else ():  # grows, as renames are followed back
            values = name, since, node.committed, _VERSIONS_PER_FILE
            rows = project.index.execute(f"{query} ORDER BY committed DESC LIMIT ?", values)
            for number, maker, old_path in rows:
                if (
                    maker in known
                    or subject.descends_from(maker)
                    or _comes_after(project, project.graph[maker], node)
                ):
                    continue
                found[number] = project.ledger.where("id = ?", number)[0]
                if old_path and old_path not in names:
                    names.append(old_path)
    commits = {version: project.graph[version.node].commit for version in found.values()}
    project.notes.load(commits.values())
    return [version for version, commit in commits.items() if unnoted or project.notes[commit]]


def _steps(subject: Subject, version: Version, authorship: Authorship) -> Iterator[Step]:
    old, new = (split_lines(subject.blob(blob)) for blob in (version.old_blob, version.blob))
    origins, detail = subject.project.ledger.origins_of(version.id), version.detail
    shared, added, i, j = [], set[int](), 0, 0
    for old_start, old_count, new_start, new_count in detail.hunks:
        shared.append(Run(i, j, old_start - i))
        added.update(range(new_start, new_start + new_count))
        i, j = old_start + old_count, new_start + new_count
    shared.append(Run(i, j, len(old) - i))
    authorship.prepare(origins[line] for line in added if line < len(origins))
    for left, right in windows(shared, len(old), len(new)):
        verdicts: list[Verdict | None] = [
            authorship.verdict(origins[line]) if line in added and line < len(origins) else None
            for line in range(right.start, right.stop)
        ]
        yield Step("lines", join_lines(old[left]), join_lines(new[right]), verdicts)


def _removed_by_agent(subject: Subject, version: Version) -> set[bytes]:
    old = split_lines(subject.blob(version.old_blob))
    note = subject.project.notes[subject.project.graph[version.node].commit]
    lines = note.removed_by_agent(version.old_path or "", len(old))
    return set(keys([old[line] for line in lines]))


def writings(
    subject: Subject, versions: Iterable[Version], trusted: bool, corrections: bool
) -> tuple[list[Writing], set[str]]:
    """Return the versions that are not spent as writings, and the files that they bear on."""
    project, found, paths = subject.project, [], set[str]()
    authorship = Authorship(project, corrections)
    for version in sorted(versions, key=lambda version: version.id):
        home = subject.renames.get(version.path, version.path)
        sharing = subject.holding(hashes(version.signature))
        renamed = version.old_path not in (None, version.path)
        node, name = project.graph[version.node], f"version {version.id}"
        if not (sharing or renamed or (trusted and home in subject.files)):
            continue
        left, used = subject.spent(name)
        if (left is not None and not left) or (node.merge and not (trusted and version.new_count)):
            continue
        writing = Writing(
            name, version.path, node.committed, UNKNOWN, list(_steps(subject, version, authorship))
        )
        writing.moved_from = version.old_path if renamed else None
        writing.remaining, writing.used_before, writing.trusted = (
            left,
            used and not trusted,
            trusted,
        )
        writing.stale = not trusted and node.committed < subject.previous_time(home)
        writing.committed, writing.movable = True, lambda: True
        writing.removes = _removed_by_agent(subject, version)
        found.append(writing)
        paths |= sharing | {home}
    return sorted(found, key=lambda writing: writing.time), paths
