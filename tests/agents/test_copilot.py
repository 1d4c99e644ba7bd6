import copy
import json
import random

import pytest

from agent_git.agents import registry
from agent_git.findings import Hunk
from tests.agents.agent_logs import TIME, Tail, append, edits, mutate, skips, touches

copilot = registry.load("copilot")
copilot_vscode = registry.load("copilot-vscode")

REPO = "/w/shop"
FILE = f"{REPO}/a.py"


def event(kind, **data):
    return {"type": kind, "timestamp": TIME, "data": data}


def run(tool, given, **ending):
    return (
        event("tool.execution_start", toolCallId="c", toolName=tool, arguments=given),
        event("tool.execution_complete", toolCallId="c", **{"success": True, **ending}),
    )


@pytest.fixture
def cli(tmp_path):
    tail = Tail(copilot, tmp_path / "events.jsonl", REPO)
    tail.read(event("session.start", sessionId="s", selectedModel="gpt-5", context={"cwd": REPO}))
    return tail


def test_the_diff_outranks_the_arguments(cli):
    diff = (
        f"\ndiff --git a{FILE} b{FILE}\n--- a{FILE}\n+++ b{FILE}\n@@ -1,2 +1,2 @@\n-\ta\n+\tb\n \n"
    )
    given = json.dumps({"path": "a.py", "old_str": "a", "new_str": "b"})
    helper = {**event("session.model_change", newModel="o3"), "agentId": "helper"}
    (edit,) = edits(cli.read(helper, *run("edit", given, result={"detailedContent": diff})))
    assert (edit.hunks, edit.call.model) == ((Hunk("\ta\n", "\tb\n"),), "openai/gpt-5")


def test_writes_that_may_not_have_landed_are_not_claimed(cli):
    patch = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch"
    found = cli.read(
        *run("apply_patch", patch, success=False, fileEdits=[{"path": FILE}]),
        *run("bash", {"command": "false && echo x > a.py"}, shellExecution={"exitCode": 1}),
    )
    assert (edits(found), touches(found)) == ([], [((FILE,), False)] * 2)


def replacement(old, new):
    given = json.dumps({"filePath": FILE, "oldString": old, "newString": new})
    return {"id": new, "name": "replace_string_in_file", "arguments": given}


REQUEST = {"requestId": "r", "timestamp": 1.8e12, "modelId": "copilot/gpt-5"}
GROUP = {"kind": "textEditGroup", "uri": {"fsPath": FILE}, "edits": [[{"text": "old\nx = 2"}], []]}
TOOL = {"kind": "toolInvocationSerialized"}
CALLS = {"toolCallRounds": [{"toolCalls": [replacement("1", "2"), replacement("no", "failed")]}]}
CHANGES = [
    {"kind": 0, "v": {"sessionId": "s", "requests": []}},
    {"kind": 2, "k": ["requests"], "v": [{**REQUEST, "message": {"text": "Go"}, "response": [1]}]},
    {"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": [TOOL, GROUP, {"value": "Done"}]},
    {"kind": 1, "k": ["requests", 0, "result"], "v": {"metadata": CALLS}},
]


@pytest.fixture
def chat(home):
    storage = home / ".config/Code/User/workspaceStorage/1"
    append(storage / "workspace.json", {"folder": f"file://{REPO}"})
    return Tail(copilot_vscode, storage / "chatSessions/s.jsonl", REPO)


def test_a_chats_calls_count_where_the_applied_text_confirms_them(chat):
    early = chat.read(*CHANGES[:3])
    assert (edits(early), touches(early)) == ([], [((FILE,), True)])
    found = chat.read({"kind": 1, "k": ["no", "where"]}, CHANGES[3])
    (edit,) = edits(found)
    assert (edit.hunks, touches(found)) == ((Hunk("1", "2", fragment=True),), [((), False)])
    assert len(skips(found)) == 1
    turns = list(copilot_vscode.messages(str(chat.log), "s"))
    assert [turn.role for turn in turns] == ["user", "tool", "tool", "assistant"]


def test_an_older_chat_is_one_object(chat):
    chat.log = chat.log.with_suffix(".json")
    found = chat.read({"sessionId": "s", "requests": [{**REQUEST, "response": [GROUP]}]})
    assert [edit.hunks for edit in edits(found)] == [(Hunk("", "old\nx = 2"),)]


def test_applied_lines_that_a_sketch_lacks_were_there_before(chat):
    given = json.dumps({"filePath": FILE, "code": "// ...existing code...\nx = 2"})
    rounds = [{"toolCalls": [{"id": "c", "name": "insert_edit_into_file", "arguments": given}]}]
    (edit,) = edits(
        chat.read(*CHANGES[:3], CHANGES[3] | {"v": {"metadata": {"toolCallRounds": rounds}}})
    )
    assert edit.hunks == (Hunk("old\n", "old\nx = 2"),)


def test_a_transcript_counts_only_without_its_chat(chat):
    log = chat.log.parent.parent / "GitHub.copilot-chat/transcripts/s.jsonl"
    created = run("create_file", {"filePath": FILE, "content": "x"})
    assert len(edits(Tail(copilot_vscode, log, REPO).read(*created))) == 1
    assert list(copilot_vscode.logs(chat.scope)) == [str(log)]
    chat.read(*CHANGES)
    assert list(copilot_vscode.logs(chat.scope)) == [str(chat.log)]


def test_mutated_chats_claim_no_other_file(chat):
    dice = random.Random(4)
    for _ in range(200):
        rows, at = copy.deepcopy(CHANGES), dice.randrange(len(CHANGES))
        rows[at] = mutate(rows[at], dice)
        found = chat.read(*rows)
        assert {edit.path for edit in edits(found)} <= {FILE}
        assert all(turn.role for turn in copilot_vscode.messages(str(chat.log), "s"))
        chat.log.unlink()
