"""What Copilot's edit tools ask for, in the CLI and in VS Code."""

import json
from collections.abc import Iterator

from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use
from agent_git.formats import patches
from agent_git.formats.fields import absolute, text
from agent_git.model import Edit, Hunk, PossibleEdit

SHELLS = ("bash", "powershell", "run_in_terminal")
EDITORS = (
    *("create", "edit", "str_replace", "str_replace_editor", "insert", "apply_patch"),
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
    *("insert_edit_into_file", "edit_notebook_file"),
)


def arguments(given: object) -> Row:
    """Decode arguments: an object, the same inside a string, or a bare patch."""
    if isinstance(given, str):
        given = json.loads(given) if given.lstrip().startswith("{") else {"input": given}
    if not isinstance(given, dict):
        raise TypeError("expected arguments")
    return given


def requested(use: Use) -> Iterator[Edit | PossibleEdit]:
    given = arguments(use.args)
    tool = given["command"] if use.tool == "str_replace_editor" else use.tool
    if tool == "apply_patch":
        edits = list(
            patches.apply_patch(use.call, text(given.get("input") or given["patch"]), use.cwd)
        )
        if not edits:
            raise ValueError("not a patch")
        for edit in edits:  # unlike Codex, Copilot refuses to add a file that exists
            yield edit._replace(path=absolute(edit.path), before="" if edit.after else None)
    elif tool == "multi_replace_string_in_file":
        hunks: dict[str, list[Hunk]] = {}
        for step in given["replacements"]:
            hunks.setdefault(_path(step, use), []).append(_replacement(step))
        yield from (Edit(use.call, path, hunks=tuple(each)) for path, each in hunks.items())
    elif tool in ("create", "create_file"):
        content = text(given["file_text" if tool == "create" else "content"])
        yield Edit(use.call, _path(given, use), before="", after=content)
    elif tool in ("edit", "str_replace", "replace_string_in_file"):
        yield Edit(use.call, _path(given, use), hunks=(_replacement(given),))
    elif tool == "insert":
        yield Edit(use.call, _path(given, use), hunks=(Hunk("", text(given["new_str"])),))
    elif tool != "view":  # another model turns these tools' sketches into the real text
        yield PossibleEdit(use.call, (_path(given, use),))


def _path(given: Row, use: Use) -> str:
    return absolute(given.get("path") or given["filePath"], use.cwd)


def _replacement(given: Row) -> Hunk:
    if "oldString" in given:
        return Hunk(text(given["oldString"]), text(given["newString"]), fragment=True)
    return Hunk(text(given["old_str"]), text(given.get("new_str") or ""), fragment=True)
