"""The tools that most agents have, under one name or another: write, replace, patch, shell.

A source maps its tool names to readers, works out each call's outcome, and calls `findings`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.formats.fields import UNREADABLE, absolute, storable, text, tool_summary
from agent_git.model import Call, Conversation, Edit, Finding, Hunk, Message, PossibleEdit, Skip

# failed: nothing was written. exited: a command ran, and ended with an error.
# unsure: it was cut short. unlogged: the agent records no results.
Outcome = Literal["done", "failed", "exited", "running", "unsure", "unlogged"]

_PATH = ("file_path", "filePath", "path")
_CONTENT = ("content", "contents", "file_text")
_OLD = ("old_string", "oldString", "oldText", "old_str", "oldStr")
_NEW = ("new_string", "newString", "newText", "new_str", "newStr")
_EVERYWHERE = ("replace_all", "replaceAll", "allow_multiple")
_PATCH = ("patchText", "patch", "input")
_COMMAND = ("command", "cmd")
_FOLDER = ("workdir", "dir_path", "directory", "working_directory", "working_dir", "cwd")


class Use(NamedTuple):
    """A call, with the tool's arguments and result in the agent's own shape."""

    call: Call
    tool: str
    args: Any
    cwd: str
    outcome: Outcome | None = "running"  # None: a status that we do not know
    result: Any = None

    def arg(self, *names: str) -> Any:
        """Return the first of these arguments that was given."""
        given = self.args if isinstance(self.args, dict) else {}
        return next((given[name] for name in names if given.get(name) is not None), None)

    @property
    def path(self) -> str:
        return absolute(self.arg(*_PATH), self.cwd)

    def message(self) -> Message:
        label = tool_summary(self.tool, self.arg(*_PATCH) or self.args)
        return Message("tool", label, self.call.time, self.call.model, self.call.id)


Reader = Callable[[Use], Iterable[Edit | PossibleEdit]]


def findings(use: Use, readers: Mapping[str, Reader]) -> list[Finding]:
    """Report a call. Its text is claimed only if the log says that it worked, or cannot say."""
    reader = readers.get(use.tool)
    if reader is None and not may_write(use.tool, use.args):
        return []
    settled: list[Finding] = [PossibleEdit(use.call, ())]  # withdraws a pending PossibleEdit
    if use.outcome == "failed":
        return settled
    found = _attempt(reader, use)
    understood = found is not None
    if found is None:
        found = unreadable(use)
    touch = touch_of(use.call, found)
    if use.outcome == "running":
        return [touch._replace(pending=True)] if touch.paths else []
    if understood and use.outcome is None:
        return [Skip("a tool call with a status that is not understood"), touch]
    if understood and use.outcome == "unsure":
        return [touch]
    return found or settled


def paths(finding: Finding) -> tuple[str, ...]:
    if isinstance(finding, Edit):
        return (finding.path,)
    return finding.paths if isinstance(finding, PossibleEdit) else ()


def touch_of(call: Call, findings: Iterable[Finding]) -> PossibleEdit:
    """Weaken findings to the paths that they name."""
    return PossibleEdit(
        call, tuple(dict.fromkeys(path for each in findings for path in paths(each)))
    )


def unreadable(use: Use) -> list[Finding]:
    """Report a call that may have written, to the files that it seems to name or its folder."""
    touched = named_files(use.args, use.cwd) or tuple(filter(None, [use.cwd]))
    return [Skip("an edit in a format that is not understood"), PossibleEdit(use.call, touched)]


def named_files(value: object, cwd: str) -> tuple[str, ...]:
    """Find what look like files' names anywhere in JSON of an unknown shape."""
    named: dict[str, None] = {}
    queue: list[tuple[str, Any]] = [("", value)]
    for key, member in queue:  # grows
        with suppress(*UNREADABLE):
            if isinstance(member, dict | list):
                queue += member.items() if isinstance(member, dict) else ((key, m) for m in member)
            elif member.startswith('{"'):
                queue.append((key, json.loads(member)))
            elif "\n" in member:
                queue += (("path", name) for name in re.findall(r"\*\*\* \w+ File: (.+)", member))
            elif re.search("(?i)(path|file|filename|target)s?$", key):
                named[absolute(member, cwd)] = None
    return tuple(named)


def shell_findings(
    use: Use, command: str, succeeded: bool | None, printed: object = None
) -> Iterator[Edit | PossibleEdit]:
    from agent_git.formats import shell  # not every commit has a new command to parse

    yield from shell.findings(use.call, command, use.cwd, succeeded, str(printed or use.result))


def guarded(found: Iterable[Finding]) -> Iterator[Finding]:
    """Run a generator over one part of a log, so that a fault there hides nothing else."""
    try:
        for finding in found:
            yield from storable(finding)
    except UNREADABLE:
        yield Skip("a record with a missing or mistyped field")


def readable(messages: Iterable[Message]) -> Iterator[Message]:
    """Do for a generator of messages what `guarded` does for findings."""
    try:
        for message in messages:
            yield message._replace(text=message.text.encode(errors="replace").decode())
    except UNREADABLE:
        return


def involved(
    found: Iterable[Finding], cwd: str, scope: Scope, state: Bookmark
) -> Iterator[Finding]:
    """Drop the `Conversation` of a thread that neither ran in a worktree nor wrote to one."""
    for finding in guarded(found):
        if not state.get("here"):
            state["here"] = any(map(scope.locate, (cwd, *paths(finding))))
        if state["here"] or not isinstance(finding, Conversation):
            yield finding


def call_id(logged: object, salt: object) -> str:
    """Make an id unique: some model servers number their calls from 0 in every response."""
    name = text(logged)
    return name if re.search(r"[A-Za-z0-9]{12}|^tooluse_.{22}", name) else f"{name}@{salt}"


def overwrites(found: Iterable[Finding], earlier: Callable[[str], str | None]) -> Iterator[Finding]:
    """Give each overwrite of unknown text what the conversation last saw in that file."""
    for finding in found:
        if isinstance(finding, Edit) and finding.before is None and finding.after:
            finding = finding._replace(before=earlier(finding.path))
        yield finding


def write(use: Use) -> Iterator[Edit]:
    yield Edit(use.call, use.path, after=text(use.arg(*_CONTENT, *_NEW)))


def insert(use: Use) -> Iterator[Edit]:
    yield Edit(use.call, use.path, hunks=(Hunk("", text(use.arg(*_NEW, *_CONTENT))),))


def delete(use: Use) -> Iterator[Edit]:
    yield Edit(use.call, use.path, after="")


def replace(use: Use) -> Iterator[Edit]:
    """Read one search and replace, or a list of them under `edits`."""
    steps = [use._replace(args=args) for args in use.arg("edits") or ()]
    if not steps or use.arg(*_OLD) is not None:
        steps.append(use)
    hunks = tuple(map(_replacement, steps))
    if len(hunks) == 1 and not hunks[0].before:  # searching for nothing writes the whole file
        yield Edit(use.call, use.path, after=hunks[0].after)
    else:
        yield Edit(use.call, use.path, hunks=hunks)


def patch(use: Use) -> list[Edit]:
    from agent_git.formats import patches

    body = text(use.args if isinstance(use.args, str) else use.arg(*_PATCH))
    if " File: " not in body:
        raise ValueError("not a patch")
    return list(patches.apply_patch(use.call, body, use.cwd))


def command(use: Use) -> Iterator[Edit | PossibleEdit]:
    folder = absolute(use.arg(*_FOLDER) or ".", use.cwd)
    succeeded = {"done": True, "exited": False}.get(use.outcome or "")
    return shell_findings(use._replace(cwd=folder), text(use.arg(*_COMMAND)), succeeded)


def _replacement(use: Use) -> Hunk:
    everywhere = use.arg(*_EVERYWHERE) is True or use.arg("expected_replacements") not in (None, 1)
    return Hunk(text(use.arg(*_OLD)), text(use.arg(*_NEW)), True, everywhere)


def _attempt(reader: Reader | None, use: Use) -> list[Finding] | None:
    try:
        return list(reader(use)) if reader else None
    except UNREADABLE:
        return None


def may_write(tool: str, args: object) -> bool:
    """Recognise a tool that was added or renamed after its source was written."""
    name, use = tool.lower(), Use(Call("", "", "", 0), tool, args, "/")
    if re.search("write|edit|patch|replace|insert", name) and named_files(args, use.cwd):
        return True
    if use.arg(*_PATH) is not None:
        return use.arg(*_CONTENT, *_NEW, "edits") is not None
    if use.arg(*_COMMAND) is not None:
        return re.search("shell|bash|exec|terminal|(?<!slash)command", name) is not None
    return "todo" not in name and bool(re.search(r"(^|_)(patch|edit|write)(_?files?)?$", name))
