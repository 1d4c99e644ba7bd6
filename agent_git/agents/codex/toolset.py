"""What Codex's tools wrote, from a call's arguments and its output."""

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress

from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Use, shell_findings, touch_of
from agent_git.formats import patches
from agent_git.formats.fields import absolute, prose, text
from agent_git.model import Call, Edit, Finding, PossibleEdit

SCRIPT = "exec"  # JavaScript that calls the other tools
SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
TOOLS = (SCRIPT, "apply_patch", *SHELLS)

_LITERAL = r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
_NOT_RUN = r"(?s).{0,100}(?:verification failed|rejected|approval request failed)"


def arguments(given: object) -> object:
    """Decode a function's arguments, which are JSON inside a string. A custom tool's are text."""
    return json.loads(given) if isinstance(given, str) and given.startswith("{") else given


def command_text(command: object) -> str:
    if not isinstance(command, list):
        return text(command)
    if len(command) == 3 and command[1] in ("-c", "-lc", "-Command"):
        return text(command[2])
    import shlex

    return shlex.join(map(text, command))


def command_of(use: Use) -> tuple[Use, str]:
    """Return a shell call, moved to its own folder, and its command."""
    given = arguments(use.args)
    if not isinstance(given, dict):
        raise TypeError("expected arguments")
    folder = absolute(given.get("workdir") or given.get("working_directory") or ".", use.cwd)
    return use._replace(cwd=folder), command_text(given.get("cmd") or given["command"])


def digest(command: str) -> int:
    return zlib.crc32(command.encode(errors="replace"))


def intended(use: Use, succeeded: bool | None = True) -> Iterator[Finding]:
    """Yield what a call asks for."""
    if use.tool in SHELLS:
        yield from shell_findings(*command_of(use), succeeded)
    elif use.tool == SCRIPT:
        for inner in _scripted(use):
            yield from intended(inner)
    else:
        given = arguments(use.args)
        patch = text(given["input"] if isinstance(given, dict) else given)
        if use.tool not in TOOLS or " File: " not in patch:
            raise ValueError("not a patch")
        yield from patches.apply_patch(use.call, patch, absolute(use.cwd))


def outcome(use: Use, output: object, reported: list[int]) -> Iterator[Finding]:
    """Yield what a call did that no item or event has told. `reported` digests their commands."""
    code, words = exit_code(output)
    if use.tool == SCRIPT:
        # A command that the sandbox stopped leaves no item, though it may have written.
        silent = [
            inner
            for inner in _scripted(use)
            if inner.tool in SHELLS
            and digest(inner.args["cmd"]) not in reported
            and not re.match(r"\s*apply_patch\b", inner.args["cmd"])
            and not words.startswith("aborted")
        ]
        yield touch_of(use.call, (found for inner in silent for found in intended(inner)))
    elif code is not None and (code == 0 or use.tool in SHELLS):
        yield from intended(use._replace(result=words), code == 0)
    elif use.tool not in SHELLS and words.startswith("Success"):
        yield from intended(use)
    elif re.match(_NOT_RUN, words) or (use.tool not in SHELLS and words.startswith("aborted")):
        yield PossibleEdit(use.call, ())
    elif "Process running" in words[:200]:
        yield from intended(use, None)
    else:
        yield touch_of(use.call, intended(use))


def exit_code(output: object) -> tuple[int | None, str]:
    """Split a tool's output into its exit code, if it gives one, and what it printed."""
    words = prose(output.get("content") if isinstance(output, dict) else output)
    with suppress(ValueError, LookupError, TypeError):
        wrapped = json.loads(words)
        return int(wrapped["metadata"]["exit_code"]), text(wrapped["output"])
    header, _, printed = words.partition("\nOutput:\n")
    match = re.search(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})", header)
    return (int(match[1]), printed) if match else (None, words)


def file_changes(call: Call, event: Row, cwd: str) -> Iterator[Finding]:
    """Read a `FileChange` item or a `patch_apply_end` event."""
    changes = {absolute(name, cwd): change for name, change in event["changes"].items()}
    status = event.get("status", "completed" if event.get("success") else "failed")
    if status != "completed" or event.get("success") is False:
        # A patch can stop halfway, with its first files written.
        refused = status in ("declined", "failed") and len(changes) == 1
        yield PossibleEdit(call, () if refused else tuple(changes))
        return
    for path, change in changes.items():
        if change["type"] == "add":  # perhaps over a file that was there
            yield Edit(call, path, after=text(change["content"]))
        elif change["type"] == "delete":
            yield Edit(call, path, before=text(change.get("content") or "") or None, after="")
        else:
            edit = Edit(call, path, hunks=patches.unified_hunks(text(change["unified_diff"])))
            if target := change.get("move_path"):
                edit = edit._replace(path=absolute(target, cwd), moved_from=path)
            yield edit


def _scripted(use: Use) -> Iterator[Use]:
    """Yield the patches and commands that a script spells out, whether or not it runs them."""
    script = text(use.args)
    found: list[Use] = []
    for match in re.finditer(_LITERAL, script):
        key = re.search(
            r"""(cmd|workdir)["']?: *$""", script[max(0, match.start() - 20) : match.start()]
        )
        value = _unquote(match[0][1:-1])
        if key and key[1] == "cmd" and value:
            found.append(use._replace(tool=SHELLS[0], args={"cmd": value}))
        elif key and found and found[-1].tool in SHELLS:
            found[-1].args["workdir"] = value
        elif re.search(r"\*\*\* \w+ File: ", value):
            found.append(use._replace(tool="apply_patch", args="\n" + value))
    yield from found


def _unquote(literal: str) -> str:
    def meaning(escape: re.Match[str]) -> str:
        code = escape[1]
        return (
            chr(int(code[1:], 16))
            if code[1:]
            else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)
        )

    units = re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|.)", meaning, literal)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
