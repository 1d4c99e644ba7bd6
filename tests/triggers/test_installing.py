"""Living beside other people's hooks, and leaving no trace."""

import os
import subprocess
import sys

import pytest

from agent_git.cli.main import run
from tests.scratch import Scratch, function, lines
from tests.triggers.test_git_hook import script


def snapshot(top, *names):
    """Each file's link target, or its mode and content."""
    found = {}
    for path in (p for name in names for p in [*top.glob(name), *top.glob(f"{name}/**/*")]):
        found[path] = os.readlink(path) if path.is_symlink() else path.stat().st_mode
        found[path, "content"] = path.is_file() and path.read_bytes()
    return found


def settings(repo):
    return snapshot(repo.path, ".git/hooks*", ".git/config", ".git/info", ".githooks*", ".husky*")


def mute(repo):
    """Keep the hooks from starting Python, which these tests do not need."""
    repo.write(".git/agent-git/installed", "/usr/bin/true\n/\n")


def test_install_twice_and_uninstall_change_nothing(plain_repo, tmp_path):
    repo, hooks = plain_repo, plain_repo.path / ".git" / "hooks"
    repo.write(".git/hooks/post-commit", b"#!/bin/sh\necho \xff not executable >ran\n")
    os.symlink("../../nowhere", hooks / "post-merge")
    repo.git("init", "-q", "--bare", str(tmp_path / "hub"))
    repo.append(".git/config", f'[remote "hub"]  # mine\n  url={tmp_path / "hub"}')
    before = settings(repo)
    repo.agent("install", "--share", "hub")
    installed = settings(repo)
    repo.agent("install", "--share", "hub")
    assert settings(repo) == installed != before
    repo.commit()
    assert not (repo.path / "ran").exists()
    repo.agent("uninstall")
    assert settings(repo) == before
    assert repo.note()


def test_backfill_keeps_to_its_range_and_install_leaves_it_nothing(plain_repo):
    repo = plain_repo
    repo.commit("Before any log")
    for name in "abc":
        repo.claude.write(f"{name}.py", function(name))
        repo.commit(name)
    assert "Examined 1 commit and wrote 1 note" in repo.agent("backfill", "HEAD~2..HEAD~")
    assert [bool(repo.note(f"HEAD~{n}")) for n in range(3)] == [False, True, False]
    assert repo.kinds("c.py") == "AAA"
    repo.agent("install")
    assert "wrote 0 notes" in repo.agent("backfill")


def test_earlier_hooks_keep_their_name_folder_input_and_status(plain_repo, tmp_path):
    repo, hooks, log = plain_repo, plain_repo.path / ".git" / "hooks", tmp_path / "log"
    script(repo.path / "tools" / "dispatch", 'exec "$(dirname "$0")/$(basename "$0").d/go" "$@"')
    for name in ("post-rewrite", "pre-push"):
        os.symlink("../../tools/dispatch", hooks / name)
    script(hooks / "post-commit", f'basename "$0" >>{log}')
    os.symlink("post-commit", hooks / "pre-commit")
    script(hooks / "post-rewrite.d" / "go", f'echo "$1 $(cat)" >>{log}')
    repo.agent("install")
    mute(repo)
    script(hooks / "pre-push.d" / "go", f'echo "$1 $(cat)" >>{log}', "exit 7")
    old, new = repo.commit(), repo.commit("Again", "--amend")
    repo.git("init", "-q", "--bare", str(tmp_path / "hub"))
    assert repo.run("git", "push", "../hub", "main", check=False).returncode
    assert log.read_text().splitlines() == [
        *["pre-commit", "post-commit"] * 2,
        f"amend {old} {new}",
        f"../hub refs/heads/main {new} refs/heads/main {'0' * 40}",
    ]
    assert f"replaced {old} {new}" in repo.read(".git/agent-git/journal")
    repo.agent("uninstall")
    assert not list(hooks.parent.glob("hooks.*"))


def test_hooks_that_arrive_later_are_kept(repo, tmp_path):
    hooks, log = repo.path / ".git" / "hooks", tmp_path / "log"
    repo.append(".git/hooks/post-rewrite", f'echo "appended $(wc -w)" >>{log}\n')
    (hooks / "post-commit").rename(hooks / "post-commit.old")
    script(hooks / "post-commit", f"echo wrapper >>{log}", f"{hooks}/post-commit.old")
    repo.agent("install")
    mute(repo)
    repo.commit()
    repo.commit("Again", "--amend")
    assert log.read_text().split() == ["wrapper", "wrapper", "appended", "2"]
    assert "post-rewrite stays" in repo.agent("uninstall")
    assert "wrapper" in repo.read(".git/hooks/post-commit")


def test_commits_made_while_uninstalled_are_not_human(repo):
    repo.write("a.py", function("a", 1))
    repo.commit()
    repo.agent("uninstall")
    repo.append("a.py", function("b", 1))
    repo.commit()
    repo.agent("install")
    assert repo.kinds("a.py") == "H?"


def test_a_hooks_path_in_the_work_tree_stays_out_of_commits(plain_repo):
    repo = plain_repo
    repo.git("config", "core.hooksPath", ".githooks")
    before = settings(repo)
    repo.agent("install")
    assert repo.git("status", "--short") == ""
    repo.commit()
    assert repo.note()
    repo.agent("uninstall")
    assert settings(repo) == before


def test_a_tracked_hook_is_chained_and_restored(plain_repo, tmp_path):
    repo = plain_repo
    script(repo.path / ".githooks" / "post-commit", f"echo ran >{tmp_path / 'log'}")
    repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")
    assert "git tracks post-commit" in repo.agent("install")
    assert str(tmp_path) not in repo.read(".githooks/post-commit")
    repo.git("commit", "--allow-empty", "-m", "Work")
    assert repo.note() and (tmp_path / "log").exists()
    repo.agent("uninstall")
    assert repo.git("status", "--short", "--ignored") == ""


def test_a_shared_hooks_path_records_only_where_asked(plain_repo, tmp_path, home):
    plain_repo.git("config", "--global", "core.hooksPath", str(home / "hooks"))
    second, third = (Scratch.create(tmp_path / name, home) for name in ("second", "third"))
    plain_repo.agent("install")
    second.agent("install")
    plain_repo.agent("uninstall")
    for repo in (plain_repo, second, third):
        repo.commit()
        assert bool(repo.note()) == (repo is second)
    second.agent("uninstall")
    assert not (home / "hooks").exists()


def test_hooks_switched_off_are_refused_by_name(plain_repo, monkeypatch, capsys):
    plain_repo.git("config", "core.hooksPath", os.devnull)
    monkeypatch.chdir(plain_repo.path)
    assert run(["install"]) == 1
    assert "core.hooksPath" in capsys.readouterr().err


def test_husky_keeps_our_hooks_and_the_teams_get_a_snippet(plain_repo):
    repo = plain_repo
    repo.write(".husky/post-merge", "echo team\n")
    repo.write(".husky/_/.gitignore", "*")
    repo.write(".husky/_/h", 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")" "$@"\n')
    script(repo.path / ".husky/_/post-commit", '. "$(dirname "$0")/h"')
    repo.commit()
    repo.git("config", "core.hooksPath", ".husky/_")
    before = settings(repo)
    (snippet,) = [line for line in repo.agent("install").splitlines() if "h=" in line]
    assert repo.git("status", "--short") == ""
    repo.commit()
    assert repo.note()
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "--allow-empty", "-m", "Unseen")
    repo.run("sh", "-ec", snippet)
    assert repo.note()
    repo.agent("uninstall")
    repo.run("sh", "-ec", snippet)
    assert settings(repo) == before


def test_lefthook_gets_a_snippet_that_records(plain_repo):
    import yaml

    plain_repo.write("lefthook.yml", "{}\n")
    said = plain_repo.agent("install").partition("`lefthook install`:\n")[2]
    config = yaml.safe_load(said.partition("Examined")[0])
    plain_repo.git("-c", "core.hooksPath=/dev/null", "commit", "--allow-empty", "-m", "Unseen")
    plain_repo.run("sh", "-c", config["post-commit"]["commands"]["agent-git"]["run"])
    assert plain_repo.note()


def test_agent_hooks_are_undone_only_by_the_install_that_asked(repo, tmp_path, home):
    (home / ".claude").mkdir()
    other = Scratch.create(tmp_path / "other", home)
    other.agent("install", "--agent-hooks")
    repo.agent("uninstall")
    assert "agent_git" in (home / ".claude" / "settings.json").read_text()
    other.agent("uninstall")
    assert not (home / ".claude" / "settings.json").exists()


@pytest.mark.parametrize("own_template", [False, True])
def test_global(plain_repo, tmp_path, home, own_template):
    repo, log = plain_repo, tmp_path / "log"
    unnamed = Scratch.create(tmp_path / "unnamed", home, clock=repo.clock)
    unnamed.write("old.py", function("old"))
    unnamed.commit()
    if own_template:
        script(home / "template" / "hooks" / "post-commit", f"echo ran >{log}")
        repo.git("config", "--global", "init.templateDir", "~/template")
    repo.claude.write("a.py", function("a"))
    repo.commit()
    before = settings(repo), snapshot(home, ".gitconfig", "template")
    repo.agent("install", "--global")
    assert repo.note()
    assert not (unnamed.path / ".git" / "agent-git").exists()

    clone, idle = repo.clone(tmp_path / "clone"), repo.clone(tmp_path / "idle")
    clone.append("a.py", function("mine"))
    clone.commit()
    assert clone.kinds("a.py") == "AAAHHH"
    assert log.exists() == own_template
    unnamed.git("init")
    unnamed.append("old.py", lines("new = 1"))
    unnamed.commit()
    assert unnamed.kinds("old.py") == "???H"

    repo.agent("uninstall", "--global")
    assert (settings(repo), snapshot(home, ".gitconfig", "template")) == before
    idle.commit()
    assert not idle.note()
    for other in (clone, idle):
        assert (other.path / ".git" / "hooks" / "post-commit").exists() == own_template


def test_the_hook_path_imports_nothing_heavy():
    code = (
        "import sys, agent_git.triggers.dispatch, agent_git.triggers.recording; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typer", "rich", "jsonschema", "pygit2", "dataclasses", "shutil"} & set(loaded)


def test_a_reader_starts_recording_in_a_new_clone(tmp_path, home):
    assert run(["install", "--global"]) == 0
    repo = Scratch.create(tmp_path / "new", home)
    repo.write("a.py", function("a"))
    with repo.hooks_off():
        repo.commit()
    assert repo.kinds("a.py") == "HHH"
    assert run(["uninstall", "--global"]) == 0
    assert os.listdir(home) == [".gitconfig"]
