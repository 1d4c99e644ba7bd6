"""A commit's diff, with the author of each line that it added."""

from collections.abc import Callable
from typing import NamedTuple

from agent_git.git import diff
from agent_git.git.blame import Blamed
from agent_git.git.paths import left_out
from agent_git.git.repo import Commit
from agent_git.project import Authorship, Project
from agent_git.query.blame import Line


class ShownFile(NamedTuple):
    diff: diff.FileDiff
    lines: dict[int, Line]  # the added ones, by number from 0
    new: set[int]  # those that are not carried
    left_out: bool

    @property
    def path(self) -> str:
        return self.diff.path or self.diff.old_path or ""


def show(project: Project, commit: Commit, selected: Callable[[str], bool]) -> list[ShownFile]:
    """Catch up first. A merge keeps only what no parent has; a shallow boundary has no diff."""
    node = project.graph.find(commit.id)
    if not node or node.base or project.ledger.is_gap(node):
        return []
    (files,) = diff.between(project.repo, [(commit.id, next(iter(commit.parents), None))])
    files = [f for f in files if any(path and selected(path) for path in (f.path, f.old_path))]
    versions = {version.path: version for version in project.ledger.versions(node) if version.blob}
    origins = {path: project.ledger.origins_of(version.id) for path, version in versions.items()}
    added = []
    for file in files:
        new = set(versions[file.path].detail.new_lines if file.path in versions else ())
        rows = (row for hunk in file.hunks for row in enumerate(hunk.added, hunk.new_start))
        texts = {line: text for line, text in rows if line in new or not node.merge}
        if texts or not node.merge:
            added.append((file, file.path or file.old_path or "", new, texts))
    authorship = Authorship(project)
    authorship.prepare(origins[path][line] for _, path, _, texts in added for line in texts)
    ignored = left_out(project.repo, (path for _, path, _, _ in added))

    def attributed(path: str, line: int, text: bytes) -> Line:
        origin = origins[path][line]
        blamed = Blamed(line, commit.id, commit.author, commit.authored, path, line, text)
        return Line(
            blamed, authorship.verdict(origin), authorship.place(origin) if origin else None
        )

    return [
        ShownFile(file, {n: attributed(path, n, t) for n, t in texts.items()}, new, path in ignored)
        for file, path, new, texts in added
    ]
