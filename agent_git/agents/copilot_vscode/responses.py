"""What one request in a VS Code chat did.

A response lists the text that was applied, but not the text that it replaced. The tool calls have
both, but do not say whether they worked. So a call counts where the applied text confirms it.
Applied text repeats unchanged lines, so by itself it counts only where no call explains it.
"""

from collections.abc import Iterator
from contextlib import suppress

from agent_git.agents.copilot.toolset import EDITORS, SHELLS, arguments, requested
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, shell_findings, touch_of
from agent_git.formats.fields import (
    UNREADABLE,
    absolute,
    count,
    model_name,
    prose,
    text,
    timestamp,
    tool_summary,
)
from agent_git.model import Call, Edit, Finding, Hunk, Message, PossibleEdit, Skip

_DENIED, _SKIPPED = 0, 5  # kinds of confirmation


def _items(request: Row, kind: str | None) -> list[Row]:
    items = request.get("response") or ()
    return [item for item in items if isinstance(item, dict) and item.get("kind") == kind]


def _tool_calls(request: Row) -> list[Row]:
    rounds = ((request.get("result") or {}).get("metadata") or {}).get("toolCallRounds") or ()
    return [call for each in rounds for call in each.get("toolCalls") or ()]


def _lines(content: str) -> set[str]:
    return {line.strip() for line in content.split("\n")} - {""}


def edits(call: Call, request: Row, cwd: str) -> Iterator[Finding]:
    applied: dict[str, list[str]] = {}
    for group in _items(request, "textEditGroup"):
        path = absolute(group["uri"].get("fsPath") or group["uri"]["path"])
        try:
            texts = [text(edit["text"]) for batch in group["edits"] for edit in batch]
        except UNREADABLE:
            yield Skip("an edit in a format that is not understood")
            yield PossibleEdit(call._replace(id=f"{call.id}:{len(applied)}"), (path,))
            continue
        if group.get("done", True):
            applied.setdefault(path, []).extend(texts)
    lines = {path: _lines("\n".join(texts)) for path, texts in applied.items()}
    found: dict[str, list[Edit]] = {path: [] for path in applied}
    sketches: dict[str, set[str]] = {}
    for tool_call in _tool_calls(request):
        if tool_call.get("name") in EDITORS:
            with suppress(*UNREADABLE):  # the applied text still counts
                for edit in requested(Use(call, tool_call["name"], tool_call["arguments"], cwd)):
                    if isinstance(edit, PossibleEdit):
                        code = prose(arguments(tool_call["arguments"]).get("code"))
                        sketches.setdefault(edit.paths[0], set()).update(_lines(code))
                    elif kept := _confirmed(edit, lines.get(edit.path)):
                        found[edit.path].append(kept)
    # The calls are logged when the request ends, and may yet explain the text.
    running = "result" not in request and bool(_items(request, "toolInvocationSerialized"))
    if applied:
        yield PossibleEdit(
            call._replace(id=f"{call.id}:applied"), tuple(applied) * running, running
        )
    for path, texts in () if running else applied.items():
        if (path in sketches or not found[path]) and lines[path]:
            hunks = (Hunk(_unsketched(each, sketches.get(path)), each) for each in texts if each)
            found[path] = [Edit(call, path, hunks=tuple(hunks))]
        for number, edit in enumerate(found[path], 1):
            yield edit._replace(call=call._replace(id=f"{call.id}#{number}"))


def _unsketched(applied: str, sketch: set[str] | None) -> str:
    """Return the lines that were there already, if a second model merged a sketch into them."""
    rows = applied.splitlines(True)
    return "".join(row for row in rows if sketch and row.strip() and row.strip() not in sketch)


def _confirmed(edit: Edit, applied: set[str] | None) -> Edit | None:
    if applied is None or not _lines(edit.after or "") <= applied:
        return None
    # A replacement may start or end inside a line.
    hunks = tuple(
        hunk
        for hunk in edit.hunks
        if len(missing := _lines(hunk.after) - _lines(hunk.before) - applied) <= 2
        and all(any(part in line for line in applied) for part in missing)
    )
    return edit._replace(hunks=hunks) if hunks or not edit.hunks else None


def commands(call: Call, request: Row, cwd: str) -> Iterator[Finding]:
    shown = [
        item
        for item in _items(request, "toolInvocationSerialized")
        if (item.get("toolSpecificData") or {}).get("kind") == "terminal"
    ]
    for number, item in enumerate(shown if cwd else ()):
        data, answer = item["toolSpecificData"], item.get("isConfirmed", True)
        line = data.get("commandLine") or {"original": data["command"]}
        use = Use(call._replace(id=f"{call.id}:terminal-{number}"), SHELLS[-1], {}, cwd)
        code = (data.get("terminalCommandState") or {}).get("exitCode")
        if isinstance(answer, dict):
            answer = answer.get("type") not in (_DENIED, _SKIPPED)
        if answer and line.get("userEdited"):
            yield touch_of(use.call, shell_findings(use, text(line["userEdited"]), True))
        elif answer:
            yield from shell_findings(
                use, text(line["original"]), None if code is None else code == 0
            )
    for tool_call in _tool_calls(request) if cwd and not shown else ():
        if tool_call.get("name") in SHELLS:  # it may have been refused
            use = Use(call._replace(id=text(tool_call["id"])), tool_call["name"], {}, cwd)
            command = text(arguments(tool_call["arguments"])["command"])
            yield touch_of(use.call, shell_findings(use, command, True))


def turns(request: Row) -> Iterator[Message]:
    turn = Message("user", text(request["message"]["text"]), timestamp(request["timestamp"]))
    yield turn
    turn = turn._replace(model=model_name(request.get("modelId")))
    for call in _tool_calls(request):
        summary = tool_summary(call["name"], arguments(call["arguments"]))
        yield turn._replace(role="tool", text=summary, call_id=text(call["id"]))
    usage = (request.get("result") or {}).get("usage") or {}
    yield turn._replace(
        role="assistant",
        text="".join(prose(item.get("value")) for item in _items(request, None)),
        input_tokens=count(usage.get("promptTokens")),
        output_tokens=count(usage.get("completionTokens")),
    )
