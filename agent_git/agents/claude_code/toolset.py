"""What each of Claude Code's tools wrote.

A call's result here is the row that answers it, with the answer itself under `block`. The row's
`toolUseResult` has the details, except in a subagent's log.
"""

import re
from collections.abc import Iterator
from typing import Any

from agent_git.agents.shared import tools
from agent_git.agents.shared.reader import Outcome, Tool, ToolCall
from agent_git.findings import Edit, Hunk, PossibleEdit
from agent_git.formats.fields import Row, absolute, dig, optional_text, prose, text

SHELLS = ("Bash", "PowerShell")

_READ_LIMIT = 2000  # lines that Read shows unless it is asked for more
_REFUSAL = r"<tool_use_error>|The user doesn't want|(?i:.{0,200}(?:permission to|approval|hook))"


def outcome(call: ToolCall) -> Outcome:
    details, is_error = _details(call), dig(call.result, "block", "is_error")
    if call.tool not in SHELLS:
        # A staged edit is held for review, and has not touched the file.
        return "failed" if is_error or details.get("staged") or details.get("error") else "done"
    if is_error and not _output(call).startswith("Exit code"):
        was_rejected = dig(call.result, "permissionDecision", "decision") == "reject"
        if was_rejected or "toolDenialKind" in call.result or re.match(_REFUSAL, _output(call)):
            return "failed"
        return "uncertain"
    if call.argument("run_in_background") or details.get("interrupted"):
        return "not logged"
    return "nonzero exit" if is_error else "done"


def text_read(call: ToolCall) -> str | None:
    """Return the text that a Read showed, if that was the whole file."""
    if details := _details(call):
        file = details["file"]
        return text(file["content"]) if file["numLines"] == file["totalLines"] else None
    lines = re.findall(r"(?m)^ *\d+(?:\t|→)(.*)", _output(call))
    return "\n".join(lines) if 0 < len(lines) < _READ_LIMIT else None


def _details(call: ToolCall) -> Row:
    details = dig(call.result, "toolUseResult")
    return details if isinstance(details, dict) else {}


def _output(call: ToolCall) -> str:
    return prose(dig(call.result, "block", "content"))


def _write(call: ToolCall) -> Iterator[Edit]:
    details, before = _details(call), _original_file(call)
    after = text(details["content"] if "content" in details else call.arguments["content"])
    was_created = (
        details.get("type") == "create"
        or dig(call.result, "toolResultWriteKind") == "create"
        or _output(call).startswith("File created successfully")
    )
    if before is None and was_created:
        before = ""
    elif before is None and details.get("structuredPatch"):
        before = _before_patch(after, details["structuredPatch"])
    yield Edit(call.identity, call.path, before, after, proposed=_proposal(call))


def _edit(call: ToolCall) -> Iterator[Edit]:
    hunks, before = _replacements(call), _original_file(call)
    if not before:
        before = None if hunks[0].before else ""  # searching for nothing creates the file
    edit = Edit(call.identity, call.path, before, proposed=_proposal(call))
    after = None if before is None else _replaced(before, hunks)
    if after is not None:
        yield edit._replace(after=after, targeted=True)
    else:
        # The patch has whole lines and the quotes really written, though its tabs are now spaces.
        yield edit._replace(hunks=_patch_hunks(_details(call).get("structuredPatch")) or hunks)


def _edit_notebook(call: ToolCall) -> Iterator[Edit | PossibleEdit]:
    path = absolute(call.argument("notebook_path", "file_path"), call.cwd)
    before, after = _details(call).get("original_file"), _details(call).get("updated_file")
    if before and after:
        yield Edit(call.identity, path, text(before), text(after), targeted=True)
    else:
        yield PossibleEdit(call.identity, (path,))


def _command(call: ToolCall) -> list[Edit | PossibleEdit]:
    command = text(call.arguments["command"])
    inferred = tools.shell_findings(call, command, _output(call))
    if diff := _details(call).get("bashEditDiff"):
        from agent_git.formats import shell

        # The diff also shows text that git restored, which is not the agent's.
        if not shell.restores(command):
            return list(_measured(call, diff, inferred)) or [tools.wrote_nothing(call.identity)]
    return inferred


TOOLS: dict[str, Tool] = {
    "Write": _write,
    "Edit": _edit,
    "MultiEdit": _edit,
    "NotebookEdit": _edit_notebook,
    **dict.fromkeys(SHELLS, _command),
}


def _original_file(call: ToolCall) -> str | None:
    """It is left out of the result if it is large."""
    details = _details(call)
    return optional_text(details.get("originalFile", details.get("originalFileContents")))


def _proposal(call: ToolCall) -> str | None:
    """If a person altered an edit, the result has their text and the arguments the agent's."""
    if not _details(call).get("userModified"):
        return None
    steps = call.arguments.get("edits", [call.arguments])
    return "\n".join(text(step.get("new_string", step.get("content"))) for step in steps)


def _replacements(call: ToolCall) -> tuple[Hunk, ...]:
    """Take what was applied from the result, and from the arguments whatever that lacks."""
    details, arguments = _details(call), call.arguments
    if "newString" in details:
        old = details["oldString"] if "oldString" in details else arguments["old_string"]
        everywhere = bool(details.get("replaceAll", arguments.get("replace_all")))
        return (Hunk(text(old), text(details["newString"]), fragment=True, everywhere=everywhere),)
    steps = details.get("edits") or arguments.get("edits", [arguments])
    return tuple(map(tools.replacement, steps))


def _replaced(content: str, hunks: tuple[Hunk, ...]) -> str | None:
    """Make replacements as Claude Code does. Give None if one of them does not fit."""
    for hunk in hunks:
        old, new = hunk.before, hunk.after
        if old not in content or (content.strip() and not old):
            return None
        if not new and not old.endswith("\n") and f"\n{old}\n" in content:
            old += "\n"  # deleting a line's text deletes the line
        content = content.replace(old, new, -1 if hunk.everywhere else 1)
    return content


def _patch_hunks(patch: Any) -> tuple[Hunk, ...]:
    return tuple(Hunk(_side(hunk, " -"), _side(hunk, " +")) for hunk in patch or ())


def _side(hunk: Row, signs: str) -> str:
    return "".join(f"{line[1:]}\n" for line in map(text, hunk["lines"]) if line[:1] in signs)


def _before_patch(after: str, patch: list[Row]) -> str:
    """Rebuild a file that was too large to be logged, from its replacement and the patch."""
    new_lines, old_lines, position = after.split("\n"), [], 0
    for hunk in patch:
        start = max(position, hunk["newStart"] - 1)
        old_lines += new_lines[position:start]
        position = start
        for line in map(text, hunk["lines"]):
            if line.startswith("-"):
                old_lines.append(line[1:])
            elif line.startswith("+"):
                position += 1
            elif not line.startswith("\\"):  # which only remarks on a missing final newline
                old_lines += new_lines[position : position + 1]  # the patch has lost its tabs
                position += 1
    return "\n".join(old_lines + new_lines[position:])


def _measured(
    call: ToolCall, diff: Row, inferred: list[Edit | PossibleEdit]
) -> Iterator[Edit | PossibleEdit]:
    """Prefer the diff that Claude Code took around a command to what its text suggests."""
    inferred_edits = [finding for finding in inferred if isinstance(finding, Edit)]
    # The diff shows a moved file as all new, so there the command's text is the better guide.
    moves = [edit for edit in inferred_edits if edit.moved_from]
    moved = tuple(f"{path}/" for edit in moves for path in (edit.path, edit.moved_from))
    measured = set()
    for file in diff.get("files") or ():
        path, hunks = absolute(file["filePath"], call.cwd), _patch_hunks(file.get("hunks"))
        if hunks and not f"{path}/".startswith(moved):
            measured.add(path)
            if file.get("created"):
                yield Edit(call.identity, path, before="", after="".join(h.after for h in hunks))
            else:
                yield Edit(call.identity, path, hunks=hunks)
    yield from (edit for edit in inferred_edits if edit.path not in measured)
    # The diff names every file that changed, unless there were too many, but has hunks for a few.
    changed = [absolute(name, call.cwd) for name in diff.get("changedFiles") or ()]
    if diff.get("moreFiles") or not changed:
        changed += tools.doubt(call.identity, inferred).paths
    explained = measured.union(edit.path for edit in inferred_edits if not edit.moved_from)
    if unexplained := [path for path in dict.fromkeys(changed) if path not in explained]:
        yield PossibleEdit(call.identity, tuple(unexplained))
