"""Read the git notes of other attribution tools. They are untrusted, and hold private text."""

import re
from collections.abc import Iterator
from typing import Any

from agent_git.formats.agent_trace.documents import Fields, documents, fields, items, text
from agent_git.formats.agent_trace.records import Origin, line_range, relative_path, traces
from agent_git.formats.agent_trace.verdicts import agent_name, model_name, publishable
from agent_git.model import HUMAN, Span, Trace, Verdict
from agent_git.text.ranges import flatten

REFS = (
    "refs/notes/ai",
    "refs/notes/agentblame",
    "refs/notes/agent-trace",
    "refs/notes/sce-agent-trace",
)
MAX_BYTES = 32 << 20
_WEAKEST_FIRST = ("unknown", "ai", "mixed", "human")

Claims = Iterator[tuple[str, Span]]


def claims(ref: str, note: bytes) -> dict[str, list[Span]]:
    """Return each path's spans at the annotated commit, sorted and without overlaps.

    They may cover lines that the commit did not add. What cannot be read claims nothing.
    """
    if len(note) > MAX_BYTES:
        return {}
    readers = {"ai": _git_ai, "agentblame": _agentblame}
    by_path: dict[str, list[Span]] = {}
    for name, span in readers.get(ref.rpartition("/")[2], _agent_trace)(note):
        if path := relative_path(name):
            by_path.setdefault(path, []).append(span)
    return {path: _disjoint(spans) for path, spans in by_path.items()}


def _git_ai(note: bytes) -> Claims:
    body, *rest = re.split(rb"(?m)^---\r?$", note, maxsplit=1)
    about = next(_objects(rest[0]), {}) if rest else {}
    entries = _members(about.get("prompts")) | _members(about.get("sessions"))
    verdicts: dict[str, Verdict | None] = {}
    path = ""
    for line in body.decode("utf-8-sig", "replace").split("\n"):
        line = line.rstrip()
        if not line.startswith(" "):
            path = line.removeprefix('"').removesuffix('"') or path
            continue
        key, _, ranges = line.strip().partition(" ")
        key = key.partition("::")[0]
        if key not in verdicts:
            verdicts[key] = _git_ai_verdict(key, fields(entries.get(key)))
        if verdict := verdicts[key]:
            for part in ranges.split(","):
                first, dash, last = part.partition("-")
                yield from _claim(
                    path, {"startline": first, "endline": last if dash else first}, verdict
                )


def _git_ai_verdict(key: str, entry: Fields) -> Verdict | None:
    agent = fields(entry.get("agentid"))
    if key == "human" or key.startswith("h_") or text(agent, "tool") == "human":
        return HUMAN
    if agent or re.fullmatch(r"(s_)?[0-9a-f-]{7,36}|ai_agent", key):
        return _agent(agent.get("tool"), agent.get("model"), agent.get("id"))
    return None


def _agentblame(note: bytes) -> Claims:
    for about in _objects(note):
        for lines in map(fields, items(about.get("attributions"))):
            category = text(lines, "category").lower()
            if not category or category.startswith("ai"):
                verdict = _agent(lines.get("provider"), lines.get("model"), None)
                yield from _claim(text(lines, "path"), lines, verdict)
        sessions = {key: fields(entry) for key, entry in _members(about.get("sessions")).items()}
        for path, file in _members(about.get("files")).items():
            for lines in map(fields, items(fields(file).get("airanges"))):
                key = text(lines, "sessionid")
                session = sessions.get(key, {})
                verdict = _agent(session.get("agent"), session.get("model"), key)
                yield from _claim(path, lines, verdict)


def _agent_trace(note: bytes) -> Claims:
    for record in _objects(note):
        for found in traces(record, Origin(lambda path: (path, True))):
            if isinstance(found, Trace):
                yield from ((found.path, span) for span in found.spans)
        # agent-trace-cli keeps a ledger here in place of a record.
        for path, file in _members(fields(record.get("ledger")).get("files")).items():
            for lines in map(fields, items(fields(file).get("lineattributions"))):
                if text(lines, "type").lower() == "ai":
                    model, session = lines.get("modelid"), lines.get("conversationid")
                    yield from _claim(path, lines, _agent("agent-trace", model, session))


def _objects(data: bytes) -> Iterator[Fields]:
    for _, value in documents(data):
        yield from (fields(item) for item in items(value) if isinstance(item, dict))


def _members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _agent(tool: object, model: object, conversation: object) -> Verdict:
    name = agent_name(tool) or "unknown"
    return Verdict("ai", name, model_name(model), publishable(conversation))


def _claim(path: str, lines: Fields, verdict: Verdict) -> Claims:
    bounds = line_range(lines)
    if not isinstance(bounds, str):
        yield path, Span(*bounds, verdict)


def _disjoint(spans: list[Span]) -> list[Span]:
    """Give each line to one span: a person's before an agent's, and then the later one."""
    weakest_first = sorted(spans, key=lambda span: _WEAKEST_FIRST.index(span.verdict.kind))
    result: list[Span] = []
    for start, end, verdict in flatten([(s.start - 1, s.end, s.verdict) for s in weakest_first]):
        if result and result[-1].end == start and result[-1].verdict == verdict:
            result[-1] = result[-1]._replace(end=end)
        else:
            result.append(Span(start + 1, end, verdict))
    return result
