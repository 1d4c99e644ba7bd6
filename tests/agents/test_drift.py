"""Calls in a shape that a reader does not know are counted, and their files doubted."""

import pytest

from agent_git.agents import registry
from tests.agents.agent_logs import TIME, Tail, edits, skips, touches

REPO = "/w/shop"
FILE = f"{REPO}/a.py"


def claude(tool, given, name="c", time=TIME):
    row = {"cwd": REPO, "sessionId": "s", "timestamp": time}
    use = {"type": "tool_use", "id": name, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": name}
    return [
        row | {"type": kind, "message": {"content": [block]}}
        for kind, block in (("assistant", use), ("user", result))
    ]


def codex(tool, given):
    call = {"type": "function_call", "call_id": "c", "name": tool, "arguments": given}
    output = {"type": "function_call_output", "call_id": "c", "output": "Success"}
    rows = [("session_meta", {"id": "s", "cwd": REPO})]
    rows += [("response_item", call), ("response_item", output)]
    return [{"type": kind, "timestamp": TIME, "payload": data} for kind, data in rows]


def copilot(tool, given):
    rows = [
        ("session.start", {"sessionId": "s", "context": {"cwd": REPO}}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": tool, "arguments": given}),
        ("tool.execution_complete", {"toolCallId": "c", "success": True}),
    ]
    return [{"type": kind, "timestamp": TIME, "data": data} for kind, data in rows]


@pytest.fixture
def read(tmp_path):
    def findings(agent, rows):
        (log := tmp_path / "log.jsonl").write_text("")
        return Tail(registry.load(agent), log, REPO).read(*rows)

    return findings


@pytest.mark.parametrize(
    ("agent", "rows"), [("claude-code", claude), ("codex", codex), ("copilot", copilot)]
)
def test_a_new_edit_tool(read, agent, rows):
    assert not skips(read(agent, rows("Search", {"path": FILE})))
    found = read(agent, rows("ApplyEdits", {"steps": [{"target": "a.py", "text": "x"}]}))
    assert (touches(found), len(skips(found))) == ([((FILE,), False)], 1)


def test_a_new_item_of_codex(read):
    item = {"type": "FilesChanged", "id": "c", "changes": {FILE: {}}}
    row = {"type": "event_msg", "timestamp": TIME, "payload": {"item": item}}
    assert touches(read("codex", [codex("", "")[0], row])) == [((FILE,), False)]


def test_an_edit_in_an_unreadable_row(read):
    found = read("claude-code", claude("Write", {"file_path": FILE, "content": "x"}, time={}))
    assert touches(found) == [((FILE,), False)] and skips(found)


def test_another_servers_call_ids(read):
    rows = claude("Write", {"file_path": FILE, "content": "x"}, "functions.Write:0")
    assert len(edits(read("claude-code", rows))) == 1
