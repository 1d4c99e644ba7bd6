"""Placing sidecars' ranges on commits."""

import hashlib
import json
from datetime import UTC, datetime

import pytest

from tests.scratch import function

BASE = function("base", 6)
AI = {"type": "ai", "model_id": "openai/gpt-5"}


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.write(".git/info/exclude", ".agent-trace\n")
    quiet_repo.write("app.py", BASE)
    quiet_repo.commit("Start")
    return quiet_repo


def span(start, end, text=None, **more):
    hashed = text and "sha256:" + hashlib.sha256(text.rstrip("\n").encode()).hexdigest()[:16]
    return {
        "start_line": start,
        "end_line": end,
        **({"content_hash": hashed} if text else {}),
        **more,
    }


def sidecar(repo, name, *ranges, revision="HEAD", folder=None, path="app.py", **conversation):
    record = {
        "version": "0.1.0",
        "timestamp": datetime.fromtimestamp(repo.clock.tick(), UTC).isoformat(),
        "files": [
            {"path": path, "conversations": [{"contributor": AI, "ranges": ranges, **conversation}]}
        ],
    }
    if revision:
        record["vcs"] = {"type": "git", "revision": repo.git("rev-parse", revision)}
    file = (folder or repo.path) / ".agent-trace" / name
    file.parent.mkdir(exist_ok=True)
    with file.open("a") as log:
        print(json.dumps(record), file=log)


@pytest.mark.parametrize("name", ["trace.json", "traces.jsonl"])
@pytest.mark.parametrize("revision", ["HEAD", None])
@pytest.mark.parametrize("before", [True, False])
def test_written_before_or_after_its_commit(repo, name, revision, before):
    repo.append("app.py", function("agent"))
    if not before:
        repo.commit()
        repo.agent("stats")
    sidecar(repo, name, span(7, 9), revision=revision, url="https://ampcode.com/threads/T-1")
    if before:
        assert repo.kinds("app.py") == "HHHHHHAAA"
        repo.commit()
    line = repo.json("blame", "app.py")["lines"][6]
    assert (line["agent"], line["model"], line["conversation"]) == ("amp", "openai/gpt-5", "T-1")
    repo.replace("app.py", function("agent"), function("mine"))
    repo.commit()
    assert (repo.kinds("app.py", "HEAD~"), repo.kinds("app.py")) == ("HHHHHHAAA", "H" * 9)


@pytest.mark.parametrize("name", ["trace.json", "traces.jsonl"])
def test_an_edit_time_range_is_not_a_claim_on_the_commit_that_it_names(repo, name):
    repo.replace("app.py", "base_value_1 = compute_base(step=1)", "rewritten()")
    sidecar(repo, name, span(3, 3))
    repo.commit()
    assert (repo.kinds("app.py", "HEAD~"), repo.kinds("app.py")) == ("HHHHHH", "HHAHHH")


@pytest.mark.parametrize("name", ["trace.json", "traces.jsonl"])
def test_a_later_change_of_the_same_size_does_not_void_a_commits_record(repo, name):
    repo.write("new.py", function("agent") + function("mine"))
    repo.commit()
    sidecar(repo, name, span(1, 3), path="new.py")
    repo.append("new.py", function("more"))
    repo.commit()
    assert repo.kinds("new.py") == "AAAHHHHHH"


def test_a_record_for_each_commit_in_one_file(repo):
    for text in (function("first"), function("second") + function("first")):
        repo.write("new.py", text)
        repo.commit()
    for revision in ("HEAD~", "HEAD"):
        sidecar(repo, "traces.jsonl", span(1, 3), path="new.py", revision=revision)
    assert repo.kinds("new.py") == "A" * 6


def test_ranges_are_clipped_and_a_human_range_stays_human(repo):
    repo.claude.append("app.py", function("agent"))
    repo.commit()
    name = repo.git("rev-parse", "HEAD") + ".json"
    sidecar(repo, name, span(2, 10**12), span(9, 1), span(8, 8, contributor={"type": "human"}))
    assert repo.kinds("app.py") == "HHHHHHAHA"


def test_a_sidecar_that_names_an_amended_commit(repo):
    repo.append("app.py", function("agent"))
    repo.commit()
    repo.commit("Reworded", "--amend")
    assert repo.kinds("app.py") == "H" * 9
    sidecar(repo, "trace.json", span(7, 9))
    assert repo.kinds("app.py") == "HHHHHHAAA"


def test_a_fallback_position_claims_nothing_though_its_hash_verifies(repo):
    repo.append("app.py", function("agent"))
    sidecar(repo, "traces.jsonl", span(1, 3, function("base")))
    repo.commit()
    assert "A" not in repo.kinds("app.py")


def test_a_shifted_range_is_found_by_its_hash(repo):
    repo.append("app.py", function("agent"))
    sidecar(repo, "traces.jsonl", span(7, 10, function("agent")))
    repo.write("app.py", BASE + function("mine", 2) + function("agent") + "last = 1\n")
    repo.commit()
    assert repo.kinds("app.py") == "HHHHHHHHAAAH"


def test_edit_time_ranges_are_replayed_in_order(repo):
    repo.append("app.py", function("first"))
    sidecar(repo, "traces.jsonl", span(7, 9))
    repo.write("app.py", function("second", 2) + repo.read("app.py") + "mine = 1\n")
    sidecar(repo, "traces.jsonl", span(1, 2))
    repo.commit()
    assert repo.kinds("app.py") == "AAHHHHHHAAAH"


def test_a_sidecar_under_the_home_folder_must_show_that_it_is_about_this_repository(repo):
    for name in ("unrelated", "named", "hashed"):
        repo.write(f"{name}.py", function(name))
    at_home = {"folder": repo.home}
    sidecar(repo, "a.json", span(1, 3), revision=None, path="unrelated.py", **at_home)
    sidecar(repo, "b.json", span(1, 3), path="named.py", **at_home)
    sidecar(
        repo, "c.json", span(1, 3, function("hashed")), revision=None, path="hashed.py", **at_home
    )
    repo.commit()
    assert [repo.kinds(f"{n}.py") for n in ("unrelated", "named", "hashed")] == [
        "HHH",
        "AAA",
        "AAA",
    ]


def test_backfill_examines_another_authors_commit_that_a_sidecar_names(plain_repo):
    plain_repo.write("app.py", BASE)
    plain_repo.commit("Theirs", "--author=Mate <mate@example.com>")
    sidecar(plain_repo, "t.json", span(1, 2), url=f"file://{plain_repo.home}/log.jsonl")
    plain_repo.agent("backfill")
    assert plain_repo.kinds("app.py") == "AA????"
    assert str(plain_repo.home) not in json.dumps(plain_repo.note())


def test_a_public_url_without_a_path_is_the_conversation(repo):
    repo.append("app.py", function("agent"))
    sidecar(repo, "trace.json", span(7, 9), url="https://chatgpt.com")
    repo.commit()
    assert repo.json("blame", "app.py")["lines"][6]["conversation"] == "https://chatgpt.com"
