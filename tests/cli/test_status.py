import json

import pytest

from tests.scratch import function


def problems(repo):
    return [check for check in repo.json("status")["checks"] if check["problem"]]


def test_each_fix_for_the_hooks_works(plain_repo):
    repo = plain_repo
    breakages = (
        lambda: None,
        lambda: (repo.path / ".git/hooks/post-commit").chmod(0o644),
        lambda: repo.git("config", "core.hooksPath", "/dev/null"),
    )
    for damage in breakages:
        damage()
        (found,) = problems(repo)
        repo.run("sh", "-c", found["fix"])
    assert "a trial run of post-commit worked" in repo.agent("status")
    assert repo.json("status")["ok"]


def test_the_trial_run_finds_a_broken_environment(repo):
    repo.write(".git/agent-git/installed", "/usr/bin/false\n/\n")
    (found,) = problems(repo)
    assert "trial run" in found["message"]


def test_skipped_records_and_note_lines_are_named(repo):
    ranges = [{"start_line": "soon", "end_line": 2}]
    record = {"files": [{"path": "a.py", "conversations": [{"ranges": ranges}]}]}
    repo.write(".agent-trace/bad.json", json.dumps(record))
    repo.write(".agent-trace/settings.json", '{"theme": "dark"}')
    commit = repo.commit()
    repo.git("notes", "--ref=agent-git", "append", "-m", "\x1b[2Jnot a record")
    sidecar, note = problems(repo)
    assert "bad.json:1" in sidecar["message"]
    assert "files[0].conversations[0].ranges[0].start_line" in sidecar["message"]
    assert commit[:12] in note["fix"]
    assert "settings.json" not in repo.agent("status")


def test_unknown_lines_have_causes(plain_repo):
    repo = plain_repo
    repo.write("old.py", function("old", 2))
    repo.commit()
    repo.write("theirs.py", function("theirs", 3))
    repo.commit("Theirs", "--author=Sam <sam@example.com>")
    repo.agent("install")
    repo.claude.shell("seq 4 >made.txt")
    repo.write("mine.py", function("mine", 1))
    repo.commit()
    found = repo.json("status")
    assert (found["lines"], found["unknown"]) == (10, {"unwatched": 2, "unshared": 3, "shell": 4})


def test_notes_that_a_remote_lacks(repo, tmp_path):
    repo.git("init", "-q", "--bare", str(tmp_path / "hub"))
    repo.git("remote", "add", "hub", str(tmp_path / "hub"))
    repo.commit()
    repo.git("push", "hub", "main")
    repo.agent("install", "--share", "hub")
    (found,) = problems(repo)
    repo.run("sh", "-c", found["fix"])
    assert not problems(repo)


def hints(repo):
    return [check["fix"] for check in repo.json("status")["checks"] if check["fix"]]


@pytest.mark.parametrize("has_remote", [False, True])
def test_every_hint_runs_and_none_destroys_evidence(team, has_remote):
    repo = team.member("ann")
    if not has_remote:
        repo.git("remote", "remove", "origin")
    repo.claude.write("src/my old.py", function("agent"))
    repo.append("src/my old.py", function("mine", 2))
    repo.commit()
    repo.agent("install")
    repo.claude.shell("seq 4 >made.txt")
    repo.claude.call("Write", {"target": str(repo.path / "a.py"), "body": ""})
    repo.write(".agent-trace/bad.json", "{broken")
    repo.commit()
    repo.git("notes", "--ref=agent-git", "append", "-m", '{"from": "a later version"}')
    repo.git("config", "agent.share", "renamed")
    given = hints(repo)
    assert any("fetch" in hint for hint in given) == has_remote
    assert not any("pip install" in hint for hint in given)
    for hint in given:
        repo.run("sh", "-c", hint)
    assert repo.kinds("src/my old.py") == "AAAHH"
    assert "a later version" in repo.git("notes", "--ref=agent-git", "show")
    assert any("--agent-hooks" in hint for hint in given)
    assert not any("--agent-hooks" in hint or "mark" in hint for hint in hints(repo))
    for hint in hints(repo):
        repo.run("sh", "-c", hint)


def test_the_hint_for_a_shallow_clone_works(team):
    ann = team.member("ann")
    ann.commit()
    ann.git("push", "-q")
    bob = team.member("bob", "--depth=1")
    bob.agent("install")
    (found,) = problems(bob)
    bob.run("sh", "-c", found["fix"])
    assert not problems(bob)
