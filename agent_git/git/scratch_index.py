"""A git index of our own, for questions that git answers only about the paths in one."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from agent_git.git.repo import GitRepo

# Writing an index would otherwise run a hook, or leave a shared part in the git directory.
_SETTINGS = (f"core.hooksPath={os.devnull}", "core.splitIndex=false", "core.sparseCheckout=false")


@contextmanager
def scratch_index(repo: GitRepo) -> Iterator[Callable[..., bytes]]:
    """Give a function like `repo.run`, whose commands use an index that starts empty."""
    options = [word for setting in _SETTINGS for word in ("-c", setting)]
    with tempfile.TemporaryDirectory() as folder:
        yield partial(repo.run, *options, env={"GIT_INDEX_FILE": os.path.join(folder, "index")})


def _folders(paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders


def _select_files(repo: GitRepo, pathspecs: Sequence[str], paths: set[str]) -> list[str]:
    any_id = "1" * (64 if repo.setting("extensions.objectformat") == "sha256" else 40)
    entries = "".join(f"100644 {any_id}\t{path}\0" for path in sorted(paths))
    with scratch_index(repo) as git:
        git("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
        here = repo.location.prefix or "."
        listed = git("-C", here, "ls-files", "-z", "--full-name", "--", *pathspecs)
    return os.fsdecode(listed).split("\0")[:-1]


def select(repo: GitRepo, pathspecs: Sequence[str], paths: Iterable[str]) -> set[str]:
    """Pick the paths, of any time, that git's pathspecs match from the user's folder."""
    waiting, selected = set(paths), set[str]()
    while waiting:
        # A name may have been a file's at one time and a folder's at another. One index cannot
        # hold both.
        files = waiting - _folders(waiting)
        selected.update(_select_files(repo, pathspecs, files))
        waiting -= files
    return selected
