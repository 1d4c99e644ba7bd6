"""A note is JSON Lines: strictly valid Agent Trace records, in any order. See docs/notes.md."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_git.model import HUMAN, KINDS, UNKNOWN, Verdict

FORMAT = 1
TRACE_VERSION = "0.1.0"
VENDOR = "dev.agent-git"
SESSION_URN = "urn:agent-git:session:"
MAX_RECORD_BYTES = 32 << 20
_WEAKEST_FIRST = ("unknown", "human", "ai", "mixed")

Extent = tuple[int, int]  # from 0, end excluded


class Record(NamedTuple):
    id: str
    revision: str
    files: dict[str, list[tuple[int, int, Verdict]]]
    removed: dict[str, list[Extent]]  # the parent's lines that an agent took out
    supersedes: tuple[str, ...]
    correction: bool


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def _extents(ranges: Any) -> Iterator[Extent]:
    for one in ranges:
        start, end = one["start_line"], one["end_line"]
        if type(start) is not int or type(end) is not int or not 0 < start <= end:
            raise TypeError("expected line numbers")
        yield start - 1, end


def _unescape(part: str) -> str | None:
    if "%" in part:
        from urllib.parse import unquote

        return unquote(part)
    return part or None


def _verdict(conversation: Any, correction: bool) -> Verdict:
    contributor = conversation["contributor"]
    kind = KINDS[KINDS.index(contributor["type"])]
    if kind in ("human", "unknown"):
        plain = HUMAN if kind == "human" else UNKNOWN
        return plain._replace(corrected=True) if correction else plain
    urn = _text(conversation.get("url", ""))
    session = urn[len(SESSION_URN) :] if urn.startswith(SESSION_URN) else ""
    agent, _, name = session.partition(":")
    model = _text(contributor.get("model_id", "")) or None
    url = next((_text(link["url"]) for link in conversation.get("related", ())), None)
    return Verdict(kind, _unescape(agent), model, _unescape(name), url, correction)


def parse_record(line: bytes) -> Record | None:
    """Read one untrusted line; None if it is broken, oversized or from a later format."""
    try:
        raw = json.loads(line) if len(line) <= MAX_RECORD_BYTES else {}
        ours = raw["metadata"][VENDOR]
        if ours["format"] != FORMAT or raw["version"] != TRACE_VERSION:
            return None
        correction = ours.get("correction") is True
        files: dict[str, list[tuple[int, int, Verdict]]] = {}
        for file in raw["files"]:
            claims = files.setdefault(_text(file["path"]), [])
            for conversation in file["conversations"]:
                verdict = _verdict(conversation, correction)
                claims += ((*extent, verdict) for extent in _extents(conversation["ranges"]))
        removed = {_text(f["path"]): list(_extents(f["ranges"])) for f in ours.get("removed", ())}
        supersedes = tuple(map(_text, ours.get("supersedes", ())))
        revision = _text(raw["vcs"]["revision"])
        return Record(_text(raw["id"]), revision, files, removed, supersedes, correction)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


class Note:
    """What all the records about one commit say together."""

    def __init__(self, commit: str, content: bytes = b"") -> None:
        parsed = [parse_record(line) for line in set(content.split(b"\n")) if line.strip()]
        self.skipped = parsed.count(None)
        records = [record for record in parsed if record]
        # With notes.rewriteRef set, git copies a note to the commit that replaces its own.
        self.copied_from = sorted({r.revision for r in records if r.revision != commit})
        records = [record for record in records if record.revision == commit]
        superseded = {name for record in records for name in record.supersedes}
        overruled = {name for r in records if r.correction for name in r.supersedes}
        self.records = sorted(
            (r for r in records if r.id not in (overruled if r.correction else superseded)),
            key=lambda record: (record.id, repr(record) if len(records) > 1 else ""),
            reverse=True,
        )

    def __bool__(self) -> bool:
        return bool(self.records)

    def lines(self, path: str, length: int) -> list[Verdict | None]:
        """Return a verdict for each of a file's first `length` lines that has one."""
        claims = [claim for record in self.records for claim in record.files.get(path, ())]
        if len(claims) > 1:
            claims.sort(key=lambda claim: (claim[2].corrected, _WEAKEST_FIRST.index(claim[2].kind)))
        verdicts: list[Verdict | None] = [None] * length
        for start, end, verdict in claims:
            verdicts[start:end] = [verdict] * (min(end, length) - min(start, length))
        return verdicts

    def line(self, path: str, line: int) -> Verdict | None:
        return self.lines(path, line + 1)[line] if self.records else None

    def removed_by_agent(self, path: str, length: int) -> set[int]:
        """Which of the parent's first `length` lines of a file an agent took out."""
        extents = (extent for record in self.records for extent in record.removed.get(path, ()))
        return {line for start, end in extents for line in range(start, min(end, length))}
