"""`blame --contents`: a text that stands for the working file."""

import json

import pytest

from tests.scratch import LETTERS, function

AGENTS, MINE = function("agent"), function("mine", 2)


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.claude.write("a.py", AGENTS)
    quiet_repo.append("a.py", MINE)
    quiet_repo.commit()
    return quiet_repo


def kinds(repo, text, *words):
    repo.write("../buffer", text)
    lines = repo.json("blame", "--contents", "../buffer", *words)["lines"]
    return "".join(LETTERS[line["kind"]] for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        "typed = 1\n" + AGENTS + MINE,
        MINE + AGENTS,
        AGENTS + MINE + function("later"),
        (AGENTS + function("later")).replace("\n", "\r\n"),
        AGENTS.replace("step=1", "step=2") + "last = True",
        "",
    ],
)
def test_it_gives_what_saving_the_text_would(repo, text):
    repo.claude.append("a.py", function("later"))
    repo.write("../buffer", text)
    on_disk, unsaved = repo.read("a.py"), repo.json("blame", "--contents", "../buffer", "a.py")
    assert repo.read("a.py") == on_disk
    repo.write("a.py", text)
    assert unsaved == repo.json("blame", "a.py")


def test_standard_input_and_ranges(repo):
    words = ("git", "agent-blame", "--json", "--contents", "-", "-L1,2", "a.py")
    first, second = json.loads(repo.run(*words, stdin="typed = 1\n" + AGENTS).stdout)["lines"]
    assert (first["kind"], first["commit"], second["kind"]) == ("human", None, "ai")


def test_files_that_git_or_the_disk_lacks(repo):
    repo.claude.write("new.py", function("new"))
    assert kinds(repo, "typed = 1\n" + function("new"), "new.py") == "HAAA"
    assert kinds(repo, "typed = 1\n", "never-saved.py") == "H"
    (repo.path / "a.py").unlink()
    assert kinds(repo, AGENTS + "typed = 1\n", "a.py") == "AAAH"


def test_a_missing_file_of_contents_is_named(repo):
    done = repo.run("git", "agent-blame", "--contents", "absent", "a.py", check=False)
    assert done.returncode == 1 and "absent: No such file" in done.stderr
