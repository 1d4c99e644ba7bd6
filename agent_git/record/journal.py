"""What happened in this clone that no commit shows: which were made here, replacing which.

The journal is an append-only text file beside the index, since reflogs expire. The hook script
appends git's rewrite map to it, and we append what each worktree's reflog says:

    replaced OLD NEW
    made COMMIT authored|copied WORKTREE
    at COMMIT SECONDS                        when, more exactly than git's whole seconds
    seen COMMIT TIME ACTION GIT_DIR          the last reflog entry that was read
    root WORKTREE
    fact COMMIT KIND VALUE                   what could be seen only when the commit was made
"""

import os
from collections.abc import Iterable, Iterator

from agent_git.files import read_text
from agent_git.git import reflog
from agent_git.git.repo import GitRepo
from agent_git.model import Struct
from agent_git.store.index import Index
from agent_git.text.words import storable

_AUTHORED = {"commit", "commit (initial)", "commit (amend)", "commit (merge)", "revert"}
_COPIED = {"commit (cherry-pick)", "cherry-pick", "am", "rebase"}
_REBASE_STEPS = ("(pick)", "(squash)", "(fixup)", "(reword)", "(edit)", "(continue)", "(merge)")


def _path(repo: GitRepo) -> str:
    return os.path.join(repo.state_dir, "journal")


def append(repo: GitRepo, lines: list[str]) -> None:
    if lines:
        with open(_path(repo), "ab", buffering=0) as file:
            # The leading newline ends any line that a killed writer left unfinished.
            file.write(os.fsencode("".join(f"\n{line}" for line in lines) + "\n"))


def add_facts(repo: GitRepo, index: Index, commit: str, kind: str, values: Iterable[str]) -> None:
    """Keep what a later examination of a commit could not find out again."""
    new = [value for value in values if index.journal.add_fact(commit, kind, value)]
    append(repo, [f"fact {commit} {kind} {value}" for value in new if "\n" not in value])


def _worktree_id(repo: GitRepo, git_dir: str) -> str:
    """Relative, so that the repository can be moved."""
    return os.path.relpath(git_dir, repo.common_dir)


def _name(move: reflog.Move) -> str:
    """Identify a reflog entry in three words, since its position changes as entries expire."""
    return f"{move.commit} {move.time} {''.join(move.action.split())[:20] or '-'}"


def _how_made(move: reflog.Move) -> str | None:
    """Return None for a move that made no commit, such as a checkout."""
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


def note_commit_without_reflog(repo: GitRepo, name: str) -> None:
    """With reflogs switched off, only the hook itself can say that a commit was made here."""
    if repo.setting("core.logallrefupdates") != "false" and reflog.stamp(repo.git_dir):
        return
    if commit := repo.commit(name):
        # A cherry-pick, a patch or an amendment keeps an earlier author date.
        how = "authored" if commit.authored == commit.committed else "copied"
        append(repo, [f"made {commit.id} {how} {repo.top}"])


def _latest_moves(repo: GitRepo, git_dir: str, seen: str | None) -> tuple[list[reflog.Move], int]:
    """Return a worktree's latest moves, newest first, and how many of them came after `seen`."""
    count = 8
    while True:
        moves = reflog.moves(repo, git_dir, count)
        names = [_name(move) for move in moves]
        if seen in names:
            return moves, names.index(seen)
        if len(moves) < count:  # that is the whole reflog, so the entry has expired
            _, time, _ = (seen or "- 0 -").split()
            return moves, sum(move.time >= int(time) for move in moves)
        count *= 32


def _lines_from_reflog(repo: GitRepo, git_dir: str, seen: str | None) -> Iterator[str]:
    moves, unread = _latest_moves(repo, git_dir, seen)
    for at in reversed(range(unread)):
        move = moves[at]
        if how := _how_made(move):
            if move.action == "commit (amend)" and at + 1 < len(moves):
                yield f"replaced {moves[at + 1].commit} {move.commit}"
            yield f"made {move.commit} {how} {repo.worktrees[git_dir]}"
            if moment := reflog.moment(repo, move):
                yield f"at {move.commit} {moment:.3f}"
    if unread:
        yield f"seen {_name(moves[0])} {_worktree_id(repo, git_dir)}"


def _load(repo: GitRepo, index: Index) -> list[str]:
    """Bring the index up to date with the file, and return the commits that it says more about."""
    state = index.state
    offset = state.journal_offset or 0
    try:
        with open(_path(repo), "rb") as file:
            was_replaced = offset > os.fstat(file.fileno()).st_size
            offset = file.seek(0 if was_replaced else offset)
            text, _, _ = file.read().rpartition(b"\n")  # the last line may be unfinished
    except FileNotFoundError:
        return []
    commits, last_moves, roots = [], state.last_moves, state.roots
    for line in os.fsdecode(text).split("\n"):
        match line.split(" "):
            case ["replaced", old, new, *_] if old != new and old.isalnum() and new.isalnum():
                if index.journal.add_replacement(old, new):
                    commits.append(new)
            case ["made", commit, how, *root] if commit.isalnum():
                if index.journal.add_made(commit, how == "authored", storable(" ".join(root))):
                    commits.append(commit)
            case ["at", commit, time] if time.replace(".", "", 1).isdecimal():
                index.journal.set_time(commit, float(time))
            case ["seen", commit, time, action, *git_dir] if time.isdecimal():
                last_moves[" ".join(git_dir)] = f"{commit} {time} {action}"
            case ["fact", commit, kind, *value] if commit.isalnum():
                index.journal.add_fact(commit, kind, " ".join(value))
            case ["root", *root]:
                roots = tuple(dict.fromkeys((*roots, " ".join(root))))
    state.journal_offset, state.last_moves, state.roots = offset + len(text), last_moves, roots
    return commits


class JournalNews(Struct):
    commits: list[str]  # all that the journal says more about than the index knew
    just_made: list[str]  # those of them that this run has found in a reflog


def read(repo: GitRepo, index: Index, is_recording: bool) -> JournalNews:
    """Read what is new in the journal. When recording, first add what is new in the reflogs."""
    commits, state = _load(repo, index), index.state
    if not is_recording:
        return JournalNews(commits=commits, just_made=[])
    lines = [f"root {top}" for top in repo.worktrees.values() if top not in state.roots]
    earlier, stamps = state.reflog_stamps, {each: reflog.stamp(each) for each in repo.worktrees}
    for git_dir, stamp in stamps.items():
        if stamp and stamp != earlier.get(git_dir):
            seen = state.last_moves.get(_worktree_id(repo, git_dir))
            lines += _lines_from_reflog(repo, git_dir, seen)
    state.reflog_stamps = stamps
    append(repo, lines)
    just_made = _load(repo, index) if lines else []
    return JournalNews(commits=commits + just_made, just_made=just_made)
