"""Why recent commits have lines that are `unknown`."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_git.git.paths import left_out
from agent_git.model import UNKNOWN
from agent_git.project import Project
from agent_git.query.counts import Counted, counted
from agent_git.query.health import Check, remark
from agent_git.store.nodes import Node
from agent_git.text.ranges import spans
from agent_git.text.words import plural

_CAUSES = {
    "shell": "committed here, where a shell command or a copied commit left the author unclear",
    "unwatched": "committed by you before installing or in another clone, and in no log",
    "unshared": "in other people's commits that have no note",
    "theirs": "unknown in the notes of other people's commits",
}


class UnknownLines(NamedTuple):
    total: int  # of all lines that the commits added
    causes: Counter[str]
    example: Node | None  # the latest commit with lines that are unknown for being `unwatched`


def _cause(project: Project, commit: Counted, own_emails: set[str]) -> str:
    if project.index.journal.made(commit.node.commit):
        return "shell"
    if commit.node.email.lower() in own_emails:
        return "unwatched"
    return "theirs" if commit.is_noted else "unshared"


def unknown_lines(project: Project, commits: Sequence[str]) -> UnknownLines:
    total, causes, example, own_emails = 0, Counter[str](), None, project.own_emails
    for commit in counted(project, commits):
        total += sum(count for _, _, count in commit.lines)
        if unknown := sum(n for _, verdict, n in commit.lines if verdict.kind == "unknown"):
            cause = _cause(project, commit, own_emails)
            causes[cause] += unknown
            if cause == "unwatched":
                example = commit.node
    return UnknownLines(total, causes, example)


def mark_hint(project: Project, node: Node) -> str | None:
    """Offer to mark one run of a commit's unknown lines, and so no line that has evidence."""
    for version in project.index.versions.with_new_lines(node):
        changes = version.changes
        noted = project.notes[node.commit].lines(version.path, changes.end_of_new)
        runs = spans(line for line in changes.new_lines if noted[line] in (None, UNKNOWN))
        if runs and not left_out(project.repo, [version.path]):
            start, end = max(runs, key=lambda run: run[1] - run[0])
            path = os.path.relpath(version.path, project.repo.location.prefix or ".")
            if path.startswith("-"):
                path = f"./{path}"
            place = shlex.quote(f"{path}:{start + 1}-{end}")
            return f"git agent mark human --rev {node.commit[:12]} {place}  # if you wrote these"
    return None


def explained(found: UnknownLines, hints: Mapping[str, str | None]) -> Iterator[Check]:
    """`hints` has, for each cause, the command that would help in this repository."""
    total, causes, _ = found
    yield remark("unknown", f"{causes.total():,} of {plural(total, 'line')} that they added")
    for cause, count in causes.most_common():
        yield remark(
            "unknown", f"{count:,} ({count / total:.1%}) {_CAUSES[cause]}", hints.get(cause)
        )
