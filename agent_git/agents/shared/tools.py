"""The tools that most agents have under one name or another, and what a call of a tool proves."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from agent_git.agents.shared.reader import PATCH_KEYS, PATH_KEYS, Tool, ToolCall
from agent_git.findings import Call, Edit, Finding, Hunk, PossibleEdit, Skip
from agent_git.formats.fields import UNREADABLE, absolute, first_of, text

EDIT_NOT_UNDERSTOOD = Skip("an edit in a format that is not understood")

# The names that agents give to the same arguments.
_CONTENT = ("content", "contents", "file_text")
_OLD = ("old_string", "oldString", "oldText", "old_str", "oldStr")
_NEW = ("new_string", "newString", "newText", "new_str", "newStr")
_EVERYWHERE = ("replace_all", "replaceAll", "allow_multiple")
_COMMAND = ("command", "cmd")
_FOLDER = ("workdir", "dir_path", "directory", "working_directory", "working_dir", "cwd")


# What a call proves.


def findings(call: ToolCall, tools: Mapping[str, Tool]) -> list[Finding]:
    """Report a call. Its text is claimed only if the log says that it worked, or cannot say."""
    if call.outcome == "failed":
        return [wrote_nothing(call.identity)]
    found: list[Finding]
    try:
        found = list(tools[call.tool](call))
    except UNREADABLE:  # which includes a tool that is not in the table
        found = not_understood(call)
        if call.outcome != "running":
            return found
    if call.outcome == "running":
        pending = doubt(call.identity, found)._replace(pending=True)
        return [pending] if pending.paths else []
    if call.outcome == "unknown status":
        skip = Skip("a tool call with a status that is not understood")
        return [skip, doubt(call.identity, found)]
    if call.outcome == "uncertain":
        return [doubt(call.identity, found)]
    return found


def wrote_nothing(call: Call) -> PossibleEdit:
    """Make the finding that withdraws the doubt which a call raised while it was running."""
    return PossibleEdit(call, ())


def doubt(call: Call, found: Iterable[Finding]) -> PossibleEdit:
    """Weaken findings to the paths that they name."""
    return PossibleEdit(call, tuple(dict.fromkeys(path for each in found for path in paths(each))))


def paths(finding: Finding) -> tuple[str, ...]:
    if isinstance(finding, Edit):
        return (finding.path,)
    return finding.paths if isinstance(finding, PossibleEdit) else ()


def overwrites_unknown_text(edit: Edit) -> bool:
    return edit.before is None and bool(edit.after)


# Calls in a format that has changed since the agent's reader was written.


def may_write(call: ToolCall) -> bool:
    """Guess whether a tool that we do not know can write to files."""
    name = call.tool.lower()
    if re.search("write|edit|patch|replace|insert", name) and named_files(call.arguments, "/"):
        return True
    if call.argument(*PATH_KEYS) is not None:
        return call.argument(*_CONTENT, *_NEW, "edits") is not None
    if call.argument(*_COMMAND) is not None:
        return re.search("shell|bash|exec|terminal|(?<!slash)command", name) is not None
    return "todo" not in name and bool(re.search(r"(^|_)(patch|edit|write)(_?files?)?$", name))


def not_understood(call: ToolCall) -> list[Finding]:
    """Count a call as skipped, and doubt the files that it seems to name, or else its folder."""
    doubted = named_files(call.arguments, call.cwd)
    if not doubted and call.cwd:
        doubted = (call.cwd,)
    return [EDIT_NOT_UNDERSTOOD, PossibleEdit(call.identity, doubted)]


def named_files(value: object, cwd: str) -> tuple[str, ...]:
    """Find what look like the names of files anywhere in JSON of an unknown shape."""
    named = []
    queue: list[tuple[str, Any]] = [("", value)]
    for key, member in queue:  # the loop also visits the members that it appends
        with suppress(*UNREADABLE):
            if isinstance(member, dict):
                queue += member.items()
            elif isinstance(member, list):
                queue += ((key, item) for item in member)
            elif member.startswith('{"'):
                queue.append((key, json.loads(member)))
            elif "\n" in member:
                queue += (("path", name) for name in re.findall(r"\*\*\* \w+ File: (.+)", member))
            elif re.search("(?i)(path|file|filename|target)s?$", key):
                named.append(absolute(member, cwd))
    return tuple(dict.fromkeys(named))


# The common tools, for the readers' tables.


def write(call: ToolCall) -> Iterator[Edit]:
    yield Edit(call.identity, call.path, after=written_text(call))


def written_text(call: ToolCall) -> str:
    return text(call.argument(*_CONTENT, *_NEW))


def insert(call: ToolCall) -> Iterator[Edit]:
    yield Edit(call.identity, call.path, hunks=(Hunk("", text(call.argument(*_NEW, *_CONTENT))),))


def delete(call: ToolCall) -> Iterator[Edit]:
    yield Edit(call.identity, call.path, after="")


def replace(call: ToolCall) -> Iterator[Edit]:
    """Read one search and replace, or a list of them under `edits`."""
    steps = list(call.argument("edits") or ())
    if not steps or call.argument(*_OLD) is not None:
        steps.append(call.arguments)
    hunks = tuple(map(replacement, steps))
    if len(hunks) == 1 and not hunks[0].before:  # searching for nothing writes the whole file
        yield Edit(call.identity, call.path, after=hunks[0].after)
    else:
        yield Edit(call.identity, call.path, hunks=hunks)


def replacement(arguments: object) -> Hunk:
    old, new = text(first_of(arguments, *_OLD)), text(first_of(arguments, *_NEW))
    expects_several = first_of(arguments, "expected_replacements") not in (None, 1)
    everywhere = first_of(arguments, *_EVERYWHERE) is True or expects_several
    return Hunk(old, new, fragment=True, everywhere=everywhere)


def replace_as_in_diff(call: ToolCall, diff: object) -> Iterator[Edit]:
    """Prefer a result's unified diff, if it has one: a loose match may have replaced other text."""
    from agent_git.formats import patches

    hunks = patches.unified_hunks(diff) if isinstance(diff, str) else ()
    if hunks:
        yield Edit(call.identity, call.path, hunks=hunks)
    else:
        yield from replace(call)


def patch(call: ToolCall) -> Iterator[Edit]:
    from agent_git.formats import patches

    body = text(call.arguments if isinstance(call.arguments, str) else call.argument(*PATCH_KEYS))
    if " File: " not in body:
        raise ValueError("not a patch")
    return patches.apply_patch(call.identity, body, call.cwd)


def command(call: ToolCall, output: object = None) -> list[Edit | PossibleEdit]:
    """Read a shell tool's call. Give its `output` unless that is all there is to its result."""
    found = shell_findings(in_own_folder(call), text(call.argument(*_COMMAND)), output)
    # Some agents log a call before its arguments are complete, which raises a doubt.
    return found or [wrote_nothing(call.identity)]


def in_own_folder(call: ToolCall) -> ToolCall:
    """Move a shell tool's call to the folder that its arguments name, if they name one."""
    folder = call.argument(*_FOLDER)
    return call._replace(cwd=absolute(folder, call.cwd)) if folder else call


def shell_findings(call: ToolCall, script: str, output: object) -> list[Edit | PossibleEdit]:
    from agent_git.formats import shell  # not every commit has a new command to parse

    succeeded = {"done": True, "nonzero exit": False}.get(call.outcome)
    printed = str(call.result if output is None else output)
    return list(shell.findings(call.identity, script, call.cwd, succeeded, printed))


def decoded(arguments: object) -> object:
    """Decode arguments that were logged as JSON inside a string. Others stay as they are."""
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments
