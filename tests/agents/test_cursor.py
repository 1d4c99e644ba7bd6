import os

import pytest

from agent_git.findings import Edit, Hunk, PossibleEdit
from tests.agents.agent_logs import Machine, append


@pytest.fixture
def cursor(home):
    return Machine("cursor", home).install()


def test_each_tool(cursor):
    assert [(os.path.basename(e.path), e.after, e.hunks) for e in cursor.read(Edit)] == [
        ("ferry.py", "FIRST = 6\nLAST = 22\n", ()),
        ("ferry.py", None, (Hunk("LAST = 22", "LAST = 23", True),)),
        ("fares.py", "ADULT = 4\n", ()),
        ("old.py", "", ()),
        ("ferry.txt", "daily sailings\n", ()),
    ]
    turns = list(cursor.source.messages(str(cursor.logs()[0]), "41c8-ferry"))
    assert [turn.text for turn in turns if turn.role != "tool"] == [
        "Add the ferry times",
        "The times are in.",
    ]


def test_times_stay_when_the_file_is_rewritten(cursor):
    [log] = cursor.logs()
    os.utime(log, (1000, 1000))
    first = cursor.read(Edit)
    log.write_text('{"type": "note"}\n' + log.read_text() + log.read_text().split("\n")[1] + "\n")
    os.utime(log, (2000, 2000))
    *again, repeat = cursor.read(Edit)
    assert again == first and first[0].call.time == 1000
    assert repeat.call.time == 2000 and repeat.call.id != first[0].call.id


@pytest.mark.parametrize(("suffix", "folder"), [("-my-app", "my.app"), ("-old", None)])
def test_relative_paths_start_in_the_workspace(cursor, suffix, folder):
    (cursor.repo / "my.app").mkdir()
    project = cursor.logs()[0].parents[2]
    project.rename(f"{project}{suffix}")
    inside = [
        e.path for e in cursor.read(Edit) if "fares" in e.path and cursor.scope.locate(e.path)
    ]
    assert inside == ([cursor.path(f"{folder}/fares.py")] if folder else [])


def test_a_retried_or_rejected_edit_is_retracted(cursor):
    [log], first = cursor.logs(), cursor.read(Edit)
    given = {"path": cursor.path("ferry.py"), "old_string": "LAST = 22", "new_string": "LAST = 9"}
    retry = {"type": "tool_use", "name": "StrReplace", "input": given}
    append(log, {"role": "user", "message": {"content": "Reject late sailings"}})
    append(log, {"role": "assistant", "message": {"content": [retry]}})
    retraction, second = cursor.read(Edit, PossibleEdit)
    assert (retraction.call, retraction.retracts) == (first[1].call, True)
    append(log, {"role": "user", "message": {"content": "I rejected that"}})
    assert [(t.call, t.retracts) for t in cursor.read(PossibleEdit)] == [(second.call, True)]
