"""Ranges, repositories, limits and mistakes."""

import sys

import pytest

from agent_git.cli.main import run
from agent_git.query import browse
from agent_git.views import highlight, markdown
from tests.reports.readers import output, page, records, summary, text
from tests.scratch import Scratch, function


@pytest.fixture
def small(plain_repo):
    plain_repo.write("mine.py", function("mine", 4))
    plain_repo.claude.write("theirs.py", function("theirs", 3))
    plain_repo.commit()
    return plain_repo


def test_a_pull_request_is_its_net_diff_from_the_merge_base(small):
    small.git("switch", "-qc", "topic")
    small.claude.write("new.py", function("first") + function("draft") + function("last"))
    small.claude.write("uv.lock", function("lock"))
    small.commit()
    small.claude.write("new.py", function("first") + function("theirs") + function("last"))
    small.git("rm", "-q", "theirs.py")
    small.replace("new.py", function("first"), function("first") + "# checked by hand\n")
    small.commit()
    small.git("switch", "-q", "main")
    small.write("mine.py", function("changed_on_main"))
    small.commit()
    assert "all history" in summary(small).text
    assert "No new lines" in summary(small, "main..main").text
    asked = [text(small, "report", "out.md", f"main{dots}topic") for dots in ("..", "...")]
    small.git("switch", "-q", "topic")
    assert asked == [small.git("agent", "report") + "\n"] * 2
    shown = summary(small)
    assert "Agents wrote 6 of 7 new lines (85.7%)" in shown.text
    assert shown.rows[-2][0] == "File"
    assert shown.rows[-1] == ["new.py", "6", "0", "0", "1", "1-3, 8-10", ""]
    assert "3 moved or reformatted lines and 1 lock or generated file" in shown.text


def test_several_repositories(small, tmp_path):
    small.agent("backfill")
    bare = small.clone(tmp_path / "elsewhere" / "repo.git", "--mirror").path
    empty = Scratch.create(tmp_path / "empty", small.home).path
    rows = records(small, "--repo", ".", "--repo", bare, "--repo", small.path, empty)
    assert rows[2:] == [row | {"repository": "repo-2"} for row in rows[:2]]
    assert [(row["kind"], row["lines"]) for row in rows[:2]] == [("unknown", 4), ("ai", 3)]
    shown = page(small, ".", bare)
    assert shown.row("claude-code")[0] == "6"
    assert shown.row("repo")[:4] == shown.row("repo-2")[:4] == ["3", "0", "0", "4"]
    assert len(shown.lines) == 14
    assert str(tmp_path) not in shown.text
    assert summary(small, ".", bare, "HEAD").text.count("Agents wrote 3 of 7") == 2


def test_a_shallow_clone_says_that_it_is_partial(small, tmp_path):
    small.write("more.py", function("more", 2))
    small.commit()
    shallow = small.clone(tmp_path / "shallow", "--depth=1")
    assert "partial" in summary(shallow).text
    assert "partial" in page(shallow).text
    assert records(shallow) == []


def test_limits_keep_the_files_that_agents_wrote(small, monkeypatch):
    assert '<span class="k">def</span>' in text(small, "report", "out.html")
    assert "compute_theirs" not in page(small, "--no-code").text
    monkeypatch.setattr(browse, "MAX_BYTES", len(function("mine", 4)))
    monkeypatch.setattr(highlight, "MAX_BYTES", 0)
    assert '<span class="k">' not in text(small, "report", "out.html")
    assert page(small).lines == [("ai", line) for line in function("theirs").splitlines()]
    monkeypatch.setattr(browse, "MAX_FILES", 1)
    monkeypatch.setattr(markdown, "MAX_FILES", 1)
    assert "2 text files: 1 listed" in page(small).text
    assert summary(small).rows[-1][0] == "theirs.py"
    assert "And 1 file" in summary(small).text


def test_a_repository_without_commits(plain_repo):
    assert "0 commits" in page(plain_repo).text
    assert records(plain_repo) == []
    assert text(plain_repo, "export", "out.csv").count("\n") == 1


def test_mistakes_are_named_and_spoil_no_file(small, monkeypatch, capsys):
    file = output(small, "export", "kept.parquet")
    before = file.read_bytes()
    other = Scratch.create(small.home / "other", small.home).path
    monkeypatch.chdir(small.path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    for words, message in [
        ("export", "`parquet` extra"),
        ("export --format xml", "--format takes jsonl"),
        (f"export --format csv main . {other}", f"{other}: "),
        ("report --repo nowhere", "no such folder: nowhere"),
        (f"report --repo {small.home}", "not a git repository"),
        ("report nonsense", "nonsense"),
        ("report ^main", "one tip"),
    ]:
        assert run([*words.split(), "-o", str(file)]) == 1
        assert message in capsys.readouterr().err
    assert file.read_bytes() == before
