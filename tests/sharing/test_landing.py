"""A host merges a pull request, and leaves the notes on commits that never landed."""

import os
import shutil
from pathlib import Path

import pytest

from tests.scratch import function
from tests.sharing.team import REF, annotate, noted, record, script

HEAD = "refs/pull/7/head"
SHARED_LINE = "    log.info('handling the request', extra=context)\n"


def propose(team, origin=None, subjects=("Add a cart", "Add tax"), **env):
    """Two commits by an agent and a person, pushed with their notes."""
    ann = team.member("ann", share=True, origin=origin)
    ann.git("switch", "-qc", "topic")
    ann.claude.write("cart.py", function("cart") + SHARED_LINE)
    ann.commit(subjects[0], **env)
    ann.write("cart.py", function("mine", 2) + ann.read("cart.py"))
    ann.claude.write("tax.py", function("tax"))
    ann.commit(subjects[1], **env)
    ann.git("push", "-q", "origin", "topic")
    ann.git("push", "-q", "--no-verify", str(team.host.path), f"topic:{HEAD}")
    return ann


def merge(team, how, author="ann <ann@users.example.com>"):
    """Land it after someone else's commit, and delete the branch."""
    host = team.member("host")
    host.git("fetch", "-q", "origin", f"{HEAD}:topic")
    host.write("other.py", function("other") + SHARED_LINE)
    host.commit("Unrelated")
    if how == "rebase":
        host.git("cherry-pick", "main..topic")
    elif how == "merge":
        host.git("merge", "-q", "--no-ff", "topic")
    else:
        host.git("merge", "-q", "--squash", "topic")
        host.commit("Cart (#7)", f"--author={author}")
    host.git("push", "-q")
    team.host.git("update-ref", "-d", "refs/heads/topic")
    return host.git("rev-parse", "HEAD")


def kinds(repo):
    return [repo.kinds(name) for name in ("cart.py", "tax.py", "other.py")]


RIGHT = ["HHAAAA", "AAA", "????"]


def test_rebased_commits_that_share_a_second_and_a_subject(team):
    propose(team, subjects=("Work", "Work"), GIT_AUTHOR_DATE="2026-03-01T00:00:00Z")
    last = merge(team, "rebase")
    ci = team.member("ci")
    ci.agent("landed", last, "--head", HEAD)
    assert kinds(ci) == RIGHT
    assert noted(team.host) >= {last, ci.git("rev-parse", f"{last}~")}


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_a_forks_pull_request_keeps_its_verdicts(team, how):
    fork = team.fork()
    propose(team, fork)
    last = merge(team, how)
    other = team.host.git("rev-parse", ":/^Unrelated")
    fork.git("fetch", "-q", str(team.host.path), "main:main")
    annotate(fork, other, record(other, "other.py", 0, 1, 2))  # not the fork's to say
    ci = team.member("ci")
    summary = team.folder / "summary.md"
    ci.agent("landed", last, "--head", HEAD, "--fork", fork.path, "--summary", summary)
    assert "claude-code" in summary.read_text()
    assert other not in noted(team.host)
    reader = team.member("reader")
    reader.agent("fetch")
    assert kinds(reader) == RIGHT
    tip = team.host.git("rev-parse", REF)
    ci.agent("landed", last, "--head", HEAD, "--fork", team.folder / "deleted.git")
    assert team.host.git("rev-parse", REF) == tip


@pytest.mark.parametrize("how", ["squash", "rebase", "merge"])
def test_backfill_pairs_by_content_among_unrelated_commits(team, how):
    propose(team)
    start = team.host.git("rev-parse", "main")
    merge(team, how, author="Someone Else <else@example.com>")
    ci = team.member("ci")
    ci.git("fetch", "-q", "origin", f"{HEAD}:pr")
    ci.agent("fetch")
    ci.agent("backfill", f"{start}..main", "--from", f"{start}..pr")
    assert kinds(ci) == RIGHT


def test_the_authors_pull_repairs_a_squash_and_their_push_shares_it(team):
    ann = propose(team)
    ann.git("switch", "-q", "main")
    ann.git("branch", "-D", "topic")
    squashed = merge(team, "squash")
    ann.git("pull", "-q", "--prune")
    assert ann.note(squashed)
    assert kinds(ann)[1:] == RIGHT[1:] and ann.kinds("cart.py").endswith("AAAA")
    ann.git("push", "-q")
    assert squashed in noted(team.host)


def test_a_commit_that_only_repeats_one_line_takes_no_verdict(team):
    propose(team)
    start, host = team.host.git("rev-parse", "main"), team.member("host")
    host.write("stray.py", SHARED_LINE)
    host.commit("Stray")
    host.git("merge", "-q", "--squash", "origin/topic")
    host.append("tax.py", function("review", 2))
    host.commit("Cart, with changes")
    host.agent("fetch")
    host.agent("backfill", f"{start}..main", "--from", f"{start}..origin/topic")
    assert [host.kinds(f"{name}.py") for name in ("stray", "cart", "tax")] == [
        "?",
        "HHAAAA",
        "AAA??",
    ]


def test_the_actions_script_against_a_stand_in_for_the_api(team, monkeypatch):
    propose(team)
    start, last = team.host.git("rev-parse", "main"), merge(team, "squash")
    tools = team.folder / "agent-git" / "bin"
    tools.mkdir(parents=True)
    script(tools / "gh", f'case $2 in */{last}/pulls) printf "7\\t\\n" ;; esac')
    (tools / "git-agent").symlink_to(shutil.which("git-agent"))
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    text = (Path(__file__).parents[2] / "action.yml").read_text().rpartition("run: |")[2]
    assert "${{" not in text
    event = {"BEFORE": start, "AFTER": last, "RUNNER_TEMP": str(team.folder)}
    team.member("ci").run("bash", "-eo", "pipefail", "-c", text, **event)
    assert last in noted(team.host)
