import json
import sqlite3
from contextlib import closing

import pytest

from agent_git.findings import Edit, Hunk, PossibleEdit, Skip
from tests.agents.agent_logs import Machine


@pytest.fixture
def q(home):
    return Machine("amazon-q", home).install()


def stored(q):
    with closing(sqlite3.connect(q.logs()[0])) as database:
        return json.loads(database.execute("select value from conversations").fetchone()[0])


def store(q, conversation):
    q.sql(q.logs()[0], f"update conversations set value = '{json.dumps(conversation)}'")


def test_each_way_to_write(q):
    edits = q.read(Edit)
    assert [edit.after or edit.hunks[0] for edit in edits] == [
        "HEAT = 180\nMINUTES = 20\n",
        Hunk("HEAT = 180", "HEAT = 200", True),
        Hunk("", "# Oven settings\n"),
        Hunk("", "FAN = True\n"),
        "LITRES = 1\n",
        Hunk("1", "2", True),
        "boil first\n",
    ]
    assert edits[0].call[3:] == (1780000001, "anthropic/claude-sonnet-4")
    assert edits[4].call[3:] == (1780000100, None)


@pytest.mark.parametrize("script", ["begin exclusive", "pragma journal_mode = wal"])
def test_a_database_is_read_without_locks_or_side_files(q, script):
    with closing(sqlite3.connect(database := q.logs()[0])) as agent:
        agent.execute(script)
        before = sorted(database.parent.iterdir())
        assert not q.read(Skip)
        assert sorted(database.parent.iterdir()) == before


def test_the_latest_edit_is_pending_until_its_result_is_stored(q):
    whole = stored(q)
    store(q, whole | {"history": whole["history"][:1]})
    [pending] = [touch for touch in q.read(PossibleEdit) if touch.pending]
    store(q, whole | {"history": whole["history"][:1], "next_message": whole["history"][1]["user"]})
    assert pending == PossibleEdit(q.read(Edit)[0].call, (q.path("oven.py"),), True)


def test_a_cancelled_call_is_not_claimed(q):
    conversation = stored(q)
    content = conversation["history"][1]["user"]["content"]
    content["CancelledToolUses"] = content.pop("ToolUseResults")
    store(q, conversation)
    assert q.read(Edit, PossibleEdit)[0][1:3] == ((q.path("oven.py"),), False)


def test_the_next_conversation_replaces_the_row_but_not_the_ids(q):
    first = q.read(Edit)[0]
    store(q, stored(q) | {"conversation_id": "next"})
    second = q.read(Edit)[0]
    assert second.call.conversation == "next" and second.call.id != first.call.id


def test_a_read_gives_the_text_before_an_overwrite(q):
    conversation = stored(q)
    asked, answered, *_ = history = conversation["history"]
    create = asked["assistant"]["ToolUse"]["tool_uses"][0]
    answered["assistant"]["ToolUse"]["tool_uses"][0]["args"] = create["args"]
    create.update(name="fs_read", args={"operations": [{"mode": "Line", "path": "oven.py"}]})
    answered["user"]["content"]["ToolUseResults"]["tool_use_results"][0]["content"] = [
        {"Text": "x"}
    ]
    store(q, conversation | {"history": history})
    assert q.read(Edit)[0].before == "x\n"


def test_kiros_table_on_macos(q):
    value, expected = json.dumps(stored(q)), q.read(Edit)[:4]
    q.write(
        "Library/Application Support/kiro-cli/data.sqlite3.sql",
        "create table conversations_v2 (key, conversation_id, value, created_at, updated_at);"
        f"insert into conversations_v2 values ('@REPO@', 'c', '{value}', 0, 0)",
    )
    assert [edit for edit in q.read(Edit) if edit.path.endswith("oven.py")] == expected


def test_an_undocumented_session_leaves_the_repository_in_doubt(home):
    q = Machine("amazon-q", home)
    q.write(".kiro/sessions/w/s/session.json", [{"workspacePaths": ["@REPO@"]}])
    q.write(".kiro/sessions/w/s/messages.jsonl", [{}])
    skip, touch = q.read()
    assert isinstance(skip, Skip) and touch.paths == q.scope.roots
