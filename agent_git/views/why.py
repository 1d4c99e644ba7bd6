"""The story of one line, as text and as JSON."""

from collections.abc import Iterator

from agent_git.model import logged_id
from agent_git.query.why import Reason
from agent_git.text.words import safe
from agent_git.views import blame
from agent_git.views.table import iso, paragraph, when
from agent_git.views.terminal import Screen, code, described

_MEANINGS = {
    "ai": "as an agent wrote it",
    "mixed": "an agent wrote it and a person changed it",
    "human": "a person wrote it",
    "unknown": "there is no evidence either way",
}


def as_json(reason: Reason, path: str) -> dict[str, object]:
    began, edit = reason.line.began, reason.edit
    return {
        "path": path,
        **blame.as_json(reason.line),
        "url": reason.line.verdict.url,
        "origin": began and {"commit": began[0], "path": began[1], "line": began[2] + 1},
        "edit": edit
        and {"tool_use_id": logged_id(edit.call), "path": edit.path, "time": iso(edit.time)},
        "prompt": reason.prompt and reason.prompt.text,
    }


def _facts(reason: Reason, path: str) -> Iterator[tuple[str, str | None]]:
    line, origin, verdict = reason.line, reason.origin, reason.line.verdict
    corrected = " (set with `git agent mark`)" * verdict.corrected
    yield "Kind", f"{verdict.kind}: {_MEANINGS[verdict.kind]}{corrected}"
    if origin and line.began:
        yield "Commit", f"{origin.id[:8]} {origin.subject}"
        yield "Author", f"{origin.author}, {when(origin.authored)}"
        if line.began[1] != path or line.blamed.commit != origin.id:
            yield "Began at", f"{line.began[1]}:{line.began[2] + 1}"
        if line.blamed.commit != origin.id:
            yield "Carried by", (line.blamed.commit or "")[:8] or "an uncommitted change"
    else:
        yield "Commit", "not committed yet"
    for name in ("agent", "model", "conversation"):
        yield name.title(), described(verdict)[name]
    yield "URL", verdict.url
    if reason.edit:
        yield "Edit", f"{when(reason.edit.time)}, in {reason.edit.path}"
    if verdict.by_agent and not reason.prompt:
        missing = "the log does not show which one led to this line"
        yield "Prompt", missing if reason.has_log else "the log is not on this machine"


def as_text(screen: Screen, reason: Reason, path: str) -> Iterator[str]:
    place = screen.paint(f"{safe(path)}:{reason.line.number}", "bold")
    yield f"{place}  {code(reason.line.blamed.text.strip())}"
    yield ""
    for name, value in _facts(reason, path):
        if value:
            yield f"{screen.paint(f'{name:12}', 'dim')}  {safe(value)}"
    if reason.prompt:
        yield f"{screen.paint('Prompt'.ljust(12), 'dim')}  {when(reason.prompt.time)}"
        yield ""
        yield from paragraph(reason.prompt.text)
    if reason.has_log:
        yield ""
        name = safe(reason.line.verdict.conversation or "")
        yield screen.paint(f"The whole conversation: git agent transcript view {name}", "dim")
