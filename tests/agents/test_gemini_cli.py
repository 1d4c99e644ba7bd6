import json

import pytest

from agent_git.findings import Conversation, Edit, Hunk, PossibleEdit, Skip
from tests.agents.agent_logs import Machine

STAMP = "2026-05-01T10:00:00Z"
REPLACE = {"file_path": "a.py", "old_string": "x", "new_string": "y = 2"}
SHOWN = {"filePath": "@REPO@/a.py", "originalContent": "  x\n", "newContent": "  y = 3\n"}


@pytest.fixture
def gemini(home):
    return Machine("gemini-cli", home)


def reply(name, args, status="success", **more):
    call = {"id": "c1", "name": name, "args": args, "status": status, **more}
    return {"id": "m1", "type": "gemini", "timestamp": STAMP, "toolCalls": [call]}


def chat(gemini, *rows, start="@REPO@", name="s.jsonl", home=".gemini"):
    gemini.write(f"{home}/tmp/p/.project_root", start)
    gemini.write(f"{home}/tmp/p/chats/{name}", [{"sessionId": name}, *rows])


def test_the_recorded_session(gemini):
    edits = gemini.install().read(Edit)
    names = ["src/tides.js", "src/table.js", "harbour.toml", "src/table.test.js", "src/table.js"]
    assert [edit.path for edit in edits] == [gemini.path(name) for name in names]
    assert edits[1].before == "" and "rows = 6" in edits[2].before
    assert edits[0].call.model == "google/gemini-2.5-pro"
    turns = list(gemini.source.messages(str(gemini.logs()[0]), edits[0].call.conversation))
    assert sum(turn.role == "user" for turn in turns) == 2
    assert sum(turn.input_tokens for turn in turns) == sum(range(1050, 1451, 50))


def test_the_written_text_outranks_the_arguments_and_survives_a_rewind(gemini):
    chat(gemini, reply("replace", REPLACE, resultDisplay=SHOWN), {"$rewindTo": "m1"})
    assert [edit[2:4] for edit in gemini.read(Edit)] == [("  x\n", "  y = 3\n")]


@pytest.mark.parametrize(
    ("args", "shown"),
    [
        ({"new_string": "y = 3", "modified_by_user": True, "ai_proposed_content": "y = 2"}, {}),
        ({}, {"diffStat": {"user_added_lines": 1}}),
    ],
)
def test_a_person_altered_the_edit(gemini, args, shown):
    chat(gemini, reply("replace", REPLACE | args, resultDisplay=SHOWN | shown))
    assert [edit.proposed for edit in gemini.read(Edit)] == ["y = 2"]


def test_an_altered_edit_without_the_proposal_is_not_claimed(gemini):
    chat(gemini, reply("replace", REPLACE | {"modified_by_user": True}, resultDisplay=SHOWN))
    assert [each.paths for each in gemini.read(Edit, PossibleEdit)] == [(gemini.path("a.py"),)]


def test_a_denied_call_withdraws_its_pending_touch(gemini):
    args = {"command": "echo hi > a.txt"}
    chat(gemini, *(reply("run_shell_command", args, status) for status in ("scheduled", "error")))
    pending, settled = gemini.read(Edit, PossibleEdit)
    assert pending == PossibleEdit(settled.call, (gemini.path("a.txt"),), True)
    assert settled.paths == ()


@pytest.mark.parametrize(
    ("output", "kind"), [("Exit Code: 0", Edit), ("Exit Code: 2", PossibleEdit)]
)
def test_a_command_succeeds_only_without_an_exit_code(gemini, output, kind):
    result = [{"functionResponse": {"response": {"output": f"Output: (empty)\n{output}"}}}]
    args = {"command": "test -f x && echo hi > a.txt", "dir_path": "sub"}
    chat(gemini, reply("run_shell_command", args, result=result))
    [found] = gemini.read(Edit, PossibleEdit)
    assert isinstance(found, kind) and gemini.path("sub/a.txt") in repr(found)


@pytest.mark.parametrize(
    "row",
    [
        reply("replace", {"file_path": "a.py", "from": "x", "to": "y"}),
        reply("smart_edit", REPLACE),
        reply("replace", REPLACE, "applied"),
    ],
)
def test_drift_is_counted_and_leaves_the_file_in_doubt(gemini, row):
    chat(gemini, row)
    skip, touch = gemini.read(Edit, Skip, PossibleEdit)
    assert isinstance(skip, Skip) and touch.paths == (gemini.path("a.py"),)


def test_a_subagent_in_a_subfolder_under_a_moved_home(gemini, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(gemini.home / "moved"))
    row = reply("replace", REPLACE | {"allow_multiple": True})
    chat(gemini, row, start="@REPO@/sub", name="parent/child.jsonl", home="moved/.gemini")
    [edit] = gemini.read(Edit)
    assert (edit.path, edit.hunks) == (gemini.path("sub/a.py"), (Hunk("x", "y = 2", True, True),))


def test_an_old_session_in_a_hashed_folder_equals_its_resumed_copy(gemini):
    row, chats = reply("replace", REPLACE), ".gemini/tmp/@REPO_SHA256@/chats"
    gemini.write(f"{chats}/s.json", json.dumps({"sessionId": "s", "messages": [row]}, indent=2))
    gemini.write(f"{chats}/s.jsonl", [{"sessionId": "s"}, row])
    old, new = gemini.read(Edit)
    assert old == new and old.path == gemini.path("a.py")


def test_a_session_above_the_repository_counts_once_it_edits_it(gemini):
    chat(gemini, reply("read_file", {"file_path": "x"}), start=str(gemini.repo.parent))
    assert gemini.read() == []
    chat(gemini, reply("replace", REPLACE, resultDisplay=SHOWN), start=str(gemini.repo.parent))
    assert [type(each) for each in gemini.read()] == [Edit, Conversation]
