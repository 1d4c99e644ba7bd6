import itertools
import json
import random

import pytest

from agent_git.findings import Span
from agent_git.formats.peer_notes import REFS, claims
from agent_git.model import HUMAN, Verdict

CLAUDE = Verdict("ai", "claude-code", "opus", "c1")
PRIVATE = {"human_author": "Dev <dev@example.com>", "messages": [{"text": "secret"}]}
ABOUT = {
    "sessions": {"s_00aa": {"agent_id": {"tool": "claude", "id": "c1", "model": "opus"}} | PRIVATE},
    "prompts": {"abcdef1": {"agent_id": {"tool": "codex", "id": "/home/dev", "model": "default"}}},
}
GIT_AI = f"""a.py
  h_00bb 4
  s_00aa::t_01 7,1-5,2,9-8,x
  abcdef1 5-6
"b c.py"
  0123456789abcdef 1-1000000000000
  human 1
../outside
  s_00aa 1
---
{json.dumps(ABOUT)}""".encode()
LINES = {"startLine": 2, "endLine": 3}
AGENTBLAME = {
    "sessions": {"c1": {"agent": "claudeCode", "model": "opus", "prompts": ["secret"]}},
    "files": {"a.py": {"aiRanges": [LINES | {"sessionId": "c1"}]}},
}
CONVERSATION = {"contributor": "ai", "model_id": "opus", "url": "urn:c1", "ranges": [LINES]}
RECORD = {"tool": {"name": "claude"}, "files": [{"path": "a.py", "conversations": [CONVERSATION]}]}


def test_git_ai():
    codex, nameless = Verdict("ai", "codex"), Verdict("ai", "unknown")
    assert claims("refs/notes/ai", GIT_AI) == {
        "a.py": [Span(1, 3, CLAUDE), Span(4, 4, HUMAN), Span(5, 6, codex), Span(7, 7, CLAUDE)],
        "b c.py": [Span(1, 1, HUMAN), Span(2, 10**12, nameless)],
    }


@pytest.mark.parametrize("lines", [LINES, {"start_line": 2, "end_line": 3}])
def test_agentblame_attributions(lines):
    entry = {"path": "a.py", "category": "ai_generated", "provider": "claude_code"} | lines
    found = claims("refs/notes/agentblame", json.dumps({"attributions": [entry]}).encode())
    assert found == {"a.py": [Span(2, 3, Verdict("ai", "claude-code"))]}


@pytest.mark.parametrize(
    ("ref", "note"),
    [
        ("refs/notes/agentblame", json.dumps(AGENTBLAME)),
        ("refs/notes/sce-agent-trace", json.dumps(RECORD, indent=2)),
        ("refs/notes/agent-trace", f"{{broken\n{json.dumps(RECORD)}\n{json.dumps(RECORD)}"),
    ],
)
def test_json_notes(ref, note):
    assert claims(ref, note.encode()) == {"a.py": [Span(2, 3, CLAUDE)]}


def test_agent_trace_cli_ledger():
    lines = LINES | {"type": "ai", "model_id": "opus", "evidence": [{"content": "secret"}]}
    note = {"version": "2.0", "ledger": {"files": {"a.py": {"line_attributions": [lines]}}}}
    found = claims("refs/notes/agent-trace", json.dumps(note).encode())
    assert found == {"a.py": [Span(2, 3, Verdict("ai", "agent-trace", "opus"))]}


def test_mutated_notes_give_ordered_spans_and_nothing_private():
    chance, seen = random.Random(2), 0
    samples = [GIT_AI, json.dumps(AGENTBLAME).encode(), json.dumps(RECORD).encode()]
    for ref, sample in list(zip(REFS, samples, strict=False)) * 700:
        note = bytearray(sample)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(note))
            note[at : at + chance.randint(0, 3)] = chance.choice(
                [b"", b"\xff", b"\0", b"\n", b"[", b'"', b"-", b"9" * 5000, b"\\ud800"]
            )
        for spans in claims(ref, bytes(note)).values():
            seen += 1
            assert all(1 <= span.start <= span.end for span in spans)
            assert all(a.end < b.start for a, b in itertools.pairwise(spans))
            assert "secret" not in repr(spans) and "@" not in repr(spans)
    assert seen > 1000
