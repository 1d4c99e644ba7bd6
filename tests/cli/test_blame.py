import os
import pty
import re
import subprocess

import pytest

from tests.scratch import function


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.claude.write("src/app.py", function("agent"))
    quiet_repo.append("src/app.py", "mine = '\x1b[2J'\n")
    quiet_repo.commit()
    return quiet_repo


def test_rows_blocks_and_footer(repo):
    commit = repo.git("rev-parse", "--short=8", "HEAD")
    rows = repo.git("agent-blame", "app.py", cwd="src").split("\n")
    assert rows[0] == f"{commit} Dev 2026-03-01 ai      opus-4-6 1) def agent_handler(request):"
    assert rows[3].endswith(r"human            4) mine = '\x1b[2J'")
    assert rows[-1] == "4 lines: 3 ai (75.0%), 1 human (25.0%)"
    assert " 1-3) def agent_handler" in repo.agent("blame", "--blocks", "src/app.py")


@pytest.mark.parametrize(
    "words",
    [
        "-L 2,3 src/app.py",
        "-L2,+2 HEAD src/app.py",
        "src/app.py HEAD -L 2,3",
        "-wL2,3 -- src/app.py",
    ],
)
def test_arguments_as_git_blame_takes_them(repo, words):
    assert [line["line"] for line in repo.json("blame", *words.split())["lines"]] == [2, 3]


def test_uncommitted_and_untracked_lines(repo):
    repo.claude.write("new.py", function("new"))
    repo.append("src/app.py", "more = 1\n")
    assert repo.json("blame", "src/app.py")["lines"][-1]["commit"] is None
    assert (repo.kinds("new.py"), repo.kinds("src/app.py")) == ("AAA", "AAAHH")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("nothing.py", "no such file"),
        ("nonsense -- src/app.py", "bad revision"),
        ("HEAD -- nothing.py", "no such path"),
        ("../outside.py", "outside the repository"),
        ("-L 90,99 src/app.py", "has only 4 lines"),
        ("src", "src"),
        ("", "usage"),
    ],
)
def test_a_mistake_gets_one_line(repo, words, cause):
    done = repo.run("git", "agent-blame", *words.split(), check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_outside_a_repository(repo):
    done = repo.run("git", "agent-blame", "x", cwd=repo.home, check=False)
    assert done.returncode == 1
    assert "not a git repository" in done.stderr


def test_a_closed_pipe_is_no_error(repo):
    repo.write("long.txt", "line\n" * 9000)
    done = repo.run("sh", "-c", "git agent-blame long.txt | head -n 1")
    assert (done.stdout.count("\n"), done.stderr) == (1, "")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colour_and_the_pager(repo, no_colour):
    ours, theirs = pty.openpty()
    env = os.environ | {"GIT_PAGER": "sed s/^/paged/", "NO_COLOR": no_colour}
    subprocess.run(["git", "agent-blame", "src/app.py"], cwd=repo.path, env=env, stdout=theirs)
    shown = os.read(ours, 9999)
    assert shown.startswith(b"paged")
    assert (b"\x1b[" in shown) == (not no_colour)


def test_a_missing_pager_loses_no_output(repo):
    ours, theirs = pty.openpty()
    env = os.environ | {"GIT_PAGER": "no-such-pager"}
    subprocess.run(["git", "agent-blame", "src/app.py"], cwd=repo.path, env=env, stdout=theirs)
    os.write(theirs, b"end")
    assert b"agent_handler" in os.read(ours, 9999)


@pytest.mark.parametrize("typed", ["3,2", "3,-2", "2,+2", ",2", "3", "3,", "3,9", "9,10", "0,2"])
def test_an_untracked_file_takes_the_ranges_of_a_tracked_one(repo, typed):
    repo.write("copy.py", repo.read("src/app.py"))
    runs = [
        repo.run("git", "agent-blame", "-L", typed, name, check=False)
        for name in ("src/app.py", "copy.py")
    ]
    tracked, untracked = ((r.returncode, re.findall(r" (\d)\) ", r.stdout)) for r in runs)
    assert tracked == untracked
