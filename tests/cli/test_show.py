import json

from tests.agents.agent_logs import unpack
from tests.scratch import Claude, function, lines


def added(repo, *words):
    files = repo.json("show", *words)["files"]
    return {file["path"]: [(x["line"], x["kind"]) for x in file["lines"]] for file in files}


def test_root_commits_moves_and_merges(repo):
    repo.claude.write("a.py", function("alpha") + function("beta"))
    repo.write("uv.lock", "pinned\n")
    repo.commit()
    code, lock = repo.json("show")["files"]
    blamed = repo.json("blame", "a.py")["lines"]
    assert code["lines"] == [line | {"carried": False} for line in blamed]
    assert (code["left_out"], lock["left_out"]) == (False, True)
    assert "uv.lock (new, left out of totals)" in repo.agent("show")
    assert "Added 6 lines: 6 ai" in repo.agent("show")

    repo.git("switch", "-qc", "side")
    repo.write("a.py", function("alpha"))
    repo.write("b.py", "import os\n" + function("beta") + function("gamma", 5))
    repo.commit()
    assert [line for line, kind in added(repo)["b.py"] if kind == "ai"] == [2, 3, 4]
    text = repo.agent("show")
    assert "ai      opus-4-6 2 > def beta_handler" in text
    assert " - def beta_handler" in text
    assert "Added 6 lines: 6 human" in text
    assert added(repo, "HEAD", "--", "a.py") == {}

    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "side")
    repo.append("b.py", "resolved = True\n")
    repo.commit()
    assert added(repo) == {"b.py": [(10, "human")]}


def test_foreign_text_cannot_drive_the_terminal(plain_repo):
    repo, escape = plain_repo, "\x1b[2J"
    agent = Claude(repo, "session-1", f"model{escape}")
    agent.prompt(f"Say {escape}\n```\n<script>")
    agent.write(f"a{escape}.py", f"colour = '{escape}' + some_name\n")
    repo.commit(f"Subject {escape}", f"--author=A{escape}B <dev@example.com>")
    for words in (
        ["show"],
        ["why", f"a{escape}.py:1"],
        ["stats", "--by=path", "--by=author"],
        ["timeline"],
        ["transcript", "list"],
        ["transcript", "search", "say"],
        ["transcript", "view", "sess"],
        ["transcript", "view", "sess", "--format=markdown"],
        ["annotate", "--dry-run", f"a{escape}.py"],
    ):
        text = repo.agent(*words)
        assert "\x1b" not in text
        assert r"\x1b[2J" in text
    markdown = repo.agent("transcript", "view", "sess", "--format=markdown")
    assert "\n```\n<script>\n````\n" in markdown


def test_why_finds_the_very_edit(repo):
    agent, twin = repo.claude, "    return the_same_answer(request)\n"
    agent.prompt("Write alpha")
    agent.write("a.py", function("alpha") + twin)
    agent.prompt(
        "<command-message>add</command-message>\n<command-name>/add</command-name>\n"
        "<command-args>beta</command-args>"
    )
    agent.append("a.py", function("beta") + twin)
    agent.prompt("Rewrite it all")
    agent.write("a.py", repo.read("a.py") + function("gamma"), detail=False)
    agent.prompt("Rename a step")
    agent.edit("a.py", "compute_gamma(step=0)", "derive(0)", detail=False)
    agent.prompt("Thanks")
    repo.replace("a.py", "beta(step=1)", "beta(step=100)")
    repo.append("a.py", "by_hand = 1\n")

    def prompts():
        return [repo.json("why", f"a.py:{n}")["prompt"] for n in (4, 7, 8, 9, 10, 12)]

    expected = ["Write alpha", "/add beta", "/add beta", "Rewrite it all", "Rename a step", None]
    assert prompts() == expected
    assert "not committed yet" in repo.agent("why", "a.py:1")
    first = repo.commit()
    assert prompts() == expected

    repo.replace("a.py", function("alpha"), "")
    repo.write("b.py", function("alpha"))
    moved = repo.commit()
    found = repo.json("why", "b.py:2")
    assert (found["commit"], found["prompt"]) == (moved, "Write alpha")
    assert found["origin"] == {"commit": first, "path": "a.py", "line": 2}

    agent.log.unlink()
    found = repo.json("why", first, "a.py:1")
    assert (found["conversation"], found["prompt"]) == ("session-1", None)
    assert "not on this machine" in repo.agent("why", "b.py:2")


def test_a_subagent_leads_to_the_prompt_that_started_it(plain_repo):
    repo = plain_repo
    repo.claude.prompt("Delegate this")
    main = repo.claude.log.read_text()
    repo.claude.log.unlink()
    repo.claude.call("Grep", {"pattern": "alpha"})
    aside = repo.claude.log.read_text()
    repo.claude.log.write_text(main)
    repo.claude.prompt("Meanwhile, something else")
    main = repo.claude.log.read_text()
    repo.claude.log.write_text(aside)
    repo.claude.write("a.py", function("alpha"), detail=False)
    folder = repo.claude.log.with_suffix("") / "subagents"
    folder.mkdir(parents=True)
    repo.claude.log.rename(folder / "agent-1.jsonl")
    repo.claude.log.write_text(main)
    assert repo.json("why", "a.py:2")["prompt"] == "Delegate this"


def test_a_codex_subagent_leads_to_its_parent(plain_repo, home):
    repo = plain_repo
    unpack("codex-subagent-subdir", home, repo.path)
    (log,) = home.rglob("*cce359c71eda.jsonl")
    items = (json.loads(row)["payload"].get("item") or {} for row in log.read_text().splitlines())
    changes = {path: c for item in items for path, c in item.get("changes", {}).items()}
    repo.write("lib/backoff.py", changes[str(repo.path / "lib/backoff.py")]["content"])
    repo.write("other.py", lines("x = 1"))
    repo.clock.now = 1_800_000_000
    repo.commit()
    found = repo.json("why", "lib/backoff.py:1")
    assert found["conversation"].endswith("cce359c71eda")
    assert found["prompt"] == repo.json("transcript", "view", "01a2d757-8f20")["title"] is not None
