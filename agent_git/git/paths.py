"""Which paths count towards totals."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase

from agent_git.git.repo import GitRepo

_LOCK_SUFFIXES = (".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json")
_LOCK_NAMES = {
    *("go.sum", "go.work.sum", "npm-shrinkwrap.json", "Package.resolved"),
    *(".terraform.lock.hcl", "pylock.toml"),
}
_CHECK = ("check-attr", "-z", "--stdin", "agent-git", "linguist-generated", "linguist-vendored")
_ON, _OFF = {"set", "true"}, {"unset", "false"}


def _is_left_out(path: str, attributes: dict[str, str]) -> bool:
    if attributes["agent-git"] in _ON:
        return False
    if attributes["agent-git"] in _OFF or _ON & set(attributes.values()):
        return True
    name = path.rpartition("/")[2]
    return name.endswith(_LOCK_SUFFIXES) or name in _LOCK_NAMES or "/.agent-trace/" in f"/{path}"


def get_ready(repo: GitRepo) -> None:
    """Start the process for the next call of `left_out`."""
    if repo.top:
        repo.begin(*_CHECK, env=repo.without_index)


def left_out(repo: GitRepo, paths: Iterable[str]) -> set[str]:
    """Pick the lock files, sidecars and generated paths, unless marked `agent-git`."""
    wanted, known = set(paths), repo.left_out
    if unknown := wanted - known.keys():
        found = _ask_git(repo, unknown)
        known.update((path, path in found) for path in unknown)
    return {path for path in wanted if known[path]}


def _ask_git(repo: GitRepo, paths: set[str]) -> set[str]:
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    if repo.top:
        output = repo.run(*_CHECK, stdin=asked, env=repo.without_index)
    else:
        from agent_git.git.scratch_index import scratch_index

        with scratch_index(repo) as git:  # a bare repository's attributes are those in HEAD
            git("read-tree", "HEAD", check=False)
            output = git(*_CHECK, "--cached", stdin=asked)
    fields = os.fsdecode(output).split("\0")
    values: dict[str, dict[str, str]] = {}
    for path, attribute, value in zip(fields[::3], fields[1::3], fields[2::3], strict=False):
        values.setdefault(path, {})[attribute] = value
    return {path for path, attributes in values.items() if _is_left_out(path, attributes)}


def matches(path: str, pattern: str) -> bool:
    """Say whether `pattern` is the path, a folder above it, or a glob for either."""
    if not pattern or f"{path}/".startswith(f"{pattern}/"):
        return True
    is_glob = "*" in pattern or "?" in pattern or "[" in pattern
    return is_glob and (fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*"))
