"""A commit's diff, with the author of each line that it added."""

from collections.abc import Sequence
from typing import NamedTuple

from agent_git.authorship import Authorship
from agent_git.git import diff
from agent_git.git.paths import left_out
from agent_git.git.repo import Commit
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query.blame import Line, as_line
from agent_git.query.filters import path_filter
from agent_git.results import Answer, Result
from agent_git.store.nodes import Node
from agent_git.sync import Wanted, sync
from agent_git.text.lines import split_lines


class AddedLine(Line):
    carried: bool  # moved or reformatted, so not new


class FileDetails(NamedTuple):
    diff: diff.FileDiff
    text: list[bytes]  # the whole file after the commit


class ShownFile(Result):
    path: str
    left_out: bool
    lines: list[AddedLine]
    details: FileDetails


class ShowDetails(NamedTuple):
    commit: Commit
    is_boundary: bool  # of a shallow clone, so it has no diff
    files: list[ShownFile]  # also those with no added lines


class Show(Answer):
    commit: str
    files: list[ShownFile]
    details: ShowDetails


def _diffs(project: Project, commit: Commit, pathspecs: Sequence[str]) -> list[diff.FileDiff]:
    (files,) = diff.between(project.repo, [(commit.id, next(iter(commit.parents), None))])
    names = {file: {path for path in (file.path, file.old_path) if path} for file in files}
    is_selected = path_filter(project.repo, pathspecs, lambda: set[str]().union(*names.values()))
    return [file for file in files if any(map(is_selected, names[file]))]


def _files(
    project: Project, commit: Commit, node: Node, pathspecs: Sequence[str]
) -> list[ShownFile]:
    diffs, authorship = _diffs(project, commit, pathspecs), Authorship(project)
    paths = {file: file.path or file.old_path or "" for file in diffs}
    versions = {
        version.path: version for version in project.index.versions.of(node) if version.blob
    }
    origins = {path: project.ledger.origins_of(version.id) for path, version in versions.items()}
    new = {path: set(version.changes.new_lines) for path, version in versions.items()}
    added: dict[diff.FileDiff, dict[int, bytes]] = {}
    for file, path in paths.items():
        rows = (row for hunk in file.hunks for row in enumerate(hunk.added, hunk.new_start))
        # A merge keeps only the lines that no parent has.
        texts = {line: text for line, text in rows if not node.is_merge or line in new[path]}
        if texts or not node.is_merge:
            added[file] = texts
    authorship.prepare(
        origins[paths[file]][line] for file, texts in added.items() for line in texts
    )
    ignored = left_out(project.repo, (paths[file] for file in added))

    def added_line(path: str, number: int, text: bytes) -> AddedLine:
        line = as_line(number, commit.id, text, authorship.verdict(origins[path][number]))
        return AddedLine(**vars(line), carried=number not in new[path])

    def shown(file: diff.FileDiff, path: str) -> ShownFile:
        text = split_lines(project.repo.blob(file.blob)) if file.hunks else []
        lines = [added_line(path, *each) for each in added[file].items()]
        return ShownFile(
            path=path, left_out=path in ignored, lines=lines, details=FileDetails(file, text)
        )

    return [shown(file, paths[file]) for file in added]


def show(project: Project, revision: str, pathspecs: Sequence[str]) -> Show:
    repo = project.repo
    if ".." in revision and not repo.commit(revision):
        raise UserError("show takes one commit; for a range, use `git agent report` or `stats`")
    commit = repo.resolve(revision)
    sync(project, Wanted(tips=[commit], since=commit.committed))
    node, files = project.graph.find(commit.id), []
    if node and not node.is_base and not project.index.nodes.is_gap(node):
        files = _files(project, commit, node, pathspecs)
    return Show(
        commit=commit.id,
        files=[file for file in files if file.lines],
        details=ShowDetails(commit, commit.id in repo.shallow, files),
    )
