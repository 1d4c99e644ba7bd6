"""Hooks fetch no objects, commands fetch in batches, and being offline loses no commit."""

import pytest

from tests.scratch import function, lines
from tests.sharing.team import REF, annotate, noted, record

FILTERS = ["--filter=blob:none", "--filter=tree:0"]


@pytest.fixture
def ann(team):
    team.host.git("config", "uploadpack.allowFilter", "true")
    team.host.git("config", "uploadpack.allowAnySHA1InWant", "true")
    ann = team.member("ann")
    ann.write("src/app.py", function("start"))
    ann.commit()
    return ann


def publish(ann, name, count):
    """Push commits that each add one agent's line to one file, with their notes."""
    for number in range(count):
        ann.claude.append("src/app.py", lines(f"{name}_setting_{number} = load({number})"))
        ann.commit(f"{name} {number}")
    ann.agent("backfill")
    ann.git("push", "-q")
    ann.agent("push")


class Fetches:
    def __init__(self, repo):
        self.trace = repo.home / "trace"
        self._repo = repo

    def of(self, *args):
        """Run a git command, and count the fetches that it and our hooks made."""
        self.trace.write_text("")
        self.done = self._repo.run("git", *args, GIT_TRACE=str(self.trace))
        return self.trace.read_text().count("built-in: git upload-pack")


def go_offline(team):
    return team.host.path.rename(team.folder / "unreachable")


@pytest.mark.parametrize("option", FILTERS)
def test_hooks_fetch_nothing_and_commands_a_few_batches(team, ann, option):
    publish(ann, "old", 12)
    bob, plain = team.member("bob", option), team.member("plain", option)
    fetches = Fetches(bob)
    assert 0 < fetches.of("agent", "install", "--share", "origin") <= 4
    ann.git("mv", "src/app.py", "src/shop.py")
    ann.commit("Rename")
    ann.git("mv", "src/shop.py", "src/app.py")
    ann.commit("Rename back")
    publish(ann, "new", 12)
    assert fetches.of("pull", "-q") == Fetches(plain).of("pull", "-q")
    bob.claude.append("src/app.py", function("bobs"))
    assert fetches.of("commit", "-qam", "Bob's") == 0
    assert "3 of 3 new lines" in fetches.done.stderr
    assert fetches.of("agent", "status") == 0
    assert fetches.of("agent-blame", "src/app.py") <= 5
    assert fetches.of("agent", "stats") == 0 and not fetches.done.stderr
    assert bob.kinds("src/app.py") == "???" + "A" * 27
    assert bob.json("retention")["commits"][-1]["lines_retained"] == 27
    bob.commit()
    assert bob.note(ref="agent-git-retention")[0]["lines_retained"] == 27


@pytest.mark.parametrize("option", FILTERS)
def test_offline_a_commit_is_recorded_and_history_ends_where_objects_do(team, ann, option):
    publish(ann, "old", 3)
    bob = team.member("bob", option, share=True)
    bob.agent("install")
    publish(ann, "new", 3)
    bob.git("pull", "-q")
    unreachable = go_offline(team)
    bob.claude.append("src/app.py", function("bobs"))
    bob.append("src/app.py", lines("typed_by_hand = True"))
    bob.commit()
    assert bob.note() and bob.kinds("src/app.py") == "?" * 9 + "AAAH"
    for command in ("blame src/app.py", "stats", "show HEAD~", "retention", "why src/app.py:1"):
        assert "the result is partial" in bob.run("git", "agent", *command.split()).stderr
    for command in ("report HEAD~3..", "report --format html", "export", "timeline", "backfill"):
        bob.git("agent", *command.split())
    assert bob.json("stats")["partial"]
    unreachable.rename(team.host.path)
    assert bob.kinds("src/app.py") == "???" + "A" * 9 + "H"
    assert not bob.json("stats")["partial"]


@pytest.mark.parametrize("option", FILTERS)
def test_installing_offline(team, ann, option):
    publish(ann, "old", 3)
    bob = team.member("bob", option)
    go_offline(team)
    bob.agent("install")
    bob.claude.append("src/app.py", function("bobs"))
    bob.commit()
    assert bob.note() and bob.kinds("src/app.py") == "??????AAA"


def test_a_sparse_clone_offline_counts_the_files_that_it_has(team, ann):
    publish(ann, "old", 3)
    bob = team.member("bob", "--filter=blob:none", "--sparse")
    go_offline(team)
    found = bob.json("stats")
    assert found["partial"] and sum(found["tree"].values()) == 1


def test_a_note_that_the_clone_lacks_is_not_overwritten(team, ann):
    publish(ann, "old", 1)
    bob = team.member("bob", "--filter=blob:none", share=True)
    publish(ann, "new", 1)
    bob.git("pull", "-q")
    commit = bob.git("rev-parse", "HEAD")
    annotate(bob, commit, record(commit, "src/app.py", 0))
    bob.git("push", "-q")
    assert commit in noted(team.host, REF) and len(team.host.note(commit)) == 2
