"""What the driver does for every agent: pairing in either order, and ids that are unique."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from agent_git.agents import registry
from agent_git.agents.shared import jsonl
from agent_git.findings import Conversation, Edit, PossibleEdit, logged_id
from tests.agents.agent_logs import Machine, Tail, edits, skips, touches

REPO = "/w/shop"
FILE = f"{REPO}/a.py"
LONG_ID = "call_8f3kQ2mZx71LpW0c"


def at(second):
    return f"2027-01-02T10:00:{second:02}.000Z"


# Each of these gives the rows that open a log, and a function that makes the rows of one write.
def claude_code(conversation):
    def write(name, text, second, failed=False):
        row = {"cwd": REPO, "sessionId": conversation}
        arguments = {"file_path": FILE, "content": text}
        call = {"type": "tool_use", "id": name, "name": "Write", "input": arguments}
        result = {"type": "tool_result", "tool_use_id": name, "is_error": failed}
        return [
            row | {"type": "assistant", "timestamp": at(second), "message": {"content": [call]}},
            row | {"type": "user", "timestamp": at(second + 1), "message": {"content": [result]}},
        ]

    prompt = {"type": "user", "cwd": REPO, "sessionId": conversation, "timestamp": at(0)}
    return [prompt | {"message": {"content": "Go"}}], write


def codex(conversation):
    def write(name, text, second, failed=False):
        patch = f"*** Begin Patch\n*** Add File: a.py\n+{text}*** End Patch\n"
        call = {"type": "custom_tool_call", "call_id": name, "name": "apply_patch", "input": patch}
        output = "patch rejected" if failed else "Success."
        result = {"type": "custom_tool_call_output", "call_id": name, "output": output}
        return [
            {"type": "response_item", "timestamp": at(second), "payload": call},
            {"type": "response_item", "timestamp": at(second + 1), "payload": result},
        ]

    return [{"type": "session_meta", "payload": {"id": conversation, "cwd": REPO}}], write


def copilot(conversation):
    def write(name, text, second, failed=False):
        arguments = {"path": FILE, "file_text": text}
        call = {"toolCallId": name, "toolName": "create", "arguments": arguments}
        result = {"toolCallId": name, "success": not failed}
        return [
            {"type": "tool.execution_start", "timestamp": at(second), "data": call},
            {"type": "tool.execution_complete", "timestamp": at(second + 1), "data": result},
        ]

    start = {"sessionId": conversation, "context": {"cwd": REPO}}
    return [{"type": "session.start", "data": start}], write


def pi(conversation):
    def write(name, text, second, failed=False):
        arguments = {"path": FILE, "content": text}
        block = {"type": "toolCall", "id": name, "name": "write", "arguments": arguments}
        call = {"role": "assistant", "content": [block]}
        result = {"role": "toolResult", "toolCallId": name, "isError": failed}
        return [
            {"type": "message", "timestamp": at(second), "message": call},
            {"type": "message", "timestamp": at(second + 1), "message": result},
        ]

    return [{"type": "session", "id": conversation, "cwd": REPO}], write


def qwen_code(conversation):
    def write(name, text, second, failed=False):
        row, function = {"cwd": REPO, "sessionId": conversation}, {"id": name, "name": "write_file"}
        call = {"functionCall": function | {"args": {"file_path": FILE, "content": text}}}
        result = {"message": {"parts": [{"functionResponse": function}]}}
        result["toolCallResult"] = {"status": "error" if failed else "success"}
        return [
            row | {"type": "assistant", "timestamp": at(second), "message": {"parts": [call]}},
            row | {"type": "tool_result", "timestamp": at(second + 1)} | result,
        ]

    return [], write


class Log(Tail):
    def __init__(self, rows_of, folder, conversation="s"):
        source = registry.load(rows_of.__name__.replace("_", "-"))
        super().__init__(source, folder / f"{conversation}.jsonl", REPO)
        opening, self.write = rows_of(conversation)
        self.read(*opening)

    def ids_in_transcript(self):
        told = self.source.messages(str(self.log), self.log.stem)
        return [message.call_id for message in told if message.call_id]


@pytest.fixture(params=[claude_code, codex, copilot, pi, qwen_code])
def rows_of(request):
    """Each agent that appends a call and its result as separate rows."""
    return request.param


@pytest.fixture
def log(rows_of, tmp_path):
    return Log(rows_of, tmp_path)


@pytest.mark.parametrize("name", [LONG_ID, "call_0"])
@pytest.mark.parametrize("in_one_run", [True, False])
@pytest.mark.parametrize("failed", [False, True])
def test_a_result_before_its_call(log, name, in_one_run, failed):
    call, result = log.write(name, "secret\n", 1, failed)
    found = log.read(result, call) if in_one_run else log.read(result) + log.read(call)
    assert [edit.after for edit in edits(found)] == ([] if failed else ["secret\n"])
    assert touches(found) == ([((), False)] if failed else []) and not skips(found)


def test_a_bookmark_holds_no_text_of_a_waiting_call_or_result(log):
    call, _ = log.write(LONG_ID, "secret\n", 1)
    _, result = log.write(f"{LONG_ID}2", "secret\n", 3)
    log.read(*log.write(f"{LONG_ID}3", "secret\n", 5), call, result | {"echo": "secret"})
    assert "secret" not in json.dumps(log.bookmark)


def test_a_result_whose_call_was_lost_does_not_answer_the_next_call(log):
    _, orphan = log.write("call_0", "lost\n", 1)
    found = log.read(orphan, *log.write("call_0", "refused\n", 3, failed=True))
    assert (edits(found), touches(found)) == ([], [((), False)])


def test_a_call_whose_id_is_used_again_stays_in_doubt(log):
    interrupted, _ = log.write("call_0", "lost\n", 1)
    found = log.read(interrupted, *log.write("call_0", "kept\n", 3))
    (edit,), (doubt,) = edits(found), [each for each in found if isinstance(each, PossibleEdit)]
    assert (edit.after, doubt.paths, doubt.pending) == ("kept\n", (FILE,), True)
    assert edit.call.id != doubt.call.id


def test_short_ids_differ_between_calls_and_conversations(log, rows_of, tmp_path):
    other = Log(rows_of, tmp_path, "other")
    found = log.read(*log.write("call_0", "a\n", 1), *log.write("call_0", "b\n", 3))
    found += other.read(*other.write("call_0", "c\n", 5))
    ids = [edit.call.id for edit in edits(found)]
    assert len(set(ids)) == 3 and set(map(logged_id, ids)) == {"call_0"}
    assert log.ids_in_transcript() + other.ids_in_transcript() == ids


@pytest.mark.parametrize("name", [LONG_ID, "call_0"])
def test_a_pending_call_its_result_and_a_forks_copy_have_one_id(log, rows_of, tmp_path, name):
    call, result = log.write(name, "a\n", 1)
    (pending,) = [each for each in log.read(call) if isinstance(each, PossibleEdit)]
    fork = Log(rows_of, tmp_path, "fork")
    (edit,), (copy,) = edits(log.read(result)), edits(fork.read(*fork.write(name, "a\n", 1)))
    assert pending.call == edit.call and copy.call.id == edit.call.id
    assert (edit.call.id == name) == (name == LONG_ID)


def test_a_result_between_a_calls_announcement_and_its_row(tmp_path):
    log = Log(claude_code, tmp_path)
    call, result = log.write(LONG_ID, "a\n", 2)
    call["message"]["model"] = "claude-x"
    started = {"type": "call-started", "toolUseId": LONG_ID, "name": "Write", "timestamp": at(1)}
    started["input"] = call["message"]["content"][0]["input"]
    found = log.read(started, result) + log.read(call)
    assert [edit.call.model for edit in edits(found)] == [None, "anthropic/claude-x"]
    assert not touches(found) and log.ids_in_transcript() == [LONG_ID]


def with_long_ids(text):
    return re.sub(r'"([tqk]\d)"', r'"\1_8f3kQ2mZx71LpW0c"', text)


def test_results_before_their_calls_in_a_thread(home):
    amp = Machine("amp", home).install()
    [log] = amp.logs()
    thread = json.loads(with_long_ids(log.read_text()))
    log.write_text(json.dumps(thread))
    expected = amp.read(Edit)
    thread["messages"].sort(key=lambda message: message["role"] != "user")
    log.write_text(json.dumps(thread))
    assert amp.reread(Edit) == expected != []


def test_results_before_their_calls_in_amazon_qs_stores(home):
    q = Machine("amazon-q", home).install()
    database, session = q.logs()

    def store(history, rows):
        value = json.dumps(conversation | {"history": history})
        q.sql(database, f"update conversations set value = '{value}'")
        session.write_text("".join(rows))
        return {(edit.call.id, edit.after, edit.hunks) for edit in q.reread(Edit)}

    with closing(sqlite3.connect(database)) as connection:
        (value,) = connection.execute("select value from conversations").fetchone()
    conversation = json.loads(with_long_ids(value))
    history, rows = conversation["history"], with_long_ids(session.read_text()).splitlines(True)
    assert store(history[::-1], rows[::-1]) == store(history, rows) != set()


@pytest.mark.parametrize("agent", [name for name in registry.AGENTS if name != "cursor"])
def test_every_agent_makes_short_ids_unique(agent, home):
    """Cursor logs no ids, so its reader makes them up."""
    machine = Machine(agent, home).install()
    logged = sorted({logged_id(edit.call.id) for edit in machine.read(Edit)})
    for log in machine.logs():
        for number, name in enumerate(logged):
            if log.suffix in (".json", ".jsonl"):
                log.write_text(log.read_text("utf-8").replace(f'"{name}"', f'"c{number}"'), "utf-8")
            else:
                table = ("part", "data") if agent == "opencode" else ("conversations", "value")
                change = f"""{table[1]} = replace({table[1]}, '"{name}"', '"c{number}"')"""
                machine.sql(log, f"update {table[0]} set {change}")
    ids = {edit.call.id.partition("#")[0] for edit in machine.reread(Edit)}
    assert len(ids) == len(logged) and all(re.fullmatch(r"c\d+@.+", name) for name in ids)
    told = set()
    for log in map(str, machine.logs()):
        for each in machine.source.read(log, {}, machine.scope):
            if isinstance(each, Conversation):
                told |= {message.call_id for message in machine.source.messages(log, each.id)}
    assert ids <= told


def test_a_long_lived_process_sees_a_forks_relative_change(tmp_path):
    def conversation_of_copy(first_message):
        opening, write = claude_code("original")
        opening[0]["uuid"] = first_message
        rows = [*opening, *write(LONG_ID, "a\n", 1)]
        (tmp_path / "original.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in rows))
        (edit,) = edits(Tail(registry.load("claude-code"), fork, REPO).read())
        return edit.call.conversation

    opening, write = claude_code("fork")
    fork = tmp_path / "fork.jsonl"
    rows = [{"type": "mode", "timestamp": at(30)}, opening[0] | {"uuid": "shared"}]
    fork.write_text("".join(f"{json.dumps(r)}\n" for r in [*rows, *write(LONG_ID, "a\n", 1)]))
    assert [conversation_of_copy(name) for name in ("other", "shared")] == ["fork", "original"]


def test_a_bookmark_of_the_first_release_starts_the_log_again(log):
    log.read(*log.write(LONG_ID, "a\n", 1))
    log.bookmark = {"jsonl": {"offset": 9, "rows": 1, "relevant": True}, "open": [], "here": True}
    assert len(edits(log.read())) == 1
    assert jsonl.Log(str(log.log), log.bookmark).offset == log.log.stat().st_size
