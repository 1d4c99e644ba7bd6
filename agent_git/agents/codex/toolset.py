"""What Codex's tools wrote. A call's result is either its report or the row with its output."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent_git.agents.shared import tools
from agent_git.agents.shared.reader import Outcome, Tool, ToolCall
from agent_git.findings import Edit, PossibleEdit
from agent_git.formats import patches
from agent_git.formats.fields import Row, absolute, dig, prose, text

SCRIPT = "exec"  # the tool that runs JavaScript, which calls the other tools
SHELLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
PATCH_REPORTS = ("FileChange", "patch_apply_end")

_REFUSAL = r"(?s).{0,100}(?:verification failed|rejected|approval request failed)"
_STRING_LITERAL = r"""(?s)"(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def outcome(call: ToolCall) -> Outcome:
    if _is_report(call) and call.tool not in SHELLS:
        return _patch_report_outcome(call.result)
    code, output = exit_code_and_output(call)
    if call.tool == SCRIPT:
        return "failed" if output.startswith("aborted") else "done"
    if call.tool not in SHELLS:
        if code == 0 or output.startswith("Success"):
            return "done"
        was_refused = re.match(_REFUSAL, output) or output.startswith("aborted")
        return "failed" if was_refused else "uncertain"
    if call.result.get("status") == "declined":
        return "failed"
    if code is not None:
        return "done" if code == 0 else "nonzero exit"
    if _is_report(call):
        return "not logged"
    if re.match(_REFUSAL, output):
        return "failed"
    return "not logged" if "Process running" in output[:200] else "uncertain"


def exit_code_and_output(call: ToolCall) -> tuple[int | None, str]:
    if _is_report(call):
        return call.result.get("exit_code"), prose(call.result.get("aggregated_output"))
    output = dig(call.result, "output")
    output = prose(output.get("content") if isinstance(output, dict) else output)
    with suppress(ValueError, LookupError, TypeError):  # older releases wrap it in JSON
        wrapped = json.loads(output)
        return int(wrapped["metadata"]["exit_code"]), text(wrapped["output"])
    header, _, printed = output.partition("\nOutput:\n")
    code = re.search(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})", header)
    return (int(code[1]), printed) if code else (None, output)


def command_of(call: ToolCall) -> str:
    return command_text(call.argument("cmd", "command"))


def command_text(command: object) -> str:
    """Turn a command that may be a list of words into the text that a shell would be given."""
    if not isinstance(command, list):
        return text(command)
    if len(command) == 3 and command[1] in ("-c", "-lc", "-Command"):
        return text(command[2])
    import shlex

    return shlex.join(map(text, command))


def calls_in_script(call: ToolCall) -> list[ToolCall]:
    """List the patches and commands that a script spells out, whether or not it runs them."""
    script, blank = text(call.arguments), call._replace(result=None)
    found: list[ToolCall] = []
    for literal in re.finditer(_STRING_LITERAL, script):
        preceding = script[max(0, literal.start() - 20) : literal.start()]
        key = re.search(r"""(cmd|workdir)["']?: *$""", preceding)
        value = _unescape(literal[0][1:-1])
        if key and key[1] == "cmd" and value:
            found.append(blank._replace(tool="exec_command", arguments={"cmd": value}))
        elif key and found and found[-1].tool in SHELLS:
            found[-1].arguments["workdir"] = value
        elif re.search(r"\*\*\* \w+ File: ", value):
            found.append(blank._replace(tool="apply_patch", arguments="\n" + value))
    return found


def _command(call: ToolCall) -> list[Edit | PossibleEdit]:
    _, output = exit_code_and_output(call)
    return tools.shell_findings(tools.in_own_folder(call), command_of(call), output)


def _patch(call: ToolCall) -> Iterable[Edit | PossibleEdit]:
    if _is_report(call):
        return _reported_changes(call)
    return tools.patch(call._replace(cwd=absolute(call.cwd)))


TOOLS: dict[str, Tool] = {"apply_patch": _patch, **dict.fromkeys(SHELLS, _command)}


def _is_report(call: ToolCall) -> bool:
    return call.result is not None and not str(call.result.get("type")).endswith("_output")


def _patch_report_outcome(report: Row) -> Outcome:
    if report.get("type") not in PATCH_REPORTS:
        return "unknown status"
    status = report.get("status", "completed" if report.get("success") else "failed")
    if status == "completed" and report.get("success") is not False:
        return "done"
    # A patch of several files can stop halfway, with the first ones written.
    is_one_file = len(report["changes"]) == 1
    return "failed" if status in ("declined", "failed") and is_one_file else "uncertain"


def _reported_changes(call: ToolCall) -> Iterator[Edit | PossibleEdit]:
    for name, change in call.result["changes"].items():
        path = absolute(name, call.cwd)
        if call.outcome != "done":
            yield PossibleEdit(call.identity, (path,))
        elif change["type"] == "add":  # perhaps over a file that was there
            yield Edit(call.identity, path, after=text(change["content"]))
        elif change["type"] == "delete":
            before = text(change["content"]) if change.get("content") else None
            yield Edit(call.identity, path, before, after="")
        else:
            hunks = patches.unified_hunks(text(change["unified_diff"]))
            if target := change.get("move_path"):
                yield Edit(call.identity, absolute(target, call.cwd), hunks=hunks, moved_from=path)
            else:
                yield Edit(call.identity, path, hunks=hunks)


def _unescape(literal: str) -> str:
    """Read the inside of a JavaScript string."""

    def character(escape: re.Match[str]) -> str:
        if escape["unit"]:
            return chr(int(escape["unit"], 16))
        return _ESCAPES.get(escape["letter"], escape["letter"])

    units = re.sub(r"(?s)\\(?:u(?P<unit>[0-9a-fA-F]{4})|(?P<letter>.))", character, literal)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the pairs
