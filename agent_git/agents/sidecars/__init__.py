"""Where Agent Trace sidecars are kept."""

import os
from collections.abc import Iterable, Iterator

from agent_git.agents.protocol import Scope
from agent_git.formats.fields import entries

MAX_DOCUMENT_BYTES = 32 << 20  # of a file that has to be read whole
MAX_FOLDERS = 300  # searched for sidecars below each worktree's root
MAX_ENTRIES = 10_000
SIDECARS = ".agent-trace"
_ROOT_FOLDERS = (SIDECARS, os.path.join(".vtcode", "traces"), ".orchestration")
_DEPENDENCIES = ("node_modules", "__pycache__", "site-packages", "venv", "vendor", "target")


def logs(scope: Scope) -> Iterable[str]:
    found = []
    for root in scope.roots:
        folders = [os.path.join(root, name) for name in _ROOT_FOLDERS]
        for folder in [*folders, *(_nested_folders(root) if scope.wide else ())]:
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
    places = (f"~/{SIDECARS}", os.environ.get("AGENT_TRACE_HOME"))
    return [os.path.abspath(os.path.expanduser(place)) for place in places if place]


def _json_files(folder: str) -> list[os.DirEntry[str]]:
    named = (e for e in entries(folder) if e.name.lower().endswith((".json", ".jsonl")))
    return [e for e in named if (os.path.isfile(e.path) if e.is_symlink() else e.is_file())]


def _nested_folders(root: str) -> Iterator[str]:
    """Look for sidecar folders near the top of a tree, at a cost that its size cannot raise."""
    queue, budget = [root], MAX_ENTRIES
    counts_subfolders = _links(root) > 2  # on most file systems, two links mean no subfolder
    for folder in queue:
        if folder != root:
            if counts_subfolders and _links(folder) == 2:
                continue
            if os.access(f"{folder}{os.sep}.git", os.F_OK):
                continue  # another repository
            if os.access(sidecars := f"{folder}{os.sep}{SIDECARS}", os.F_OK):
                yield sidecars
        room = MAX_FOLDERS - len(queue)
        if room > 0 and budget > 0:
            children, listed = _subfolders(folder, budget if folder == root else min(budget, 1000))
            queue += children[:room]
            budget -= listed


def _subfolders(folder: str, limit: int) -> tuple[list[str], int]:
    """Return the folders worth searching among the first entries, and how many were listed."""
    try:
        with os.scandir(folder) as listing:
            listed = [entry for _, entry in zip(range(limit), listing, strict=False)]
            wanted = (e for e in listed if e.name[0] != "." and e.name not in _DEPENDENCIES)
            return sorted(e.path for e in wanted if e.is_dir(follow_symlinks=False)), len(listed)
    except OSError:
        return [], 0


def _links(folder: str) -> int:
    try:
        return os.stat(folder).st_nlink
    except OSError:
        return 0
