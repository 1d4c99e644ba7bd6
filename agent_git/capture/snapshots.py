"""Compare a worktree before and after a shell command. Neither it nor git's index is changed."""

import os
import re
from typing import Any, NamedTuple

from agent_git.git.process import run

MAX_FILE_BYTES = 1 << 20
MAX_TOTAL_BYTES = 16 << 20
MAX_FILES = 2_000

_MAX_STASHES = 20
_MAX_WORDS = 200
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^", "FETCH_HEAD")

Snapshot = dict[str, Any]


class Change(NamedTuple):
    before: str
    after: str
    stored: list[str]  # other versions that git holds, and so may have restored
    time: float  # of the file's last change


def take(root: str, command: str) -> Snapshot:
    """Note what git cannot tell us later. A file that could not be kept has None for its text."""
    head, staged = _status(root)
    stashes = _git(root, "rev-list", "-g", f"-n{_MAX_STASHES}", "refs/stash", "--", check=False)
    return {
        "head": head,
        "staged": staged,
        "texts": _texts(root, list(staged)),
        "stashes": stashes.decode().split(),
        "named": _named_objects(root, command),
    }


def changes(root: str, snapshot: Snapshot, command: str, since: float) -> dict[str, Change]:
    """Return the text files that were changed after `since`, even if already committed."""
    head, dirty = _status(root)
    made, visited = _moves(root, snapshot["head"], head)
    names = [*snapshot["texts"], *dirty, *_committed_paths(root, made)]
    times = {name: _changed_at(root, name) for name in dict.fromkeys(names)}
    # File times lag by a tick of the clock, or by two seconds where they are whole.
    recent = [name for name, at in times.items() if at + (2 if at.is_integer() else 0.02) >= since]
    earlier = snapshot["texts"]
    texts = {
        name: text
        for name, text in _texts(root, recent).items()
        if text is not None and earlier.get(name, "") is not None and earlier.get(name) != text
    }
    if not texts:
        return {}
    # A name may mean something else by now: a branch was fetched, or is being merged.
    named = snapshot["named"] | _named_objects(root, command, *_IN_PROGRESS)
    stashes = [stash + part for stash in snapshot["stashes"] for part in ("", "^3")]
    commits = [*visited, *stashes, *(o for o in named if named[o] != "blob" and o not in made)]
    blobs = [oid for oid in named if named[oid] == "blob"]
    wanted = {}
    for name, text in texts.items():
        wanted[name] = [f"{commit}:{name}" for commit in (snapshot["head"], *commits)]
        wanted[name] += [snapshot["staged"].get(name, "0"), *blobs]
        # Unless the command could have stored it, text that git already has came from git.
        if not made and not re.search(r"\b(add|stage|stash|commit)\b", command):
            wanted[name].append(_blob_id(text, head))
    stored = _blobs(root, [spec for specs in wanted.values() for spec in specs])
    found = {}
    for name, specs in wanted.items():
        before = earlier.get(name, stored.get(specs[0], ""))
        if before is not None and before != texts[name]:
            versions = [v for v in dict.fromkeys(map(stored.get, specs)) if v and v != before]
            found[name] = Change(before, texts[name], versions, times[name])
    return found


def read_text(path: str) -> str | None:
    """Read a small text file. A missing one is empty; a link, a pipe or a binary is None."""
    if not os.path.lexists(path):
        return ""
    if os.path.islink(path) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return _decode(file.read(MAX_FILE_BYTES + 1))
    except OSError:
        return None


def _decode(data: bytes) -> str | None:
    if len(data) > MAX_FILE_BYTES or b"\0" in data:
        return None
    return data.decode(errors="replace").replace("\r\n", "\n")


def _texts(root: str, names: list[str]) -> dict[str, str | None]:
    texts: dict[str, str | None] = dict.fromkeys(names)
    room = MAX_TOTAL_BYTES
    for name in names[:MAX_FILES]:
        if room > 0 and "\n" not in name:
            texts[name] = read_text(os.path.join(root, name))
            room -= len(texts[name] or "")
    return texts


def _changed_at(root: str, name: str) -> float:
    try:
        status = os.lstat(os.path.join(root, name))
    except OSError:
        return float("inf")
    return max(status.st_mtime, status.st_ctime)


def _git(root: str, *args: str, stdin: str = "", check: bool = True) -> bytes:
    env = {"GIT_NO_LAZY_FETCH": "1", "GIT_CEILING_DIRECTORIES": os.path.dirname(root)}
    return run(*args, cwd=root, stdin=os.fsencode(stdin), check=check, env=env)


def _status(root: str) -> tuple[str, dict[str, str]]:
    """Return HEAD's id, and each dirty or untracked path with its staged blob's id, or "0"."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    head, staged = "", {}
    for row in os.fsdecode(_git(root, "status", *options, "--ignore-submodules=all")).split("\0"):
        if row.startswith("# branch.oid "):
            head = row.split()[2]
        elif columns := {"1": 8, "u": 10, "?": 1}.get(row[:1]):
            *facts, name = row.split(" ", columns)
            staged[name] = facts[7] if row[0] == "1" else "0"
    return head, staged


def _moves(root: str, old: str, new: str) -> tuple[list[str], list[str]]:
    """Split the commits that HEAD went through into those made here and those brought in."""
    made: list[str] = []
    visited: list[str] = []
    if old != new:
        reflog = _git(root, "log", "-g", "-n50", "--format=%H %gs", "--")
        for row in reflog.decode(errors="replace").split("\n")[:-1] or [new]:
            commit, _, action = row.partition(" ")
            if commit == old:
                break
            own = action.startswith(("commit:", "commit (initial)", "commit (amend)"))
            (made if own else visited).append(commit)
    return made, [commit for commit in visited if commit not in made]


def _committed_paths(root: str, commits: list[str]) -> list[str]:
    if not commits:
        return []
    options = ("--stdin", "--root", "-r", "-z", "--name-only", "--no-commit-id", "--no-renames")
    names = _git(root, "diff-tree", *options, stdin="\n".join(commits) + "\n")
    return os.fsdecode(names).split("\0")[:-1]


def _named_objects(root: str, command: str, *more: str) -> dict[str, str]:
    """Resolve each word after `git` in a command that names a revision or a blob."""
    tails = " ".join(re.findall(r"\bgit\s([^;&|\n]*)", command)).replace("..", " ")
    words = list(dict.fromkeys(re.findall(r"[\w@][\w./@{}~^:-]*", tails)))[:_MAX_WORDS]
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


def _blobs(root: str, specs: list[str]) -> dict[str, str | None]:
    """Read the blobs that exist, each once. One that is too large or binary is None."""
    rows = os.fsdecode(_git(root, "cat-file", "--batch-check", stdin="\n".join(specs) + "\n"))
    ids, sizes = {}, {}
    for spec, row in zip(specs, rows.split("\n"), strict=False):
        if found := re.fullmatch(r"([0-9a-f]+) blob (\d+)", row):
            ids[spec] = found[1]
            if int(found[2]) <= MAX_FILE_BYTES:
                sizes[found[1]] = int(found[2])
    data = _git(root, "cat-file", "--batch", stdin="\n".join(sizes) + "\n") if sizes else b""
    texts, end = {}, 0
    for oid, size in sizes.items():
        start = data.index(b"\n", end) + 1
        texts[oid], end = _decode(data[start : start + size]), start + size + 1
    return {spec: texts.get(oid) for spec, oid in ids.items()}
