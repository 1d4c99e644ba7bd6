"""The changes that a later commit may still take up: uncommitted, staged, stashed or untracked."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from agent_git.files import read_working_file
from agent_git.git import diff
from agent_git.git.location import Location
from agent_git.git.repo import GitRepo
from agent_git.text.keys import keys, signature
from agent_git.text.lines import split_lines

_MAX_UNTRACKED_BYTES = 1 << 20  # of a file; a larger one counts by its path alone


class Waiting(NamedTuple):
    paths: set[str]
    lines: set[int]  # the signature of all lines that are added or removed


def _stashed(repo: GitRepo) -> Iterator[diff.FileDiff]:
    stashes = repo.lines("rev-list", "-g", "refs/stash", "--", check=False)
    pairs: list[diff.Pair] = []
    for stash in map(repo.resolve, stashes):
        base, staged, *untracked = stash.parents
        pairs += [(stash.id, base), (staged, base), *((commit, None) for commit in untracked)]
    for files in diff.between(repo, pairs):
        yield from files


def _unsaved(worktree: GitRepo) -> Iterator[diff.FileDiff]:
    is_born = worktree.commit("HEAD") is not None
    if is_born:
        yield from diff.uncommitted(worktree)
        yield from diff.uncommitted(worktree, staged=True)
    new = ["--others"] if is_born else ["--others", "--cached"]
    listed = worktree.run("ls-files", "-z", "--exclude-standard", *new)
    for path in os.fsdecode(listed).split("\0")[:-1]:
        file, name = diff.FileDiff(None, path), os.path.join(worktree.top or "", path)
        if os.path.isfile(name) and os.path.getsize(name) <= _MAX_UNTRACKED_BYTES:
            file.hunks.append(diff.DiffHunk(0, 0, [], split_lines(read_working_file("", name))))
        yield file


def waiting(repo: GitRepo) -> Waiting:
    found = Waiting(set(), set())

    def add(files: Iterator[diff.FileDiff]) -> None:
        for file in files:
            found.paths.update(filter(None, (file.path, file.old_path)))
            for hunk in file.hunks:
                found.lines.update(signature(keys([*hunk.removed, *hunk.added])))

    add(_stashed(repo))
    for git_dir, top in repo.worktrees.items():
        if os.path.isdir(top):
            with closing(
                GitRepo(Location(git_dir=git_dir, common_dir=repo.common_dir, top=top, prefix=""))
            ) as worktree:
                add(_unsaved(worktree))
    return found
