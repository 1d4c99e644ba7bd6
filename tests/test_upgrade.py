"""A user of the first release upgrades in place, and does nothing else."""

import json
import os
import time

from tests.scratch import LETTERS, eventually, function
from tests.sharing.team import noted


def ask(repo, *words):
    """Run the installed command, since this process has the checkout's code."""
    return [json.loads(line) for line in repo.git("agent", *words, "--json").splitlines()]


def kinds(repo, path):
    (blame,) = ask(repo, "blame", path)
    return "".join(LETTERS[line["kind"]] for line in blame["lines"])


def run_through_agents_hooks(repo, command):
    """Run a command as Claude Code would, with the hooks that its settings name."""
    hooks = json.loads((repo.home / ".claude/settings.json").read_text())["hooks"]
    payload = {"session_id": "session-1", "cwd": str(repo.path), "tool_name": "Bash"}
    payload |= {"tool_input": {"command": command}, "transcript_path": str(repo.claude.log)}
    payload["tool_use_id"] = repo.claude.call("Bash", {"command": command}, {"stdout": ""})

    def fire(event):
        text = json.dumps(payload | {"hook_event_name": event})
        for hook in (hook for group in hooks[event] for hook in group["hooks"]):
            repo.run("sh", "-c", hook["command"], stdin=text)

    fire("PreToolUse")
    repo.run("sh", "-c", command)
    fire("PostToolUse")


def commit_now(repo):
    repo.git("add", "-A")
    repo.clock.now = int(time.time())
    return repo.run("git", "commit", "-m", "Work").stderr


def test_everything_goes_on_working(team, released):
    ann, bob = team.member("ann"), team.member("bob")
    (ann.home / ".claude").mkdir()
    ann.git("agent", "install", "--share", "origin", "--agent-hooks")
    bob.git("agent", "install", "--share", "origin")
    os.utime(ann.path / ".git/agent-git/installed", (0, 0))  # so that each edit gets a check
    ann.clock.now = int(time.time()) - 300
    ann.claude.write("old.py", function("old"))
    ann.append("old.py", function("mine", 2))
    ann.write("generated.py", function("draft"))
    ann.commit()
    ann.git("agent", "mark", "human", "old.py:1")
    ann.git("push", "-q")
    run_through_agents_hooks(ann, "sed -i.bak s/compute/derive/ generated.py; rm *.bak")
    before = ask(ann, "events")
    assert [(e["path"], e["source"]) for e in before] == [("old.py", None), ("generated.py", None)]
    assert ann.run("git", "agent-blame", "--contents", "-", "old.py", check=False).returncode

    released.upgrade()

    # The first thing to run is an agent's hook, and the next a git hook.
    run_through_agents_hooks(ann, "sed -i.bak s/mine_value/its_value/ old.py; rm *.bak")
    assert "3 of 3 new lines by claude-code" in commit_now(ann)
    assert (kinds(ann, "old.py"), kinds(ann, "generated.py")) == ("HAAHA", "HAA")
    assert ask(ann, "events")[:2] == before
    ann.git("push", "-q")
    assert eventually(lambda: ann.git("rev-parse", "HEAD") in noted(team.host))
    bob.git("pull", "-q")
    assert kinds(bob, "old.py") == "HAAHA"
    ann.git("agent", "mark", "--undo", "old.py:1")
    assert kinds(ann, "old.py") == "AAAHA"
    ann.git("push", "-q")
    assert ask(ann, "status")[0]["ok"]

    # The end of the watcher runs every pending check, each once.
    ann.run("git", "agent", "watch", stdin="q")
    checks = [(e["path"], e["lines_retained"]) for e in ask(ann, "events") if e["source"]]
    assert checks == [("old.py", 3), ("generated.py", 2), ("old.py", 1)]
    ann.git("agent", "uninstall")
    assert "agent_git" not in "".join(p.read_text() for p in ann.home.glob(".claude/*.json"))
    assert not list(ann.path.glob(".git/hooks/p*-commit"))
