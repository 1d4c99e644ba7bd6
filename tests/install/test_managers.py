"""The real prek and lefthook, git's config-based hooks, and shells that restrict git."""

import os
import textwrap

import pytest

from agent_git.install import hook_files
from tests.scratch import eventually, function, git_version, need
from tests.sharing.team import noted
from tests.triggers.test_installing import settings
from tests.triggers.test_pre_commit import STAGES, commit, configure

GEMINI = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath", "GIT_CONFIG_VALUE_0": ""}


def agent_commit(repo, name, **env):
    repo.claude.write(f"{name}.py", function(name))
    return repo.commit(name, **env)


def test_only_needed_hooks_are_taken(team):
    ann = team.member("ann")
    ann.agent("install")
    folder = str(ann.path / ".git/hooks")
    wanted = dict.fromkeys((*hook_files.RECORDING_HOOKS, "post-index-change"), 2)
    assert hook_files.versions(folder) == wanted and hook_files.SCRIPT_VERSION == 2
    ann.git("config", "agent.share", "origin")
    pushed = agent_commit(ann, "cart")
    ann.git("push", "-q")
    assert noted(team.host) == {pushed}


@pytest.mark.parametrize("ids", [(), ("agent-git", "agent-git-push")])
def test_prek_before_and_after_us(team, ids):
    need("prek")
    ann = team.member("ann")
    configure(ann, [*STAGES, "pre-push"], ids)
    ann.run("prek", "install")
    before = settings(ann)
    ann.agent("install", "--share", "origin")
    ann.run("prek", "install")
    ann.claude.write("a.py", function("a"))
    assert commit(ann).count("agent: ") == 1
    ann.git("push", "-q")
    assert ann.git("rev-parse", "HEAD") in noted(team.host)
    assert ann.json("status")["ok"]
    ann.agent("uninstall")
    assert settings(ann) == before
    ann.git("push", "-q", "origin", "main:other")


@pytest.mark.parametrize("uninstalled", [False, True])
def test_pushes_that_the_first_release_blocked_work_again(team, released, uninstalled):
    need("prek")
    if git_version() >= (2, 54):
        pytest.skip("with this git, prek writes no scripts")
    ann = team.member("ann")
    configure(ann, ["pre-push", "post-commit"], ())
    for command in ("prek install", "git agent install", "prek install"):
        ann.run(*command.split())
    if uninstalled:
        ann.git("agent", "uninstall")
    assert ann.run("git", "push", "-q", check=False).returncode
    released.upgrade()
    ann.git("agent", "status")
    agent_commit(ann, "cart")
    ann.git("push", "-q")
    assert bool(ann.note()) != uninstalled


def test_prek_alone_records_at_once_and_shares(team):
    need("prek")
    ann = team.member("ann")
    configure(ann, [*STAGES, "pre-push"], ("agent-git", "agent-git-push"))
    ann.run("prek", "install")
    ann.claude.write("a.py", function("a"))
    said = commit(ann)
    assert "3 of 3 new lines" in said and "one commit late" not in said
    assert "run by prek" in ann.agent("status") and ann.json("status")["ok"]
    ann.git("push", "-q")
    assert ann.git("rev-parse", "HEAD") in eventually(lambda: noted(team.host))


def test_hooks_in_gits_config_count_only_where_git_runs_them(plain_repo):
    repo = plain_repo
    configure(repo, ["pre-commit"])
    repo.run("pre-commit", "install")
    for stage in STAGES[1:]:
        repo.git("config", f"hook.my-{stage}.event", stage)
        repo.git(
            "config", f"hook.my-{stage}.command", f"pre-commit hook-impl --hook-type {stage} --"
        )
    repo.write("a.py", function("a"))
    are_run = git_version() >= (2, 54)
    assert ("one commit late" not in commit(repo)) == are_run
    assert repo.json("status")["ok"] == are_run
    repo.git("config", "hook.my-post-commit.enabled", "false")
    assert not repo.json("status")["ok"]


def test_lefthook_runs_our_snippet_for_a_branch_that_is_not_checked_out(team):
    need("lefthook")
    ann = team.member("ann")
    ann.write("lefthook.yml", "{}\n")
    said = ann.agent("install", "--share", "origin").partition("`lefthook install`:\n")[2]
    ann.write("lefthook-local.yml", textwrap.dedent(said.partition("Examined")[0]))
    ann.run("lefthook", "install")
    assert "lefthook" in ann.read(".git/hooks/pre-push")
    assert "lefthook may replace" not in ann.agent("install")
    ann.commit()
    ann.git("push", "-q")
    pushed = {}
    for name in ("branch", "tagged"):
        ann.git("switch", "-qc", name, "main")
        pushed[name] = agent_commit(ann, name)
        assert ann.note()
    ann.git("tag", "v1")
    ann.git("switch", "-q", "main")
    ann.git("push", "-q", "origin", "branch")
    assert pushed["branch"] in noted(team.host)
    ann.git("push", "-q", "origin", "v1")
    assert eventually(lambda: pushed["tagged"] in noted(team.host))


def test_a_shell_that_switches_hooks_off(team):
    ann = team.member("ann")
    ann.git("agent", "install", "--share", "origin", **GEMINI)
    said = ann.git("agent", "status", **GEMINI)
    assert "No problems found" in said and "this shell switches git's hooks off" in said
    for name, later in (
        ("cart", ("commit", "--allow-empty", "-m", "Mine")),
        ("tax", ("agent", "stats")),
    ):
        pushed = agent_commit(ann, name, **GEMINI)
        ann.git("push", "-q", **GEMINI)
        assert pushed not in noted(team.host)
        ann.git(*later)
        assert eventually(lambda: pushed in noted(team.host))  # noqa: B023


def test_an_empty_hooks_path_in_the_config_is_named_and_its_fix_works(repo):
    repo.git("config", "--global", "core.hooksPath", "")
    assert "core.hooksPath" in repo.run("git", "agent", "install", check=False).stderr
    (found,) = [check for check in repo.json("status")["checks"] if check["problem"]]
    repo.run("sh", "-c", found["fix"])
    assert repo.json("status")["ok"]


def test_a_read_only_repository_is_no_problem(repo):
    agent_commit(repo, "cart")
    sandbox = ("unshare", "--mount", *(() if os.getuid() == 0 else ("--map-root-user",)))
    need("unshare")
    mount = "mount --bind .git .git && mount -o remount,ro,bind .git"
    if repo.run(*sandbox, "sh", "-c", mount, check=False).returncode:
        pytest.skip("cannot make a read-only mount here")
    said = repo.run(*sandbox, "sh", "-c", f"{mount} && git agent status").stdout
    assert "No problems found" in said and "read-only" in said
    assert "chmod" not in said and "fix:" not in said
