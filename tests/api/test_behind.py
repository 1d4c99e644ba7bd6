"""Questions that are asked while another process is recording."""

import json
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pytest

from agent_git import Repository
from tests.scratch import function

# A writer starts with the first lock, and takes the second once its changes outgrow its cache.
LOCKS = ["IMMEDIATE", "EXCLUSIVE"]


@pytest.fixture
def repo(repo):
    """One noted commit, and an edit that we have not read yet."""
    repo.claude.write("a.py", function("a"))
    repo.append("a.py", "mine = 1\n")
    repo.commit()
    repo.agent("events")
    repo.claude.append("a.py", function("unread", 2))
    return repo


@contextmanager
def writer(repo, lock):
    with closing(sqlite3.connect(repo.path / ".git/agent-git/index.db")) as index:
        index.execute(f"BEGIN {lock}")
        yield


def kinds(blame):
    return " ".join(line.kind for line in blame.lines)


@pytest.mark.parametrize("lock", LOCKS)
def test_every_reader_answers_from_what_is_there(repo, lock):
    api = Repository(repo.path, wait=0)
    with writer(repo, lock):
        blame, stats, show, status = api.blame("a.py"), api.stats(), api.show(), api.status()
        why, retention, events = api.why("a.py", 1), api.retention(), api.events()
        others = api.timeline(), api.transcript(), api.transcript_search("a")
    # The unread edit's lines must not pass for a person's.
    assert kinds(blame) == "ai ai ai human unknown unknown"
    assert (stats.added.ai, stats.added.human, len(show.files[0].lines)) == (3, 1, 4)
    assert (why.agent, retention.commits[-1].lines_retained) == ("claude-code", 3)
    assert status.ok and [event.behind for event in events.events] == [True]
    for answer in (blame, stats, show, status, why, retention, events, *others):
        assert answer.behind and "behind" in answer.warnings[0]
    after = api.blame("a.py")
    assert kinds(after) == "ai ai ai human ai ai" and not after.behind


@pytest.mark.parametrize("lock", LOCKS)
def test_a_reader_that_is_behind_writes_no_note(repo, lock):
    with repo.hooks_off():
        repo.commit()
    with writer(repo, lock):
        assert kinds(Repository(repo.path, wait=0).blame("a.py")).endswith("unknown unknown")
        assert Repository(repo.path, wait=0).stats().added.unknown == 2
    assert not repo.note()
    assert repo.kinds("a.py") == "AAAHAA"


def test_commands_say_that_they_are_behind_or_that_they_wait(repo):
    def start(*words):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(["git", "agent", *words], cwd=repo.path, text=True, **pipes)

    repo.git("remote", "add", "origin", str(repo.path))
    with writer(repo, "EXCLUSIVE"):
        waiters = [start("export"), start("report"), start("push", "--dry-run")]
        out, err = start("blame", "--json", "a.py").communicate()
        assert json.loads(out)["behind"] is True
        assert err == "agent: another process is recording, so this answer may be behind\n"
        for waiter in waiters:
            assert "waiting for another process" in waiter.stderr.readline()
            assert waiter.poll() is None
    for waiter in waiters:
        out, err = waiter.communicate()
        assert out and not err and waiter.returncode == 0
