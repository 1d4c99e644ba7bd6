"""Captures what an agent's edit tool wrote, where the agent's log tells less or nothing."""

import os
from collections.abc import Iterator
from contextlib import closing

from agent_git.agents import captures
from agent_git.capture.payloads import Payload
from agent_git.findings import Edit, Hunk, PossibleEdit
from agent_git.formats.fields import Row, absolute, dig, without_slash_before_drive
from agent_git.git.worktrees import worktree_of


def capture(payload: Payload) -> None:
    formats = {"tool result": _from_result, "patch": _from_patch, "file edit": _from_file_edit}
    if payload.hooks.edit_format:
        found = formats[payload.hooks.edit_format](payload)
        captures.append([captures.edit_row(_without_ignored_text(each)) for each in found])


def _from_result(payload: Payload) -> Iterator[Edit | PossibleEdit]:
    """Claude Code sends its hooks the same details of a result that it logs."""
    if payload.tool not in ("Write", "Edit") or not payload.call.id:
        return
    details = payload.fields.get("tool_response")
    if dig(details, "staged") or dig(details, "userModified") or payload.is_logged():
        return
    from agent_git.agents.claude_code.toolset import TOOLS
    from agent_git.agents.shared.reader import ToolCall

    call = ToolCall(
        payload.call_to_store(),
        payload.call.id,
        payload.tool,
        payload.arguments,
        payload.folders[0],
        result={"toolUseResult": details},
    )
    yield from TOOLS[payload.tool](call)


def _from_patch(payload: Payload) -> Iterator[Edit]:
    if payload.tool == "apply_patch" and payload.call.id and not payload.is_logged():
        from agent_git.formats import patches

        patch = payload.arguments["command"]
        yield from patches.apply_patch(payload.call_to_store(), patch, payload.folders[0])


def _from_file_edit(payload: Payload) -> Iterator[Edit]:
    """Cursor sends the fragments that were replaced, by its agent or by a Tab completion."""
    if "edits" not in payload.fields:
        return
    path = absolute(without_slash_before_drive(payload.fields["file_path"]))
    edit, changes = Edit(payload.call_to_store(), path), payload.fields["edits"]
    if payload.fields.get("hook_event_name") == "afterTabFileEdit":
        yield edit._replace(hunks=tuple(filter(None, map(_completed_lines, changes))))
    else:
        yield _with_whole_file(edit._replace(hunks=tuple(map(_replacement, changes))))


def _replacement(change: Row) -> Hunk:
    old, new = change.get("old_string") or "", change["new_string"]
    return Hunk(old.replace("\r\n", "\n"), new.replace("\r\n", "\n"), fragment=True)


def _with_whole_file(edit: Edit) -> Edit:
    """Undo an edit's fragments on the file, if each has one place there. That gives whole lines."""
    from agent_git.capture.snapshots import read_text

    after = before = read_text(edit.path)
    if [(hunk.before, hunk.after) for hunk in edit.hunks] == [("", after)]:
        return edit._replace(after=after, hunks=())  # perhaps over text that we were not shown
    for hunk in reversed(edit.hunks):
        if not before or not hunk.after or before.count(hunk.after) != 1:
            return edit
        before = before.replace(hunk.after, hunk.before)
    return edit._replace(before=before, after=after, hunks=(), targeted=True)


def _completed_lines(change: Row) -> Hunk | None:
    """Keep the whole lines of a Tab completion: a line that a person began or ended is theirs."""
    hunk, old_line = _replacement(change), change.get("old_line")
    lines = hunk.after.removesuffix("\n").split("\n")
    began_on_blank_line = old_line is not None and not old_line.strip()
    if not began_on_blank_line:
        column = dig(change, "range", "end_column") or 0
        reaches_line_end = old_line is not None and column > len(old_line)
        lines = lines[1:] if hunk.after.endswith("\n") or reaches_line_end else lines[1:-1]
    return Hunk(hunk.before, "\n".join(lines) + "\n") if any(lines) else None


def _without_ignored_text(finding: Edit | PossibleEdit) -> Edit | PossibleEdit:
    """Of an edit to a file that git ignores, only the path is kept."""
    if isinstance(finding, Edit):
        paths = filter(None, (finding.path, finding.moved_from))
        if any(map(_is_ignored, paths)):
            return PossibleEdit(finding.call, (finding.path,))
    return finding


def _is_ignored(path: str) -> bool:
    from agent_git.git.ignores import Ignores

    path = os.path.realpath(path)
    root = worktree_of(path)
    if not root:
        return False
    with closing(Ignores({os.path.join(root, ".git"): root})) as ignores:
        return ignores.cover(root, os.path.relpath(path, root).replace(os.sep, "/"))
