"""What text stays in `.git` and in live capture's store, and for how long."""

import json
import os
import time

import pytest

from agent_git.triggers import agent_hook
from tests.scratch import Claude, function, lines

SECRET = "PAYMENTS_KEY=not-a-real-key-7351"


def holders(repo, text="real-key-7351"):
    """The files of ours, and git's uncompressed ones, that hold a text."""
    files = [*(repo.path / ".git").rglob("*"), *(repo.home / ".local").rglob("*")]
    return [file.name for file in files if file.is_file() and text.encode() in file.read_bytes()]


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.write(".gitignore", lines(".env", "scratch/"))
    quiet_repo.commit()
    return quiet_repo


def capture(repo, name, content):
    """Claude Code writes a file in a session that has no log."""
    repo.write(name, content)
    arguments = {"file_path": str(repo.path / name), "content": content}
    payload = {"session_id": "s", "cwd": str(repo.path), "tool_name": "Write"}
    payload |= {"tool_use_id": f"toolu_capture_of_{name}", "tool_input": arguments}
    agent_hook.handle("claude-code", "after", payload | {"tool_response": {"type": "create"}})
    repo.clock.now = int(time.time()) + 1


@pytest.mark.parametrize(
    "how", ["write", "edit beside", "shell", "unanswered", "nested", "captured"]
)
def test_no_text_of_an_ignored_file_is_stored(repo, how):
    if how == "write":
        repo.claude.write(".env", lines(SECRET))
    elif how == "edit beside":
        repo.write(".env", lines(SECRET, "DEBUG=0"))
        repo.claude.edit(".env", "DEBUG=0", "DEBUG=1")
    elif how == "shell":
        repo.claude.shell(f"cat >.env <<'END'\n{SECRET}\nEND")
    elif how == "unanswered":
        repo.claude.write(".env", lines(SECRET))
        repo.claude.log.write_text("".join(repo.claude.log.read_text().splitlines(True)[:-1]))
    elif how == "nested":
        repo.write("app/.gitignore", lines("*", "!*.py"))
        repo.claude.write("app/:keys.txt", lines(SECRET))
    else:
        capture(repo, ".env", lines(SECRET))
    repo.claude.write("app/a.py", function("a"))
    repo.commit()
    assert repo.kinds("app/a.py") == "AAA"
    repo.agent("events")
    assert not holders(repo)


def test_cursors_replaced_text_is_not_kept_either(repo):
    slug = str(repo.path).strip("/").replace("/", "-")
    log = repo.home / f".cursor/projects/{slug}/agent-transcripts/one/one.jsonl"
    given = {"path": str(repo.path / ".env"), "old_string": SECRET, "new_string": "KEY="}
    block = {"type": "tool_use", "name": "StrReplace", "input": given}
    log.parent.mkdir(parents=True)
    log.write_text(json.dumps({"role": "assistant", "message": {"content": [block]}}) + "\n")
    assert [edit["path"] for edit in repo.json("timeline")["edits"]] == [".env"]
    assert not holders(repo)


@pytest.mark.parametrize("by_hooks", [False, True])
def test_a_file_that_is_ignored_later_is_erased(repo, by_hooks):
    if by_hooks:
        capture(repo, "keys.txt", lines(SECRET))
    else:
        repo.claude.write("keys.txt", lines(SECRET))
    repo.agent("stats")
    assert "index.db" in holders(repo)
    repo.append(".gitignore", lines("keys.txt"))
    repo.commit()
    repo.agent("stats")
    assert not holders(repo)
    (edit,) = repo.json("timeline")["edits"]
    assert (edit["path"], edit["added"]) == ("keys.txt", 1)


@pytest.mark.parametrize(
    ("evidence", "kinds"), [("log", "AAAH"), ("gone", "????"), ("hook", "????")]
)
def test_an_ignored_file_that_is_added_by_force_is_not_a_persons(repo, evidence, kinds):
    if evidence == "hook":
        capture(repo, ".env", function("env"))
    else:
        repo.claude.write(".env", function("env"))
    repo.append(".env", lines("MINE=typed_by_hand"))
    repo.agent("stats")
    if evidence == "gone":
        repo.claude.log.unlink()
    repo.git("add", "-f", ".env")
    repo.commit()
    assert repo.kinds(".env") == kinds
    assert not holders(repo, "compute_env")


def test_a_draft_moved_out_of_an_ignored_folder_is_the_agents(repo):
    repo.claude.write("scratch/draft.py", function("draft", 6))
    repo.agent("stats")
    (repo.path / "scratch/draft.py").rename(repo.path / "final.py")
    repo.commit()
    assert repo.kinds("final.py") == "A" * 6


def test_text_goes_with_its_log_unless_it_is_still_waiting(repo):
    repo.claude.write("done.py", function("done") + lines(SECRET))
    repo.write("done.py", function("done") + lines("mine = typed_by_hand()"))
    repo.commit()
    repo.claude.write("discarded.py", function("discarded"))
    (repo.path / "discarded.py").unlink()
    repo.claude.write("stashed.py", function("stashed"))
    repo.git("stash", "-u")
    repo.claude.write("moved.py", function("moved", 6))
    (repo.path / "moved.py").rename(repo.path / "elsewhere.py")
    repo.claude.edit("done.py", "step=1", "step=100", detail=False)
    before = repo.json("timeline")
    assert holders(repo) == ["index.db"]
    repo.claude.log.unlink()
    assert repo.json("timeline") == before
    assert not holders(repo) and not holders(repo, "compute_discarded")
    repo.git("stash", "pop")
    repo.commit()
    assert [repo.kinds(f"{name}.py") for name in ("stashed", "elsewhere", "done")] == [
        "AAA",
        "AAAAAA",
        "AAAH",
    ]
    assert not holders(repo, "compute_") and not holders(repo, "step=100")
    assert len(repo.agent("events", "--json").splitlines()) == 5
    repo.agent("backfill")
    assert repo.kinds("done.py") == "AAAH" and repo.json("timeline")["edits"][0]["committed"]


def test_verdicts_outlive_erased_text_where_we_were_not_installed(plain_repo):
    repo = plain_repo
    repo.claude.write("a.py", function("a"))
    repo.commit()
    assert repo.kinds("a.py") == "AAA"
    repo.claude.log.unlink()
    assert repo.kinds("a.py") == "AAA" and not holders(repo, "compute_a")
    repo.agent("install")
    assert repo.note() and repo.kinds("a.py") == "AAA"


def test_text_comes_back_with_its_log(repo):
    repo.claude.write("a.py", function("a"))
    (repo.path / "a.py").unlink()
    repo.agent("stats")
    away = repo.claude.log.rename(repo.home / "away")
    repo.agent("stats")
    assert not holders(repo, "compute_a")
    away.rename(repo.claude.log)
    repo.write("a.py", function("a"))
    repo.commit()
    assert repo.kinds("a.py") == "AAA"


def test_captured_text_goes_once_it_is_committed(repo):
    capture(repo, "a.py", function("a"))
    repo.commit()
    capture(repo, "b.py", function("b"))
    repo.agent("status")
    assert not holders(repo, "compute_a") and holders(repo, "compute_b")
    repo.commit()
    assert repo.kinds("a.py") + repo.kinds("b.py") == "AAAAAA"


def test_uninstalling_leaves_notes_and_events_and_no_text(repo, tmp_path):
    inner = type(repo).create(repo.path / "scratch/inner", repo.home)
    capture(inner, "theirs.py", function("theirs"))
    repo.claude.write("a.py", function("a"))
    repo.commit()
    Claude(repo, "other").write("b.py", function("b"))
    capture(repo, "c.py", function("c"))
    events = repo.agent("events", "--json")
    repo.agent("uninstall")
    assert [name for name in "abc" if holders(repo, f"compute_{name}")] == []
    assert not os.path.exists(repo.path / ".git/agent-git/index.db")
    assert holders(repo, "compute_theirs") and repo.note()
    assert repo.agent("events", "--json").startswith(events)
