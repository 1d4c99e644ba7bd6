"""Whatever breaks, git keeps working, no verdict is lost and nothing leaks."""

import os
import shutil
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.scratch import Claude, Scratch, function, lines


def index(repo):
    return repo.path / ".git/agent-git/index.db"


def recorded(repo):
    repo.claude.write("app.py", function("agent"))
    repo.append("app.py", "mine = 1\n")
    repo.commit()
    return repo.kinds("app.py") == "AAAH" and len(repo.note()) == 1


def test_worktrees_commit_at_once_beside_a_backfill_and_a_push(repo, tmp_path):
    assert recorded(repo)
    repo.git("init", "--bare", str(tmp_path / "remote"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))
    repo.git("push", "origin", "main")
    trees = [Scratch(tmp_path / f"tree{n}", repo.home, repo.clock) for n in range(8)]
    for number, tree in enumerate(trees):
        repo.git("worktree", "add", str(tree.path))
        Claude(tree, f"session-{number}").write("new.py", function(f"n{number}"))
        tree.append("new.py", "mine = 1\n")
    with ThreadPoolExecutor(10) as pool:
        jobs = [pool.submit(repo.git, "agent", command) for command in ("backfill", "push")]
        jobs += [pool.submit(tree.commit, tree.path.name) for tree in trees]
        assert [job.exception() for job in jobs] == [None] * 10
    assert {tree.kinds("new.py") for tree in trees} == {"AAAH"}
    assert all(tree.note() for tree in trees)


@pytest.mark.parametrize("damage", ["deleted", "overwritten", "cut", "holed"])
def test_a_damaged_index_is_rebuilt(repo, damage):
    assert recorded(repo)
    content = index(repo).read_bytes()
    index(repo).unlink()
    holed = content[:8192] + b"\xff" * (len(content) - 8192)
    if damaged := {"overwritten": b"x" * 9000, "cut": content[:9000], "holed": holed}.get(damage):
        index(repo).write_bytes(damaged)
    repo.claude.append("app.py", function("more"))
    repo.commit()
    assert repo.note()
    assert repo.kinds("app.py") == "AAAHAAA"


@pytest.mark.parametrize("damage", ["rm -r agent-git", "truncate -s 0 agent-git/*"])
def test_recording_outlives_the_state_folder(plain_repo, damage):
    plain_repo.write("before.py", function("before"))
    plain_repo.commit()
    plain_repo.agent("install")
    plain_repo.run("sh", "-c", damage, cwd=".git")
    assert recorded(plain_repo)
    assert plain_repo.kinds("before.py") == "???"


def test_a_lock_left_by_a_killed_writer_is_cleared(repo):
    assert recorded(repo)
    lock = repo.path / ".git/refs/notes/agent-git.lock"
    lock.touch()
    os.utime(lock, (time.time() - 60,) * 2)
    repo.commit()
    assert repo.note()


def test_reading_works_on_a_full_disk(quiet_repo):
    assert recorded(quiet_repo)
    quiet_repo.claude.append("app.py", function("more"))
    quiet_repo.commit()
    done = quiet_repo.run("sh", "-c", "trap '' XFSZ; ulimit -f 0; git agent-blame app.py")
    assert "6 ai" in done.stdout
    assert done.stderr.count("\n") == 1
    assert quiet_repo.kinds("app.py") == "AAAHAAA"


@pytest.mark.parametrize("identical", [True, False])
def test_a_huge_commit_is_attributed_in_full(repo, identical):
    text = ["same_line = 1"] * 20_000 if identical else [f"v{n} = f({n})" for n in range(100_000)]
    repo.claude.write("big.py", lines(*text))
    text[len(text) // 2] += " + 2"
    repo.write("big.py", lines(*text))
    repo.git("add", "-A")
    repo.run("sh", "-c", "ulimit -v 2000000; git commit -m Big")
    added = repo.json("stats")["added"]
    assert added == {"ai": len(text) - 1, "mixed": 1, "human": 0, "unknown": 0}


def test_project_files_are_never_imported_and_the_index_is_private(repo):
    for name in ("json.py", "sqlite3.py", "agent_git.py", "re.py"):
        repo.write(name, "open('imported', 'w')\n")
    repo.commit(PYTHONPATH=".")
    assert recorded(repo)
    repo.git("agent-blame", "json.py")
    assert not (repo.path / "imported").exists()
    assert stat.S_IMODE(index(repo).stat().st_mode) == 0o600


def test_unusual_settings_change_nothing(repo, monkeypatch):
    settings = {
        "color.ui": "always",
        "diff.external": "false",
        "diff.noprefix": "true",
        "diff.mnemonicPrefix": "true",
        "diff.algorithm": "patience",
        "diff.renames": "copies",
        "diff.interHunkContext": "9",
        "log.showSignature": "true",
        "log.date": "relative",
        "format.pretty": "oneline",
        "notes.displayRef": "refs/notes/*",
        "i18n.logOutputEncoding": "UTF-16",
        "blame.ignoreRevsFile": "missing-file",
        "core.abbrev": "5",
    }
    for setting in settings.items():
        repo.git("config", *setting)
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u9")
    assert recorded(repo)


def test_signed_commits_without_an_identity(repo, tmp_path):
    version = [int(part) for part in repo.git("version").split()[2].split(".")[:2]]
    if not shutil.which("ssh-keygen") or version < [2, 34]:
        pytest.skip("needs ssh-keygen, and a git that signs with it")
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    repo.git("config", "--global", "--remove-section", "user")
    repo.claude.write("app.py", function("agent"))
    repo.git("add", "-A")
    who = {f"GIT_{r}_{f}": "dev" for r in ("AUTHOR", "COMMITTER") for f in ("NAME", "EMAIL")}
    repo.git("-c", "gpg.format=ssh", "commit", f"-S{key}", "-m", "Signed", **who)
    assert repo.kinds("app.py") == "AAA"


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_other_repository_formats(tmp_path, home, option):
    if subprocess.run(["git", "init", option, "probe"], capture_output=True).returncode:
        pytest.skip("this git lacks the format")
    repo = Scratch.create(tmp_path / "repo", home, option)
    repo.agent("install")
    assert recorded(repo)


@pytest.mark.parametrize("option", ["--bare", "--sparse", "--filter=blob:none", "--depth=1"])
def test_other_kinds_of_clone(quiet_repo, tmp_path, option):
    quiet_repo.git("config", "uploadpack.allowFilter", "true")
    assert recorded(quiet_repo)
    quiet_repo.claude.append("app.py", function("more"))
    quiet_repo.commit()
    quiet_repo.agent("stats")
    clone = quiet_repo.clone(tmp_path / "clone", option)
    assert clone.kinds("app.py") == ("????AAA" if option == "--depth=1" else "AAAHAAA")


def test_symlinked_and_moved_repositories(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    assert recorded(Scratch(tmp_path / "link", repo.home, repo.clock))
    repo.claude.append("app.py", function("more"))
    moved = Scratch(repo.path.rename(tmp_path / "moved"), repo.home, repo.clock)
    moved.commit()
    assert moved.kinds("app.py") == "AAAHAAA"


def test_a_revision_that_looks_like_an_option_is_harmless(quiet_repo):
    assert recorded(quiet_repo)
    for command in (
        ["backfill", "--"],
        ["backfill", "HEAD", "--from"],
        ["mark", "ai", "x", "--rev"],
    ):
        assert quiet_repo.run("git", "agent", *command, "--output=made", check=False).returncode
    assert not (quiet_repo.path / "made").exists()
