"""Other tools' notes are evidence."""

import json

import pytest

from tests.scratch import function
from tests.sharing.team import annotate, every_object

PRIVATE = {"messages": [{"text": "secret prompt"}], "human_author": "Ann <secret@example.com>"}
LINES = {"start_line": 1, "end_line": 5}
AGENT = {"tool": "cursor", "id": "/home/secret/thread", "model": "gpt-5"}
CONVERSATION = {
    "url": "file:///home/secret/log.jsonl",
    "contributor": {"type": "ai", "model_id": "openai/gpt-5"},
    "ranges": [LINES],
}
NOTES = {
    "ai": "cart.py\n  0123456789abcdef 1-5,90-99\nabsent.py\n  0123456789abcdef 1\n---\n"
    + json.dumps({"prompts": {"0123456789abcdef": {"agent_id": AGENT, **PRIVATE}}}),
    "agentblame": json.dumps(
        {"attributions": [{"path": "cart.py", "provider": "cursor", **LINES, **PRIVATE}]}
    ),
    "agent-trace": json.dumps(
        {
            "version": "0.1.0",
            "tool": {"name": "cursor"},
            "files": [{"path": "cart.py", "conversations": [CONVERSATION]}],
            "metadata": PRIVATE,
        },
        indent=2,
    ),
}


@pytest.mark.parametrize("tool", NOTES)
def test_claims_are_clipped_and_nothing_private_is_copied(team, tool):
    ann, ref, fork = team.member("ann"), f"refs/notes/{tool}", team.fork()
    ann.write("cart.py", function("old"))
    ann.commit()
    ann.append("cart.py", function("new"))
    commit = ann.commit()
    annotate(ann, commit, NOTES[tool], ref)
    ann.git("push", "-q", "origin", "main", ref)
    assert ann.kinds("cart.py") == "???AA?"

    bob = team.member("bob")
    bob.agent("fetch")
    assert bob.kinds("cart.py") == "??????"
    bob.agent("fetch", "--other-tools")
    bob.agent("backfill")
    assert bob.git("rev-parse", f"refs/notes/remotes/origin/{tool}") == ann.git("rev-parse", ref)
    [file] = bob.note(commit)[0]["files"]
    claimed = [one["ranges"] for one in file["conversations"] if one["contributor"]["type"] == "ai"]
    assert claimed == [[{"start_line": 4, "end_line": 5}]]
    bob.git("push", "-q", str(fork.path), "main")
    bob.agent("push", fork.path)
    assert fork.note(commit) and b"secret" not in every_object(fork)


def test_a_note_left_on_a_rebased_commit_counts_and_other_branches_are_not_examined(team):
    ann = team.member("ann")
    commits = {}
    for branch in ("abandoned", "topic"):
        ann.git("switch", "-qc", branch, "main")
        ann.write("cart.py", function(branch))
        commits[branch] = ann.commit(branch)
        annotate(ann, commits[branch], NOTES["ai"], "refs/notes/ai")
    ann.git("switch", "-q", "main")
    ann.git("cherry-pick", "topic")
    ann.agent("backfill", "main")
    assert ann.kinds("cart.py") == "AAA" and not ann.note(commits["abandoned"])
