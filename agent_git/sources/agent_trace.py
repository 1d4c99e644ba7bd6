"""Agent Trace sidecars: find the files, and tell each record where it was found."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from agent_git.model import Finding, Message, Skip
from agent_git.sources.fields import absolute, entries
from agent_git.sources.protocol import Cursor, Scope

MAX_DOCUMENT_BYTES = 32 << 20  # of a file that has to be read whole
MAX_FOLDERS = 300  # searched for sidecars below each worktree's root
MAX_ENTRIES = 10_000

_SIDECARS = ".agent-trace"
_ROOT_FOLDERS = (_SIDECARS, os.path.join(".vtcode", "traces"), ".orchestration")
_DEPENDENCIES = ("node_modules", "__pycache__", "site-packages", "venv", "vendor", "target")


def logs(scope: Scope) -> Iterable[str]:
    found = []
    for root in scope.roots:
        folders = [os.path.join(root, name) for name in _ROOT_FOLDERS]
        for folder in [*folders, *(_nested_folders(root) if scope.wide else ())]:
            if os.path.isdir(folder) and scope.locate(folder):
                files = _json_files(folder)
                found += [f.path for f in files if not f.is_symlink() or scope.locate(f.path)]
    for home in _homes():
        found += [file.path for file in _json_files(home)]
        for project in entries(os.path.join(home, "projects")):
            if os.path.isfile(log := os.path.join(project.path, "traces.jsonl")):
                found.append(log)
    return dict.fromkeys(found)


def read(log: str, cursor: Cursor, scope: Scope) -> Iterator[Finding]:
    from agent_git.sources import jsonl, trace_json

    at_home = log.startswith(tuple(os.path.join(home, "") for home in _homes()))
    if not os.path.isfile(log) or not (at_home or scope.locate(log)):
        return
    try:
        with open(log, "rb") as file:
            data = file.readline(MAX_DOCUMENT_BYTES + 1)
            first = data.removeprefix(b"\xef\xbb\xbf").strip()
            one_per_line = first[:1] + first[-1:] == b"{}" and b"\r" not in first
            growing = one_per_line and log.lower().endswith(".jsonl")
            if not growing:
                data += file.read(MAX_DOCUMENT_BYTES + 1 - len(data))
    except OSError:
        yield Skip("the file could not be read")
        return
    if growing:
        yield from jsonl.findings(log, cursor, lambda row: _findings(row, log, scope, at_home))
    elif len(data) > MAX_DOCUMENT_BYTES:
        yield Skip(f"more than {MAX_DOCUMENT_BYTES >> 20} MiB; save it as one record per line")
    else:
        for row, value in trace_json.documents(data):
            if isinstance(value, Skip):
                yield value
            for record in trace_json.items(value):
                yield from _findings(record, log, scope, at_home, row)


def messages(log: str, conversation: str) -> Iterator[Message]:
    """A sidecar holds none, and the transcript that it may link to is never followed."""
    return iter(())


def _findings(
    record: Any, log: str, scope: Scope, at_home: bool, row: int | None = None
) -> Iterator[Finding]:
    from agent_git.sources.trace_json import fields, text
    from agent_git.sources.trace_records import Origin, relative_path, traces

    local = not at_home
    if at_home and (root := text(fields(fields(record).get("metadata")), "reporoot")):
        local = _inside(root, scope) is not None
        if not local and os.path.isdir(root):
            return  # about another repository, which may well hold the same paths and text

    def resolve(name: str) -> tuple[str, bool] | None:
        if os.path.isabs(name) or name.startswith("file://"):
            path = _inside(name, scope)
            return (path, True) if path else None
        path = relative_path(name) if at_home else _beside(log, name, scope)
        return (path, local) if path else None

    stem, extension = os.path.splitext(os.path.basename(log))
    yield from traces(record, Origin(resolve, stem, extension.lower() == ".jsonl"), row)


def _inside(name: str, scope: Scope) -> str | None:
    if name.startswith(("//", "\\\\")) and not any(r.startswith("\\\\") for r in scope.roots):
        return None  # Windows would contact the host to resolve it
    try:
        place = scope.locate(absolute(name))
    except (OSError, ValueError):
        return None
    return place[1] if place else None


def _beside(log: str, name: str, scope: Scope) -> str | None:
    """Resolve a relative path. An emitter started in a subfolder may count from there."""
    from agent_git.sources.trace_records import relative_path

    folder = os.path.dirname(log)
    if os.path.basename(folder) != _SIDECARS or os.path.dirname(folder) in scope.roots:
        return relative_path(name)
    root, subfolder = scope.locate(os.path.dirname(folder)) or ("", "")
    choices = list(filter(None, map(relative_path, (f"{subfolder}/{name}", name))))
    existing = [path for path in choices if os.path.lexists(os.path.join(root, path))]
    return next(iter(existing + choices), None) if name[1:3] != ":/" else None


def _homes() -> list[str]:
    places = (f"~/{_SIDECARS}", os.environ.get("AGENT_TRACE_HOME"))
    return [os.path.abspath(os.path.expanduser(place)) for place in places if place]


def _json_files(folder: str) -> list[os.DirEntry[str]]:
    named = (e for e in entries(folder) if e.name.lower().endswith((".json", ".jsonl")))
    return [e for e in named if (os.path.isfile(e.path) if e.is_symlink() else e.is_file())]


def _nested_folders(root: str) -> Iterator[str]:
    """Look for sidecar folders near the top of a tree, at a cost that its size cannot raise."""
    queue, budget = [root], MAX_ENTRIES
    for folder in queue:
        if folder != root:
            if os.path.lexists(os.path.join(folder, ".git")):
                continue  # another repository
            yield os.path.join(folder, _SIDECARS)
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
