"""Partial clones, in which git would fetch each object that we read with a connection of its own.

Commands find out what they need and fetch it in one batch. Hooks fetch nothing. What cannot be
had is the end of known history.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from agent_git.git.diff import FileDiff, Pair, pairs_as_input
from agent_git.git.process import GitError, unquote
from agent_git.git.repo import GitRepo, as_input

# As git fetches for itself. The filter brings a tree's subtrees, and no blobs but those named.
_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-auto-gc"),
    *("--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"),
)
_SUBMODULE_MODE = "160000"


class Gap(NamedTuple):
    """What stands in the way of a diff."""

    objects: set[str]
    files: list[FileDiff] | None  # those that differ, with no lines; None if even that is unknown


def missing(repo: GitRepo, objects: Iterable[str]) -> set[str]:
    """Pick the blobs and trees that this clone lacks."""
    asked = set(objects)
    # Objects that are named are listed whatever the filter, which keeps git out of the trees.
    options = ("--objects", "--no-walk", "--filter=tree:0")
    lenient = ("--ignore-missing", "--missing=allow-any")
    rows = (
        repo.lines("rev-list", *options, *lenient, "--stdin", stdin=as_input(asked))
        if asked
        else []
    )
    return asked.difference(row.partition(" ")[0] for row in rows)


def _promisors(repo: GitRepo) -> list[str]:
    keys = (key for key in repo.config if key.startswith("remote.") and key.endswith(".promisor"))
    names = [
        key[len("remote.") : -len(".promisor")] for key in keys if repo.setting(key) != "false"
    ]
    return list(dict.fromkeys([*names, *repo.config.get("extensions.partialclone", ())]))


def _fetch(repo: GitRepo, objects: Collection[str], attended: bool = True) -> set[str]:
    """Fetch objects, and return those that are still missing."""
    lacking = set(objects)
    is_forbidden = os.environ.get("GIT_NO_LAZY_FETCH", "0") not in ("", "0", "false")
    for remote in _promisors(repo):
        if lacking and not is_forbidden:
            repo.connect(*_FETCH, "--", remote, attended=attended).communicate(as_input(lacking))
            lacking = missing(repo, lacking)
    if lacking:
        repo.may_fetch = False  # we are offline, so do not wait for the remote again
    return lacking


def obtain(repo: GitRepo, objects: Iterable[str]) -> set[str]:
    """Fetch those of the objects that are missing, if we may. Return those that stay so."""
    lacking = missing(repo, objects)
    return _fetch(repo, lacking) if repo.may_fetch else lacking


def missing_from(repo: GitRepo, revisions: Sequence[str]) -> set[str]:
    """List the trees and blobs of some commits that this clone lacks, as far as it can tell."""
    rows = repo.lines("rev-list", "--objects", "--missing=print", *revisions, "--", check=False)
    return {row[1:] for row in rows if row.startswith("?")}


def complete(repo: GitRepo, revisions: Sequence[str], attended: bool = True) -> bool:
    """Fetch all trees and blobs of some commits, and say whether that worked."""
    for _ in ("trees", "the blobs that they name"):
        lacking = missing_from(repo, revisions)
        if not lacking:
            break
        if _fetch(repo, lacking, attended):
            return False
    return True


def _raw_changes(rows: Iterable[bytes]) -> Iterator[tuple[str, list[FileDiff]]]:
    """Read the output of `--raw` as each commit's files, marked binary since they have no lines."""
    commit, files = "", list[FileDiff]()
    for row in filter(bytes.strip, rows):
        if not row.startswith(b":"):
            if commit:
                yield commit, files
            commit, files = row.split()[0].decode(), []
            continue
        about, *names = row[1:].split(b"\t")
        old_mode, mode, old_blob, blob, _ = about.decode().split()
        file = FileDiff()
        file.binary = True
        if old_blob.strip("0") and old_mode != _SUBMODULE_MODE:
            file.old_path, file.old_blob = unquote(names[0]), old_blob
        if blob.strip("0") and mode != _SUBMODULE_MODE:
            file.path, file.blob = unquote(names[-1]), blob
        if (file.old_path, file.old_blob) != (file.path, file.blob):
            files.append(file)
    if commit:
        yield commit, files


def changed_files(repo: GitRepo, pairs: Sequence[Pair]) -> list[list[FileDiff]]:
    """List the files that differ in each pair, which takes their trees and no blob."""
    asked = pairs_as_input(pairs)
    options = ("--stdin", "--always", "--root", "-r", "--raw", "--no-renames", "--no-abbrev")
    rows = repo.stream("diff-tree", *options, stdin=asked) if pairs else ()
    return [files for _, files in _raw_changes(rows)]


def _blobs_of(files: Iterable[FileDiff]) -> set[str]:
    return {blob for file in files for blob in (file.old_blob, file.blob) if blob}


def prepare_diffs(repo: GitRepo, pairs: Sequence[Pair]) -> dict[Pair, Gap]:
    """Fetch what these diffs need, if we may, and return those that cannot be made."""
    commits = {name for pair in pairs for name in pair if name}
    options = ("--stdin", "--no-walk=unsorted", "--format=%H %T")
    rows = repo.lines("log", *options, stdin=as_input(commits)) if commits else []
    trees = dict(row.split() for row in rows)
    no_trees, gaps = obtain(repo, trees.values()), {}
    for pair in pairs:
        if lacking := no_trees.intersection(trees[name] for name in pair if name):
            gaps[pair] = Gap(lacking, None)
    listable = [pair for pair in pairs if pair not in gaps]
    try:
        changes = changed_files(repo, listable)
    except GitError:  # a filter by depth leaves out subtrees
        return gaps | {pair: Gap(set(), None) for pair in listable}
    no_blobs = obtain(repo, _blobs_of(file for files in changes for file in files))
    for pair, files in zip(listable, changes, strict=True):
        if lacking := no_blobs & _blobs_of(files):
            gaps[pair] = Gap(lacking, files)
    return gaps


def _file_history(repo: GitRepo, commit: str, path: str) -> list[tuple[str, list[FileDiff]]]:
    filters = (repo.setting(f"remote.{name}.partialclonefilter") or "" for name in _promisors(repo))
    if repo.may_fetch and any("tree:" in each for each in filters):
        obtain(repo, repo.lines("log", "--format=%T", commit, "--"))
    # Following a rename takes the blobs of that one commit, which git fetches together.
    follow = ("--follow", "-M") if repo.may_fetch else ("--no-follow", "--no-renames")
    options = (*follow, "-m", "--root", "--raw", "--no-abbrev", "--format=%H")
    return list(_raw_changes(repo.stream("log", *options, commit, "--", f":(literal){path}")))


def prepare_blame(repo: GitRepo, commit: str, path: str) -> list[str]:
    """Fetch a file's earlier versions, if we may, and list the commits that blame cannot pass."""
    try:
        history = _file_history(repo, commit, path)
    except GitError:
        was_fetching, repo.may_fetch = repo.may_fetch, False
        return prepare_blame(repo, commit, path) if was_fetching else [commit]
    lacking = obtain(repo, _blobs_of(file for _, files in history for file in files))
    if repo.may_fetch:
        return []
    # Where a file is added, git would look through the deleted ones for its earlier name.
    return [
        name
        for name, files in history
        if any(not file.old_blob or file.old_blob in lacking for file in files)
    ]
