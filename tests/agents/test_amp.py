import json

import pytest

from agent_git.findings import Edit, Hunk, PossibleEdit
from tests.agents.agent_logs import Machine


@pytest.fixture
def amp(home):
    return Machine("amp", home).install()


def rewrite(amp, change):
    [log] = amp.logs()
    thread = json.loads(log.read_bytes())
    change(thread["messages"])
    log.write_text(json.dumps(thread))


def test_each_tool(amp):
    edits = amp.read(Edit)
    assert [edit.after or edit.hunks for edit in edits] == [
        "FRAMES = 8\n",
        (Hunk("FRAMES = 8\n", "FRAMES = 10\n"),),
        "one queen\n",
    ]
    reply = list(amp.source.messages(str(amp.logs()[0]), "T-5b20-hive"))[1]
    assert reply[2:] == (1780000001, "anthropic/claude-opus-4-6", None, 900, 40)


def test_an_older_thread_takes_the_prompts_time_and_the_tagged_model(amp):
    rewrite(amp, lambda messages: messages[1].pop("usage"))
    assert amp.read(Edit)[0].call[3:] == (1780000000, "anthropic/claude-opus-4-5")


def test_a_subagents_work_is_in_doubt(amp):
    rewrite(amp, lambda messages: messages[1]["content"][0].update(name="Task", input={}))
    assert amp.read(PossibleEdit)[0].paths == amp.scope.roots
