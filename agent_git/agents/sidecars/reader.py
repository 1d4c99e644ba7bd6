"""Agent Trace sidecars: read the files, and tell each record where it was found."""

import os
from collections.abc import Iterator
from typing import Any

from agent_git.agents.listing import entries
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.sidecars import MAX_DOCUMENT_BYTES, SIDECAR_FOLDER, home_folders
from agent_git.formats.agent_trace import documents as trace_json
from agent_git.formats.agent_trace.documents import fields, text
from agent_git.formats.agent_trace.records import Origin, relative_path, traces
from agent_git.formats.fields import absolute
from agent_git.model import Finding, Message, Skip


def read(log: str, cursor: Bookmark, scope: Scope) -> Iterator[Finding]:
    at_home = log.startswith(tuple(os.path.join(home, "") for home in home_folders()))
    if not os.path.isfile(log) or not (at_home or scope.locate(log)):
        return
    try:
        with open(log, "rb") as file:
            data = file.readline(MAX_DOCUMENT_BYTES + 1)
            first = data.removeprefix(b"\xef\xbb\xbf").strip()
            one_per_line = first[:1] + first[-1:] == b"{}" and b"\r" not in first
            too_large = os.fstat(file.fileno()).st_size > MAX_DOCUMENT_BYTES
            if one_per_line and log.lower().endswith(".jsonl"):
                new = jsonl.findings(log, cursor, lambda row: _findings(row, log, scope, at_home))
                found = list(new)
                # A line that is no object may be a list, or part of an indented record.
                if too_large or not any(each[0] == jsonl.NOT_AN_OBJECT for each in found):
                    yield from found
                    return
            if too_large:
                yield Skip(f"more than {MAX_DOCUMENT_BYTES >> 20} MiB; save one record per line")
                return
            data += file.read()
    except OSError:
        yield Skip("the file could not be read")
        return
    for row, value in trace_json.documents(data):
        yield from (
            [value] if isinstance(value, Skip) else _findings(value, log, scope, at_home, row)
        )


def messages(log: str, conversation: str) -> Iterator[Message]:
    """A sidecar holds none, and the transcript that it may link to is never followed."""
    return iter(())


def _findings(
    record: Any, log: str, scope: Scope, at_home: bool, row: int | None = None
) -> Iterator[Finding]:
    local = not at_home
    if at_home and (root := text(fields(fields(record).get("metadata")), "reporoot")):
        local = _inside(root, scope) is not None
        if not local and os.path.isdir(root):
            return  # about another repository, which may well hold the same paths and text

    def resolve(name: str) -> tuple[str, bool] | None:
        if os.path.isabs(name) or name.startswith("file://"):
            path = _inside(name, scope)
            return (_as_spelt(path, scope), True) if path else None
        path = relative_path(name) if at_home else _beside(log, name, scope)
        return (_as_spelt(path, scope), local) if path else None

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


def _as_spelt(path: str, scope: Scope) -> str:
    """Correct the letter case of a path that was written where case does not matter."""
    if any(os.path.lexists(os.path.join(root, path)) for root in scope.roots):
        return path
    for root in scope.roots:
        parts: list[str] = []
        for part in path.lower().split("/"):
            folder = os.path.join(root, *parts)
            alike = [entry.name for entry in entries(folder) if entry.name.lower() == part]
            if len(alike) != 1 or os.path.islink(folder):
                break
            parts += alike
        else:
            return "/".join(parts)
    return path


def _beside(log: str, name: str, scope: Scope) -> str | None:
    """Resolve a relative path. An emitter started in a subfolder may count from there."""
    folder = os.path.dirname(log)
    if os.path.basename(folder) != SIDECAR_FOLDER or os.path.dirname(folder) in scope.roots:
        return relative_path(name)
    root, subfolder = scope.locate(os.path.dirname(folder)) or ("", "")
    choices = list(filter(None, map(relative_path, (f"{subfolder}/{name}", name))))
    existing = [path for path in choices if os.path.lexists(os.path.join(root, path))]
    return next(iter(existing + choices), None) if name[1:3] != ":/" else None
