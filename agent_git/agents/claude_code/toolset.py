"""What each of Claude Code's tools wrote, from its input and the details of its result."""

import re
from collections.abc import Iterator
from typing import Any

from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, shell_findings, touch_of, unreadable
from agent_git.formats.fields import absolute, prose, text
from agent_git.model import Edit, Finding, Hunk, PossibleEdit

EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELLS = ("Bash", "PowerShell")

_READ_LIMIT = 2000  # lines that Read shows unless asked for more
_NOT_RUN = r"<tool_use_error>|The user doesn't want|(?i:.{0,200}(?:permission to|approval|hook))"


def outcome(use: Use, result: Row, row: Row) -> Iterator[Finding]:
    """Yield what a call did, given its `tool_result` block and the row that holds it."""
    details = row.get("toolUseResult")
    details = details if isinstance(details, dict) else {}
    if use.tool in SHELLS:
        yield from _command(use, result, row, details)
    elif result.get("is_error") or details.get("staged") or details.get("error"):
        yield PossibleEdit(use.call, ())
    elif use.tool not in EDITORS:
        yield from unreadable(use)
    else:
        created = row.get("toolResultWriteKind") == "create"
        if created or prose(result.get("content")).startswith("File created successfully"):
            details = {**details, "type": "create"}
        yield edit(use, details)


def edit(use: Use, details: Row) -> Edit | PossibleEdit:
    """Describe a successful use of an editor. In a subagent's log, `details` is empty."""
    path = absolute(use.args.get("notebook_path") or use.args["file_path"], use.cwd)
    blank = Edit(use.call, path)
    if use.tool == "NotebookEdit":
        if details.get("original_file") and details.get("updated_file"):
            before, after = text(details["original_file"]), text(details["updated_file"])
            return blank._replace(before=before, after=after, targeted=True)
        return PossibleEdit(use.call, (path,))
    if details.get("userModified"):
        steps = use.args.get("edits", [use.args])
        proposals = (text(step.get("new_string", step.get("content"))) for step in steps)
        blank = blank._replace(proposed="\n".join(proposals))
    original = details.get("originalFile", details.get("originalFileContents"))
    blank = blank._replace(before=None if original is None else text(original))
    return (_write if use.tool == "Write" else _replace)(blank, use.args, details)


def file_read(result: Row, details: object) -> str | None:
    """Return the text that a Read showed, if that was the whole file."""
    if isinstance(details, dict):
        file = details["file"]
        return text(file["content"]) if file["numLines"] == file["totalLines"] else None
    lines = re.findall(r"(?m)^ *\d+(?:\t|→)(.*)", prose(result["content"]))
    return "\n".join(lines) if 0 < len(lines) < _READ_LIMIT else None


def _write(blank: Edit, given: Row, details: Row) -> Edit:
    after = text(details["content"] if "content" in details else given["content"])
    before = blank.before
    if before is None and details.get("type") == "create":
        before = ""
    elif before is None and details.get("structuredPatch"):
        before = _undo(after, details["structuredPatch"])
    return blank._replace(before=before, after=after)


def _replace(blank: Edit, given: Row, details: Row) -> Edit:
    if "newString" in details:
        old = details["oldString"] if "oldString" in details else given["old_string"]
        everywhere = details.get("replaceAll", given.get("replace_all"))
        steps = [{"old_string": old, "new_string": details["newString"], "replace_all": everywhere}]
    else:
        steps = details.get("edits") or given.get("edits", [given])
    hunks = tuple(
        Hunk(
            text(step["old_string"]), text(step["new_string"]), True, bool(step.get("replace_all"))
        )
        for step in steps
    )
    before = blank.before or (None if hunks[0].before else "")
    if before is not None and (after := _replaced(before, hunks)) is not None:
        return blank._replace(before=before, after=after, targeted=True)
    # The patch has whole lines and the quotes really written, though its tabs have become spaces.
    return blank._replace(before=before, hunks=_hunks(details.get("structuredPatch")) or hunks)


def _replaced(content: str, hunks: tuple[Hunk, ...]) -> str | None:
    for old, new, _, everywhere in hunks:
        if old not in content or (content.strip() and not old):
            return None
        if not new and not old.endswith("\n") and f"\n{old}\n" in content:
            old += "\n"  # deleting a line's text deletes the line
        content = content.replace(old, new, -1 if everywhere else 1)
    return content


def _side(hunk: Row, signs: str) -> str:
    return "".join(f"{line[1:]}\n" for line in map(text, hunk["lines"]) if line[:1] in signs)


def _hunks(patch: Any) -> tuple[Hunk, ...]:
    return tuple(Hunk(_side(hunk, " -"), _side(hunk, " +")) for hunk in patch or ())


def _undo(after: str, patch: list[Row]) -> str:
    """Rebuild a file that was too large to be logged, from its replacement and the patch."""
    new, old, at = after.split("\n"), [], 0
    for hunk in patch:
        start = max(at, hunk["newStart"] - 1)
        old += new[at:start]
        at = start
        for line in map(text, hunk["lines"]):
            if line.startswith("-"):
                old.append(line[1:])
            elif not line.startswith("\\"):
                old += [] if line.startswith("+") else new[at : at + 1]
                at += 1
    return "\n".join(old + new[at:])


def _command(use: Use, result: Row, row: Row, details: Row) -> Iterator[Finding]:
    command, output = text(use.args["command"]), prose(result.get("content"))
    if result.get("is_error") and not output.startswith("Exit code"):
        rejected = (row.get("permissionDecision") or {}).get("decision") == "reject"
        refused = rejected or "toolDenialKind" in row or re.match(_NOT_RUN, output)
        yield touch_of(use.call, () if refused else shell_findings(use, command, True))
        return
    ended = not (use.args.get("run_in_background") or details.get("interrupted"))
    succeeded = not result.get("is_error") if ended else None
    found: list[Finding] = list(shell_findings(use, command, succeeded, output))
    if diff := details.get("bashEditDiff"):
        from agent_git.formats.shell import restores

        if not restores(command):
            found = list(_measured(use, diff, found)) or [PossibleEdit(use.call, ())]
    yield from found


def _measured(use: Use, diff: Row, inferred: list[Finding]) -> Iterator[Finding]:
    """Prefer the diff that Claude Code took to what the command's text suggests."""
    edits = [finding for finding in inferred if isinstance(finding, Edit)]
    moved = tuple(f"{end}/" for e in edits if e.moved_from for end in (e.path, e.moved_from))
    exact = set()
    for file in diff.get("files") or ():
        path, hunks = absolute(file["filePath"], use.cwd), _hunks(file.get("hunks"))
        if hunks and not f"{path}/".startswith(moved):
            exact.add(path)
            if file.get("created"):
                yield Edit(use.call, path, before="", after="".join(h.after for h in hunks))
            else:
                yield Edit(use.call, path, hunks=hunks)
    yield from (each for each in edits if each.path not in exact)
    changed = [absolute(name, use.cwd) for name in diff.get("changedFiles") or ()]
    told = exact.union(each.path for each in edits if not each.moved_from)
    rest = [path for path in changed if path not in told]
    if diff.get("moreFiles") or not changed:
        rest += [path for path in touch_of(use.call, inferred).paths if path not in told]
    if rest:
        yield PossibleEdit(use.call, tuple(dict.fromkeys(rest)))
