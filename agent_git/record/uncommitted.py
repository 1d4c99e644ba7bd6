"""Attributes the working tree, as the commit that it would make. Nothing is stored."""

import sys
import time
from array import array

from agent_git.files import read_working_file
from agent_git.git import diff
from agent_git.git.diff import DiffHunk, FileDiff
from agent_git.lineage.graph import Node
from agent_git.lineage.ledger import version_of
from agent_git.lineage.origins import Origins
from agent_git.notes.format import Note
from agent_git.project import Authorship, Project
from agent_git.record.examine import Brief, attribute
from agent_git.record.subject import WorkingTree
from agent_git.text.lines import split_lines

_CLOCK_SLACK = 86400  # every edit logged so far counts, even by a clock that runs ahead


def working_origins(
    project: Project, head: Node | None, path: str, authorship: Authorship
) -> Origins:
    """Return a working file's origins, and tell `authorship` who wrote the new ones."""
    repo = project.repo
    files = diff.uncommitted(repo) if head else []
    if all(file.path != path for file in files):
        if head and repo.read(f"{head.commit}:{path}"):
            return project.ledger.origins(head, path)
        files.append(FileDiff(None, path))
        files[-1].hunks.append(
            DiffHunk(0, 0, [], split_lines(read_working_file(repo.top or "", path)))
        )
    changes = project.ledger.derive([(head, files)])
    now, depth = int(time.time()) + _CLOCK_SLACK, head.depth + 1 if head else 0
    node = Node(
        sys.maxsize, "", head.id if head else None, 0, depth, False, (), "", "", now, now, ""
    )
    versions = [version_of(change, node.id) for change in changes]
    subject = WorkingTree(project, node, versions)
    brief = Brief(logs=True, similar=True, watched=project.installed, root=repo.top)
    outcome = attribute(subject, brief, Note(""))
    for version in versions:
        authorship.assume(version.id, outcome.verdicts(version.path))
    return next((change.origins for change in changes if change.diff.path == path), array("q"))
