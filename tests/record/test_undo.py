"""`mark` says what it changed, and `mark --undo` returns lines to what the evidence says."""

import pytest

from tests.scratch import function, lines


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.commit("Start")
    quiet_repo.claude.write("a.py", function("a"))
    quiet_repo.append("a.py", lines("typed_by_hand = True"))
    quiet_repo.commit()
    return quiet_repo


def test_marking_says_what_changed_and_how_to_take_it_back(repo):
    before = repo.json("blame", "a.py")
    changed, hint = repo.agent("mark", "human", "a.py").splitlines()
    assert changed == "a.py: 4 lines marked human; before: 3 ai, 1 human"
    assert repo.kinds("a.py") == "HHHH"
    repo.claude.log.unlink()
    said = repo.run("sh", "-c", hint.partition(": ")[2]).stdout
    assert said == "a.py: 4 lines no longer marked; now 3 ai, 1 human\n"
    assert repo.json("blame", "a.py") == before
    assert "nothing changed" in repo.agent("mark", "--undo", "a.py")
    repo.agent("mark", "human", "a.py")
    repo.agent("mark", "--undo", "a.py:2")
    assert repo.kinds("a.py") == "HAHH" and repo.json("stats")["added"]["ai"] == 1


@pytest.mark.parametrize("machine", ["own", "teammate's"])
def test_a_correction_that_came_through_a_rewrite(repo, tmp_path, machine):
    repo.agent("mark", "human", "a.py:1-2")
    repo.git("commit", "--amend", "-m", "Reworded")
    assert repo.kinds("a.py") == "HHAH"
    if machine != "own":
        repo = repo.clone(tmp_path / "clone", home=tmp_path / "other-home")
        repo.agent("install")
    repo.agent("mark", "--undo", "a.py")
    assert repo.kinds("a.py") == "AAAH"
    repo.agent("backfill")
    repo.git("commit", "--amend", "-m", "Reworded again")
    assert repo.kinds("a.py") == "AAAH"
    assert repo.kinds("a.py", "HEAD@{1}") == "AAAH"


def test_an_undo_reaches_teammates(team):
    ann, bob = team.member("ann", share=True), team.member("bob", share=True)
    ann.claude.write("a.py", function("a"))
    ann.commit()
    ann.agent("mark", "human", "a.py")
    ann.git("push", "-q")
    bob.git("pull", "-q")
    bob.agent("mark", "--undo", "a.py")
    bob.agent("push")
    ann.git("fetch", "-q")
    assert ann.kinds("a.py") == "AAA"
