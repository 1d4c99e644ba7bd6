"""`git agent push` and `fetch`, with no install."""

import json
import os
import subprocess
import sys

import pytest

from agent_git.git import notes as git_notes
from agent_git.git.location import locate
from agent_git.git.repo import GitRepo
from tests.scratch import function
from tests.sharing.team import REF, annotate, every_object, noted, noted_commit, record


def published(repo, name):
    commit = noted_commit(repo, name)
    repo.git("push", "-q")
    repo.agent("push")
    return commit


def test_dry_runs_move_nothing(team):
    ann, bob = team.member("ann"), team.member("bob")
    commit = noted_commit(ann, "cart")
    assert ann.agent("push") == "Nothing to send to origin.\n"
    ann.git("push", "-q")
    assert commit[:12] in ann.agent("push", "--dry-run") and not noted(team.host)
    assert bob.agent("fetch") == "Fetched 0 notes from origin.\n"
    assert ann.agent("push") == "Sent 1 note to origin.\n"
    assert "Would fetch" in bob.agent("fetch", "-n") and not bob.git("for-each-ref", "refs/notes")
    assert bob.agent("fetch") == "Fetched 1 note from origin.\n"
    assert not ann.git("for-each-ref", "refs/agent-git")


def test_ten_at_once_lose_nothing_and_one_commit_gets_the_union(team):
    first = team.member("first")
    first.write("big.py", function("big", 10))
    commit = first.commit()
    first.git("push", "-q")
    team.host.git("config", "receive.denyNonFastForwards", "true")
    people = [team.member(f"p{n}") for n in range(10)]
    for line, person in enumerate(people):
        annotate(person, commit, record(commit, "big.py", line))
    code = "from agent_git.cli.sharing import push; print(flush=True); input(); push()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([sys.executable, "-c", code], cwd=p.path, **pipes) for p in people]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        os.write(run.stdin.fileno(), b"\n")
    assert [run.communicate()[0] for run in runs] == [b"Sent 1 note to origin.\n"] * 10
    people[0].agent("fetch")
    assert people[0].kinds("big.py") == "A" * 10


def test_only_valid_records_about_the_commit_itself_are_sent(team):
    ann = team.member("ann")
    commit, private = noted_commit(ann, "cart"), "5" * 40
    good = record(commit, "cart.py", 0)
    annotate(ann, commit, f"{good}{record(private, 'secret.py', 0)}my secret remark\n")
    ann.git("push", "-q")
    ann.agent("push")
    assert team.host.note(commit) == [json.loads(good)]
    assert b"secret" not in every_object(team.host)


@pytest.mark.parametrize("fetched", [False, True])
@pytest.mark.parametrize("accident", [("-d", REF), (REF, f"{REF}^")])
def test_a_remote_that_lost_notes_gets_them_again(team, accident, fetched):
    ann = team.member("ann")
    commits = {published(ann, "cart"), published(ann, "tax")}
    team.host.git("update-ref", *accident)
    if fetched:
        ann.agent("fetch")
    ann.agent("push")
    assert noted(team.host) == commits


@pytest.mark.parametrize("option", [(), ("--push",)])
def test_a_new_address_learns_nothing_of_the_old_ones_commits(team, option):
    ann, elsewhere = team.member("ann"), team.fork()
    public = published(ann, "cart")
    ann.git("switch", "-qc", "inside")
    ann.git("config", "push.default", "current")
    published(ann, "secret_plan")
    ann.git("remote", "set-url", *option, "origin", str(elsewhere.path))
    ann.git("push", "-q", "origin", "main")
    ann.agent("push")
    assert noted(elsewhere) == {public} and b"secret_plan" not in every_object(elsewhere)


def test_fetched_notes_are_forwarded_only_for_commits_that_the_other_remote_has(team):
    fork, ann = team.fork(), team.member("ann")
    shared, _ = published(ann, "cart"), published(ann, "tax")
    bob = team.member("bob")
    bob.git("remote", "add", "fork", str(fork.path))
    bob.git("push", "-q", "fork", "main~:main")
    bob.agent("fetch")
    bob.agent("push", "fork")
    assert noted(fork) == {shared}


def test_a_shallow_clone_shares_and_claims_nothing_false(team):
    ann = team.member("ann")
    commits = {published(ann, name) for name in ("old", "edge", "new")}
    bob = team.member("bob", "--depth=2", share=True)
    assert (bob.kinds("old.py"), bob.kinds("new.py")) == ("???", "AAA")
    commits.add(published(bob, "mine"))
    assert noted(team.host) == commits


def test_bad_remote_lines_hide_nothing_and_are_kept(team, monkeypatch):
    monkeypatch.setattr("agent_git.notes.format.MAX_RECORD_BYTES", 5000)
    ann = team.member("ann")
    commit = published(ann, "cart")
    later = record(commit, "cart.py", 1).replace('"format":1', '"format":99')
    huge = record(commit, "cart.py", 1, agent="x").replace("{", "{" + " " * 5000, 1)
    bad = ["{broken", "[" * 4000, "null", later.strip(), huge.strip(), '{"files": 3}']
    annotate(team.host, commit, "\n".join([*bad, record(commit, "cart.py", 0)]))
    bob = team.member("bob")
    bob.agent("fetch")
    assert bob.kinds("cart.py") == "A??"
    annotate(bob, commit, record(commit, "cart.py", 2))
    bob.agent("push")
    assert set(bad) < set(team.host.git("notes", f"--ref={REF}", "show", commit).split("\n"))


def test_a_remote_ref_that_holds_no_notes_hides_nothing(team):
    ann = team.member("ann")
    noted_commit(ann, "cart")
    team.host.git("update-ref", REF, "main:README")
    ann.agent("fetch")
    assert ann.kinds("cart.py") == "AAA"


def test_a_push_reads_no_more_notes_than_have_changed(team, monkeypatch):
    ann = team.member("ann")
    many = {f"{n * 7919:040x}"[::-1]: b"{}\n" for n in range(1, 2000)}
    git_notes.commit(GitRepo(locate(str(team.host.path))), REF, None, many)
    ann.agent("fetch")
    published(ann, "cart")
    output, lines = [], GitRepo.lines

    def spy(*args, **options):
        output.extend(found := lines(*args, **options))
        return found

    monkeypatch.setattr(GitRepo, "lines", spy)
    assert published(ann, "tax") in noted(team.host)
    assert 0 < len(output) < 100


def test_errors_name_their_cause(team):
    ann = team.member("ann")
    ann.git("remote", "add", "gone", str(team.folder / "nowhere"))
    for words, cause in (("push typo", "no such remote: typo"), ("fetch gone", "nowhere")):
        done = ann.run("git-agent", *words.split(), check=False)
        assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1
