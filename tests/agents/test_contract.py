"""What every agent's source promises. A new agent is tested here once it has a fixture."""

import json
import os
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Conversation, Edit, Finding, PossibleEdit, Skip
from tests.agents.agent_logs import Machine

ROUNDS = 30
ODD_VALUES = [None, True, -1, 1e308, "", "\ud800", "\0", "../..", [], [None], [[1]], {}, {"a": 1}]
JSON_COLUMNS = {"part": "data", "message": "data", "conversations": "value"}


@pytest.fixture(params=registry.AGENTS)
def machine(request, home):
    return Machine(request.param, home).install()


def by_key(edits):
    return {(edit.call.id, edit.path): edit for edit in edits}


def undated(edits):
    return {key: edit._replace(call=edit.call._replace(time=0)) for key, edit in edits.items()}


def check_types(finding):
    assert isinstance(finding, Finding)
    json.dumps(finding, ensure_ascii=False).encode()
    if isinstance(finding, Edit | PossibleEdit):
        call = finding.call
        assert all(isinstance(name, str) for name in (call.conversation, call.id, call.model or ""))
        assert 0 <= call.time < 1e12
        paths = finding.paths if isinstance(finding, PossibleEdit) else [finding.path]
        assert all(os.path.isabs(path) and "\0" not in path for path in paths)
    if isinstance(finding, Edit):
        texts = [finding.before, finding.after, finding.proposed]
        texts += [side for hunk in finding.hunks for side in hunk[:2]]
        assert all(text is None or isinstance(text, str) for text in texts)


def test_the_fixture_gives_edits_and_nothing_is_skipped(machine):
    assert machine.agent in registry.present()
    found = machine.read()
    for finding in found:
        check_types(finding)
    edits = [each for each in found if isinstance(each, Edit)]
    threads = [each for each in found if isinstance(each, Conversation)]
    assert any(machine.scope.locate(edit.path) for edit in edits)
    assert not [each for each in found if isinstance(each, Skip)]
    assert {edit.call.agent for edit in edits} == {machine.agent}
    assert set(by_key(edits).values()) == set(edits), "two edits share an id"
    assert {edit.call.conversation for edit in edits} <= {thread.id for thread in threads}
    assert len(threads) <= len(machine.logs())
    assert "REJECTED" not in repr(edits)


def test_reading_again_changes_nothing(machine):
    first = by_key(machine.read(Edit))
    assert set(machine.read(Edit)) <= set(first.values())
    assert by_key(machine.reread(Edit)) == first
    machine.scope = machine.scope._replace(wide=False)
    assert by_key(machine.reread(Edit)) == first


def test_a_log_that_grows_in_pieces_gives_the_same_edits(machine):
    whole = by_key(machine.read(Edit))
    growing = {log: log.read_bytes() for log in machine.logs() if log.suffix == ".jsonl"}
    machine.tails.clear()
    found = []
    for step in range(1, 14):
        for log, data in growing.items():
            log.write_bytes(data[: len(data) * step // 13])
        found += machine.read(Edit, Skip)
    assert not [each for each in found if isinstance(each, Skip)]
    assert undated(by_key(found)) == undated(whole)


def test_another_repository_hears_nothing(machine, tmp_path):
    machine.scope = Scope((str(tmp_path.resolve() / "repo-old"),))
    assert machine.read() == []


def test_messages_tell_the_conversation(machine):
    turns = []
    for log in map(str, machine.logs()):
        for thread in machine.source.read(log, {}, machine.scope):
            if isinstance(thread, Conversation):
                turns += machine.source.messages(log, thread.id)
    assert {turn.role for turn in turns} == {"user", "assistant", "tool"}
    assert turns[0].role == "user" and turns[0].text
    assert {turn.call_id for turn in turns} & {edit.call.id for edit in machine.read(Edit)}


def test_a_log_that_vanishes_claims_nothing(machine):
    for log in machine.logs():
        log.unlink()
        found = machine.source.read(str(log), {}, machine.scope)
        assert all(isinstance(each, Skip) for each in found)
        assert not list(machine.source.messages(str(log), "gone"))
        assert not log.exists()


def test_no_source_imports_what_would_slow_a_commit():
    script = (
        "import sys; from agent_git.agents import registry; before = set(sys.modules);"
        "[__import__("
        "f'agent_git.agents.{registry.load(name).reader}') for name in registry.AGENTS];"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dataclasses", "logging", "pathlib", "shutil", "tempfile", "urllib"} & set(loaded)


def test_listing_logs_imports_no_reader():
    script = (
        "import sys; from agent_git.agents import protocol, registry;"
        "[list(registry.load(name).logs(protocol.Scope(()))) for name in registry.NAMES];"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not [name for name in loaded if name.endswith((".reader", ".jsonl", ".tools"))]
    readers = {f"agent_git.agents.{registry.load(name).reader}" for name in registry.NAMES}
    assert not readers & set(loaded)


def mutate(text, chance):
    """Replace or remove one value anywhere in a JSON document."""
    holder = [json.loads(text)]
    places = [(holder, 0)]
    for parent, key in places:
        if isinstance(value := parent[key], dict | list):
            places += [
                (value, k) for k in (value if isinstance(value, dict) else range(len(value)))
            ]
    parent, key = chance.choice(places)
    if parent is not holder and chance.random() < 0.2:
        del parent[key]
    else:
        parent[key] = chance.choice(ODD_VALUES)
    return json.dumps(holder[0])


def damage(log, chance):
    if log.suffix == ".json":
        log.write_text(mutate(log.read_bytes(), chance))
    elif log.suffix == ".jsonl":
        rows = log.read_bytes().splitlines()
        rows = [mutate(row, chance).encode() if chance.random() < 0.3 else row for row in rows]
        rows.insert(chance.randrange(len(rows)), chance.choice([b"\xff{", b"[" * 5000, b"7"]))
        log.write_bytes(b"\n".join(rows) + b"\n")
    else:
        with closing(sqlite3.connect(log)) as database, database:
            database.execute("pragma synchronous = off")
            names = {name for (name,) in database.execute("select name from sqlite_master")}
            for table in sorted(names & JSON_COLUMNS.keys()):
                column = JSON_COLUMNS[table]
                rows = database.execute(f"select rowid, {column} from {table}").fetchall()
                for row, text in chance.sample(rows, len(rows) // 3 + 1):
                    update = f"update {table} set {column} = ? where rowid = ?"
                    database.execute(update, (mutate(text, chance), row))


def test_damaged_logs_never_crash_and_good_rows_still_count(machine):
    originals = {log: log.read_bytes() for log in machine.logs()}
    names = {thread.id for thread in machine.read(Conversation)}
    survivors = 0
    for seed in range(ROUNDS):
        for log, data in originals.items():
            log.write_bytes(data)
            damage(log, random.Random(seed))
        for finding in machine.reread() + machine.read():
            check_types(finding)
            survivors += isinstance(finding, Edit)
        for log in originals:
            for name in names:
                for turn in machine.source.messages(str(log), name):
                    turn.text.encode()
    assert survivors >= ROUNDS
