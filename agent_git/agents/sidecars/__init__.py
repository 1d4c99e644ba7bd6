"""Finds Agent Trace sidecars, in worktrees and under the home folder."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from agent_git.agents.listing import entries
from agent_git.agents.protocol import Scope

MAX_DOCUMENT_BYTES = 32 << 20  # of a file that has to be read whole
SIDECAR_FOLDER = ".agent-trace"

_FOLDERS_AT_ROOT = (SIDECAR_FOLDER, os.path.join(".vtcode", "traces"), ".orchestration")
_DEPENDENCIES = ("node_modules", "__pycache__", "site-packages", "venv", "vendor", "target")
# These limit the search below each worktree's root, so that a large tree costs no more.
_MAX_FOLDERS = 300
_MAX_ENTRIES = 10_000
_MAX_ENTRIES_OF_SUBFOLDER = 1_000
_LINKS_WITHOUT_SUBFOLDERS = 2  # a folder's own name and its `.`; each subfolder adds a `..`


def find_sidecars(scope: Scope) -> Iterable[str]:
    found = []
    for root in scope.roots:
        folders = [os.path.join(root, name) for name in _FOLDERS_AT_ROOT]
        if scope.wide:
            folders += _nested_sidecar_folders(root)
        for folder in folders:
            # A link may lead out of the repository, and is then not followed.
            if os.path.isdir(folder) and scope.locate(folder):
                files = _json_files(folder)
                found += [f.path for f in files if not f.is_symlink() or scope.locate(f.path)]
    for home in home_folders():
        found += [file.path for file in _json_files(home)]
        for project in entries(os.path.join(home, "projects")):
            if os.path.isfile(log := os.path.join(project.path, "traces.jsonl")):
                found.append(log)
    return dict.fromkeys(found)


def home_folders() -> list[str]:
    places = (f"~/{SIDECAR_FOLDER}", os.environ.get("AGENT_TRACE_HOME"))
    return [os.path.abspath(os.path.expanduser(place)) for place in places if place]


def _json_files(folder: str) -> list[os.DirEntry[str]]:
    named = (e for e in entries(folder) if e.name.lower().endswith((".json", ".jsonl")))
    return list(filter(_is_file, named))


def _is_file(entry: os.DirEntry[str]) -> bool:
    # `is_file` is the cheaper test, but it raises an error on a link that loops.
    return os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file()


def _nested_sidecar_folders(root: str) -> Iterator[str]:
    """Search the subfolders nearest to a worktree's root."""
    queue, entries_left = [root], _MAX_ENTRIES
    # Where the file system counts subfolders in a folder's links, that saves listing most of them.
    links_count_subfolders = _links(root) > _LINKS_WITHOUT_SUBFOLDERS
    for folder in queue:  # the loop also visits the subfolders that it appends
        limit = entries_left
        if folder != root:
            if links_count_subfolders and _links(folder) == _LINKS_WITHOUT_SUBFOLDERS:
                continue
            if os.access(f"{folder}{os.sep}.git", os.F_OK):
                continue  # another repository
            if os.access(sidecars := f"{folder}{os.sep}{SIDECAR_FOLDER}", os.F_OK):
                yield sidecars
            limit = min(limit, _MAX_ENTRIES_OF_SUBFOLDER)
        room = _MAX_FOLDERS - len(queue)
        if room > 0 and limit > 0:
            subfolders, listed = _subfolders(folder, limit)
            queue += subfolders[:room]
            entries_left -= listed


def _subfolders(folder: str, limit: int) -> tuple[list[str], int]:
    """Return the folders worth searching among the first entries, and how many were listed."""
    try:
        with os.scandir(folder) as listing:
            listed = list(islice(listing, limit))
            wanted = (e for e in listed if e.name[0] != "." and e.name not in _DEPENDENCIES)
            return sorted(e.path for e in wanted if e.is_dir(follow_symlinks=False)), len(listed)
    except OSError:
        return [], 0


def _links(folder: str) -> int:
    try:
        return os.stat(folder).st_nlink
    except OSError:
        return 0
