import json
import os
import random
from pathlib import Path

import pytest

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Conversation, Edit, PossibleEdit
from tests.agents.agent_logs import CASES, Tail, edits, mutate, skips, unpack

NAMES = sorted(c.name for p in ("claude-*", "codex-*", "copilot-*") for c in CASES.glob(p))


@pytest.fixture(params=NAMES)
def case(request, home, tmp_path):
    repo = tmp_path / "shop"
    unpack(request.param, home, repo)
    agent = next(name for name in registry.AGENTS if request.param.startswith(name))
    source = registry.load(agent)
    return request.param, source, repo, [Path(log) for log in source.logs(Scope((str(repo),)))]


def test_every_agent_line_is_in_an_edit_or_a_touched_file(case):
    name, source, repo, logs = case
    found = [each for log in logs for each in Tail(source, log, repo).read()]
    written = "\n".join(e.after or "\n".join(h.after for h in e.hunks) for e in edits(found))
    touched = {path for each in found if isinstance(each, PossibleEdit) for path in each.paths}
    commits = json.loads((CASES / name / "case.json").read_text("utf-8"))["commits"]
    folders = sorted((CASES / name / "commits").iterdir())
    checked = 0
    for commit, folder in zip(commits, folders, strict=True):
        for path, labels in commit["labels"].items():
            if (folder / path).exists() and str(repo / path) not in touched:
                lines = (folder / path).read_text("utf-8").split("\n")
                for label, line in zip(labels, lines, strict=False):
                    checked += label == "A"
                    assert label != "A" or line.strip() in written
    assert checked
    assert not skips(found)
    assert str(repo) not in touched
    assert all("/" in edit.call.model for edit in edits(found))


def test_reading_in_pieces_ends_with_the_same_edits(case):
    _, source, repo, logs = case
    dice = random.Random(1)
    for log in logs:
        whole, content = edits(Tail(source, log, repo).read()), log.read_bytes()
        log.write_bytes(b"")
        tail, found = Tail(source, log, repo), []
        cuts = sorted(dice.sample(range(len(content)), 40))
        for start, end in zip([0, *cuts], [*cuts, len(content)], strict=True):
            found += tail.read(content[start:end])
        assert list({(e.call.id, e.path): e for e in edits(found)}.values()) == whole
        assert not skips(found)
        assert tail.read() == []


def test_another_project_gets_nothing(case, tmp_path):
    _, source, _, logs = case
    assert not [each for log in logs for each in Tail(source, log, tmp_path / "sho").read()]


def test_messages_hold_prompts_calls_and_tokens(case):
    _, source, repo, logs = case
    turns = []
    for log in logs:
        assert not list(source.messages(str(log), "another"))
        for each in Tail(source, log, repo).read():
            if isinstance(each, Conversation):
                turns += source.messages(str(log), each.id)
    assert {turn.role for turn in turns} == {"user", "assistant", "tool"}
    assert not [turn for turn in turns if turn.role == "user" and turn.text.startswith("<")]
    assert sum(turn.output_tokens for turn in turns)


def test_mutated_logs_give_only_well_formed_findings(case):
    _, source, repo, logs = case
    dice = random.Random(2)
    log = max(logs, key=os.path.getsize)
    lines = log.read_bytes().splitlines()
    for _ in range(40):
        rows = [mutate(json.loads(x), dice) if dice.random() < 0.3 else x + b"\n" for x in lines]
        log.write_bytes(b"")
        tail = Tail(source, log, repo)
        for each in tail.read(*rows[:25]) + tail.read(*rows[25:]):
            json.dumps(each, ensure_ascii=False, allow_nan=False).encode()
            if isinstance(each, Edit):
                assert os.path.isabs(each.path)
                texts = [*each.call[:3], each.before or "", each.after or ""]
                assert all(isinstance(text, str) for text in texts)
            if isinstance(each, Conversation):
                assert all(isinstance(m.text, str) for m in source.messages(str(log), each.id))


def test_a_fork_credits_the_original_conversation(home, tmp_path):
    unpack("claude-code-resume-fork", home, tmp_path / "shop")
    source = registry.load("claude-code")
    fork, original = sorted(home.rglob("*.jsonl"))
    found = edits(Tail(source, fork, tmp_path / "shop").read())
    assert [edit.call.conversation for edit in found] == [*[original.stem] * 3, fork.stem]
    original.unlink()
    assert len(edits(Tail(source, fork, tmp_path / "shop").read())) == 4
