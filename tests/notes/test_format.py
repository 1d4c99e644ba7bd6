import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agent_git.notes
from agent_git.model import HUMAN, UNKNOWN, Verdict
from agent_git.notes import writer
from agent_git.notes.format import Note
from tests.scratch import function

COMMIT = "a" * 40
AI = Verdict("ai", "codex", "openai/gpt-5", "thread:1/é")
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1" / "note.jsonl"


def record(*verdicts, commit=COMMIT, **options):
    return writer.serialise(writer.record(commit, 0, {"f": dict(enumerate(verdicts))}, **options))


def name(line):
    return json.loads(line)["id"]


def test_a_recorded_note_is_valid_private_and_reproducible(quiet_repo):
    repo = quiet_repo
    repo.claude.prompt("my secret prompt")
    repo.claude.write("app.py", function("secret"))
    repo.append("app.py", "mine = 1\n")
    repo.commit()
    repo.agent("backfill")
    [found] = repo.note()
    schema = json.loads(
        (Path(agent_git.notes.__file__).parent / "agent-trace.schema.json").read_bytes()
    )
    jsonschema.validate(found, schema, format_checker=jsonschema.FormatChecker())
    for private in ("secret", "@", str(repo.path), "hash"):
        assert private not in json.dumps(found)
    repo.git("update-ref", "-d", "refs/notes/agent-git")
    repo.agent("backfill")
    assert repo.note() == [found]
    assert "wrote 0 notes" in repo.agent("backfill")


@pytest.mark.parametrize("private", ["dev@example.com", "/home/dev/log", r"C:\dev", "file:///x"])
def test_private_names_never_enter_a_record(private):
    line = record(Verdict("ai", private, private, private, private))
    assert Note(COMMIT, line).lines("f", 1) == [Verdict("ai")]


def test_records_merge_line_by_line_in_any_order():
    mixed = AI._replace(kind="mixed")
    first, second = record(AI, HUMAN, AI, UNKNOWN), record(mixed, AI, UNKNOWN, HUMAN)
    for content in (first + second, second + first + second):
        assert Note(COMMIT, content).lines("f", 5) == [mixed, AI, AI, HUMAN, None]


def test_only_a_correction_supersedes_a_correction():
    plain = record(AI)
    correction = record(HUMAN, correction=True)
    later = record(UNKNOWN, supersedes=[name(plain), name(correction)])
    assert Note(COMMIT, plain + later).line("f", 0) == UNKNOWN
    assert Note(COMMIT, plain + later + correction).line("f", 0).kind == "human"
    second = record(UNKNOWN, correction=True, supersedes=[name(correction)])
    assert Note(COMMIT, plain + correction + second).line("f", 0).kind == "unknown"


def test_a_record_about_another_commit_is_no_verdict():
    note = Note(COMMIT, record(AI, commit="b" * 40))
    assert not note
    assert note.copied_from == ["b" * 40]


def test_format_1_opens_whole():
    note = Note("1f" * 20, FORMAT_1.read_bytes())
    agent = Verdict("ai", "claude-code", "anthropic/claude-opus-4-6", "3b1c", None)
    linked = Verdict("mixed", "amp", None, "T-7", "https://ampcode.com/threads/T-7")
    assert note.skipped == 0
    assert note.lines("cart.py", 6) == [
        agent,
        HUMAN._replace(corrected=True),
        linked,
        HUMAN,
        UNKNOWN,
        None,
    ]
    assert note.removed_by_agent("basket.py", 9) == {3, 4}


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.integers(0, 9), max_size=7), JSON)
def test_a_mutated_line_hides_nothing_else(route, value):
    holder, key = {"root": json.loads(record(UNKNOWN, UNKNOWN, removed={"f": [1]}))}, "root"
    root = holder
    for choice in route:
        if isinstance(child := holder[key], dict | list) and child:
            keys = list(child) if isinstance(child, dict) else range(len(child))
            holder, key = child, keys[choice % len(keys)]
    holder[key] = value
    note = Note(
        COMMIT, json.dumps(root["root"]).encode() + b"\n" + b"[" * 9999 + b"\n" + record(AI)
    )
    assert note.lines("f", 3)[0] == AI
    assert note.removed_by_agent("f", 3) <= {0, 1, 2}
    assert note.skipped >= 1


@pytest.mark.parametrize("change", [(b'"0.1.0"', b'"9.0.0"'), (b'"end_line":1', b'"end_line":0')])
def test_a_line_that_cannot_be_trusted_supersedes_nothing(change):
    good = record(AI)
    note = Note(COMMIT, good + record(HUMAN, supersedes=[json.loads(good)["id"]]).replace(*change))
    assert note.lines("f", 1) == [AI] and note.skipped == 1


def test_the_note_of_a_huge_import_leaves_out_unknown_files(plain_repo):
    for number in range(1000):
        plain_repo.write(f"vendored/{number}", "text\n")
    plain_repo.claude.write("app.py", "written_by_agent = True\n")
    plain_repo.commit()
    for _ in range(2):
        plain_repo.agent("backfill")
        assert [file["path"] for r in plain_repo.note() for file in r["files"]] == ["app.py"]
    assert plain_repo.kinds("vendored/7") == "?"
