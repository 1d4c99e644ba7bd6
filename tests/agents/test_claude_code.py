import re

import pytest

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Hunk
from tests.agents.agent_logs import TIME, Tail, append, edits, skips, touches

claude_code = registry.load("claude-code")

REPO = "/w/shop"
FILE = f"{REPO}/a.py"
ENVELOPE = {"sessionId": "s", "timestamp": TIME, "cwd": REPO}
PATCH = [{"newStart": 2, "lines": ["   b", "-  c", "+  C"]}]


def use(name, call_id="1", **given):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": given}
    return {**ENVELOPE, "type": "assistant", "message": {"model": "claude-x", "content": [block]}}


def result(details=None, call_id="1", **more):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": "", **more}
    return {**ENVELOPE, "type": "user", "message": {"content": [block]}, "toolUseResult": details}


EDIT = use("Edit", file_path="a.py", old_string="c", new_string="C")


@pytest.fixture
def tail(tmp_path):
    return Tail(claude_code, tmp_path / "s.jsonl", REPO)


@pytest.mark.parametrize(
    ("call", "details", "expected"),
    [
        (EDIT, {"originalFile": "c c"}, {"before": "c c", "after": "C c"}),
        (EDIT, None, {"hunks": (Hunk("c", "C", fragment=True),)}),
        (EDIT, {"structuredPatch": PATCH}, {"hunks": (Hunk("  b\n  c\n", "  b\n  C\n"),)}),
        (
            EDIT,
            {"originalFile": "c", "newString": "mine", "userModified": True},
            {"after": "mine", "proposed": "C"},
        ),
        (use("Edit", file_path=FILE, old_string="", new_string="x"), None, {"before": ""}),
        (
            use("Write", file_path=FILE, content="a\n\tb\n\tC\nd\n"),
            {"type": "update", "originalFile": None, "structuredPatch": PATCH},
            {"before": "a\n\tb\n  c\nd\n"},
        ),
        (
            use(
                "MultiEdit",
                file_path=FILE,
                edits=[{"old_string": "c", "new_string": "C", "replace_all": True}],
            ),
            {"originalFileContents": "c c"},
            {"after": "C C"},
        ),
        (
            use("NotebookEdit", notebook_path=FILE),
            {"original_file": "1", "updated_file": "2", "error": ""},
            {"before": "1", "after": "2"},
        ),
    ],
)
def test_edits(tail, call, details, expected):
    (edit,) = edits(tail.read(call, result(details)))
    assert (edit.path, edit.call.model) == (FILE, "anthropic/claude-x")
    assert {key: getattr(edit, key) for key in expected} == expected


@pytest.mark.parametrize("ending", [result("Error", is_error=True), result({"staged": True})])
def test_a_call_is_pending_until_it_fails(tail, ending):
    assert touches(tail.read(EDIT)) == [((FILE,), True)]
    found = tail.read(ending)
    assert (edits(found), touches(found)) == ([], [((), False)])


def test_a_refused_command_wrote_nothing(tail):
    refusal = result("Error", is_error=True, content="The user doesn't want to proceed")
    found = tail.read(use("Bash", command="echo x > a.py; ls"), refusal)
    assert (edits(found), touches(found)) == ([], [((), False)])


def test_a_permitted_command_that_commits_counts_at_once(tail):
    command = "echo x > a.py && git commit -am x"
    assert not edits(tail.read(use("Bash", command=command)))
    started = {"type": "call-started", "toolUseId": "1", "name": "Bash", "timestamp": TIME}
    assert [edit.after for edit in edits(tail.read(started))] == ["x\n"]


def test_an_unreadable_edit_is_counted_and_its_file_marked(tail):
    found = tail.read(use("Edit", file_path=FILE, changes=[]), result({}))
    assert (len(skips(found)), touches(found)) == (1, [((FILE,), False)])


def test_an_overwrite_is_compared_with_the_last_whole_read(tail):
    tail.read(use("Read", "r", file_path=FILE), result(None, "r", content="1\ta\n2\t\tb\n3\t"))
    first = use("Write", file_path=FILE, content="x"), result()
    second = use("Write", "2", file_path=FILE, content="y"), result(None, "2")
    assert [edit.before for edit in edits(tail.read(*first, *second))] == ["a\n\tb\n", None]


def test_inline_subagent_rows_count_once(tail):
    def progress(message, *earlier):
        data = {"type": "agent_progress", "message": message, "normalizedMessages": earlier}
        return {**ENVELOPE, "type": "progress", "data": data}

    found = tail.read(
        progress(EDIT), progress(use("Grep", "2"), EDIT, result()), progress(result())
    )
    assert len(edits(found)) == 1


@pytest.mark.parametrize(("command", "count"), [("make", 1), ("git checkout -- a.py", 0)])
def test_a_measured_diff_counts_unless_git_restored_it(tail, command, count):
    diff = {"files": [{"filePath": FILE, "hunks": PATCH}], "changedFiles": [FILE, f"{REPO}/b"]}
    found = tail.read(use("Bash", command=command), result({"bashEditDiff": diff}))
    assert (len(edits(found)), touches(found)) == (count, [((f"{REPO}/b",), False)] * count)


def test_a_narrow_listing_keeps_to_related_folders(home):
    projects = home / ".claude" / "projects"
    for folder in (REPO, f"{REPO}/app", "/w", "/w/shopping"):
        append(projects / re.sub("/", "-", folder) / "s.jsonl")
    append(projects / "-w" / "s" / "subagents" / "agent-1.jsonl")
    append(projects / "-w" / "s" / "subagents" / "journal.jsonl")
    assert len(list(claude_code.logs(Scope((REPO,), wide=False)))) == 4
    assert len(list(claude_code.logs(Scope((REPO,))))) == 5
