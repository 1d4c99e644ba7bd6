"""Where features meet: help and errors, summaries, live capture beside logs, and leftovers."""

import os
import sys
import time

import pytest

from agent_git.cli.main import run
from agent_git.triggers import agent_hook
from tests.scratch import Scratch, function


@pytest.mark.parametrize("words", [[], ["-h"], ["blame", "-h"], ["report", "-h"]])
def test_help_shows_no_python_types(words, capsys):
    assert run(words) == 0
    shown = capsys.readouterr().out
    assert "Usage" in shown and "<" not in shown and "[[" not in shown


@pytest.mark.parametrize("words", [["nonsense"], ["stats", "--nonsense"], ["landed"]])
def test_a_mistake_gets_one_line(words, capsys):
    assert run(words) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and err.endswith("-h`)\n")


def test_reinstalling_elsewhere_keeps_edits_their_check(quiet_repo, monkeypatch):
    os.utime(quiet_repo.path / ".git/agent-git/installed", (quiet_repo.clock.now,) * 2)
    quiet_repo.claude.write("a.py", function("a"))
    quiet_repo.git("config", "--unset", "core.hooksPath")
    monkeypatch.setattr(sys, "executable", "/moved/python")
    quiet_repo.agent("install")
    assert "15min_check" in quiet_repo.agent("events", "--json")


def test_all_authors_is_suggested_only_where_it_may_help(plain_repo):
    plain_repo.claude.write("a.py", function("a"))
    plain_repo.commit()
    plain_repo.write("b.py", function("b"))
    plain_repo.commit(GIT_AUTHOR_EMAIL="other@example.com")
    assert "--all-authors" not in plain_repo.agent("backfill")
    plain_repo.claude.write("c.py", function("c"))
    plain_repo.commit(GIT_AUTHOR_EMAIL="other@example.com")
    assert "--all-authors" in plain_repo.agent("backfill")


def test_a_commit_tells_of_drift_once_and_calls_no_other_authors_lines_yours(repo):
    repo.claude.call("Write", {"target": str(repo.path / "a.py"), "body": ""})
    commit = ("git", "commit", "--allow-empty", "-m", "Work")
    assert "1 unreadable record;" in repo.run(*commit).stderr
    repo.write("b.py", function("b"))
    repo.git("add", "-A")
    said = repo.run(*commit, GIT_AUTHOR_EMAIL="other@example.com").stderr
    assert said == "agent: 0 of 3 new lines by an agent, 3 human\n"


def test_a_captured_command_has_its_model_and_leaves_the_rest_alone(quiet_repo):
    repo, command = quiet_repo, "sed -i.bak s/compute/derive/ a.py; rm a.py.bak"
    os.utime(repo.path / ".git/agent-git/installed", (0, 0))
    repo.clock.now = int(time.time()) - 60
    repo.claude.write("a.py", function("a"))
    repo.append("a.py", "TYPED_BY_HAND = True\n")
    payload = {"session_id": "session-1", "cwd": str(repo.path), "tool_name": "Bash"}
    payload |= {"tool_input": {"command": command}, "transcript_path": str(repo.claude.log)}
    payload["tool_use_id"] = repo.claude.call("Bash", {"command": command}, {"stdout": ""})
    agent_hook.handle("claude-code", "before", payload)
    repo.run("sh", "-c", command)
    agent_hook.handle("claude-code", "after", payload)
    repo.clock.now = int(time.time())
    repo.commit()
    assert repo.kinds("a.py") == "AAAH"
    assert repo.json("blame", "a.py")["lines"][1]["model"] == "anthropic/claude-opus-4-6"
    assert "agent_rewrite" not in repo.agent("events", "--json")


def test_what_a_killed_push_or_writer_left_is_cleared(quiet_repo, tmp_path, home):
    repo, remote = quiet_repo, Scratch.create(tmp_path / "remote.git", home, "--bare")
    repo.git("remote", "add", "origin", str(remote.path))
    lock = ".git/refs/notes/remotes/origin/agent-git.lock"
    for name in "ab":
        repo.claude.write(f"{name}.py", function(name))
        repo.commit()
        repo.git("push", "origin", "main")
        repo.write(lock, "")
        os.utime(repo.path / lock, (0, 0))
        for ref in ("notes/agent-git", "heads/imported"):
            repo.git("fast-import", "--done", stdin=f"commit refs/{ref}\n", check=False)
        repo.agent("push")
        assert remote.note() == repo.note() != []
    reports = [path.read_text() for path in repo.path.glob(".git/fast_import_crash_*")]
    assert ["heads/imported" in report for report in reports] == [True, True]


def test_agents_hooks_stay_until_their_last_repository_leaves(plain_repo, tmp_path, home):
    (home / ".claude").mkdir()
    repos = plain_repo, Scratch.create(tmp_path / "other", home)
    for repo in repos:
        repo.agent("install", "--agent-hooks")
    for repo in repos:
        assert (home / ".claude/settings.json").exists()
        repo.agent("uninstall")
    assert not (home / ".claude/settings.json").exists()
