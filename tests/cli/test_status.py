import json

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
