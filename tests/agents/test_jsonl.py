import os

import pytest
import zstandard

from agent_git.agents import registry
from agent_git.agents.shared import jsonl
from agent_git.findings import Conversation, Skip
from agent_git.formats import fields
from tests.agents.agent_logs import Tail, skips


class Names:
    """The smallest source: a finding for each row."""

    @staticmethod
    def read(log, bookmark, scope):
        lines = jsonl.Log(log, bookmark)
        if lines.concerns(scope):
            yield from lines.findings(lambda row: [Conversation("a", row["name"], 0)])


@pytest.fixture
def tail(tmp_path):
    return Tail(Names, tmp_path / "log.jsonl", tmp_path / "shop")


@pytest.fixture
def first(tmp_path):
    return {"name": "first", "cwd": str(tmp_path / "shop")}


def names(found):
    return [each.id for each in found if isinstance(each, Conversation)]


def test_a_half_written_row_waits_but_a_whole_one_needs_no_newline(tail, first):
    assert tail.read(first, b'{"name": "sec') == [Conversation("a", "first", 0)]
    assert names(tail.read(b'ond"}')) == ["second"]
    assert tail.read(b"\n", b"oops\n") == [Skip("a row that is not a JSON object", 3)]


@pytest.mark.parametrize(
    "bad",
    [
        b"\xff\xfe",
        b'{"name": "\\ud800"}',
        b"[1]",
        b"{}",
        b"[" * 100_000,
        b"{" + b" " * 2**18,
    ],
    ids=["bytes", "surrogate", "list", "field", "nesting", "size"],
)
def test_a_bad_row_is_counted_and_hides_nothing(tail, first, bad, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_ROW_BYTES", 2**17)
    found = tail.read(b"\xef\xbb\xbf", first, bad + b"\n", b"\r\n", {"name": "last"})
    assert names(found) == ["first", "last"]
    assert [skip.row for skip in skips(found)] == [2]


@pytest.mark.parametrize("start", [b'{"name": "cu', b'{"a": 1, ', b'{"a": "\xe9", '])
def test_a_damaged_row_is_counted_and_its_sound_part_read(tail, first, start):
    rest = b'"name": "last"}\n' if b"\xe9" in start else b'{"name": "last"}\n'
    found = tail.read(first, start + rest)
    assert (names(found), len(skips(found))) == (["first", "last"], 1)


@pytest.mark.skipif(os.name == "nt", reason="needs pipes")
def test_a_pipe_is_not_opened(tail):
    os.mkfifo(tail.log)
    assert tail.resume(tail.scope) == []


@pytest.mark.parametrize("name", ["o", "new", "much longer"])
def test_a_rewritten_file_is_read_again(tail, first, name):
    tail.read(first, {"name": "old"})
    tail.log.write_bytes(tail.log.read_bytes().replace(b"old", name.encode()))
    os.utime(tail.log, (1, 1))
    assert names(tail.read()) == ["first", name]


def test_a_vanished_file_yields_nothing(tail, first):
    tail.read(first)
    tail.log.unlink()
    assert list(Names.read(str(tail.log), tail.bookmark, tail.scope)) == []


@pytest.mark.parametrize("path", ["{}/shop/a.py", "../shop/a.py", "{}/link/a.py"])
def test_another_projects_log_is_parsed_once_it_names_ours(tail, tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path / "shop")
    assert tail.read({"name": "first", "cwd": str(tmp_path / "shop-old")}, b"oops\n") == []
    found = tail.read({"name": "last", "file_path": path.format(tmp_path)})
    assert names(found) == ["first", "last"]


def test_a_compressed_log_is_read(tmp_path, first):
    tail = Tail(Names, tmp_path / "log.jsonl.zst", tmp_path / "shop")
    row = str(first).replace("'", '"').encode() + b"\n"
    assert names(tail.read(zstandard.compress(row))) == ["first"]
    assert tail.read() == []


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (("claude-opus-4-6",), "anthropic/claude-opus-4-6"),
        (("copilot/gpt-5",), "openai/gpt-5"),
        (("llama3", "ollama"), "ollama/llama3"),
        (("<synthetic>",), None),
        (("copilot/auto",), None),
    ],
)
def test_model_names(given, expected):
    assert fields.model_name(*given) == expected


def test_a_source_is_present_where_its_variable_points(tmp_path, monkeypatch):
    assert registry.present() == ["agent-trace"]
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    assert registry.present() == ["codex", "agent-trace"]
    assert registry.folders("codex") == [str(tmp_path)]
