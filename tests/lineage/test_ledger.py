"""A long history is followed only as far back as a question needs."""

import sqlite3
from contextlib import closing

import pytest

from tests.scratch import function


@pytest.fixture
def repo(plain_repo):
    script = ""
    for number in range(300):
        who = f"Dev <dev@example.com> {plain_repo.clock.tick(7200)} +0000"
        script += f"commit refs/heads/main\ncommitter {who}\ndata <<END\nOld\nEND\n"
        script += f"M 100644 inline f{number % 9}\ndata <<END\nline {number}\nEND\n"
    plain_repo.git("fast-import", "--quiet", stdin=script)
    plain_repo.git("reset", "--hard")
    plain_repo.claude.append("f0", function("agent"))
    plain_repo.commit()
    plain_repo.agent("install")
    return plain_repo


def followed(repo):
    with closing(sqlite3.connect(repo.path / ".git/agent-git/index.db")) as index:
        return index.execute("SELECT COUNT(*) FROM nodes").fetchone()[0]


def test_install_and_blame_leave_old_history_alone(repo):
    assert (repo.kinds("f0"), repo.kinds("f0", "HEAD~290")) == ("?AAA", "?")
    assert len(repo.git("notes", "--ref=agent-git", "list").split("\n")) == 1
    assert followed(repo) < 110


def test_answers_do_not_depend_on_how_much_was_followed(repo):
    assert len(repo.json("show", "HEAD~250")["files"][0]["lines"]) == 1
    repo.agent("mark", "human", "--rev", "HEAD~290", "f0")
    assert repo.json("stats")["added"] == {"ai": 3, "mixed": 0, "human": 1, "unknown": 299}
    commits = repo.json("retention")["commits"]
    assert (len(commits), commits[-1]["lines_retained"]) == (301, 3)
    assert (repo.kinds("f0"), repo.kinds("f0", "HEAD~290")) == ("?AAA", "H")
