"""Retention at each commit: the command and the notes."""

import random

import pytest

from agent_git.cli.main import run
from tests.scratch import function

REF = "agent-git-retention"


def totals(repo, *args):
    commits = repo.json("retention", *args)["commits"]
    return [(c["lines_retained"], c["total_lines_checked"]) for c in commits]


def noted(repo, revision="HEAD"):
    [note] = repo.note(revision, REF)
    assert note["commit"] == repo.git("rev-parse", revision)
    return note["lines_retained"], note["total_lines_checked"]


def test_losses_are_split_by_cause_and_a_revert_undoes_them(plain_repo):
    repo = plain_repo
    repo.claude.write("a.py", function("a", 5))
    repo.claude.write("b.py", function("b", 3))
    repo.claude.write("poetry.lock", function("locked", 9))
    repo.commit()
    repo.replace("a.py", "a_value_0 = compute_a(step=0)", "pass")
    repo.claude.edit("a.py", "a_value_3 = compute_a(step=3)", "return something_else()")
    repo.commit()
    repo.git("rm", "-q", "b.py")
    repo.commit()
    answer = repo.json("retention")
    assert totals(repo) == [(8, 8), (7, 9), (4, 9)]
    assert answer["survival"][0]["lost"] == {"person": 1, "agent": 1, "file_deleted": 3}
    repo.git("revert", "HEAD")
    answer = repo.json("retention")
    assert totals(repo)[-1] == (7, 9)
    assert answer["survival"][0]["lost"] == {"person": 1, "agent": 1, "file_deleted": 0}
    assert not repo.git("for-each-ref", "refs/notes")  # we are not installed


def test_a_rename_move_or_reformat_loses_nothing_and_a_look_alike_keeps_nothing(plain_repo):
    repo = plain_repo
    repo.write("twin.py", function("b", 4))
    repo.commit()
    repo.claude.write("a.py", function("a", 12) + function("b", 4) + function("c", 4))
    repo.commit()
    repo.replace("a.py", function("b", 4), "")
    repo.commit()
    repo.git("mv", "a.py", "renamed.py")
    repo.commit()
    repo.replace("renamed.py", function("c", 4), "")
    repo.write("moved.py", function("c", 4).replace("    ", "\t"))
    repo.commit()
    assert totals(repo) == [(0, 0), (20, 20), *[(16, 20)] * 3]
    assert totals(repo, "--", "renamed.py")[-1] == (16, 20)
    assert totals(repo, "--", "moved.py")[-1] == (4, 4)
    assert totals(repo, "HEAD~1", "--", "twin.py")[-1] == (0, 0)


def test_lines_arrive_through_a_merge_and_their_clock_starts_there(plain_repo):
    repo = plain_repo
    repo.claude.write("base.py", function("base", 4))
    repo.commit()
    repo.git("switch", "-qc", "side")
    repo.claude.write("a.py", function("a", 5))
    written = repo.commit()
    repo.replace("a.py", "    a_value_0 = compute_a(step=0)\n", "")
    repo.claude.edit("base.py", "    base_value_0 = compute_base(step=0)\n", "")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.clock.tick(10 * 86400)
    repo.git("merge", "--no-ff", "side")
    repo.clock.tick(2 * 86400)
    repo.commit()
    assert totals(repo) == [(4, 4), (7, 9), (7, 9)]
    assert repo.json("retention")["commits"][1]["lost"]["agent"] == 1
    assert totals(repo, "--of", written) == [(4, 5), (4, 5)]
    answer = repo.json("retention", "--of", written)
    assert [age["survival"] for age in answer["survival"][0]["ages"]] == [1, None, None, None]
    assert answer["lost_before_merge"] == 1
    text = repo.agent("retention", "--by", "model")
    assert "claude-opus-4-6" in text and "100.0% (8)" in text and "too young" in text
    assert "█" in repo.agent("retention")


def test_hooks_keep_the_notes_right(repo, tmp_path):
    repo.write("mine.py", function("mine", 2))
    repo.commit()
    repo.claude.write("a.py", function("a", 5))
    first = repo.commit()
    repo.claude.write("b.py", function("b", 3))
    repo.commit()
    assert (noted(repo, first), noted(repo)) == ((5, 5), (8, 8))
    assert [group["kind"] for group in repo.json("retention")["survival"]] == ["ai", "human"]

    repo.git("rebase", "--onto", f"{first}~1", first)
    assert noted(repo) == (3, 3)

    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "other"))
    repo.git("-C", str(tmp_path / "other"), "rm", "-q", "b.py")
    repo.git("-C", str(tmp_path / "other"), "commit", "-qm", "Drop")
    other = repo.git("-C", str(tmp_path / "other"), "rev-parse", "HEAD")
    assert noted(repo, other) == (0, 3)

    repo.agent("mark", "ai", "mine.py")
    assert (noted(repo), noted(repo, other)) == ((5, 5), (2, 5))

    tip = repo.git("rev-parse", f"refs/notes/{REF}")
    (repo.path / ".git/agent-git/index.db").unlink()
    answer = totals(repo)
    assert repo.git("rev-parse", f"refs/notes/{REF}") == tip
    repo.git("update-ref", "-d", f"refs/notes/{REF}")
    assert totals(repo) == answer
    assert noted(repo) == (5, 5)

    repo.write(".gitattributes", "mine.py linguist-generated\n")
    repo.commit()
    assert noted(repo) == totals(repo)[-1] == (3, 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["nope"], "bad revision"), (["--by", "x"], "--by takes"), (["HEAD~", "--of", "@"], "not in")],
)
def test_mistakes_are_named(plain_repo, monkeypatch, capsys, words, cause):
    plain_repo.commit()
    plain_repo.commit()
    monkeypatch.chdir(plain_repo.path)
    assert run(["retention", *words]) == 1
    assert cause in capsys.readouterr().err


def _change(repo, chance, name, serial):
    old = repo.read(name).splitlines(True) if (repo.path / name).exists() else []
    start = chance.randint(0, len(old))
    old[start : start + chance.randint(0, 3)] = [function(f"f{serial}", chance.randint(1, 5))]
    (repo.claude.write if chance.random() < 0.6 else repo.write)(name, "".join(old))


@pytest.mark.parametrize("seed", range(3))
def test_retained_lines_are_blames_ai_lines_at_every_commit(plain_repo, seed):
    repo, chance = plain_repo, random.Random(seed)
    for serial in range(8):
        files = repo.git("ls-files").split()
        action = chance.choice(["edit", "edit", "merge", "rename", "delete", "revert"])
        name = chance.choice(files) if files else "first.py"
        if action == "merge" and files:
            repo.git("switch", "-qc", f"side{serial}")
            for turn in "ab":
                _change(repo, chance, name, f"{serial}{turn}")
                repo.commit()
            repo.git("switch", "-q", "main")
            _change(repo, chance, f"new{serial}.py", serial)
            repo.commit()
            repo.git("merge", f"side{serial}")
            continue
        if action == "revert" and serial > 1:
            repo.git("revert", "--no-commit", "-m1", "HEAD")
            repo.git("commit", "--allow-empty", "--no-edit")
            continue
        if action == "rename" and files:
            repo.git("mv", name, f"renamed{serial}.py")
        elif action == "delete" and len(files) > 1:
            repo.git("rm", "-q", name)
        else:
            _change(repo, chance, name, serial)
        repo.commit()
    repo.agent("backfill")
    commits = repo.json("retention")["commits"]
    assert commits[-1]["total_lines_checked"]
    for row in commits:
        names = repo.git("ls-tree", "--name-only", row["commit"]).split()
        blamed = sum(repo.kinds(name, row["commit"]).count("A") for name in names)
        assert row["lines_retained"] == blamed
        assert repo.note(row["commit"], REF) == [{"format": 1} | row]


def test_authors_are_named_as_in_stats(repo):
    repo.write(".mailmap", "Proper Name <dev@example.com>\n")
    repo.commit()
    groups = [row["group"] for row in repo.json("retention", "--by", "author")["survival"]]
    assert groups == list(repo.json("stats", "--by", "author")["by_author"]) == ["Proper Name"]
