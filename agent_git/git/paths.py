"""Which paths count towards totals, and which a user asked about."""

import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

from agent_git.git.repo import GitRepo

_LOCK_SUFFIXES = (".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json")
_LOCK_NAMES = {
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved"),
    *(".terraform.lock.hcl", "pylock.toml"),
}
_ATTRIBUTES = ("agent-git", "linguist-generated", "linguist-vendored")


def _left_out_by_default(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.endswith(_LOCK_SUFFIXES) or name in _LOCK_NAMES or "/.agent-trace/" in f"/{path}"


def left_out(repo: GitRepo, paths: Iterable[str]) -> set[str]:
    """Pick the lock files, sidecars and generated paths, unless marked `agent-git`."""
    wanted, known = set(paths), repo.left_out
    if unknown := wanted - known.keys():
        known |= dict.fromkeys(unknown, False) | dict.fromkeys(_ask_git(repo, unknown), True)
    return {path for path in wanted if known[path]}


def _ask_git(repo: GitRepo, paths: set[str]) -> set[str]:
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    command = ("check-attr", "-z", "--stdin", *_ATTRIBUTES)
    if repo.top:
        output = repo.run(*command, stdin=asked, env=repo.without_index)
    else:
        import tempfile

        # A bare repository's attributes are read through a scratch index of HEAD.
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
            repo.run("read-tree", "HEAD", env=env, check=False)
            output = repo.run(*command, "--cached", stdin=asked, env=env)
    fields = os.fsdecode(output).split("\0")
    on, off = {"set", "true"}, {"unset", "false"}
    return {
        path
        for path, ours, *theirs in zip(*(fields[i:-1:9] for i in (0, 2, 5, 8)), strict=True)
        if ours not in on and (ours in off or on & set(theirs) or _left_out_by_default(path))
    }


def matches(path: str, pattern: str) -> bool:
    """Say whether `pattern` is the path, a folder above it, or a glob for either."""
    if not pattern or f"{path}/".startswith(f"{pattern}/"):
        return True
    is_glob = "*" in pattern or "?" in pattern or "[" in pattern
    return is_glob and (fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"))


def selector(repo: GitRepo, pathspecs: Sequence[str]) -> Callable[[str], bool]:
    """Read pathspecs from the current folder: paths, globs, `:/top` and `:!excluded`."""
    wanted: list[str] = []
    excluded: list[str] = []
    for spec in pathspecs:
        magic = next((m for m in (":!", ":^", ":(exclude)") if spec.startswith(m)), "")
        spec = spec.removeprefix(magic)
        pattern = spec[2:].rstrip("/") if spec.startswith(":/") else repo.path(spec)
        (excluded if magic else wanted).append(pattern)
    return lambda path: (
        (not wanted or any(matches(path, pattern) for pattern in wanted))
        and not any(matches(path, pattern) for pattern in excluded)
    )
