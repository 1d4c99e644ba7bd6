"""Plain `git push` and `git pull` carry notes."""

import subprocess
import sys

import pytest

from agent_git.sharing.in_progress import is_dry_run
from tests.scratch import eventually, function
from tests.sharing.team import REF, annotate, every_object, noted, noted_commit, script


def agent_commit(repo, name):
    repo.claude.write(f"{name}.py", function(name))
    return repo.commit(name)


def test_only_pushed_commits_are_shared_and_only_with_the_named_remote(team):
    ann, bob = team.member("ann", share=True), team.member("bob", share=True)
    connections, other = team.count_connections(ann), team.fork()
    ann.git("switch", "-qc", "private")
    secret = agent_commit(ann, "secret_plan")
    ann.git("switch", "-q", "main")
    public = agent_commit(ann, "cart")
    ann.git("push", "-qn")
    ann.git("remote", "add", "other", str(other.path))
    ann.git("push", "-q", "other", "main")
    assert not noted(team.host) and not noted(other)

    assert ann.run("git", "push", "-q").stderr == ""
    assert noted(team.host) == {public}
    objects = every_object(team.host)
    assert b"secret_plan" not in objects and secret[2:].encode() not in objects
    assert team.host.git("for-each-ref", "--format=%(refname)", "refs/notes") == REF
    bob.git("pull", "-q")
    assert bob.kinds("cart.py") == "AAA"

    connections()
    ann.git("push", "-q", "origin", "main:copy")
    assert connections() == 1
    ann.git("push", "-q", "origin", "private", ":copy")
    assert noted(team.host) == {public, secret}


def test_uninstall_restores_the_config(team):
    ann = team.member("ann")
    ann.git("remote", "add", "gone", str(team.folder / "nowhere"))
    before = ann.read(".git/config")
    assert "fetch failed" in ann.agent("install", "--share", "origin", "--share", "gone")
    ann.agent("install", "--share", "origin")
    assert ann.git("config", "--get-all", "agent.share").split() == ["origin", "gone"]
    ann.git("fetch", "-q")
    ann.agent("uninstall")
    assert ann.read(".git/config") == before


def test_a_pull_that_names_a_branch_brings_notes(team):
    ann, bob = team.member("ann"), team.member("bob", share=True)

    def publish(name):
        commit = noted_commit(ann, name)
        ann.git("push", "-q", "origin", "main", REF)
        return commit

    def fetched():
        return noted(bob, "remotes/origin/agent-git")

    for name, options in (("merged", ()), ("forwarded", ("--rebase",)), ("rebased", ("-r",))):
        if name == "rebased":
            bob.write("conflicting.py", "mine = True\n")
            bob.commit()
        commit = publish(name)
        bob.git("pull", "-q", *options, "origin", "main")
        assert commit in fetched(), name
    commit = publish("conflicting")
    bob.git("pull", "-q", "--rebase", "origin", "main", check=False)
    bob.write("conflicting.py", "resolved = True\n")
    bob.git("add", "-A")
    bob.git("rebase", "--continue")
    assert commit in fetched()


def test_any_fetch_that_names_a_branch_brings_notes_with_one_connection(team):
    ann, bob = team.member("ann"), team.member("bob", share=True)
    connections = team.count_connections(bob)
    for step, (command, made) in enumerate(
        [("fetch origin main", 2), ("pull origin main", 2), ("fetch", 1), ("pull -r", 1)]
    ):
        commit = noted_commit(ann, f"file{step}")
        ann.git("push", "-q", "origin", "main", REF)
        bob.git(*command.split())
        assert commit in noted(bob, "remotes/origin/agent-git") and connections() == made, command
    annotate(ann, "HEAD~4", "a late note")
    ann.git("push", "-q", "origin", REF)
    bob.git("pull", "origin", "main")
    assert noted(bob, "remotes/origin/agent-git") == noted(ann)


def test_a_refusal_is_one_warning_and_the_notes_go_later(team):
    ann = team.member("ann", share=True)
    script(team.host.path / "hooks/update", "case $1 in refs/notes/*) exit 1 ;; esac")
    commit = agent_commit(ann, "cart")
    [warning] = ann.run("git", "push", "-q").stderr.splitlines()
    assert "hook declined" in warning and "git agent push" in warning
    assert team.host.git("rev-parse", "main") == commit and not noted(team.host)
    (team.host.path / "hooks/update").unlink()
    ann.git("push", "-q")
    assert noted(team.host) == {commit}


def test_a_push_that_git_will_reject_shares_nothing(team):
    ann, bob = team.member("ann", share=True), team.member("bob")
    bob.commit()
    bob.git("push", "-q")
    commit = agent_commit(ann, "cart")
    assert ann.run("git", "push", "-q", check=False).returncode and not noted(team.host)
    bob.git("push", "-q", "origin", "HEAD~:refs/tags/v1")
    for refs in (["HEAD:refs/tags/v1"], ["--atomic", "main", "main:other"]):
        assert ann.run("git", "push", "origin", *refs, check=False).returncode
        assert not noted(team.host)
    ann.git("push", "-qf")
    assert noted(team.host) == {commit}


def test_a_push_of_the_notes_ref_itself_is_left_alone(team):
    ann = team.member("ann", share=True)
    noted_commit(ann, "cart")
    ann.git("push", "-q", "origin", "main", REF)
    assert team.host.git("rev-parse", REF) == ann.git("rev-parse", REF)


def impatient_python(repo, seconds):
    code = (
        "import sys; from agent_git.triggers import transfers, worker;"
        f"transfers._PATIENCE_SECONDS['push'] = {seconds}; worker.main(sys.argv[5:])"
    )
    script(repo.home / "python", f'exec "{sys.executable}" -c "{code}" "$@"')
    repo.write(".git/agent-git/installed", f"{repo.home / 'python'}\n/\n")


def test_a_slow_remote_holds_up_no_push_and_still_gets_the_notes(team):
    ann, gate = team.member("ann", share=True), team.folder / "gate"
    impatient_python(ann, 0.5)
    wait = f"for _ in $(seq 300); do [ -e '{gate}' ] || sleep 0.1; done"
    script(team.host.path / "hooks/update", f"case $1 in refs/notes/*) {wait} ;; esac")
    commit = noted_commit(ann, "cart")
    assert "background" in ann.run("git", "push", "-q").stderr
    assert team.host.git("rev-parse", "main") == commit and not noted(team.host)
    gate.touch()
    assert eventually(lambda: noted(team.host)) == {commit}


def test_pre_commits_variables_stand_in_for_gits_input(team):
    ann = team.member("ann")
    variables = 'PRE_COMMIT_REMOTE_NAME="$1" PRE_COMMIT_TO_REF=$(git rev-parse HEAD)'
    worker = f'"{sys.executable}" -m agent_git.triggers.worker pre-push </dev/null'
    script(ann.path / ".git/hooks/pre-push", f"{variables} {worker}")
    commit = noted_commit(ann, "cart")
    subprocess.run(["git", "push", "-q"], cwd=ann.path, check=True)
    assert eventually(lambda: noted(team.host)) == {commit}


@pytest.mark.parametrize(
    ("words", "dry"),
    [
        ("origin main", False),
        ("origin --dry", True),
        ("-fun origin", True),
        ("-n --no-dry-run", False),
        ("-o -n -onotify --no-thin origin +main", False),
    ],
)
def test_reading_a_push_command_line(words, dry):
    assert is_dry_run(words.split()) == dry
