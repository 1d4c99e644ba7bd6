import json

import pytest

from agent_git.findings import Edit, Hunk, PossibleEdit
from tests.agents.agent_logs import Machine

STEP = {"oldText": "a", "newText": "b"}
READ, WRITE = ("read", {"path": "n"}), ("write", {"path": "n", "content": "new\n"})


@pytest.fixture
def pi(home):
    return Machine("pi", home)


def rows(*uses, name="s"):
    """Every call has the same id, as with some local models."""
    yield {"type": "session", "id": name, "cwd": "@REPO@/sub"}
    for second, (tool, args, *result) in enumerate(uses):
        row = {"type": "message", "timestamp": f"2026-05-01T10:00:0{second}Z"}
        call = {"type": "toolCall", "id": "call_0", "name": tool, "arguments": args}
        yield row | {"message": {"role": "assistant", "content": [call]}}
        answer = {"role": "toolResult", "toolCallId": "call_0", "isError": False, "content": []}
        yield row | {"message": answer | dict(*result)}


def session(pi, content, name="s"):
    pi.write(f".pi/agent/sessions/--@REPO_PI@-sub--/{name}.jsonl", list(content))


def said(text, **more):
    return {"content": [{"type": "text", "text": text}], **more}


def test_the_recorded_session(pi):
    edits = pi.install().read(Edit)
    names = ["lib/seedbed.rb", "lib/calendar.rb", "garden.ini", "calendar_test.rb"]
    assert [edit.path for edit in edits] == [pi.path(name) for name in [*names, names[1]]]
    assert "heater = off" in edits[2].before
    [hunk] = edits[4].hunks
    assert hunk.after == hunk.before.replace("basil: 7,\n", "basil: 7,\n    chilli: 18,\n")
    reply = list(pi.source.messages(str(pi.logs()[0]), edits[0].call.conversation))[1]
    assert (reply.input_tokens, reply.output_tokens) == (1050, 29)


@pytest.mark.parametrize("args", [STEP, {"edits": [STEP]}, {"edits": json.dumps([STEP])}])
def test_each_shape_of_edit(pi, args):
    session(pi, rows(("edit", {"path": "@../n", **args})))
    assert [(e.path, e.hunks) for e in pi.read(Edit)] == [(pi.path("n"), (Hunk("a", "b", True),))]


def test_a_gap_in_the_diff_separates_hunks(pi):
    diff = "   ...\n  8 ...\n- 9 a\n+ 9 b\n    ...\n+20 c"
    session(pi, rows(("edit", {"path": "n", **STEP}, {"details": {"diff": diff}})))
    assert pi.read(Edit)[0].hunks == (Hunk("...\na\n", "...\nb\n"), Hunk("", "c\n"))


@pytest.mark.parametrize(
    ("earlier", "before"),
    [
        ([(*READ, said("old\n"))], "old\n"),
        ([(*READ, said("old\n")), ("edit", {"path": "n", **STEP})], "old\n"),
        ([(*READ, said("old\n")), ("write", {"path": "n", "content": "mid\n"})], "mid\n"),
        ([(*READ, said("old\n")), (*WRITE, {"isError": True})], "old\n"),
        ([(*READ, said("old\n\n[9 more lines in file. Use offset=2 to continue.]"))], None),
        ([("read", {"path": "n", "offset": 5}, said("old\n"))], None),
    ],
)
def test_an_overwrite_starts_from_the_last_whole_text(pi, earlier, before):
    session(pi, rows(*earlier))
    pi.read()
    session(pi, rows(*earlier, WRITE))
    assert [edit.before for edit in pi.read(Edit)] == [before]


def test_ids_differ_between_calls_and_agree_between_forks(pi):
    session(pi, rows(WRITE, WRITE))
    session(pi, rows(WRITE, WRITE, name="fork"), "fork")
    ids = [edit.call.id for edit in pi.read(Edit)]
    assert len(ids) == 4 and len(set(ids)) == 2


def test_a_running_command_is_pending_and_a_failed_one_may_have_written(pi):
    failure = said("Command exited with code 1", isError=True)
    log = list(rows(("bash", {"command": "echo hi > n; false"}, failure)))
    session(pi, log[:-1])
    [pending] = pi.read(Edit, PossibleEdit)
    session(pi, log)
    [edit] = pi.read(Edit)
    assert pending == PossibleEdit(edit.call, (edit.path,), True)


@pytest.mark.parametrize(
    ("variable", "folder"),
    [("PI_CODING_AGENT_DIR", "moved/sessions/--x--"), ("PI_CODING_AGENT_SESSION_DIR", "moved")],
)
def test_moved_folders(pi, monkeypatch, variable, folder):
    monkeypatch.setenv(variable, str(pi.home / "moved"))
    pi.write(f"{folder}/s.jsonl", list(rows(WRITE)))
    assert len(pi.read(Edit)) == 1
