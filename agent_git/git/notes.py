"""Reads and writes notes refs, safely beside other writers."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from agent_git.files import read_text
from agent_git.git.process import GitError
from agent_git.git.repo import GitRepo, as_input

LIST_TIPS = ("for-each-ref", "--format=%(objecttype) %(refname) %(objectname)", "refs/notes/")
_MESSAGE = "chore: update line attribution notes"  # some servers want a conventional subject
_UNNAMED = "refs/agent-git/unnamed"
_ATTEMPTS = 30
_FEW_COMMITS = 50  # for more, listing a whole notes tree is quicker than naming paths in it
_STALE_LOCK_SECONDS = 2  # git holds a ref's lock for about a millisecond
_DIRECT_READS = 6  # up to this many notes, asking the running git costs less than starting another

Notes = Mapping[str, bytes]  # by commit
Tips = dict[str, str | None]  # by ref
Compose = Callable[[str | None], Notes]


class CannotRecord(GitError):
    """A notes ref cannot be written, as on a full disk."""


def tips(repo: GitRepo) -> dict[str, str]:
    """Map every notes ref to its tip. One that names no commit would make `git log` fail."""
    rows = repo.lines(*LIST_TIPS)
    return {ref: tip for kind, ref, tip in (row.split(" ") for row in rows) if kind == "commit"}


def _paths(commit: str) -> tuple[str, str, str]:
    """git puts a note in deeper folders as their number grows. We write the second form."""
    return commit, f"{commit[:2]}/{commit[2:]}", f"{commit[:2]}/{commit[2:4]}/{commit[4:]}"


def _read_directly(
    repo: GitRepo, refs: Sequence[str], commits: Iterable[str]
) -> Iterator[tuple[str, bytes]]:
    for commit in commits:
        found = (repo.blob(f"{ref}:{path}") for ref in refs for path in _paths(commit))
        if (notes := list(filter(bytes.strip, found))) and repo.read(commit):
            yield commit, b"".join(note.rstrip(b"\n") + b"\n" for note in notes)


def _read_blobs(repo: GitRepo, ref: str, commits: set[str]) -> Iterator[tuple[str, bytes | None]]:
    """Read notes one at a time, since `git log` stops at one that a partial clone lacks."""
    is_few = len(commits) <= _FEW_COMMITS
    paths = [path for commit in commits for path in _paths(commit)] if is_few else []
    for entry in repo.lines("ls-tree", "-r", "--full-tree", ref, "--", *paths):
        about, _, path = entry.partition("\t")
        if (commit := path.replace("/", "")) in commits:
            found = repo.read(about.split()[2])
            yield commit, found[1] if found else None


def _read_in_partial_clone(
    repo: GitRepo, refs: Iterable[str], commits: set[str], to_replace: bool
) -> dict[str, bytes]:
    notes: dict[str, bytes] = {}
    is_whole = True
    for ref in refs:
        try:
            for commit, note in _read_blobs(repo, ref, commits):
                is_whole = is_whole and note is not None
                if note:
                    notes[commit] = notes.get(commit, b"") + note.rstrip(b"\n") + b"\n"
        except GitError:  # a clone may lack trees too
            is_whole = False
    if not is_whole:
        repo.has_missed_objects = True
        if to_replace:
            raise GitError("this partial clone lacks a note that would be overwritten")
    return notes


def read(
    repo: GitRepo, refs: Iterable[str], commits: Iterable[str], to_replace: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Yield each noted commit with its notes from all `refs`. Absent commits are skipped.

    So are notes that a partial clone lacks, unless the caller means `to_replace` them.
    """
    refs, commits = list(refs), list(commits)
    if not refs or not commits:  # git would show HEAD
        return
    if repo.is_partial:
        yield from _read_in_partial_clone(repo, refs, set(commits), to_replace).items()
    elif len(refs) * len(commits) <= _DIRECT_READS:
        yield from _read_directly(repo, refs, commits)
    else:
        yield from _read_with_log(repo, refs, commits)


def _read_with_log(
    repo: GitRepo, refs: Sequence[str], commits: Sequence[str]
) -> Iterator[tuple[str, bytes]]:
    shown, asked = [f"--notes={ref}" for ref in refs], as_input(commits)
    options = ("--ignore-missing", "--stdin", "--no-walk=unsorted")
    commit, lines = "", list[bytes]()
    # git turns a NUL inside a note into a newline, so NUL can mark the start of a commit.
    for line in repo.stream("log", *options, "--format=%x00%H%n%N", *shown, stdin=asked):
        if line.startswith(b"\0"):
            if lines:
                yield commit, b"".join(lines)
            commit, lines = line[1:].strip().decode(), []
        elif lines or line.strip():
            lines.append(line)
    if lines:
        yield commit, b"".join(lines)


def changed(repo: GitRepo, old_tip: str | None, new_tip: str, deleted: bool = True) -> set[str]:
    """Name the objects whose notes differ between two states of a ref, at any fan-out."""
    if old_tip and repo.read(old_tip):
        options = ("-r", "--name-only", *(() if deleted else ("--diff-filter=d",)))
        paths = repo.lines("diff-tree", *options, old_tip, new_tip, check=False)
    else:
        paths = repo.lines("ls-tree", "-r", "--full-tree", "--name-only", new_tip, check=False)
    names = (path.replace("/", "") for path in paths)
    return {name for name in names if len(name) in (40, 64) and not name.strip("0123456789abcdef")}


def _identity(repo: GitRepo) -> str:
    """Commit as the user, since servers may refuse anyone else."""
    name = os.environ.get("GIT_COMMITTER_NAME") or repo.setting("user.name") or "git-agent"
    email = os.environ.get("GIT_COMMITTER_EMAIL") or repo.setting("user.email") or ""
    plain = str.maketrans("", "", "<>\n")
    return f"{name.translate(plain)} <{email.translate(plain)}>"


def _commit_script(repo: GitRepo, ref: str, tip: str | None, notes: Notes) -> Iterator[bytes]:
    """Yield fast-import's commands to put `notes` on top of `tip`, and to print the new tip."""
    message = os.fsencode((repo.setting("agent.notesmessage") or _MESSAGE).strip() + "\n")
    committer = f"{_identity(repo)} {int(time.time())} +0000"
    yield os.fsencode(f"commit {ref}\nmark :1\ncommitter {committer}\ndata {len(message)}\n")
    yield message
    if tip:
        yield f"from {tip}\n".encode()
    # We write plain paths, because fast-import's own note command loads every note in the ref.
    # Deleting the other depths of folder removes a copy that git itself has written.
    for name, note in notes.items():
        flat, usual, deep = _paths(name)
        yield f"M 100644 inline {usual}\ndata {len(note)}\n".encode()
        yield note + f"\nD {flat}\nD {deep}\n".encode()
    yield b"\nget-mark :1\n"


def _import(repo: GitRepo, script: Iterable[bytes]) -> list[str]:
    _clear_crash_reports(repo)
    return repo.lines("fast-import", "--quiet", "--done", stdin=b"".join(script) + b"done\n")


def commit(repo: GitRepo, ref: str | None, tip: str | None, notes: Notes) -> str:
    """Put `notes` on top of `tip` and move `ref`, if any, there. Fails if the ref has moved on."""
    # fast-import commits only to a ref. It does not create one that is reset before the end.
    ending = b"" if ref else f"reset {_UNNAMED}\n\n".encode()
    (new_tip,) = _import(repo, [*_commit_script(repo, ref or _UNNAMED, tip, notes), ending])
    return new_tip


def _clear_crash_reports(repo: GitRepo) -> None:
    """git leaves a report when a writer of ours dies while feeding it. Others' reports stay."""
    for name in os.listdir(repo.git_dir):
        if name.startswith("fast_import_crash_"):
            path = os.path.join(repo.git_dir, name)
            with suppress(OSError):
                report = read_text(path)
                if "refs/notes/agent-git" in report or "refs/agent-git/" in report:
                    os.unlink(path)


def clear_stale_lock(repo: GitRepo, ref: str) -> None:
    """Remove the lock that a killed writer left on one of our refs."""
    lock = os.path.join(repo.common_dir, f"{ref}.lock")
    with suppress(OSError):
        if abs(time.time() - os.stat(lock).st_mtime) > _STALE_LOCK_SECONDS:
            os.unlink(lock)


def _tip(repo: GitRepo, ref: str) -> str | None:
    found = repo.read(ref)
    return found[0] if found else None


def update(repo: GitRepo, composers: Mapping[str, Compose]) -> tuple[Tips, Tips]:
    """Write notes to several refs with one process, and return their tips before and after.

    Each ref's function is given the tip that its notes will be put on, and is asked again after
    a race with another writer has been lost.
    """
    for attempt in range(_ATTEMPTS):
        before = {ref: _tip(repo, ref) for ref in composers}
        composed = {ref: compose(before[ref]) for ref, compose in composers.items()}
        refs = [ref for ref, notes in composed.items() if notes]
        if not refs:
            return before, before.copy()
        script = (
            part for ref in refs for part in _commit_script(repo, ref, before[ref], composed[ref])
        )
        try:
            return before, before | dict(zip(refs, _import(repo, script), strict=True))
        except GitError as error:
            is_locked = any(
                os.path.exists(os.path.join(repo.common_dir, f"{ref}.lock")) for ref in refs
            )
            has_moved = any(_tip(repo, ref) != before[ref] for ref in refs)
            if not is_locked and not has_moved and attempt > 1:
                raise CannotRecord(f"cannot write {refs[0]}: {error}") from error
            for ref in refs:
                clear_stale_lock(repo, ref)
            time.sleep(0.01 * attempt)
    raise CannotRecord(f"{refs[0]} stayed locked by another process")
