import json
import os
import random
from pathlib import Path

import pytest

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Skip, Span, Trace
from agent_git.formats.agent_trace.records import SOMEWHERE
from agent_git.model import HUMAN, UNKNOWN, Verdict
from tests.scratch import function

agent_trace = registry.load("agent-trace")

SHA = "ab12" * 10
AI = {"type": "ai", "model_id": "anthropic/opus"}
VERDICT = Verdict("ai", "agent-trace", "anthropic/opus")


def record(path="src/a.py", lines=(2, 4), conversation=None, **top):
    ranges = [{"start_line": lines[0], "end_line": lines[1]}]
    conversations = [{"contributor": AI, "ranges": ranges} | (conversation or {})]
    return {
        "version": "0.1.0",
        "timestamp": "2026-01-23T14:30:00Z",
        "vcs": {"type": "git", "revision": SHA},
        "files": [{"path": path, "conversations": conversations}],
    } | top


@pytest.fixture
def repo(tmp_path):
    (tmp_path / "repo").mkdir()
    return (tmp_path / "repo").resolve()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return str(path)


def read(repo, content=None, name="t.json", wide=True):
    if content is not None:
        save(repo / ".agent-trace" / name, content)
    scope = Scope((str(repo),), wide)
    return [found for log in agent_trace.logs(scope) for found in agent_trace.read(log, {}, scope)]


@pytest.mark.parametrize(
    ("name", "style"), [(f"{SHA[:12]}.json", "commit"), ("t.jsonl", "log"), ("t.json", "other")]
)
def test_a_record(repo, name, style):
    (trace,) = read(repo, record(version="1.0"), name)
    assert trace[1:] == ("src/a.py", (Span(2, 4, VERDICT),), SHA, 1769178600, style, True)


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_layouts_and_encodings(repo, name, encoding):
    records = [record("é.py"), record("b.py")]
    expected = read(repo, records, name)
    assert [trace.path for trace in expected] == ["é.py", "b.py"]
    for indent in (None, 0, 2):
        texts = [json.dumps(each, indent=indent, ensure_ascii=False) for each in records]
        for text in ("\n\n".join(texts), "\n" + "\n".join(texts), f"[{','.join(texts)}]"):
            assert read(repo, text.replace("\n", "\r\n").encode(encoding), name) == expected


@pytest.mark.parametrize("first", [b"{}", b"\xff\xfe junk", b"\0\0\0\0"])
def test_the_first_line_does_not_decide_how_the_rest_is_read(repo, first):
    for text in (json.dumps(record(), indent=2), json.dumps([record()])):
        assert read(repo, b"%b\n%b\n" % (first, text.encode()), "t.jsonl")[-1].path == "src/a.py"


def test_other_spellings(repo):
    save(repo / "src/a.py", "")
    expected = read(repo, record())
    dates = ["2026-01-23 15:30:00+01:00", "Fri, 23 Jan 2026 14:30:00 GMT", "23.01.2026 14:30"]
    for same in (
        *(record(timestamp=date) for date in [*dates, "1/23/2026 2:30 PM", 1769178600000]),
        *map(record, ["SRC\\A.py", "./src/a.py", f"{repo}/src/a.py", f"file://{repo}/src/a.py"]),
        record(vcs={"Type": "Git", "revision_id": SHA.upper()}, id="another"),
        record(lines=("2", 4.0)),
        record(conversation={"contributor": "AI", "model_id": "anthropic/opus"}),
        json.dumps(record())
        .replace('"path"', '"relative_path"')
        .replace('"type": "ai"', '"entity_type": "AI"')
        .replace("model_id", "model_identifier")
        .replace("start_line", "startLine"),
    ):
        assert read(repo, same) == expected
    assert read(repo, record(timestamp="01/02/2026"))[0].time is None


@pytest.mark.parametrize(
    ("url", "agent", "conversation", "public"),
    [
        ("https://ampcode.com/threads/T-1/", "amp", "T-1", True),
        ("https://api.cursor.com/c/12?token=s", "cursor", "12", False),
        ("https://me:pw@goose.block.xyz/s/7", "goose", "7", False),
        ("https://notclaude.ai", "agent-trace", "https://notclaude.ai", True),
        ("http://10.0.0.1/c/9", "agent-trace", "9", False),
        ("https://example.com/u/dev@example.com", "agent-trace", None, False),
        ("urn:x:session:codex:42", "codex", "42", False),
        ("file:///home/dev/.claude/abc.jsonl", "agent-trace", "abc", False),
        ("file://C:\\Users\\dev", "agent-trace", None, False),
    ],
)
def test_a_url_gives_agent_and_conversation(repo, url, agent, conversation, public):
    (trace,) = read(repo, record(conversation={"url": url}))
    expected = Verdict("ai", agent, "anthropic/opus", conversation, url if public else None)
    assert trace.spans[0].verdict == expected


def test_tool_then_related_name_the_agent(repo):
    related = {"related": [{"type": "session", "url": "urn:x:session:pi:5"}]}
    for tool, agent in [("Claude Code", "claude-code"), ("dev@example.com", "pi"), ("", "pi")]:
        (trace,) = read(repo, record(conversation=related, tool={"name": tool}))
        assert trace.spans[0].verdict == Verdict("ai", agent, "anthropic/opus", "5")


@pytest.mark.parametrize("kind", ["session", "conversation", None])
@pytest.mark.parametrize(
    ("url", "conversation"),
    [
        ("https://agent.example.com", "https://agent.example.com"),
        ("https://agent.example.com/", "https://agent.example.com/"),
        ("https://agent.internal", None),
    ],
)
def test_a_related_url_without_a_path_names_the_conversation(repo, kind, url, conversation):
    (trace,) = read(repo, record(conversation={"related": [{"type": kind, "url": url}]}))
    assert trace.spans[0].verdict == VERDICT._replace(conversation=conversation, url=conversation)


def test_such_a_conversation_reaches_the_note(quiet_repo):
    quiet_repo.write("src/a.py", function("a", 4))
    revision = {"type": "git", "revision": quiet_repo.commit()}
    related = [{"type": "session", "url": "https://agent.example.com"}]
    content = record(conversation={"related": related}, vcs=revision)
    save(quiet_repo.path / ".agent-trace/t.json", content)
    line = quiet_repo.json("blame", "src/a.py")["lines"][1]
    assert (line["kind"], line["conversation"]) == ("ai", "https://agent.example.com")


def test_a_related_page_of_another_type_does_not(repo):
    related = [{"type": "issue", "url": "https://example.com/issues/7"}]
    assert read(repo, record(conversation={"related": related}))[0].spans[0].verdict == VERDICT


def test_a_range_overrides_its_conversation(repo):
    contributors = [{"type": "human"}, {"type": "?"}, {"type": "mixed", "model_id": "m"}, "ai"]
    ranges = [{"start_line": 2, "end_line": 2, "contributor": each} for each in contributors]
    (trace,) = read(repo, record(conversation={"ranges": ranges}))
    mixed = Verdict("mixed", "agent-trace", "m")
    assert [span.verdict for span in trace.spans] == [HUMAN, UNKNOWN, mixed, VERDICT]
    assert read(repo, record(conversation={"contributor": None}))[0].spans[0].verdict == UNKNOWN


@pytest.mark.parametrize("model", ["unknown", "unknown/model", "<synthetic>", "/home/dev/m.gguf"])
def test_placeholder_and_private_models_are_absent(repo, model):
    (trace,) = read(repo, record(conversation={"contributor": AI | {"model_id": model}}))
    assert trace.spans[0].verdict.model is None


def test_line_one_is_a_claim_except_from_the_reference_hook(repo):
    assert read(repo, record(lines=(1, 1)), "t.jsonl")[0].spans == (Span(1, 1, VERDICT),)
    assert read(repo, record(lines=(1, 1), version="1.0"), "t.jsonl")[0].spans == (SOMEWHERE,)


def test_flat_records(repo):
    flat = {"file_path": "a.py", "start_line": 3, "end_line": 5, "tool": "Edit"}
    assert read(repo, flat)[0].spans == (Span(3, 5, Verdict("ai", "agent-trace")),)
    assert read(repo, flat | {"confidence": "low"})[0].spans == (SOMEWHERE,)


def test_what_is_not_about_a_file_here_is_passed_over(repo):
    paths = [".sessions", "../a.py", "/etc/passwd", "C:\\a.py", "a\0"]
    assert read(repo, [*map(record, paths), {"files": ["*.py"]}, {"prompt": "hi"}, 3]) == []


def test_faults_are_named_and_hide_nothing(repo):
    rows = ["{oops", '{"a":' * 100_000, record(lines=(5, 2)), record(lines=(None, 2))]
    rows.append(record(lines=(1, 10**12), vcs={"revision": "--all"}))
    *skips, trace = read(repo, "\n".join(r if isinstance(r, str) else json.dumps(r) for r in rows))
    assert [skip.row for skip in skips] == [1, 2, 3, 4]
    assert "`end_line`" in skips[2].reason and "`start_line`" in skips[3].reason
    assert (trace.spans[0].end, trace.revision) == (10**12, None)


def test_an_oversized_file_is_refused(repo, monkeypatch):
    monkeypatch.setattr("agent_git.agents.sidecars.reader.MAX_DOCUMENT_BYTES", 100)
    (skip,) = read(repo, record())
    assert "more than" in skip.reason


def test_a_growing_log_is_read_once(repo):
    first, second = (json.dumps(record(name)) + "\n" for name in "ab")
    bookmark, seen = {}, []
    for text in (first + second[:30], first + second):
        log = save(repo / ".agent-trace/traces.jsonl", text)
        seen.append([trace.path for trace in agent_trace.read(log, bookmark, Scope((str(repo),)))])
    assert seen == [["a"], ["b"]]


def test_places_in_a_worktree(repo):
    save(repo / ".vtcode/traces/1.json", record("vt"))
    save(repo / ".orchestration/agent_trace.jsonl", record("roo"))
    save(repo / "app/web/.agent-trace/t.json", [record("near"), record("top")])
    save(repo / "top", "")
    save(repo / "nested/.agent-trace/t.json", record("foreign"))
    save(repo / "nested/.git", "")
    assert {trace.path for trace in read(repo)} == {"vt", "roo", "app/web/near", "top"}
    assert {trace.path for trace in read(repo, wide=False)} == {"vt", "roo"}


def test_the_home_folder(repo, home):
    save(home / ".agent-trace/t.json", [record("any"), record(str(repo / "absolute"))])
    for name, root in (("ours", repo), ("theirs", home)):
        content = record(name, metadata={"repo_root": str(root)})
        save(home / ".agent-trace/projects" / name / "traces.jsonl", content)
    assert {t.path: t.local for t in read(repo)} == {"any": False, "absolute": True, "ours": True}


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_out_and_pipes_are_not_opened(repo, tmp_path):
    outside = Path(save(tmp_path / "outside/t.json", record()))
    (repo / ".orchestration").symlink_to(outside.parent)
    (repo / ".agent-trace").mkdir()
    (repo / ".agent-trace/link.json").symlink_to(outside)
    os.mkfifo(repo / ".agent-trace/pipe.jsonl")
    assert read(repo) == []


def mutated(value, chance):
    if chance.random() < 0.08:
        odd = ["", "\ud800", "../x", "http://[", "/\0", "9" * 400, "1e999", "0001-01-01", "12:00"]
        return chance.choice([None, True, -1, 10**400, float("nan"), [], [[]], {}, *odd])
    if isinstance(value, dict):
        return {key: mutated(member, chance) for key, member in value.items()}
    return [mutated(item, chance) for item in value] if isinstance(value, list) else value


def test_mutated_records_give_only_sound_findings(repo):
    chance = random.Random(1)
    link = {"url": "https://claude.ai/c/1", "related": [{"type": "session", "url": "urn:a:b"}]}
    sample = record(conversation=link, tool={"name": "x"}, metadata={"repo_root": "/"})
    rows = [json.dumps(mutated(sample, chance)) for _ in range(2000)]
    found = read(repo, "\n".join(row[: chance.choice([None] * 9 + [60])] for row in rows))
    assert {type(each) for each in found} == {Trace, Skip}
    for trace in (each for each in found if isinstance(each, Trace)):
        assert not trace.path.encode().startswith((b"/", b".."))
        assert all(1 <= span.start <= span.end <= 10**12 for span in trace.spans)
