"""A note is JSON Lines: strictly valid Agent Trace records, in any order. See docs/notes.md."""

import json
from collections.abc import Iterator
from typing import Any

from agent_git.model import HUMAN, KINDS, UNKNOWN, Struct, Verdict
from agent_git.text.ranges import Range, flatten, lines_in

FORMAT = 1
TRACE_VERSION = "0.1.0"
VENDOR = "dev.agent-git"
SESSION_URN = "urn:agent-git:session:"
MAX_RECORD_BYTES = 32 << 20
_WEAKEST_FIRST = ("unknown", "human", "ai", "mixed")

NotedRange = tuple[int, int, Verdict]  # from 0, end excluded


class Record(Struct):
    id: str
    revision: str
    files: dict[str, list[NotedRange]]
    removed: dict[str, list[Range]]  # the parent's lines that an agent took out
    undone: dict[str, list[Range]]  # lines whose correction was taken back
    supersedes: tuple[str, ...]
    correction: bool


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("expected text")
    return value


def _ranges(ranges: Any) -> Iterator[Range]:
    for one in ranges:
        start, end = one["start_line"], one["end_line"]
        if type(start) is not int or type(end) is not int or not 0 < start <= end:
            raise TypeError("expected line numbers")
        yield start - 1, end


def _by_path(files: Any) -> dict[str, list[Range]]:
    return {_text(file["path"]): list(_ranges(file["ranges"])) for file in files}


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
        files: dict[str, list[NotedRange]] = {}
        for file in raw["files"]:
            claims = files.setdefault(_text(file["path"]), [])
            for conversation in file["conversations"]:
                verdict = _verdict(conversation, correction)
                claims += ((*lines, verdict) for lines in _ranges(conversation["ranges"]))
        removed, undone = _by_path(ours.get("removed", ())), _by_path(ours.get("undone", ()))
        supersedes = tuple(map(_text, ours.get("supersedes", ())))
        revision = _text(raw["vcs"]["revision"])
        return Record(
            id=_text(raw["id"]),
            revision=revision,
            files=files,
            removed=removed,
            undone=undone,
            supersedes=supersedes,
            correction=correction,
        )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _strength(claim: NotedRange) -> tuple[bool, int]:
    _, _, verdict = claim
    return verdict.corrected, _WEAKEST_FIRST.index(verdict.kind)


def _in_force(records: list[Record]) -> list[Record]:
    """Drop superseded records, and put the rest in an order that is the same in every clone."""
    if len(records) == 1 and not records[0].supersedes:
        return records
    superseded = {name for record in records for name in record.supersedes}
    # Only a correction can supersede a correction.
    overruled = {name for record in records if record.correction for name in record.supersedes}
    kept = [r for r in records if r.id not in (overruled if r.correction else superseded)]
    # Records from elsewhere can share an id, and then their content decides.
    return sorted(kept, key=lambda record: (record.id, repr(record)), reverse=True)


class Note:
    """What all the records about one commit say together."""

    def __init__(self, commit: str, content: bytes = b"") -> None:
        parsed = [parse_record(line) for line in set(content.split(b"\n")) if line.strip()]
        self.skipped = parsed.count(None)
        records = [record for record in parsed if record]
        # With notes.rewriteRef set, git copies a note to the commit that replaces its own.
        self.copied_from = sorted({r.revision for r in records if r.revision != commit})
        self.records = _in_force([record for record in records if record.revision == commit])
        self._claims: dict[str, list[NotedRange]] = {}
        self._removed: dict[str, list[Range]] = {}
        self._undone: dict[str, list[Range]] = {}
        for record in self.records:
            for path, claims in record.files.items():
                self._claims.setdefault(path, []).extend(claims)
            for path, ranges in record.removed.items():
                self._removed.setdefault(path, []).extend(ranges)
            for path, ranges in record.undone.items():
                self._undone.setdefault(path, []).extend(ranges)
        self._settled: dict[tuple[str, bool], list[NotedRange]] = {}

    def __bool__(self) -> bool:
        return bool(self.records)

    def _winning_claims(self, path: str, corrections: bool) -> list[NotedRange]:
        if (path, corrections) not in self._settled:
            all_claims = self._claims.get(path, ())
            claims = [
                (start, end, v) for start, end, v in all_claims if corrections or not v.corrected
            ]
            self._settled[path, corrections] = flatten(sorted(claims, key=_strength))
        return self._settled[path, corrections]

    def lines(self, path: str, length: int, corrections: bool = True) -> list[Verdict | None]:
        """Return a verdict for each of a file's first `length` lines that has one."""
        verdicts: list[Verdict | None] = [None] * length
        for start, end, verdict in self._winning_claims(path, corrections):
            if start >= length:
                break
            verdicts[start:end] = [verdict] * (min(end, length) - start)
        return verdicts

    def line(self, path: str, line: int) -> Verdict | None:
        from bisect import bisect_right  # most lines are found through the ledger

        claims = self._winning_claims(path, corrections=True)
        following = bisect_right(claims, line, key=lambda claim: claim[0])
        if not following:
            return None
        _, end, verdict = claims[following - 1]
        return verdict if line < end else None

    def removed_by_agent(self, path: str, length: int) -> set[int]:
        """Which of the parent's first `length` lines of a file an agent took out."""
        return lines_in(self._removed.get(path, ()), length)

    def undone(self, path: str, length: int) -> set[int]:
        """Which of a file's first `length` lines had a correction that was taken back."""
        return lines_in(self._undone.get(path, ()), length)
