"""Works out what one request in a VS Code chat wrote.

The response lists the text that was applied, but not the text that it replaced. The tool calls have
both, but do not say whether they worked. So a call counts where the applied text confirms it.
Applied text repeats unchanged lines, so by itself it counts only where no call explains it.
"""

from collections.abc import Iterator
from contextlib import suppress

from agent_git.agents.copilot import EDIT_TOOLS
from agent_git.agents.copilot_vscode.chat_file import response_parts
from agent_git.agents.shared import tools
from agent_git.agents.shared.reader import ToolCall
from agent_git.findings import Call, Edit, Finding, Hunk, PossibleEdit
from agent_git.formats.fields import UNREADABLE, Row, absolute, prose, text

_PARTIAL_LINES = 2  # a replacement may start inside one line and end inside another


def findings(request: Call, row: Row, calls: list[ToolCall]) -> Iterator[Finding]:
    applied: dict[str, list[str]] = {}  # the texts that were applied to each file
    for group in response_parts(row, "textEditGroup"):
        path = absolute(group["uri"].get("fsPath") or group["uri"]["path"])
        try:
            texts = [text(edit["text"]) for batch in group["edits"] for edit in batch]
        except UNREADABLE:
            yield tools.EDIT_NOT_UNDERSTOOD
            yield PossibleEdit(request._replace(id=f"{request.id}:{len(applied)}"), (path,))
            continue
        if group.get("done", True):
            applied.setdefault(path, []).extend(texts)
    if not applied:
        return
    # The calls are logged only when the request ends, and may yet explain the text.
    is_running = "result" not in row and bool(response_parts(row, "toolInvocationSerialized"))
    whole_request = request._replace(id=f"{request.id}:applied")
    if is_running:
        yield PossibleEdit(whole_request, tuple(applied), pending=True)
        return
    yield tools.wrote_nothing(whole_request)
    requested, sketches = _requested(calls)
    for path, texts in applied.items():
        lines = _lines("\n".join(texts))
        confirmed = (_confirmed(edit, lines) for edit in requested if edit.path == path)
        edits = [edit for edit in confirmed if edit]
        if lines and (path in sketches or not edits):
            hunks = (Hunk(_not_sketched(each, sketches.get(path)), each) for each in texts if each)
            edits = [Edit(request, path, hunks=tuple(hunks))]
        for number, edit in enumerate(edits, 1):
            yield edit._replace(call=request._replace(id=f"{request.id}#{number}"))


def _requested(calls: list[ToolCall]) -> tuple[list[Edit], dict[str, set[str]]]:
    """Return the edits that calls spell out, and for each file the lines that they only sketch."""
    edits: list[Edit] = []
    sketches: dict[str, set[str]] = {}
    for call in calls:
        with suppress(*UNREADABLE):  # it is no edit, or its applied text must count by itself
            for finding in EDIT_TOOLS[call.tool](call):
                if isinstance(finding, Edit):
                    edits.append(finding)
                else:
                    sketched = _lines(prose(call.argument("code")))
                    sketches.setdefault(finding.paths[0], set()).update(sketched)
    return edits, sketches


def _confirmed(edit: Edit, applied: set[str]) -> Edit | None:
    """Keep as much of a requested edit as the applied lines bear out."""
    if not _lines(edit.after or "") <= applied:
        return None
    if not edit.hunks:
        return edit
    hunks = tuple(hunk for hunk in edit.hunks if _was_applied(hunk, applied))
    return edit._replace(hunks=hunks) if hunks else None


def _was_applied(hunk: Hunk, applied: set[str]) -> bool:
    missing = _lines(hunk.after) - _lines(hunk.before) - applied
    if len(missing) > _PARTIAL_LINES:
        return False
    return all(any(part in line for line in applied) for part in missing)


def _not_sketched(applied: str, sketch: set[str] | None) -> str:
    """Return the lines that were there already, if a second model merged a sketch into them."""
    if not sketch:
        return ""
    lines = applied.splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() and line.strip() not in sketch)


def _lines(content: str) -> set[str]:
    return {line.strip() for line in content.split("\n")} - {""}
