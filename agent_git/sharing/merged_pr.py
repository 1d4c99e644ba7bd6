"""Finds what a merged pull request replaced, and what landed in its place."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from agent_git.git.repo import Commit, GitRepo
from agent_git.model import UserError
from agent_git.notes.store import REF, union
from agent_git.project import Project
from agent_git.sharing.outbox import records
from agent_git.sharing.remote import Remote


class MergedPullRequest(NamedTuple):
    originals: list[str]  # the pull request's own commits
    commits: list[str]  # those that the host made
    range: str  # all that the branch gained


@contextmanager
def borrowed(remote: Remote, ref: str) -> Iterator[str]:
    """Fetch a ref for a while, under a name that no reader of notes looks at."""
    local = f"refs/notes/borrowed/{os.getpid()}/{ref.rpartition('/')[2]}"
    remote.fetch(f"+{ref}:{local}")
    try:
        yield local
    finally:
        remote.repo.run("update-ref", "-d", local, check=False)


def find(repo: GitRepo, last: Commit, head: Commit) -> MergedPullRequest:
    """`last` is the squashed commit, the merge commit, or the last of the rebased ones."""
    if not last.parents:
        raise UserError(f"{last.id[:12]} has no parent, so nothing was merged into it")
    base = last.parents[0]
    originals = repo.rev_list(head.id, f"^{base}")
    unpaired = Counter(repo.resolve(name).identity for name in originals)
    unpaired[last.identity] -= 1
    # A rebase keeps each commit's author, date and subject.
    while (earlier := repo.resolve(base)).parents and unpaired[earlier.identity] > 0:
        unpaired[earlier.identity] -= 1
        base = earlier.parents[0]
    return MergedPullRequest(
        originals, repo.rev_list(last.id, f"^{base}", f"^{head.id}"), f"{base}..{last.id}"
    )


def adopt_notes(project: Project, fork: Remote, commits: Sequence[str]) -> None:
    """Take a fork's notes on its own commits. What it says of any other commit is ignored."""
    if REF not in fork.refs():
        return
    with borrowed(fork, REF) as ref, project.index.writing():
        for commit, lines in records(project.repo, [ref], commits).items():
            project.notes.add(commit, union(*lines))
        project.notes.save()
