"""Notes go only for commits that the remote has accepted, and in their final form."""

import json
import time

import psutil
import pytest

from tests.scratch import eventually, function
from tests.sharing.team import REF, annotate, every_object, noted, noted_commit, record, script
from tests.sharing.test_hooks import agent_commit


def wait_for_senders(repo):
    def is_sender(process):
        command = process.info["cmdline"] or ()
        return "agent_git.triggers.sender" in command and process.info["cwd"] == str(repo.path)

    assert eventually(lambda: not any(map(is_sender, psutil.process_iter(["cmdline", "cwd"]))))


def kinds_on(host, commit):
    """The kinds in the records of a note that no other supersedes."""
    records = host.note(commit)
    old = {name for each in records for name in each["metadata"]["dev.agent-git"]["supersedes"]}
    files = (file for each in records if each["id"] not in old for file in each["files"])
    return {found["contributor"]["type"] for file in files for found in file["conversations"]}


@pytest.mark.parametrize("route", ["branch", "tag", "url", "other ref", "shallow", "pre-push only"])
def test_each_route_sends_notes_only_once_the_push_is_accepted(team, route):
    ann = team.member("ann", *(["--depth=1"] if route == "shallow" else []), share=True)
    commit = agent_commit(ann, "layoffs")
    if route == "pre-push only":
        (ann.path / ".git/hooks/reference-transaction").write_text("#!/bin/sh\n")
    ann.git("tag", "-am", "Release", "v1")
    words = {
        "tag": ["origin", "v1"],
        "url": [f"{team.host.path}/", "main"],
        "other ref": ["origin", "HEAD:refs/review/7"],
        "shallow": ["origin", "HEAD:refs/heads/topic"],
    }.get(route, ["origin", "main"])
    script(team.host.path / "hooks/update", "case $1 in refs/notes/*) ;; *) exit 1 ;; esac")
    assert ann.run("git", "push", "-q", *words, check=False).returncode
    wait_for_senders(ann)
    assert not noted(team.host)

    script(team.host.path / "hooks/update", "sleep 0.3")
    assert ann.run("git", "push", "-q", *words).stderr == ""
    if route != "branch":
        wait_for_senders(ann)
    assert noted(team.host) == {commit}


def test_a_url_that_is_no_named_remote_gets_nothing(team):
    ann, other = team.member("ann", share=True), team.fork()
    agent_commit(ann, "cart")
    ann.git("push", "-q", str(other.path), "main")
    wait_for_senders(ann)
    assert not noted(other)


def test_of_several_branches_only_the_accepted_ones_share_and_in_one_go(team):
    ann = team.member("ann", share=True)
    ann.git("branch", "a-no-news")
    commits = {}
    for name in ("b", "c", "refused"):
        ann.git("switch", "-qc", name, "main")
        commits[name] = agent_commit(ann, f"file_{name}")
    script(team.host.path / "hooks/update", '[ "$1" != refs/heads/refused ]')
    connections = team.count_connections(ann)
    assert ann.run("git", "push", "-q", "--all", check=False).returncode
    assert noted(team.host) == {commits["b"], commits["c"]}
    assert connections() == 4  # git's, two to ask what was accepted, and one to send


def test_a_push_without_its_pre_push_hook_carries_notes_too(team):
    ann = team.member("ann", share=True)
    commit = agent_commit(ann, "cart")
    ann.git("push", "-q", "--no-verify")
    assert noted(team.host) == {commit}


@pytest.mark.parametrize("logged", ["before it runs", "only afterwards"])
def test_a_command_that_writes_commits_and_pushes(team, logged):
    ann = team.member("ann")
    ann.agent("install", "--share", "origin")
    ann.claude.prompt("Ship it")
    command = (
        f"cat >a.py <<'END'\n{function('a')}END\ngit add -A && git commit -qm a && git push -q"
    )
    earlier = ann.claude.log.read_text()
    ann.claude.call("Bash", {"command": command}, {"stdout": "", "stderr": ""})
    whole = ann.claude.log.read_text()
    is_early = logged == "before it runs"
    ann.claude.log.write_text("".join(whole.splitlines(True)[:-1]) if is_early else earlier)
    ann.run("sh", "-c", command, **({} if is_early else {"AI_AGENT": "some-agent"}))
    commit = ann.git("rev-parse", "HEAD")
    assert "ai" not in kinds_on(team.host, commit)
    time.sleep(0.7)  # the agent takes a moment, and the sender has looked by then
    ann.claude.log.write_text(whole)
    wait_for_senders(ann)
    assert kinds_on(team.host, commit) == {"ai"}


def test_a_note_that_late_evidence_revises_is_sent_by_the_next_command(team):
    ann = team.member("ann", share=True)
    ann.claude.write("a.py", function("a"))
    log = ann.claude.log.rename(ann.home / "late")
    commit = ann.commit()
    ann.git("push", "-q")
    assert kinds_on(team.host, commit) == {"human"}
    log.rename(ann.claude.log)
    ann.git("agent", "stats")
    wait_for_senders(ann)
    assert kinds_on(team.host, commit) == {"ai"}


@pytest.mark.parametrize("ref", ["main", "main:refs/tags/v1"])
def test_a_servers_rule_for_messages(team, ref):
    ann = team.member("ann", share=True)
    rule = "git log -1 --format=%s $3 | grep -Eq '{}' || {{ echo 'Name a ticket' >&2; exit 1; }}"
    script(team.host.path / "hooks/update", rule.format("^(feat|chore): "))
    ann.write("a.py", function("a"))
    first = ann.commit("feat: add a")
    ann.git("push", "-q")
    assert noted(team.host) == {first}

    script(team.host.path / "hooks/update", rule.format("^SHOP-[0-9]+ "))
    ann.write("b.py", function("b"))
    second = ann.commit("SHOP-1 Add b")
    said = ann.run("git", "push", "-q", "origin", ref).stderr
    wait_for_senders(ann)
    said += ann.run("git", "agent", "stats").stderr
    assert said.count("Name a ticket") == 1 and "agent.notesMessage" in said
    ann.git("config", "agent.notesMessage", "SHOP-2 Notes\n\nEND\nSigned-off-by: Ann")
    ann.agent("push")
    assert noted(team.host) == {first, second}
    assert team.host.git("log", "-1", "--format=%B", REF).endswith("END\nSigned-off-by: Ann")


def test_a_stored_note_that_names_a_cloud_account_is_sent_without_it(team):
    ann = team.member("ann")
    commit = noted_commit(ann, "cart")
    stored = json.loads(record(commit, "cart.py", 0))
    model = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123"
    stored["files"][0]["conversations"][0]["contributor"]["model_id"] = model
    annotate(ann, commit, json.dumps(stored))
    ann.git("push", "-q")
    assert "Sent 1 note" in ann.agent("push")
    assert "Nothing to send" in ann.agent("push")
    assert kinds_on(team.host, commit) == {"ai"} and b"123456789012" not in every_object(team.host)
