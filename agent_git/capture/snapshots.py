"""Compares a worktree before and after a shell command. Neither it nor git's index is changed."""

import os
import re
from typing import TypedDict

from agent_git.git.process import run
from agent_git.model import Struct

_MAX_FILE_BYTES = 1 << 20
_MAX_TOTAL_BYTES = 16 << 20
_MAX_FILES = 2_000
_MAX_STASHES = 20
_MAX_WORDS = 200
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^", "FETCH_HEAD")
_NO_BLOB = "0"  # a name that git finds no object for
# In `git status --porcelain=v2`: how many fields precede the path of a changed, an unmerged and an
# untracked file, and which of a changed file's is its staged blob.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
_STAGED_BLOB_FIELD = 7


class Snapshot(TypedDict):
    """What git cannot tell us once the command has run."""

    head: str
    staged: dict[str, str]  # the staged blob of each uncommitted file
    texts: dict[str, str | None]  # its text, or None if that could not be kept
    stashes: list[str]
    named: dict[str, str]  # the type of each object that the command names


class ChangedFile(Struct):
    before: str
    after: str
    versions_in_git: list[str]  # other than `before`; the command may have restored them
    time: float  # of its last change


def take(root: str, command: str) -> Snapshot:
    head, staged = _status(root)
    stashes = _git(root, "rev-list", "-g", f"-n{_MAX_STASHES}", "refs/stash", "--", check=False)
    return Snapshot(
        head=head,
        staged=staged,
        texts=_texts(root, list(staged)),
        stashes=stashes.decode().split(),
        named=_named_objects(root, command),
    )


def changed_files(
    root: str, snapshot: Snapshot, command: str, since: float
) -> dict[str, ChangedFile]:
    """Return the text files that were changed after `since`, even if already committed."""
    head, uncommitted = _status(root)
    made, visited = _commits_since(root, snapshot["head"], head)
    earlier = snapshot["texts"]
    names = dict.fromkeys([*earlier, *uncommitted, *_committed_paths(root, made)])
    times = {name: _changed_at(root, name) for name in names}
    texts = {}
    for name, text in _texts(root, [n for n in names if _may_follow(times[n], since)]).items():
        was_too_large = name in earlier and earlier[name] is None
        if text is not None and not was_too_large and text != earlier.get(name):
            texts[name] = text
    if not texts:
        return {}
    commits, blobs = _restorable(root, snapshot, command, made, visited)
    could_store_text = made or re.search(r"\b(add|stage|stash|commit)\b", command)
    candidates = {}  # for each file, git's names for the versions that it may have held
    for name, text in texts.items():
        candidates[name] = [f"{commit}:{name}" for commit in (snapshot["head"], *commits)]
        candidates[name] += [snapshot["staged"].get(name, _NO_BLOB), *blobs]
        if not could_store_text:  # so if git has this very text, that is where it came from
            candidates[name].append(_blob_id(text, head))
    stored = _read_blobs(root, [each for versions in candidates.values() for each in versions])
    found = {}
    for name, after in texts.items():
        before = earlier.get(name, stored.get(f"{snapshot['head']}:{name}", ""))
        if before is not None and before != after:
            versions = dict.fromkeys(map(stored.get, candidates[name]))
            others = [version for version in versions if version and version != before]
            found[name] = ChangedFile(
                before=before, after=after, versions_in_git=others, time=times[name]
            )
    return found


def read_text(path: str) -> str | None:
    """Read a small text file. A missing one is empty; a link, a pipe or a binary is None."""
    if not os.path.lexists(path):
        return ""
    if os.path.islink(path) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return _decode(file.read(_MAX_FILE_BYTES + 1))
    except OSError:
        return None


def _decode(data: bytes) -> str | None:
    if len(data) > _MAX_FILE_BYTES or b"\0" in data:
        return None
    return data.decode(errors="replace").replace("\r\n", "\n")


def _texts(root: str, names: list[str]) -> dict[str, str | None]:
    texts: dict[str, str | None] = dict.fromkeys(names)
    room = _MAX_TOTAL_BYTES
    for name in names[:_MAX_FILES]:
        if room > 0 and "\n" not in name:  # git is later asked about one name on each line
            texts[name] = read_text(os.path.join(root, name))
            room -= len(texts[name] or "")
    return texts


def _changed_at(root: str, name: str) -> float:
    try:
        status = os.lstat(os.path.join(root, name))
    except OSError:
        return float("inf")  # it may have been removed at any time
    return max(status.st_mtime, status.st_ctime)


def _may_follow(file_time: float, moment: float) -> bool:
    """File times lag by a tick of the clock, or by two seconds where they are whole."""
    return file_time + (2 if file_time.is_integer() else 0.02) >= moment


def _git(root: str, *args: str, stdin: str = "", check: bool = True) -> bytes:
    env = {"GIT_NO_LAZY_FETCH": "1", "GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
    return run(*args, cwd=root, stdin=os.fsencode(stdin), check=check, env=env)


def _status(root: str) -> tuple[str, dict[str, str]]:
    """Return HEAD's id, and each uncommitted path with its staged blob."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    head, staged = "", {}
    for row in os.fsdecode(_git(root, "status", *options, "--ignore-submodules=all")).split("\0"):
        kind = row[:1]
        if row.startswith("# branch.oid "):
            head = row.removeprefix("# branch.oid ")
        elif kind in _FIELDS_BEFORE_PATH:
            *fields, name = row.split(" ", _FIELDS_BEFORE_PATH[kind])
            staged[name] = fields[_STAGED_BLOB_FIELD] if kind == "1" else _NO_BLOB
    return head, staged


def _commits_since(root: str, old_head: str, head: str) -> tuple[list[str], list[str]]:
    """Split the commits that HEAD went through into those made here and those only visited."""
    if old_head == head:
        return [], []
    reflog = _git(root, "log", "-g", "-n50", "--format=%H %gs", "--").decode(errors="replace")
    made, visited = [], []
    for row in reflog.split("\n")[:-1] or [head]:
        commit, _, action = row.partition(" ")
        if commit == old_head:
            break
        if action.startswith(("commit:", "commit (initial)", "commit (amend)")):
            made.append(commit)
        else:
            visited.append(commit)
    return made, [commit for commit in visited if commit not in made]


def _committed_paths(root: str, commits: list[str]) -> list[str]:
    if not commits:
        return []
    options = ("--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
    names = _git(root, "diff-tree", *options, stdin="\n".join(commits) + "\n")
    return os.fsdecode(names).split("\0")[:-1]


def _restorable(
    root: str, snapshot: Snapshot, command: str, made: list[str], visited: list[str]
) -> tuple[list[str], list[str]]:
    """Return the commits and the blobs from which the command may have taken text."""
    # A name may mean something else by now: a branch was fetched, or is being merged.
    named = snapshot["named"] | _named_objects(root, command, *_IN_PROGRESS)
    commits = list(visited)
    for stash in snapshot["stashes"]:
        commits += [stash, f"{stash}^3"]  # the third parent holds its untracked files
    commits += [name for name, kind in named.items() if kind != "blob" and name not in made]
    return commits, [name for name, kind in named.items() if kind == "blob"]


def _named_objects(root: str, command: str, *more: str) -> dict[str, str]:
    """Resolve each word after `git` in a command that names a revision or a blob."""
    if "git" not in command:
        return {}
    arguments = " ".join(re.findall(r"\bgit\s([^;&|\n]*)", command)).replace("..", " ")
    words = list(dict.fromkeys(re.findall(r"[\w@][\w./@{}~^:-]*", arguments)))[:_MAX_WORDS]
    if not words:
        return {}
    if "revert" in words:
        words += [f"{word}^" for word in words]
    # git gives up at a reflog entry or an upstream that does not exist, so those go last.
    asked = "\n".join(sorted([*words, *more], key=lambda word: "@{" in word)) + "\n"
    rows = os.fsdecode(_git(root, "cat-file", "--batch-check", stdin=asked, check=False))
    return dict(re.findall(r"(?m)^([0-9a-f]+) (commit|tag|blob) \d+$", rows))


def _blob_id(text: str, head: str) -> str:
    import hashlib

    data = text.encode()
    algorithm = "sha256" if len(head) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()


def _read_blobs(root: str, names: list[str]) -> dict[str, str | None]:
    """Read the blobs that exist, each once. One that is too large or binary is None."""
    rows = os.fsdecode(_git(root, "cat-file", "--batch-check", stdin="\n".join(names) + "\n"))
    blobs, sizes = {}, {}
    for name, row in zip(names, rows.split("\n"), strict=False):
        if found := re.fullmatch(r"([0-9a-f]+) blob (\d+)", row):
            blobs[name], size = found[1], int(found[2])
            if size <= _MAX_FILE_BYTES:
                sizes[blobs[name]] = size
    data = _git(root, "cat-file", "--batch", stdin="\n".join(sizes) + "\n") if sizes else b""
    texts, position = {}, 0
    for blob, size in sizes.items():  # each comes as a line of header, its bytes and a newline
        start = data.index(b"\n", position) + 1
        texts[blob] = _decode(data[start : start + size])
        position = start + size + 1
    return {name: texts.get(blob) for name, blob in blobs.items()}
