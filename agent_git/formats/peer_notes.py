"""Reads the git notes of other attribution tools. They are untrusted, and hold private text."""

import re
from collections.abc import Iterator
from typing import Any

from agent_git.findings import Skip, Span, Trace
from agent_git.formats.agent_trace.documents import (
    Fields,
    documents,
    fields,
    first_text,
    items,
    objects_at,
)
from agent_git.formats.agent_trace.records import relative_path, span_of, traces
from agent_git.formats.agent_trace.verdicts import (
    UNNAMED_AGENT,
    publishable,
    publishable_agent,
    publishable_model,
)
from agent_git.model import HUMAN, Verdict
from agent_git.text.ranges import flatten

REFS = (
    "refs/notes/ai",
    "refs/notes/agentblame",
    "refs/notes/agent-trace",
    "refs/notes/sce-agent-trace",
)

_MAX_BYTES = 32 << 20
_WEAKEST_FIRST = ("unknown", "ai", "mixed", "human")

_Claims = Iterator[tuple[str, Span | Skip]]  # each with its path, as the note spells it


def claims(ref: str, note: bytes) -> dict[str, list[Span]]:
    """Return each path's spans at the annotated commit, sorted and without overlaps.

    They may cover lines that the commit did not add. What cannot be read claims nothing.
    """
    if len(note) > _MAX_BYTES:
        return {}
    read = {"ai": _git_ai, "agentblame": _agentblame}.get(ref.rpartition("/")[2], _agent_trace)
    by_path: dict[str, list[Span]] = {}
    for name, span in read(note):
        if isinstance(span, Span) and (path := relative_path(name)):
            by_path.setdefault(path, []).append(span)
    return {path: _without_overlaps(spans) for path, spans in by_path.items()}


def _git_ai(note: bytes) -> _Claims:
    """Each path is followed by indented rows of a key and ranges. JSON after `---` has the keys."""
    listing, *after_dashes = re.split(rb"(?m)^---\r?$", note, maxsplit=1)
    metadata = next(_objects(b"".join(after_dashes)), {})
    entries = _members(metadata.get("prompts")) | _members(metadata.get("sessions"))
    verdicts: dict[str, Verdict | None] = {}
    path = ""
    for line in listing.decode("utf-8-sig", "replace").split("\n"):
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
                lines = {"startline": first, "endline": last if dash else first}
                yield path, span_of(lines, verdict)


def _git_ai_verdict(key: str, entry: Fields) -> Verdict | None:
    agent = fields(entry.get("agentid"))
    if key == "human" or key.startswith("h_") or first_text(agent, "tool") == "human":
        return HUMAN
    if agent or re.fullmatch(r"(s_)?[0-9a-f-]{7,36}|ai_agent", key):
        return _by_agent(agent.get("tool"), agent.get("model"), agent.get("id"))
    return None


def _agentblame(note: bytes) -> _Claims:
    """Older versions list `attributions`, and newer ones `files` that refer to `sessions`."""
    for record in _objects(note):
        for lines in objects_at(record, "attributions"):
            category = first_text(lines, "category").lower()
            if not category or category.startswith("ai"):
                verdict = _by_agent(lines.get("provider"), lines.get("model"), None)
                yield first_text(lines, "path"), span_of(lines, verdict)
        sessions = {key: fields(entry) for key, entry in _members(record.get("sessions")).items()}
        for path, file in _members(record.get("files")).items():
            for lines in objects_at(fields(file), "airanges"):
                key = first_text(lines, "sessionid")
                session = sessions.get(key, {})
                yield (
                    path,
                    span_of(lines, _by_agent(session.get("agent"), session.get("model"), key)),
                )


def _agent_trace(note: bytes) -> _Claims:
    for record in _objects(note):
        for found in traces(record, lambda path: (path, True)):
            if isinstance(found, Trace):
                yield from ((found.path, span) for span in found.spans)
        # agent-trace-cli keeps a ledger here in place of a record.
        for path, file in _members(fields(record.get("ledger")).get("files")).items():
            for lines in objects_at(fields(file), "lineattributions"):
                if first_text(lines, "type").lower() == "ai":
                    model, conversation = lines.get("modelid"), lines.get("conversationid")
                    yield path, span_of(lines, _by_agent(UNNAMED_AGENT, model, conversation))


def _objects(data: bytes) -> Iterator[Fields]:
    for _, value in documents(data):
        yield from (fields(item) for item in items(value) if isinstance(item, dict))


def _members(value: object) -> dict[str, Any]:
    """Return an object whose keys are data, such as paths, and so must keep their spelling."""
    return value if isinstance(value, dict) else {}


def _by_agent(tool: object, model: object, conversation: object) -> Verdict:
    agent = publishable_agent(tool) or "unknown"
    return Verdict("ai", agent, publishable_model(model), publishable(conversation))


def _without_overlaps(spans: list[Span]) -> list[Span]:
    """Give each line to one span: a person's before an agent's, and then the later one."""
    weakest_first = sorted(spans, key=lambda span: _WEAKEST_FIRST.index(span.verdict.kind))
    result: list[Span] = []
    for start, end, verdict in flatten([(s.start - 1, s.end, s.verdict) for s in weakest_first]):
        if result and result[-1].end == start and result[-1].verdict == verdict:
            result[-1] = result[-1]._replace(end=end)
        else:
            result.append(Span(start + 1, end, verdict))
    return result
