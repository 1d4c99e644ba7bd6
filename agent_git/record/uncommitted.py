"""Examines the working tree, as the commit that it would make. Nothing is stored."""

import sys
import time
from array import array
from typing import NamedTuple

from agent_git.files import read_working_file
from agent_git.git import diff
from agent_git.git.diff import DiffHunk, FileDiff
from agent_git.lineage.origins import Derived, derive
from agent_git.notes.format import Note
from agent_git.project import Project
from agent_git.record.commit_to_examine import Circumstances, WorkingTree
from agent_git.record.examine import Outcome, examine
from agent_git.store.nodes import Node
from agent_git.store.versions import Origins
from agent_git.text.lines import split_lines

_CLOCK_SLACK = 86400  # every edit logged so far counts, even by a clock that runs ahead


class Uncommitted(NamedTuple):
    derived: list[Derived]
    outcome: Outcome

    def origins(self, path: str) -> Origins:
        return next(
            (each.origins for each in self.derived if each.version.path == path), array("q")
        )


def _diff(
    project: Project, parent: Node | None, path: str, contents: bytes | None
) -> list[FileDiff]:
    """Diff the working tree against a commit, with `path` in it even if git does not track that."""
    repo, head = project.repo, project.repo.commit("HEAD")
    is_on_head = repo.top and parent and head and parent.commit == head.id
    files = diff.uncommitted(repo) if is_on_head else []
    file = next((each for each in files if each.path == path), None)
    if file and contents is None:
        return files
    if not file:
        old = repo.read(f"{parent.commit}:{path}") if parent else None
        file = FileDiff(path if old else None, path)
        file.old_blob = old[0] if old else None
        # The working tree may lack the file that `contents` stands for.
        files = [*(each for each in files if each.path or each.old_path != path), file]
    if contents is not None and file.old_blob:
        file.hunks = diff.hunks_between(repo.blob(file.old_blob), contents)
    elif not file.old_blob:
        content = read_working_file(repo.top or "", path) if contents is None else contents
        file.hunks = [DiffHunk(0, 0, [], split_lines(content))]
    return files


def _as_node(parent: Node | None) -> Node:
    now = int(time.time()) + _CLOCK_SLACK
    return Node(
        id=sys.maxsize,
        commit="",
        parent=parent.id if parent else None,
        jump=0,
        depth=parent.depth + 1 if parent else 0,
        is_base=False,
        other_parents=(),
        author="",
        email="",
        authored=now,
        committed=now,
        subject="",
    )


def examine_working_tree(
    project: Project, parent: Node | None, path: str, contents: bytes | None
) -> Uncommitted:
    """Examine all uncommitted changes, and the file `path`, for which `contents` can stand in."""
    node = _as_node(parent)
    derived = derive(project.ledger, node.id, [(parent, _diff(project, parent, path, contents))])
    circumstances = Circumstances(
        uses_logs=True,
        uses_similar=True,
        # A reader that is behind has not seen the latest logs, so can call nothing a person's.
        is_watched=project.is_installed and not project.is_behind,
        root=project.repo.top,
    )
    unsaved = {} if contents is None else {path: contents}
    tree = WorkingTree(project, node, [each.version for each in derived], circumstances, unsaved)
    return Uncommitted(derived, examine(tree, Note("")))
