"""The sh script: what it starts, and when."""

import os
import shutil
import time

import pytest

from tests.scratch import Scratch, function, lines


def script(path, *body, shell="/bin/sh"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(f"#!{shell}", *body))
    path.chmod(0o755)


@pytest.fixture
def starts(repo, tmp_path):
    """Replace Python by a script that lists what it was started for."""
    log = tmp_path / "starts"
    log.touch()
    script(tmp_path / "python", "shift 4", f'echo "$*" >>{log}')
    repo.write(".git/agent-git/installed", lines(tmp_path / "python", log))

    def taken():
        found = log.read_text().splitlines()
        log.write_text("")
        return found

    return taken


def branch_of_three(repo):
    repo.commit("base")
    repo.git("checkout", "-qb", "topic")
    for name in "abc":
        repo.write(name, name)
        repo.commit(name)
    repo.git("checkout", "-q", "main")
    repo.write("other", "other")
    repo.commit("other")


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_starts_python_once(repo, starts, backend):
    branch_of_three(repo)
    starts()
    repo.git("rebase", backend, "main", "topic")
    assert starts() == ["post-rewrite rebase"]
    assert repo.read(".git/agent-git/journal").count("replaced ") == 3


def test_a_patch_series_an_amendment_and_a_private_push(repo, starts, tmp_path):
    branch_of_three(repo)
    starts()
    repo.git("am", stdin=repo.git("format-patch", "--stdout", "main..topic") + "\n")
    assert starts() == ["post-applypatch"]
    repo.git("commit", "--amend", "-m", "again")
    assert starts() == ["post-commit"]
    repo.git("init", "-q", "--bare", str(tmp_path / "hub"))
    repo.git("remote", "add", "hub", str(tmp_path / "hub"))
    repo.git("push", "hub", "main")
    assert starts() == []
    assert not (repo.path / ".git/hooks/pre-push").exists()
    marker = repo.read(".git/agent-git/installed")
    repo.agent("install", "--share", "hub")
    repo.write(".git/agent-git/installed", marker)
    repo.git("push", "hub", "topic")
    before, after = starts()
    assert before == f"pre-push hub {tmp_path / 'hub'}"
    assert after.startswith("reference-transaction ")


def test_a_commit_at_a_stop_is_recorded_where_nothing_is_rewritten(repo, starts):
    branch_of_three(repo)
    starts()
    repo.git("rebase", "-i", "HEAD~", GIT_SEQUENCE_EDITOR="echo break >>")
    repo.commit("extra")
    repo.git("rebase", "--continue")
    assert starts() == ["post-commit"]


def test_one_line_is_said_with_a_bare_path(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin" / "git")
    repo.write("json.py", "raise SystemExit('imported')\n")
    repo.claude.write("a.py", function("a"))
    repo.git("add", "-A")
    said = repo.run("git", "commit", "-qm", "a", PATH=str(tmp_path / "bin"), LANG="C").stderr
    assert said == "agent: 3 of 4 new lines by claude-code (opus-4-6), 1 yours\n"


def test_a_removed_tool_is_one_line_and_catches_up_from_path(repo, tmp_path):
    (tmp_path / "bin").mkdir()
    os.symlink(shutil.which("git"), tmp_path / "bin" / "git")
    repo.write(".git/agent-git/installed", "/gone/python\n/gone\n")
    repo.write("a.py", function("a"))
    repo.git("add", "-A")
    said = repo.run("git", "commit", "-qm", "a", PATH=str(tmp_path / "bin")).stderr
    assert said.count("\n") == 1 and "not found" in said
    assert not repo.note()
    repo.commit()
    assert repo.note("HEAD~")
    assert repo.kinds("a.py") == "HHH"


def test_in_the_background_git_waits_for_nothing(repo, tmp_path):
    gate, done = tmp_path / "gate", tmp_path / "done"
    os.mkfifo(gate)
    script(tmp_path / "python", f"cat {gate} >{done}.tmp", f"mv {done}.tmp {done}")
    repo.write(".git/agent-git/installed", lines(tmp_path / "python", gate))
    repo.git("config", "agent.background", "yes")
    repo.commit()
    gate.write_text("open")
    deadline = time.monotonic() + 20
    while not done.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert done.read_text() == "open"


def test_without_reflogs(tmp_path, home):
    repo = Scratch.create(tmp_path / "repo", home)
    repo.git("config", "core.logAllRefUpdates", "false")
    repo.agent("install")
    repo.claude.write("a.py", function("a"))
    repo.append("a.py", function("mine"))
    repo.commit()
    repo.git("commit", "--amend", "-m", "Renamed")
    assert repo.note()
    assert repo.kinds("a.py") == "AAAHHH"


def test_a_log_that_claude_code_flushes_late_is_waited_for(repo, monkeypatch):
    from agent_git import Listener
    from agent_git.api.opening import Opener
    from agent_git.git.location import locate
    from agent_git.triggers import recording

    repo.claude.write("a.py", function("a"))
    log = repo.claude.log.read_bytes()
    repo.claude.log.unlink()
    repo.git("add", "-A")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-m", "a")
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.setattr(recording.time, "sleep", lambda _: repo.claude.log.write_bytes(log))
    Opener(locate(), Listener()).write(
        lambda project: recording._record(project, "post-commit", [])
    )
    assert '"type":"ai"' in repo.git("notes", "--ref=agent-git", "show")


@pytest.mark.parametrize("layout", ["worktree", "submodule", "bare", "sha256", "reftable"])
def test_layouts(tmp_path, home, layout):
    options = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}
    try:
        repo = Scratch.create(tmp_path / "my repo", home, *options.get(layout, ()))
    except AssertionError:
        pytest.skip(f"this git has no {layout}")
    repo.commit()
    place = tmp_path / "linked"
    if layout == "submodule":
        outer = Scratch.create(tmp_path / "outer", home, clock=repo.clock)
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", str(repo.path), "sub")
        repo = Scratch(outer.path / "sub", home, repo.clock)
    elif layout == "bare":
        repo = repo.clone(tmp_path / "bare.git", "--bare")
    repo.agent("install")
    if layout in ("worktree", "bare"):
        repo.git("worktree", "add", "-b", "side", str(place))
        repo = Scratch(place, home, repo.clock)
    repo.claude.write("a.py", function("a"))
    repo.append("a.py", function("mine"))
    repo.commit()
    assert repo.note()
    assert repo.kinds("a.py") == "AAAHHH"
