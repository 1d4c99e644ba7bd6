"""Reads Agent Trace sidecars, and works out which of the repository's files their paths mean."""

import os
from collections.abc import Iterator

from agent_git.agents.listing import entries
from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl
from agent_git.agents.sidecars import MAX_DOCUMENT_BYTES, SIDECAR_FOLDER, home_folders
from agent_git.findings import Finding, Message, Skip
from agent_git.formats.agent_trace.documents import documents, fields, first_text
from agent_git.formats.agent_trace.records import relative_path, traces
from agent_git.formats.fields import absolute


def read(log: str, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    sidecar = _Sidecar(log, scope)
    if not os.path.isfile(log) or not (sidecar.is_under_home or scope.locate(log)):
        return
    try:
        with open(log, "rb") as file:
            first_line = file.readline(MAX_DOCUMENT_BYTES + 1)
            is_too_large = os.fstat(file.fileno()).st_size > MAX_DOCUMENT_BYTES
            if log.lower().endswith(".jsonl") and _is_one_object(first_line):
                found = list(jsonl.Log(log, bookmark).findings(sidecar.findings))
                # A line that is no object may be a list, or part of an indented record.
                if is_too_large or not any(map(_tells_of_other_line, found)):
                    yield from found
                    return
            if is_too_large:
                yield Skip(f"more than {MAX_DOCUMENT_BYTES >> 20} MiB; save one record per line")
                return
            data = first_line + file.read()
    except OSError:
        yield Skip("the file could not be read")
        return
    for row, value in documents(data):
        if isinstance(value, Skip):
            yield value
        else:
            yield from sidecar.findings(value, row)


def messages(log: str, conversation: str) -> Iterator[Message]:
    """A sidecar holds none, and the transcript that it may link to is never followed."""
    return iter(())


def _is_one_object(line: bytes) -> bool:
    line = line.removeprefix(jsonl.BYTE_ORDER_MARK).strip()
    return line.startswith(b"{") and line.endswith(b"}") and b"\r" not in line


def _tells_of_other_line(finding: Finding) -> bool:
    return isinstance(finding, Skip) and finding.reason == jsonl.NOT_AN_OBJECT


class _Sidecar:
    def __init__(self, path: str, scope: Scope) -> None:
        self.path, self.scope = path, scope
        self.is_under_home = path.startswith(tuple(home + os.sep for home in home_folders()))

    def findings(self, record: object, row: int | None = None) -> Iterator[Finding]:
        is_ours = not self.is_under_home
        root = first_text(fields(fields(record).get("metadata")), "reporoot")
        if self.is_under_home and root:
            is_ours = self._from_absolute(root) is not None
            if not is_ours and os.path.isdir(root):
                return  # about another repository, which may well hold the same paths and text

        def resolve(name: str) -> tuple[str, bool] | None:
            is_absolute = os.path.isabs(name) or name.startswith("file://")
            path = self._from_absolute(name) if is_absolute else self._from_relative(name)
            return (self._in_true_case(path), is_ours or is_absolute) if path else None

        yield from traces(record, resolve, os.path.basename(self.path), row)

    def _from_absolute(self, name: str) -> str | None:
        is_on_network = name.startswith(("//", "\\\\"))
        if is_on_network and not any(root.startswith("\\\\") for root in self.scope.roots):
            return None  # Windows would contact the host to resolve it
        try:
            _, path = self.scope.locate(absolute(name)) or (None, None)
        except (OSError, ValueError):
            return None
        return path

    def _from_relative(self, name: str) -> str | None:
        """An emitter that was started in a subfolder may count from there, or from the root."""
        owner, folder_name = os.path.split(os.path.dirname(self.path))
        if self.is_under_home or folder_name != SIDECAR_FOLDER or owner in self.scope.roots:
            return relative_path(name)
        if name[1:3] == ":/":  # an absolute path from Windows
            return None
        root, subfolder = self.scope.locate(owner) or ("", "")
        choices = list(filter(None, map(relative_path, (f"{subfolder}/{name}", name))))
        existing = [path for path in choices if os.path.lexists(os.path.join(root, path))]
        return next(iter(existing or choices), None)

    def _in_true_case(self, path: str) -> str:
        """Correct the letter case of a path that was written where case does not matter."""
        if any(os.path.lexists(os.path.join(root, path)) for root in self.scope.roots):
            return path
        matches = (_match_in_any_case(root, path) for root in self.scope.roots)
        return next(filter(None, matches), path)


def _match_in_any_case(root: str, path: str) -> str | None:
    parts: list[str] = []
    for part in path.lower().split("/"):
        folder = os.path.join(root, *parts)
        alike = [entry.name for entry in entries(folder) if entry.name.lower() == part]
        if len(alike) != 1 or os.path.islink(folder):
            return None
        parts += alike
    return "/".join(parts)
