"""Large files reach the server, whoever installs first. These tests use the real Git LFS."""

import os

import pytest

from tests.scratch import Scratch, eventually, function, need
from tests.sharing.team import noted


@pytest.fixture(autouse=True)
def lfs(team):
    need("git-lfs")
    team.host.git("lfs", "install", "--skip-repo")


def add_large_file(repo, name="logo"):
    repo.git("lfs", "track", "*.bin")
    repo.write(f"{name}.bin", os.urandom(2000))
    repo.claude.write(f"{name}.py", function(name))
    return repo.commit(name)


def uploads(host):
    return sum(path.is_file() for path in (host.path / "lfs/objects").rglob("*"))


@pytest.mark.parametrize("options", [(), ("--share", "origin")])
@pytest.mark.parametrize("order", ["us, track", "us, install", "install, us", "us, force, us"])
def test_any_order_of_installing(team, order, options):
    ann = team.member("ann")
    for step in order.split(", "):
        if step == "us":
            ann.agent("install", *options)
        elif step != "track":
            command = ["update", "--force"] if step == "force" else ["install"]
            ann.git("lfs", *command, check=False)
    commit = add_large_file(ann)
    assert ann.note()
    ann.git("push", "-q")
    assert uploads(team.host) == 1
    assert noted(team.host) == ({commit} if options else set())


def test_lfs_arriving_before_sharing_and_a_failed_upload(team):
    ann = team.member("ann")
    ann.agent("install")
    add_large_file(ann)
    assert "git lfs pre-push" in ann.read(".git/hooks/pre-push")
    bob = team.member("bob", share=True)
    for person in (ann, bob):
        person.agent("install", "--share", "origin")
        add_large_file(person, "photo")
        for stored in (person.path / ".git/lfs/objects").glob("*/*/*"):
            stored.unlink()
        assert person.run("git", "push", "-q", check=False).returncode
    assert team.host.git("rev-list", "--count", "main") == "1" and not noted(team.host)


@pytest.mark.parametrize("options", [(), ("--share", "origin")])
def test_recording_survives_a_forced_update(team, options):
    ann = team.member("ann")
    ann.agent("install", *options)
    for name in ("logo", "photo"):
        ann.git("lfs", "update", "--force")
        commit = add_large_file(ann, name)
        assert ann.note()
    ann.git("push", "-q")
    assert uploads(team.host) == 2 and (commit in noted(team.host)) == bool(options)
    assert ann.json("status")["ok"]
    ann.agent("uninstall")
    ann.git("lfs", "update")
    assert not list(ann.path.glob(".git/hooks.*"))


def test_lockable_files_become_read_only_as_lfs_own_hook_would_make_them(team):
    ann = team.member("ann")
    ann.agent("install")
    ann.git("lfs", "track", "--lockable", "*.psd")
    ann.write("art.psd", os.urandom(100))
    ann.commit()
    assert not (ann.path / "art.psd").stat().st_mode & 0o200


def test_a_push_straight_after_uninstalling_uploads(team):
    ann = team.member("ann", share=True)
    add_large_file(ann)
    ann.agent("uninstall")
    ann.git("push", "-q")
    assert uploads(team.host) == 1


def test_a_clone_from_the_global_template(team, tmp_path, home):
    team.host.agent("install", "--global")
    clone = team.host.clone(tmp_path / "clone")
    add_large_file(clone)
    clone.git("push", "-q")
    assert uploads(team.host) == 1 and clone.note()


@pytest.mark.parametrize("next_step", ["commit", "command", "background commit"])
def test_a_repository_that_the_first_release_harmed_is_repaired(team, released, next_step):
    ann = team.member("ann")
    ann.git("agent", "install")
    add_large_file(ann)
    ann.git("push", "-q")
    assert uploads(team.host) == 0
    released.upgrade()
    if next_step == "background commit":
        ann.git("-c", "agent.background=true", "commit", "--allow-empty", "-m", "Work")
        assert eventually(ann.note)
    step = (
        ("commit", "--allow-empty", "-m", "Work") if next_step == "commit" else ("agent", "stats")
    )
    assert "`git lfs push --all origin`" in ann.run("git", *step).stderr
    assert "lfs" not in ann.run("git", *step).stderr
    ann.git("lfs", "push", "--all", "origin")
    add_large_file(ann, "photo")
    ann.git("push", "-q")
    assert uploads(team.host) == 2 and ann.note()


def test_the_first_releases_template_is_repaired(team, released, tmp_path, home):
    team.host.git("agent", "install", "--global")
    released.upgrade()
    first = team.host.clone(tmp_path / "first")
    add_large_file(first)
    first.git("push", "-q")
    assert uploads(team.host) == 1
    second = Scratch.create(tmp_path / "second", home)
    assert not (second.path / ".git/hooks/pre-push").exists()
