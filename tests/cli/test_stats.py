import pytest

from agent_git.cli.main import run
from tests.scratch import Claude, function


def kinds(ai=0, mixed=0, human=0, unknown=0):
    return {"ai": ai, "mixed": mixed, "human": human, "unknown": unknown}


def test_an_empty_repository_gives_zeros(plain_repo):
    found = plain_repo.json("stats")
    assert found["added"] == found["tree"] == kinds()
    assert (found["by_agent"], found["commits"], found["partial"]) == ({}, 0, False)
    assert "no commits" in plain_repo.agent("stats")


def test_totals_groups_ranges_and_dates(repo, tmp_path):
    repo.claude.write("src/a.py", function("alpha", 4))
    repo.claude.write("poetry.lock", function("locked", 9))
    repo.write("logo.png", b"\0\1\n\2")
    first = repo.commit()
    assert repo.json("stats")["tree"] == kinds(ai=4)
    repo.clock.tick(40 * 86400)
    Claude(repo, "session-2", "claude-haiku-4-5").write("b.py", function("beta", 2))
    repo.replace("src/a.py", "    alpha_value_2 = compute_alpha(step=2)\n", "")
    repo.write("c.py", function("gamma", 3))
    repo.write(".mailmap", "Ada <ada@example.com> <old@example.com>\n")
    repo.commit("More", "--author=A <old@example.com>")

    found = repo.json("stats", "--by", "path", "--by", "month", "--by=author", "--by", "folder")
    assert (found["added"], found["tree"]) == (kinds(ai=6, human=4), kinds(ai=5, human=4))
    assert found["by_agent"] == {"claude-code": {"ai": 6, "mixed": 0}}
    assert [counts["ai"] for counts in found["by_model"].values()] == [4, 2]
    assert found["by_month"] == {"2026-03": kinds(ai=4), "2026-04": kinds(ai=2, human=4)}
    assert found["by_author"] == {"Dev": kinds(ai=4), "Ada": kinds(ai=2, human=4)}
    assert found["by_path"]["src/a.py"] == found["by_folder"]["src/"] == kinds(ai=4)
    text = repo.agent("stats")
    assert "6  60.0%  ██████████ " in text
    assert "Examined 2 of 2 commits" in text

    for words in (["HEAD~..HEAD"], ["--since", "2026-04"], ["--since=April 2 2026"]):
        assert repo.json("stats", *words)["added"] == kinds(ai=2, human=4)
    for words in ([first], ["--until", "2026-03-01"], ["--", "src"], ["src"]):
        assert repo.json("stats", *words)["added"] == kinds(ai=4)
    assert "git agent status" in repo.agent("stats", "c.py")

    repo.json("stats")
    repo.agent("mark", "human", "b.py")
    assert repo.json("stats")["tree"] == kinds(ai=3, human=6)

    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    found = shallow.json("stats")
    assert (found["partial"], found["added"], found["examined"]) == (True, kinds(), 0)
    assert shallow.json("show")["files"] == []


def test_a_late_log_changes_the_tree_before_any_install(plain_repo):
    plain_repo.claude.write("a.py", function("alpha"))
    log = plain_repo.claude.log
    log.rename(log.with_suffix(".away"))
    plain_repo.commit()
    assert plain_repo.json("stats")["tree"] == kinds(unknown=3)
    log.with_suffix(".away").rename(log)
    assert plain_repo.json("stats")["tree"] == kinds(ai=3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["stats", "--since", "banana"], "bad date 'banana'"),
        (["stats", "--until", "2026-13-45"], "bad date"),
        (["stats", "--since", "3 dyas ago"], "bad date"),
        (["stats", "--by", "colour"], "--by takes"),
        (["stats", "nowhere"], "bad revision"),
        (["show"], "no commits yet"),
        (["show", "a..b"], "one commit"),
        (["why", "a.py:0"], "FILE:LINE"),
        (["why", "a.py:1"], "no such file"),
        (["transcript", "view"], "usage"),
        (["transcript", "view", "abc"], "no conversation"),
        (["annotate", "a.py"], "no such file"),
    ],
)
def test_bad_input_gets_one_line(plain_repo, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(plain_repo.path)
    assert run(words) == 1
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert cause in errors
