import contextlib
import json
import os
import random
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from agent_git.agents import captures, registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Call, Conversation, Edit, Hunk, PossibleEdit, Skip, logged_id
from agent_git.formats.fields import UNREADABLE
from agent_git.install import agent_settings
from agent_git.triggers import agent_hook

BASE = "".join(f"line {number} of the file\n" for number in range(9))
GENERATE = "seq 71 72 > new.txt"
GENERATED = {"new.txt": ["71", "72"]}
CALL_ID = "toolu_01HkV3mQx8TzLp2WcR7d"
MINE = "echo 'a line that I typed' >> a.txt"


def sh(script, **options):
    return subprocess.run(["sh", "-c", script], capture_output=True, **options)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    root = tmp_path.resolve() / "repo"
    root.mkdir()
    monkeypatch.chdir(root)
    (root / "a.txt").write_text(BASE)
    sh("git init && git add . && git commit -m base", check=True)
    return root


def payload(agent, repo, command):
    tool = {"session_id": "s", "cwd": str(repo), "tool_input": {"command": command}}
    return {
        "claude-code": tool | {"tool_name": "Bash", "tool_use_id": CALL_ID, "model": "claude-opus"},
        "codex": tool | {"tool_name": "Bash", "tool_use_id": CALL_ID},
        "gemini-cli": tool | {"tool_name": "run_shell_command"},
        "copilot": {"sessionId": "s", "cwd": str(repo), "toolName": "bash"}
        | {"toolArgs": json.dumps({"command": command})},
        "cursor": {"conversation_id": "s", "workspace_roots": [str(repo)], "command": command},
    }[agent]


def findings(repo, kind=Edit):
    scope = Scope((str(repo),))
    source = registry.load("agent-hooks")
    found = (f for log in source.logs(scope) for f in source.read(log, {}, scope))
    return [finding for finding in found if isinstance(finding, kind)]


def run(repo, command, agent="claude-code", meanwhile=":", **more):
    agent_hook.handle(agent, "before", payload(agent, repo, command) | more)
    sh(f"{meanwhile}\n{command}")
    agent_hook.handle(agent, "after", payload(agent, repo, command) | more)
    lines = {}
    for edit in findings(repo):
        added = Counter((edit.after or "").splitlines()) - Counter((edit.before or "").splitlines())
        if added:
            lines.setdefault(os.path.basename(edit.path), []).extend(added.elements())
    return lines


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli", "copilot", "cursor"])
def test_a_command_writes_beside_a_persons_lines(repo, agent):
    sh(f"{MINE}; echo mine > untracked.txt")
    written = run(repo, f"sed -i.bak 's/line 3/row 3/' a.txt; rm a.txt.bak; {GENERATE}", agent)
    assert written == {"a.txt": ["row 3 of the file"]} | GENERATED
    assert {edit.call[:2] for edit in findings(repo)} == {(agent, "s")}


ON_A_BRANCH = f"git checkout -b other; {MINE}; git commit -am mine; git checkout main"


@pytest.mark.parametrize(
    ("setup", "restore"),
    [
        (f"{MINE}; echo x > u.txt; git stash -u", "git stash pop"),
        (f"{MINE}; git stash; echo 'git stash pop' > ../s.sh", "sh ../s.sh"),
        (ON_A_BRANCH, "git checkout other"),
        (ON_A_BRANCH, "git checkout other -- a.txt"),
        (ON_A_BRANCH, "git checkout $(echo oth)er -- a.txt"),
        (ON_A_BRANCH, "git show other:a.txt > copy.txt"),
        (ON_A_BRANCH, "git pull . other"),
        (ON_A_BRANCH, "git merge --squash other && git commit -m squash"),
        (f"{ON_A_BRANCH}; echo clash >> a.txt; git commit -am clash", "git merge other"),
        (f"{MINE}; git commit -am mine", "git reset HEAD~1"),
        (": > a.txt", "git reset --hard"),
        (": > a.txt; git commit -am empty", "git revert -n HEAD"),
        (MINE, "git mv a.txt b.txt"),
        (MINE, "cp a.txt b.txt"),
        (MINE, "tail -1 a.txt > b.txt"),
        (MINE, "git checkout -b topic"),
    ],
)
def test_what_is_restored_or_moved_is_not_the_agents(repo, setup, restore):
    sh(setup)
    assert run(repo, f"{restore}; {GENERATE}") == GENERATED


def test_restoring_writing_and_committing_one_file(repo):
    sh(f"{MINE}; git stash")
    command = "git stash pop && seq 71 72 >> a.txt && git commit -am both && git log main"
    assert run(repo, command) == {"a.txt": ["71", "72"]}


def test_before_the_first_commit(repo):
    sh("git checkout --orphan fresh")
    assert run(repo, f"{GENERATE}; git add .; git commit -m first") == GENERATED


def test_a_persons_work_during_an_idle_command_or_a_prompt(repo, monkeypatch):
    assert run(repo, "git status | head", meanwhile=MINE) == {}
    monkeypatch.setattr(agent_hook, "_SLACK_SECONDS", -1)
    assert run(repo, "awk 1 a.txt", meanwhile=MINE, duration_ms=0) == {}


def test_a_persons_save_beside_a_command_that_names_its_files(repo):
    assert (
        run(repo, f"{GENERATE}; sed -i.bak s/1/1/ new.txt; rm *.bak", meanwhile=MINE) == GENERATED
    )


@pytest.mark.parametrize("command", ["awk 1 a.txt", "seq 3 >> a.txt"])
def test_a_late_change_may_be_a_persons(quiet_repo, command):
    quiet_repo.clock.now = int(time.time()) - 20
    quiet_repo.write("a.txt", BASE)
    quiet_repo.commit()
    wait = f"touch -t 202001010000 {captures.folder()}/snapshots/*"
    with contextlib.chdir(quiet_repo.path):
        written = run(quiet_repo.path, f"{command}; {GENERATE}", "codex", f"{wait}; {MINE}")
    quiet_repo.clock.now = int(time.time())
    quiet_repo.commit()
    assert written == GENERATED
    assert (quiet_repo.kinds("new.txt"), set(quiet_repo.kinds("a.txt")[9:])) == ("AA", {"?"})


@pytest.mark.parametrize(("ms", "files"), [(60_000, {"a.txt", "new.txt"}), (None, {"new.txt"})])
def test_a_slow_generator(repo, ms, files):
    (repo.parent / "gen.sh").write_text(f"{GENERATE}; seq 3 >> a.txt")
    ago = time.strftime("%Y%m%d%H%M.%S", time.localtime(time.time() - 60))
    wait = f"chmod +x ../gen.sh; touch -t {ago} {captures.folder()}/snapshots/*"
    assert set(run(repo, "../gen.sh", meanwhile=wait, duration_ms=ms)) == files


def test_cursors_general_and_shell_hooks_count_once(repo):
    shell = payload("cursor", repo, GENERATE)
    general = shell | {"command": None, "tool_name": "Shell", "tool_input": {"command": GENERATE}}
    agent_hook.handle("cursor", "before", general)
    sh(GENERATE)
    for event in (shell, general):
        agent_hook.handle("cursor", "after", event)
    assert [edit.after for edit in findings(repo)] == ["71\n72\n"]


@pytest.mark.parametrize("agent", ["gemini-cli", "copilot"])
def test_an_empty_log_is_not_relied_on(repo, agent):
    (log := repo.parent / "log").touch()
    assert run(repo, "echo one > n", agent, transcript_path=str(log)) == {"n": ["one"]}


def test_a_file_that_stops_being_ignored_is_not_new(repo):
    sh("echo notes > .gitignore; echo mine > notes; sleep 0.05")
    assert run(repo, f"rm .gitignore; {GENERATE}") == GENERATED


def test_a_heredoc_keeps_the_id_that_the_log_gives_it(repo):
    assert run(repo, "cat > n <<'E'\none\nE\nseq 2 2 >> n") == {"n": ["one", "2"]}
    assert [edit.call.id for edit in findings(repo)] == [CALL_ID, f"{CALL_ID}#rest"]


def test_without_an_id_only_what_the_log_lacks_is_kept(repo):
    command = "cat > n <<'E'\none\nE\nseq 2 2 >> n"
    assert run(repo, command, "gemini-cli", transcript_path=__file__) == {"n": ["2"]}


def test_binaries_links_and_large_files_are_not_captured(repo):
    (repo / "big").write_text("mine\n" * 300_000)
    assert run(repo, "head -c 9 /dev/zero > z; ln -s a.txt l; echo $(seq 1) > big") == {}


def test_another_repository_that_uses_us(repo):
    (repo / ".git/agent-git").mkdir()
    (repo / ".git/agent-git/installed").touch()
    assert run(repo, f"cd ../repo && {GENERATE}", cwd=str(repo.parent / "home")) == GENERATED


def test_a_subagents_write_gains_its_earlier_text(repo):
    result = {"type": "update", "filePath": "a.txt", "originalFile": "a\n", "content": "b\n"}
    event = payload("claude-code", repo, "") | {"tool_name": "Write", "tool_response": result}
    event |= {"transcript_path": __file__, "tool_input": {"file_path": "a.txt"}}  # it holds the id
    for more in ({}, {"agent_id": "a", "cursor_version": "2"}, {"agent_id": "a"}):
        agent_hook.handle("claude-code", "after", event | more)
    assert [(e.call.id, e.before, e.after) for e in findings(repo)] == [(CALL_ID, "a\n", "b\n")]


def log_calls(log, repo, *calls):
    """Log calls that all have the id `call_0`, and return the ids that the reader gives them."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as file:
        for second, (tool, arguments) in enumerate(calls, 1):
            block = {"type": "tool_use", "id": "call_0", "name": tool, "input": arguments}
            row = {"type": "assistant", "cwd": str(repo), "sessionId": "s", "timestamp": second}
            print(json.dumps(row | {"message": {"content": [block]}}), file=file)
    return [turn.call_id for turn in registry.load("claude-code").messages(str(log), "s")]


def test_a_short_id_is_made_unique_as_in_the_log(repo):
    command, log = "cat > n <<'E'\none\nE\nseq 2 2 >> n", repo.parent / "s.jsonl"
    commands = [("Bash", {"command": each}) for each in ("ls", command, "pwd")]
    _, logged, _ = log_calls(log, repo, *commands)
    run(repo, command, tool_use_id="call_0", transcript_path=str(log))
    assert [edit.call.id for edit in findings(repo)] == [logged, f"{logged}#rest"]


def test_a_subagents_short_id_comes_from_its_own_log(repo):
    arguments = {"file_path": "a.txt", "content": "b\n"}
    (logged,) = log_calls(repo.parent / "s/subagents/agent-a.jsonl", repo, ("Write", arguments))
    event = payload("claude-code", repo, "") | {"tool_name": "Write", "tool_input": arguments}
    event |= {"tool_use_id": "call_0", "agent_id": "a"}
    agent_hook.handle("claude-code", "after", event | {"transcript_path": f"{repo.parent}/s.jsonl"})
    assert [edit.call.id for edit in findings(repo)] == [logged]


def test_short_ids_without_a_log_differ_and_can_be_erased(repo):
    for command in ("seq 1 > n", "seq 2 > n"):
        run(repo, command, tool_use_id="call_0")
    first, second = (edit.call for edit in findings(repo))
    assert first.id != second.id and logged_id(first.id) == logged_id(second.id) == "call_0"
    captures.erase(lambda edit: "path only" if edit.id == first.id else "keep")
    assert [edit.call for edit in findings(repo)] == [second]
    assert [each.call for each in findings(repo, PossibleEdit)] == [first]


def test_the_first_releases_rows_are_read_whole(repo):
    call = {"agent": "codex", "conversation": "s", "id": CALL_ID, "time": 9.5, "model": "openai/o3"}
    edit = {"path": str(repo / "a.txt"), "before": "a\n", "after": None, "moved_from": None}
    edit |= {"hunks": [["a", "b", True, False]], "proposed": None, "targeted": False}
    rows = [call | edit, call | edit | {"id": "t1#rest"}]
    rows.append(call | {"paths": [str(repo / "b")], "pending": False, "retracts": False})
    rows.append(call | {"id": "", "ended": True, "cwd": str(repo)})
    captures.append(rows)
    whole, short = findings(repo)
    assert whole == Edit(Call(**call), edit["path"], "a\n", hunks=(Hunk("a", "b", True),))
    assert short == whole._replace(call=whole.call._replace(id="t1@9.5#rest"))
    assert findings(repo, PossibleEdit) == [PossibleEdit(whole.call, (str(repo / "b"),))]
    assert findings(repo, Conversation)[-1].ended and not findings(repo, Skip)


def cursor_edit(repo, event, change):
    common = {"conversation_id": "s", "user_email": "dev@example.com", "hook_event_name": event}
    return common | {"file_path": str(repo / "a.txt"), "edits": [change]}


def test_cursor_edits(repo):
    change = {"old_string": "three", "new_string": "3"}
    agent_hook.handle("cursor", "after", cursor_edit(repo, "afterFileEdit", change))
    for new in ("otal = 1", "otal = 1\nprint(total)\n"):
        change = {"old_string": "", "new_string": new, "old_line": "t"}
        agent_hook.handle("cursor", "after", cursor_edit(repo, "afterTabFileEdit", change))
    edit, *completions = findings(repo)
    assert (edit.before, edit.after) == (BASE.replace("3", "three"), BASE)
    assert [hunk for each in completions for hunk in each.hunks] == [Hunk("", "print(total)\n")]
    assert captures.replaces_log("s") and not captures.replaces_log("another")
    (log,) = Path(captures.folder()).glob("*.jsonl")
    assert "example.com" not in log.read_text()
    assert os.name == "nt" or log.stat().st_mode & 0o077 == 0


def test_the_end_of_a_conversation(repo, monkeypatch):
    started = []
    monkeypatch.setattr("agent_git.background.start", lambda *job: started.append(job))
    old = os.path.join(captures.folder(), "old.jsonl")
    captures.write_private(old, b"")
    os.utime(old, (0, time.time() - 91 * 86_400))
    agent_hook.handle("codex", "end", {"session_id": "s", "cwd": str(repo)})
    assert [(c.agent, c.id, c.ended) for c in findings(repo, Conversation)] == [
        ("codex", "s", True)
    ]
    assert started == [] and not os.path.exists(old)
    assert findings(repo.parent / "home", Conversation) == []
    (repo / ".git/agent-git").mkdir()
    (repo / ".git/agent-git/installed").touch()
    agent_hook.handle("codex", "end", {"session_id": "s", "cwd": str(repo)})
    assert started == [("agent_git.triggers.worker", str(repo))]


def test_the_installed_commands_are_silent_and_run_nothing_of_the_project(repo, home):
    (home / ".claude").mkdir()
    agent_settings.install()
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    (repo / "json.py").write_text("open('ran', 'w')")
    sh("git config core.fsmonitor 'touch ran'")
    index = (repo / ".git/index").read_bytes()
    event = json.dumps(payload("claude-code", repo, GENERATE)).encode()
    for name, stdin in (("PreToolUse", event), ("PostToolUse", b"\xff{"), ("PostToolUse", event)):
        done = sh(hooks[name][0]["hooks"][0]["command"], input=stdin)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        sh(GENERATE)
    assert [edit.after for edit in findings(repo)] == ["71\n72\n"]
    assert not (repo / "ran").exists() and (repo / ".git/index").read_bytes() == index


def test_mutated_payloads_never_spoil_the_capture(repo):
    chance = random.Random(3)
    for _ in range(300):
        change = {"old_string": "three", "new_string": "3\n4\n", "old_line": "", "range": {}}
        event = cursor_edit(repo, chance.choice(["afterFileEdit", "afterTabFileEdit"]), change)
        part = chance.choice([event, change])
        part[chance.choice(list(part))] = chance.choice([None, 7, [], [1], {}, "", "\ud800", "\0"])
        with contextlib.suppress(OSError, *UNREADABLE):  # as `main` does
            agent_hook.handle("cursor", "after", event)
    assert len(findings(repo)) > 100
    assert {edit.path for edit in findings(repo)} == {str(repo / "a.txt")}
    assert {skip.reason for skip in findings(repo, Skip)} <= {"text that is not valid Unicode"}
