"""What happened in this clone that no commit shows: which were made here, replacing which.

The journal is an append-only text file beside the index, since reflogs expire. The hook script
appends git's rewrite map to it, and we append what each worktree's reflog says:

    replaced OLD NEW
    made COMMIT authored|copied WORKTREE
    at COMMIT SECONDS                        when, more exactly than git's whole seconds
    seen COMMIT TIME ACTION GIT_DIR          the last reflog entry that was read
    root WORKTREE
"""

import os
from collections.abc import Iterator

from agent_git.files import read_text
from agent_git.git import reflog
from agent_git.git.repo import GitRepo
from agent_git.store.database import Index

_AUTHORED = {"commit", "commit (initial)", "commit (amend)", "commit (merge)", "revert"}
_COPIED = {"commit (cherry-pick)", "cherry-pick", "am", "rebase"}
_MADE = "INSERT OR IGNORE INTO made VALUES (?, ?, ?, NULL)"
_REBASE_STEPS = ("(pick)", "(squash)", "(fixup)", "(reword)", "(edit)", "(continue)", "(merge)")


def _path(repo: GitRepo) -> str:
    return os.path.join(repo.state_dir, "journal")


def append(repo: GitRepo, lines: list[str]) -> None:
    if lines:
        with open(_path(repo), "ab", buffering=0) as file:
            # The leading newline ends any line that a killed writer left unfinished.
            file.write(os.fsencode("".join(f"\n{line}" for line in lines) + "\n"))


def _worktree_id(repo: GitRepo, git_dir: str) -> str:
    """Relative, so that the repository can be moved."""
    return os.path.relpath(git_dir, repo.common_dir)


def _name(move: reflog.Move) -> str:
    return f"{move.commit} {move.time} {''.join(move.action.split())[:20] or '-'}"


def _made(move: reflog.Move) -> str | None:
    if move.detail.lower() == "fast-forward":
        return None
    if move.action in _AUTHORED or move.detail.startswith("Merge made by"):
        return "authored"
    return "copied" if move.action in _COPIED or move.action.endswith(_REBASE_STEPS) else None


def start(repo: GitRepo, include_latest: bool = False) -> list[str]:
    """Begin recording: commits made before now are never called human. Returns the lines added."""
    lines = []
    for git_dir in repo.worktrees:
        skipped = include_latest and git_dir == repo.git_dir
        moves = reflog.moves(repo, git_dir, 2)[skipped:]
        lines += [f"seen {_name(moves[0])} {_worktree_id(repo, git_dir)}"] if moves else []
    append(repo, lines)
    return lines


def restore(repo: GitRepo, lines: list[str]) -> None:
    """Put back those of `start`'s lines that have been lost."""
    kept = read_text(_path(repo))
    append(repo, [line for line in lines if line not in kept])


def _unread(repo: GitRepo, git_dir: str, seen: str | None) -> Iterator[str]:
    count = 8
    while True:
        moves = reflog.moves(repo, git_dir, count)
        names = [_name(move) for move in moves]
        if seen in names or len(moves) < count:
            break
        count *= 32
    if seen in names:
        unread = names.index(seen)
    else:  # the entry has expired
        unread = sum(move.time >= int(seen.split()[1]) for move in moves) if seen else len(moves)
    for at in reversed(range(unread)):
        if how := _made(moves[at]):
            if moves[at].action == "commit (amend)" and at + 1 < len(moves):
                yield f"replaced {moves[at + 1].commit} {moves[at].commit}"
            yield f"made {moves[at].commit} {how} {repo.worktrees[git_dir]}"
            if moment := reflog.moment(repo, moves[at]):
                yield f"at {moves[at].commit} {moment:.3f}"
    if unread:
        yield f"seen {names[0]} {_worktree_id(repo, git_dir)}"


def _load(repo: GitRepo, index: Index) -> list[str]:
    """Bring the index up to date with the file, and return the commits that it says more about."""
    offset = index.get("journal", 0)
    try:
        with open(_path(repo), "rb") as file:
            offset = file.seek(offset if offset <= file.seek(0, os.SEEK_END) else 0)
            text = file.read().rpartition(b"\n")[0]
    except FileNotFoundError:
        return []
    commits, seen, roots = [], index.get("seen", {}), index.get("roots", ())
    for line in os.fsdecode(text).split("\n"):
        match line.split(" "):
            case ["replaced", old, new, *_] if old != new and old.isalnum() and new.isalnum():
                if index.execute(
                    "INSERT OR IGNORE INTO replaced VALUES (?, ?)", (new, old)
                ).rowcount:
                    commits.append(new)
            case ["made", commit, how, *root] if commit.isalnum():
                row = commit, how == "authored", " ".join(root).encode(errors="replace").decode()
                if index.execute(_MADE, row).rowcount:
                    commits.append(commit)
            case ["at", commit, time] if time.replace(".", "", 1).isdecimal():
                index.execute("UPDATE made SET time = ? WHERE commit_id = ?", (float(time), commit))
            case ["seen", commit, time, action, *git_dir] if time.isdecimal():
                seen[" ".join(git_dir)] = f"{commit} {time} {action}"
            case ["root", *root]:
                roots = tuple(dict.fromkeys((*roots, " ".join(root))))
    index.put("journal", offset + len(text))
    index.put("seen", seen)
    index.put("roots", roots)
    return commits


def catch_up(repo: GitRepo, index: Index, recording: bool) -> tuple[list[str], list[str]]:
    """Return the commits that the journal has news of, and those just found to be made here."""
    commits = _load(repo, index)
    if not recording:
        return commits, []
    stamps, seen = index.get("reflogs", {}), index.get("seen", {})
    lines = [f"root {top}" for top in repo.worktrees.values() if top not in index.get("roots", ())]
    now = {git_dir: reflog.stamp(git_dir) for git_dir in repo.worktrees}
    for git_dir, stamp in now.items():
        if stamp and stamp != stamps.get(git_dir):
            lines += _unread(repo, git_dir, seen.get(_worktree_id(repo, git_dir)))
    index.put("reflogs", now)
    append(repo, lines)
    found = _load(repo, index) if lines else []
    return commits + found, found
