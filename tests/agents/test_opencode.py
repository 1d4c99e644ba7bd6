import json
import sqlite3
from contextlib import closing

import pytest

from agent_git.agents import registry
from agent_git.agents.shared import databases
from agent_git.findings import Edit, PossibleEdit, Skip
from tests.agents.agent_logs import Machine

LATER = 1_800_000_000_000


@pytest.fixture
def opencode(home):
    return Machine("opencode", home).install()


def sql(opencode, script):
    opencode.sql(opencode.logs()[0], opencode.fill(script))


def put(name, part, time=LATER):
    """Give the SQL that adds a part to the last message, or changes it in place."""
    return f"""insert into part select '{name}', id, session_id, {LATER}, {time},
        '{json.dumps(part)}' from message where true order by id desc limit 1
        on conflict do update set data = excluded.data, time_updated = {time};"""


def tool(name, args, status="completed", **metadata):
    state = {"status": status, "input": args, "metadata": metadata}
    return {"type": "tool", "tool": name, "callID": name, "state": state}


def test_the_recorded_session(opencode):
    edits = opencode.read(Edit)
    names = ["lockers.go", "assign.go", "site.yaml", "assign_test.go", "assign.go"]
    assert [edit.path for edit in edits] == [opencode.path(name) for name in names]
    assert edits[1].before == "" and "hold_days: 3" in edits[2].before
    assert edits[0].call.model == "anthropic/claude-sonnet-4-5"
    turns = list(opencode.source.messages(str(opencode.logs()[0]), edits[0].call.conversation))
    assert sum(turn.input_tokens for turn in turns) == 13750 + 1100
    assert sum(turn.output_tokens for turn in turns) == 689
    assert opencode.read() == []


def test_without_a_read_the_summary_gives_the_old_text(opencode):
    before = opencode.read(Edit)[2].before
    sql(opencode, """delete from part where data like '%"tool":"read"%'""")
    assert opencode.reread(Edit)[2].before == before


def test_a_part_changes_in_place_while_the_agent_holds_the_database(opencode):
    args = {"command": "echo hi > n", "workdir": "sub"}
    opencode.read()
    with closing(sqlite3.connect(opencode.logs()[0])) as agent:
        agent.executescript("pragma journal_mode = wal;" + put("z", tool("bash", args, "running")))
        [pending] = opencode.read(Edit, PossibleEdit)
        agent.executescript(put("z", tool("bash", args, exit=0), LATER + 1) + "begin immediate")
        [edit] = opencode.read(Edit, PossibleEdit)
    assert pending == PossibleEdit(edit.call, (opencode.path("sub/n"),), True)


def test_a_patch_that_adds_an_existing_file_is_an_overwrite(opencode):
    patch = "*** Begin Patch\n*** Add File: site.yaml\n+doors: 48\n*** End Patch"
    sql(opencode, put("z", tool("apply_patch", {"patchText": patch})))
    assert "hold_days: 7" in opencode.read(Edit)[-1].before


def test_a_snapshot_names_what_a_command_changed(opencode):
    opencode.read()
    sql(opencode, put("y", tool("bash", {"command": "true"}, exit=0)))
    sql(opencode, put("z", {"type": "patch", "files": ["@REPO@/made.go"]}))
    assert opencode.read(PossibleEdit)[-1].paths == (opencode.path("made.go"),)


def test_a_session_that_ran_elsewhere_is_found_by_a_wide_search(opencode):
    sql(opencode, "update session set directory = '/elsewhere'")
    opencode.scope = opencode.scope._replace(wide=False)
    assert opencode.read() == []
    opencode.scope = opencode.scope._replace(wide=True)
    assert opencode.read(Edit)[0].path == opencode.path("lockers.go")


def test_the_old_store_of_files_gives_the_same_edits(opencode):
    expected, [log] = opencode.read(Edit), opencode.logs()
    with closing(sqlite3.connect(log)) as database:
        for table, owner in ("message", "session_id"), ("part", "message_id"):
            for name, folder, data in database.execute(f"select id, {owner}, data from {table}"):
                opencode.write(f"{log.parent}/storage/{table}/{folder}/{name}.json", data)
    log.unlink()
    assert opencode.read(Edit) == expected


@pytest.mark.parametrize("name", ["odd #?%.sqlite", "{home}/elsewhere.db"])
def test_a_database_named_by_the_variable(opencode, monkeypatch, name):
    [log], name = opencode.logs(), name.format(home=opencode.home)
    log.rename(log.parent / name)
    monkeypatch.setenv("OPENCODE_DB", name)
    assert "opencode" in registry.present() and len(opencode.read(Edit)) == 5


def test_a_changed_schema_is_counted(opencode):
    sql(opencode, "alter table part rename to piece")
    assert [type(each) for each in opencode.read()] == [Skip]


@pytest.mark.parametrize("statement", ["select * from credential", "delete from part"])
def test_only_reading_the_conversation_tables_is_possible(opencode, statement):
    log = str(opencode.logs()[0])
    found = databases.read(log, ("part",), lambda query: query(statement), "refused")
    assert list(found) == ["refused"]
