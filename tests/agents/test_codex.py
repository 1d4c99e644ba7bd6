import json
import os

import pytest

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from tests.agents.agent_logs import TIME, Tail, append, edits, skips, touches

codex = registry.load("codex")

REPO = "/w/shop"
FILE = f"{REPO}/a.py"
PATCH = "*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch\n"
ADD = {FILE: {"type": "add", "content": "x\n"}}


def row(kind, **payload):
    return {"timestamp": TIME, "type": kind, "payload": payload}


def call(name, given):
    return row("response_item", type="custom_tool_call", call_id="c", name=name, input=given)


def output(words):
    return row("response_item", type="custom_tool_call_output", call_id="c", output=words)


def item(kind, **more):
    done = {"type": kind, "id": "exec-1", "status": "completed", **more}
    return row("event_msg", type="item_completed", turn_id="t", item=done)


@pytest.fixture
def tail(tmp_path):
    tail = Tail(codex, tmp_path / "rollout.jsonl", REPO)
    tail.read(
        row("session_meta", id="thread", cwd=REPO, subagent_history_start_ordinal=5),
        row("session_meta", id="parent", cwd=REPO),
        row("turn_context", turn_id="t", model="gpt-5"),
        row("turn_context", turn_id="u", model="gpt-6"),
    )
    return tail


def test_a_script_is_pending_and_its_items_tell_what_happened(tail):
    script = call("exec", f"await tools.apply_patch({json.dumps(PATCH)})")
    assert touches(tail.read(script)) == [((FILE,), True)]
    found = tail.read(item("FileChange", changes=ADD), output("Script completed"))
    (edit,) = edits(found)
    assert (edit.before, edit.call.conversation, edit.call.model) == (
        None,
        "thread",
        "openai/gpt-5",
    )
    assert touches(found) == [((), False)]


def test_a_command_stopped_by_the_sandbox_may_have_written(tail):
    script = call("exec", "tools.exec_command({cmd: 'echo x > b; git add .', workdir: `d`})")
    found = tail.read(script, output("Script completed"))
    assert (edits(found), touches(found)) == ([], [((f"{REPO}/d/b",), False)])


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ('{"output": "Success.", "metadata": {"exit_code": 0}}', 1),
        ("apply_patch verification failed: no such file", 0),
        ("aborted by user after 1s", 0),
    ],
)
def test_without_events_the_output_decides(tail, words, count):
    found = tail.read(call("apply_patch", PATCH), output(words))
    assert (len(edits(found)), touches(found)) == (count, [((), False)] * (1 - count))


def test_a_declined_patch_may_have_stopped_halfway(tail):
    both = {**ADD, f"{REPO}/b": ADD[FILE]}
    found = tail.read(*(item("FileChange", changes=c, status="declined") for c in (ADD, both)))
    assert (edits(found), touches(found)) == ([], [((), False), (tuple(both), False)])


def test_inherited_history_is_the_parents(tail):
    copied = call("apply_patch", PATCH), output("Success.")
    assert not edits(tail.read(*({**each, "ordinal": 4} for each in copied)))


def test_cat_shows_what_an_added_file_replaced(tail):
    cat = {"command": ["sh", "-c", "cat a.py"], "cwd": f"file://{REPO}", "exit_code": 0}
    tail.read(item("CommandExecution", aggregated_output="old\n", **cat))
    assert edits(tail.read(item("FileChange", changes=ADD)))[0].before == "old\n"


def test_an_unreadable_change_is_counted_and_its_file_marked(tail):
    found = tail.read(item("FileChange", changes={FILE: {"type": "splice"}}))
    assert (len(skips(found)), touches(found)) == (1, [((FILE,), False)])


def test_listing(home):
    for name in ("2026/12/31/a.jsonl.zst", "2027/01/01/b.jsonl", "2027/01/01/b.jsonl.zst"):
        append(home / ".codex/sessions" / name)
    append(home / ".codex/sessions/2026/01/01/c.jsonl")
    append(home / ".codex/archived_sessions/d.jsonl")
    for wide, expected in ((False, "ba"), (True, "bacd")):
        assert "".join(os.path.basename(p)[0] for p in codex.logs(Scope((), wide))) == expected
