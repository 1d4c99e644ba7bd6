"""opencode's tools, read from one `tool` part."""

from collections.abc import Iterator

from agent_git.agents.shared import tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.stores import dig
from agent_git.agents.shared.tools import Outcome, Reader, Use
from agent_git.formats import patches
from agent_git.formats.fields import text, timestamp
from agent_git.model import Call, Edit

_OUTCOMES: dict[str, Outcome] = {
    "completed": "done",
    "error": "failed",
    "pending": "running",
    "running": "running",
}


def use_of(part: Row, step: Call, cwd: str) -> Use:
    """Read a part of the assistant message that `step` describes."""
    state, tool = part["state"], text(part["tool"])
    outcome = _OUTCOMES.get(str(state.get("status")))
    if tool == "bash" and outcome == "done":  # it is completed whatever the exit
        code = (state.get("metadata") or {}).get("exit", 0)  # null if it was killed
        outcome = "done" if code == 0 else "unsure" if code is None else "exited"
    elif outcome == "failed" and "abort" in str(state.get("error")):
        outcome = "unsure"
    # A fork gives messages and parts new ids, but keeps call ids and times.
    name = tools.call_id(part["callID"], step.time)
    call = step._replace(id=name, time=timestamp(dig(state, "time", "start") or step.time))
    return Use(call, tool, state.get("input"), cwd, outcome, state.get("metadata"))


def shown(use: Use) -> str | None:
    """Return the whole file as this call read or wrote it."""
    display = dig(use.result, "display")
    whole = None
    if use.tool == "write":
        whole = use.arg("content")
    elif use.tool == "read" and dig(display, "lineStart") == 1 and not display.get("truncated"):
        lines = dig(display, "text")
        if isinstance(lines, str) and display.get("lineEnd") == display.get("totalLines"):
            whole = lines + "\n"
    return whole if use.outcome == "done" and isinstance(whole, str) else None


def _write(use: Use) -> Iterator[Edit]:
    for edit in tools.write(use):
        yield edit._replace(before="") if dig(use.result, "exists") is False else edit


def _edit(use: Use) -> Iterator[Edit]:
    """Prefer the result, which shows what a loose match replaced. Its diff is dedented."""
    before, after = (dig(use.result, "filediff", side) for side in ("before", "after"))
    diff = dig(use.result, "diff")
    if isinstance(before, str) and isinstance(after, str):
        yield Edit(use.call, use.path, before, after, targeted=True)
    elif isinstance(diff, str) and (hunks := patches.unified_hunks(diff)):
        yield Edit(use.call, use.path, hunks=hunks)
    else:
        yield from tools.replace(use)


READERS: dict[str, Reader] = {
    "write": _write,
    "edit": _edit,
    "multiedit": tools.replace,
    "apply_patch": tools.patch,
    "patch": tools.patch,
    "bash": tools.command,
}
