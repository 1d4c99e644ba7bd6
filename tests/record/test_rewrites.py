"""Every rewrite, on the author's machine and in a clone that has the notes but no logs."""

import shutil

import pytest

from tests.scratch import Scratch, function, lines

BASE = function("base", 8)
FEATURE = {"app.py": "H" * 8 + "AMAH" + "AAA", "lib.py": "AAAH"}


@pytest.fixture(params=["author", "clone"])
def repo(request, tmp_path, home):
    """`feature` has three commits, and `main` has moved on since."""
    repo = Scratch.create(tmp_path / "repo", home)
    repo.agent("install")
    with repo.hooks_off():
        repo.write("app.py", BASE)
        repo.commit("Start")
        repo.git("switch", "-c", "feature")
        repo.claude.append("app.py", function("one"))
        repo.replace("app.py", "compute_one(step=0)", "compute_one(step=50)")
        repo.append("app.py", "by_hand = True\n")
        repo.commit("One")
        repo.claude.write("lib.py", function("two"))
        repo.append("lib.py", "x = 1\n")
        repo.commit("Two")
        repo.claude.append("app.py", function("three"))
        repo.commit("Three")
        repo.git("switch", "main")
        repo.write("main.txt", "upstream\n")
        repo.commit("Upstream")
        repo.git("switch", "feature")
    repo.agent("stats")
    if request.param == "clone":
        origin, repo = repo, repo.clone(tmp_path / "clone", home=tmp_path / "other-home")
        repo.git("branch", "main", "origin/main")
        repo.git("config", "user.email", "mate@example.com")
        repo.git("config", "user.name", "Mate")
        shutil.rmtree(origin.home / ".claude")
        repo.agent("install")
    return repo


def check(repo, expected=FEATURE):
    """The verdicts hold, also once the old commits and the index are gone."""
    assert {name: repo.kinds(name) for name in expected} == expected
    repo.git("checkout", "--detach")
    refs = repo.git("for-each-ref", "--format=delete %(refname)", "refs/heads", "refs/remotes")
    repo.git("update-ref", "--no-deref", "--stdin", stdin=refs + "\n")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    (repo.path / ".git/agent-git/index.db").unlink()
    assert {name: repo.kinds(name) for name in expected} == expected


def interactive(repo, script, base="main"):
    repo.git("rebase", "-i", base, GIT_SEQUENCE_EDITOR=f"perl -0pi -e '{script}'")


def test_amend(repo):
    repo.write("app.py", "# licence\n" + repo.read("app.py"))
    repo.commit("Reworded", "--amend")
    assert repo.note()
    check(repo, FEATURE | {"app.py": "H" + FEATURE["app.py"]})


@pytest.mark.parametrize("options", [["--merge"], ["--apply"], ["main", "HEAD^0"]])
def test_rebase(repo, options):
    repo.git("rebase", *options, *(["main"] if len(options) == 1 else []))
    assert all(repo.note(f"HEAD~{n}") for n in range(3))
    check(repo)


def test_fixup_squash_and_reorder(repo):
    interactive(repo, r"s/pick(.*)\n(.*)\npick(.*)/$2\npick$1\nfixup$3/")
    assert repo.git("log", "--format=%s", "main..") == "One\nTwo"
    interactive(repo, r"s/\npick/\nsquash/")
    assert repo.json("stats", "main..")["added"] == {"ai": 8, "mixed": 1, "human": 2, "unknown": 0}
    check(repo)


def test_edit(repo):
    interactive(repo, "s/pick/edit/")
    repo.write("app.py", "# licence\n" + repo.read("app.py"))
    repo.commit("One", "--amend")
    repo.git("rebase", "--continue")
    check(repo, FEATURE | {"app.py": "H" + FEATURE["app.py"]})


def conflict(repo, *command):
    repo.git("switch", "main")
    repo.write("lib.py", "upstream_setting = 2\n")
    repo.commit("Clash")
    repo.git("switch", "feature")
    assert repo.run("git", *command, check=False).returncode
    repo.write("lib.py", "upstream_setting = 2\n" + function("two") + lines("resolved()", "x = 1"))


def test_a_conflict_resolved_by_a_person(repo):
    conflict(repo, "rebase", "main")
    repo.git("add", "-A")
    repo.git("rebase", "--continue")
    check(repo, FEATURE | {"lib.py": "HAAAHH"})


def test_an_aborted_rebase(repo):
    conflict(repo, "rebase", "main")
    repo.git("rebase", "--abort")
    check(repo)


def test_a_conflicted_merge(repo):
    conflict(repo, "merge", "main")
    repo.commit("Merge")
    assert repo.json("stats", "HEAD^!")["added"] == {"ai": 0, "mixed": 0, "human": 1, "unknown": 0}
    check(repo, FEATURE | {"lib.py": "HAAAHH"})


def test_a_clean_merge_adds_nothing(repo):
    repo.git("switch", "main")
    repo.git("merge", "feature")
    assert not any(repo.json("stats", "HEAD^!")["added"].values())
    check(repo)


def test_pull_rebase(repo):
    repo.git("pull", "--rebase", ".", "main")
    check(repo)


def test_cherry_pick(repo):
    repo.git("switch", "main")
    repo.git("cherry-pick", "feature~2")
    repo.git("cherry-pick", "feature~2..feature")
    check(repo)


def test_merge_squash(repo):
    repo.git("switch", "main")
    repo.git("merge", "--squash", "feature")
    repo.commit("Squashed")
    check(repo)


def test_soft_reset_and_recommit(repo):
    repo.git("reset", "--soft", "HEAD~3")
    repo.commit("Again")
    check(repo)


def test_reset_and_split(repo):
    whole = repo.read("app.py")
    repo.git("reset", "HEAD~3")
    repo.write("app.py", whole[: whole.index("    one_value_1")])
    repo.commit("First half")
    repo.write("app.py", whole)
    repo.commit("Second half")
    check(repo)


def test_format_patch_and_am(repo):
    patches = repo.run("git", "format-patch", "--stdout", "main..").stdout
    repo.git("switch", "main")
    repo.git("am", stdin=patches)
    check(repo)


def test_revert_of_a_revert(repo):
    repo.git("revert", "--no-edit", "HEAD~1")
    repo.git("revert", "--no-edit", "HEAD")
    assert not any(repo.json("stats", "HEAD~2..")["added"].values())
    check(repo)


@pytest.mark.parametrize("same_author_date", [True, False])
def test_plumbing(repo, same_author_date):
    tip = repo.git("rev-parse", "feature~3")
    for old in repo.git("rev-list", "--reverse", "main..").split():
        name, email, date, subject = repo.git("log", "-1", "--format=%an|%ae|%ai|%s", old).split(
            "|"
        )
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        kept = author if same_author_date else {}
        tip = repo.git("commit-tree", "-p", tip, "-m", subject, f"{old}^{{tree}}", **kept)
    repo.git("update-ref", "refs/heads/feature", tip)
    check(repo)


def test_notes_that_git_copies_are_not_taken_as_they_stand(repo):
    repo.git("config", "notes.rewriteRef", "refs/notes/*")
    repo.git("switch", "main")
    repo.write("app.py", "# licence\n" + BASE)
    repo.commit("Shift")
    repo.git("rebase", "main", "feature")
    check(repo, FEATURE | {"app.py": "H" + FEATURE["app.py"]})


def test_a_correction_outranks_logs_and_survives(repo):
    repo.agent("mark", "human", "lib.py:2-3")
    repo.agent("mark", "ai", "--agent", "amp", "-L", "4,4", "lib.py")
    repo.git("rebase", "main")
    repo.git("reset", "--soft", "main")
    repo.commit("Squashed")
    repo.agent("backfill", "--all-authors")
    assert repo.json("blame", "lib.py")["lines"][3]["agent"] == "amp"
    repo.agent("mark", "ai", "lib.py:3")
    check(repo, FEATURE | {"lib.py": "AHAA"})


def test_a_commit_whose_note_is_missing_is_repaired_later(repo):
    notes = repo.git("rev-parse", "refs/notes/agent-git")
    repo.git("update-ref", "-d", "refs/notes/agent-git")
    shutil.rmtree(repo.home / ".claude", ignore_errors=True)
    repo.agent("uninstall")
    shutil.rmtree(repo.path / ".git/agent-git")
    repo.agent("install")
    repo.git("switch", "main")
    repo.git("cherry-pick", "feature~1")
    assert repo.kinds("lib.py") == "????"
    repo.git("update-ref", "refs/notes/remotes/origin/agent-git", notes)
    assert repo.kinds("lib.py") == "AAAH"
