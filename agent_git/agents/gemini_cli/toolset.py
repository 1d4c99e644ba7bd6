"""The tools of Gemini CLI and of its fork, Qwen Code."""

import re
from collections.abc import Iterator
from typing import Any

from agent_git.agents.shared import tools
from agent_git.agents.shared.stores import dig
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.formats.fields import absolute, text
from agent_git.model import Edit, PossibleEdit

_SHELL = "run_shell_command"
_OUTCOMES: dict[str, Outcome] = {
    "success": "done",
    "error": "failed",
    "cancelled": "failed",
    **dict.fromkeys(("validating", "scheduled", "awaiting_approval", "executing"), "running"),
}


def finished(use: Use, status: object, display: object, response: object) -> Use:
    """Add a call's result. A command's exit code shows only in the text sent to the model."""
    outcome = _OUTCOMES.get(str(status))
    if use.tool == _SHELL:
        output = str(dig(response, "output") or dig(response, "error"))
        if outcome != "running" and re.search(r"(?m)^Exit Code: -?[1-9]", output):
            outcome = "exited"
        elif status == "cancelled" or re.search(r"Command was (automatically )?cancelled", output):
            outcome = "unsure"
    return use._replace(outcome=outcome, result=display)


def _change(use: Use) -> Iterator[Edit | PossibleEdit]:
    """Prefer the file as written to the arguments: `replace` matches loosely and re-indents."""
    shown: Any = use.result
    if isinstance(dig(shown, "newContent"), str) and not shown.get("truncatedForSession"):
        path = absolute(shown["filePath"], use.cwd) if "filePath" in shown else use.path
        before = shown.get("originalContent")
        if before is None and (shown.get("isNewFile") or "originalContent" in shown):
            before = ""
        edit = Edit(use.call, path, None if before is None else text(before), shown["newContent"])
        edit = edit._replace(targeted=use.tool != "write_file")
    else:
        [edit] = tools.write(use) if use.tool == "write_file" else tools.replace(use)

    proposed = use.arg("ai_proposed_content")
    if use.arg("modified_by_user") and proposed is None:
        yield PossibleEdit(use.call, (edit.path,))  # the arguments are now the person's text
    elif proposed is not None:
        yield edit._replace(proposed=text(proposed))
    elif any(dig(shown, "diffStat", f"user_{kind}_lines") for kind in ("added", "removed")):
        yield edit._replace(proposed=text(use.arg("content", "new_string")))
    else:
        yield edit


READERS: dict[str, Reader] = {
    "write_file": _change,
    "replace": _change,
    "edit": _change,
    _SHELL: tools.command,
}
