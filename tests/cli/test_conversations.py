import json

from agent_git.cli.main import run
from tests.scratch import Claude, function

URL = "https://ampcode.com/threads/T-77"


def sidecar(repo, commit, path):
    conversation = {
        "url": URL,
        "contributor": {"type": "ai", "model_id": "openai/gpt-5"},
        "ranges": [{"start_line": 1, "end_line": 3}],
    }
    record = {
        "version": "0.1.0",
        "id": "550e8400-e29b-41d4-a716-446655440000",
        "timestamp": "2026-03-01T00:05:00Z",
        "vcs": {"type": "git", "revision": commit},
        "files": [{"path": path, "conversations": [conversation]}],
    }
    repo.write(f".agent-trace/{commit}.json", json.dumps(record))


def test_logs_sidecars_and_notes(repo, tmp_path, monkeypatch, capsys):
    repo.claude.prompt("Write the\nALPHA handler")
    repo.claude.write("src/a.py", function("alpha"))
    repo.commit()
    commit = repo.commit("Amended", "--amend")
    repo.write("c.py", function("gamma"))
    second = repo.commit()
    sidecar(repo, second, "c.py")
    repo.clock.tick(3 * 86400)
    other = Claude(repo, "session-2", "claude-haiku-4-5")
    other.prompt("Now beta")
    other.write("b.py", function("beta", 2))

    def edits(where, *words):
        found = where.json("timeline", *words)["edits"]
        return [(e["path"], e["source"], e["added"], e["commits"]) for e in found]

    logged, traced = ("src/a.py", "log", 3, [commit]), ("c.py", "sidecar", 3, [second])
    waiting = ("b.py", "log", 2, [])
    assert edits(repo) == [logged, traced, waiting]
    assert edits(repo, "--", "src/*.py") == [logged]
    assert edits(repo, "--agent", "amp") == [traced]
    assert edits(repo, "--model", "haiku") == edits(repo, "--since", "2026-03-03") == [waiting]
    assert "3 edits to 3 files; 2 reached a commit" in repo.agent("timeline")

    listed = {each["id"]: each for each in repo.json("transcript", "list")["conversations"]}
    assert list(listed) == ["session-2", "T-77", "session-1"]
    first = listed["session-1"]
    assert (first["files"], first["commits"], first["lines"]) == (["src/a.py"], [commit], 3)
    assert (listed["T-77"]["url"], listed["T-77"]["has_log"]) == (URL, False)
    assert URL in repo.agent("why", "c.py:1")
    viewed = repo.json("transcript", "view", "session-2")["messages"]
    assert [message["role"] for message in viewed] == ["user", "tool"]
    found = repo.json("transcript", "search", "the alpha")["conversations"]
    assert [(each["id"], len(each["messages"])) for each in found] == [("session-1", 1)]
    monkeypatch.chdir(repo.path)
    assert run(["transcript", "view", "session"]) == 1
    assert "fits 2 conversations" in capsys.readouterr().err

    teammate = repo.clone(tmp_path / "clone", home=tmp_path / "elsewhere")
    assert edits(teammate) == [("src/a.py", "note", 3, [commit]), ("c.py", "note", 3, [second])]
    assert "not on this machine" in teammate.agent("transcript", "view", "session-1")


def test_tokens_follow_a_growing_log(plain_repo):
    agent = plain_repo.claude
    agent.prompt("Hello")
    assert plain_repo.json("transcript")["conversations"][0]["tokens"] is None
    usage = {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 7}
    reply = {"id": "m", "model": agent.model, "content": "Hi", "usage": usage}
    agent._row("assistant", reply)
    tokens = plain_repo.json("transcript")["conversations"][0]["tokens"]
    assert tokens == {"input": 15, "output": 7}


def test_a_sidecars_edit_follows_its_commit_through_a_rewrite(repo):
    repo.write(".gitignore", ".agent-trace\n")
    repo.write("c.py", function("gamma"))
    sidecar(repo, repo.commit(), "c.py")
    assert repo.kinds("c.py") == "AAA"
    commit = repo.commit("Amended", "--amend")
    assert [edit["commits"] for edit in repo.json("timeline")["edits"]] == [[commit]]
