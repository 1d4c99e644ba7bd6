"""The real pre-commit, with our manifest's hooks run from this environment."""

import json
from pathlib import Path

import yaml

from tests.scratch import Scratch, function
from tests.triggers.test_installing import settings

STAGES = ["pre-commit", "post-commit", "post-merge", "post-rewrite"]


def configure(repo, stages, ids=("agent-git",)):
    manifest = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    hooks = [hook | {"language": "system"} for hook in manifest if hook["id"] in ids]
    hooks = hooks or [{"id": "other", "name": "other", "entry": "true", "language": "system"}]
    config = {"default_install_hook_types": stages, "repos": [{"repo": "local", "hooks": hooks}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.git("add", "-A")
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-m", "Configure")


def commit(repo):
    repo.git("add", "-A")
    return repo.run("git", "commit", "-qm", f"Work {repo.clock.now}").stderr


def test_commits_rebases_and_aliases(plain_repo, tmp_path):
    repo = plain_repo
    repo.claude.write("old.py", function("old"))
    repo.append("old.py", function("before"))
    configure(repo, STAGES)
    repo.run("pre-commit", "install")
    repo.claude.write("src/a.py", function("a"))
    repo.append("src/a.py", function("mine"))
    assert "3 of 6 new lines by claude-code" in commit(repo)
    assert repo.note("HEAD~")
    assert repo.kinds("old.py") == "AAA???"

    old = repo.git("rev-parse", "HEAD")
    repo.git("rebase", "--force-rebase", "HEAD~")
    assert repo.note()
    assert f"replaced {old} {repo.git('rev-parse', 'HEAD')}" in repo.read(".git/agent-git/journal")
    repo.git("worktree", "add", str(tmp_path / "linked"))
    for place in (repo, Scratch(tmp_path / "linked", repo.home)):
        said = place.git("agent-blame", "--json", "a.py", cwd="src", PATH="/usr/bin:/bin")
        assert [line["kind"] for line in json.loads(said)["lines"]] == ["ai"] * 3 + ["human"] * 3
    repo.agent("uninstall")
    assert "alias" not in repo.read(".git/config")


def test_a_first_run_after_the_commit_counts_it(plain_repo):
    configure(plain_repo, ["post-commit"])
    plain_repo.run("pre-commit", "install")
    plain_repo.write("a.py", function("a"))
    commit(plain_repo)
    assert plain_repo.kinds("a.py") == "HHH"
    assert plain_repo.kinds(".pre-commit-config.yaml") == "?"


def test_a_plain_install_catches_up_and_hints_once(plain_repo):
    repo = plain_repo
    configure(repo, ["pre-commit"])
    repo.run("pre-commit", "install")
    repo.write("a.py", function("a"))
    assert "default_install_hook_types" in commit(repo)
    repo.write("b.py", function("b"))
    assert "default_install_hook_types" not in commit(repo)
    assert repo.note("HEAD~")


def test_both_installers_in_any_order_record_once(plain_repo):
    repo = plain_repo
    configure(repo, ["post-commit", "post-rewrite"])
    repo.run("pre-commit", "install")
    before = settings(repo)
    repo.agent("install")
    repo.run("pre-commit", "install")
    repo.write("a.py", function("a"))
    assert commit(repo).count("agent: ") == 1
    old = repo.git("rev-parse", "HEAD")
    repo.git("rebase", "--force-rebase", "HEAD~")
    assert f"replaced {old} " in repo.read(".git/agent-git/journal")
    repo.agent("uninstall")
    assert settings(repo) == before
