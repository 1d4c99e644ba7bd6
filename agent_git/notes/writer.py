"""The one place where records are made. Only the fields named here can enter a note."""

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha1
from typing import Any

from agent_git.model import Verdict
from agent_git.notes.format import FORMAT, SESSION_URN, TRACE_VERSION, VENDOR, Record
from agent_git.text.model_names import own_name
from agent_git.text.ranges import spans

Lines = Mapping[str, Mapping[int, Verdict]]
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode
_PUBLIC_URL = r"https?://[\w.:-]+(/[\w./:~%+-]*)?"


def _name(text: str | None, limit: int = 250) -> str | None:
    """Keep a name, unless it could be an address, a local path or prose."""
    if not text or len(text) > limit or not text.isprintable() or text.count(" ") > 4:
        return None
    is_path = text.startswith(("/", "~", ".")) or "\\" in text or ":/" in text
    host = text.partition("@")[2]
    return None if is_path or ("." in host and not host[0].isdigit()) else text


def _model(name: str | None) -> str | None:
    return _name(own_name(name)) if name else None


@cache
def public(verdict: Verdict) -> Verdict:
    """Reduce a verdict to what may be shared."""
    if not verdict.by_agent:
        return Verdict(verdict.kind, corrected=verdict.corrected)
    url = verdict.url
    if url and not (len(url) <= 500 and re.fullmatch(_PUBLIC_URL, url, re.ASCII)):
        url = None
    conversation = url if verdict.conversation == url else _name(verdict.conversation)
    names = _name(verdict.agent), _model(verdict.model), conversation
    return Verdict(verdict.kind, *names, url, verdict.corrected)


def _escape(part: str | None) -> str:
    if not part or (part.isascii() and part.replace("-", "").isalnum()):
        return part or ""
    from urllib.parse import quote

    return quote(part, safe="")


def ranges(lines: Iterable[int]) -> list[dict[str, Any]]:
    return [{"start_line": start + 1, "end_line": end} for start, end in spans(sorted(lines))]


def _conversations(verdicts: Mapping[int, Verdict]) -> list[dict[str, Any]]:
    grouped: dict[Verdict, list[int]] = {}
    for line in sorted(verdicts):
        grouped.setdefault(verdicts[line], []).append(line)
    found = []
    for raw, lines in grouped.items():
        verdict = public(raw)
        entry: dict[str, Any] = {"contributor": {"type": verdict.kind}, "ranges": ranges(lines)}
        if verdict.by_agent:
            entry["url"] = f"{SESSION_URN}{_escape(verdict.agent)}:{_escape(verdict.conversation)}"
        if verdict.model:
            entry["contributor"]["model_id"] = verdict.model
        if verdict.url:
            entry["related"] = [{"type": "conversation", "url": verdict.url}]
        found.append(entry)
    return found


def _carried(lines: Iterable[tuple[str, int, str, int]]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = []
    following = None
    for path, line, old_path, old_line in lines:
        if (path, line, old_path, old_line) == following:
            found[-1]["end_line"] += 1
        else:
            origin = {"path": old_path, "start_line": old_line + 1}
            found.append({"path": path, **ranges([line])[0], "from": origin})
        following = (path, line + 1, old_path, old_line + 1)
    return found


def serialise(body: Mapping[str, Any]) -> bytes:
    """Give a record its id, a UUID derived from the rest, and its one canonical spelling."""
    digits = sha1(_encode(body).encode(), usedforsecurity=False).hexdigest()
    name = f"{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"
    return _encode({**body, "id": name}).encode() + b"\n"


def without_accounts(line: bytes, record: Record) -> bytes:
    """Make a stored record fit to send. One from release 0.1.0 may name a cloud account."""
    models = {verdict.model for claims in record.files.values() for _, _, verdict in claims}
    if all(not model or own_name(model) == model for model in models):
        return line
    body = json.loads(line)
    for file in body["files"]:
        for conversation in file["conversations"]:
            contributor = conversation["contributor"]
            if model := own_name(str(contributor.pop("model_id", ""))):
                contributor["model_id"] = model
    return _encode(body).encode()  # with the same id, which other records may supersede


def record(
    commit: str,
    committed: int,
    lines: Lines,
    *,
    supersedes: Sequence[str] = (),
    correction: bool = False,
    carried: Iterable[tuple[str, int, str, int]] = (),
    removed: Mapping[str, Iterable[int]] | None = None,
    undone: Mapping[str, Iterable[int]] | None = None,
) -> dict[str, Any]:
    ours: dict[str, Any] = {"format": FORMAT, "supersedes": sorted(supersedes)}
    ours["carried"] = _carried(carried)
    for key, by_path in (("removed", removed), ("undone", undone)):
        if by_path:
            ours[key] = [{"path": p, "ranges": ranges(by_path[p])} for p in sorted(by_path)]
    if correction:
        ours["correction"] = True
    files = [
        {"path": p, "conversations": _conversations(lines[p])} for p in sorted(lines) if lines[p]
    ]
    return {
        "version": TRACE_VERSION,
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(committed)),
        "vcs": {"type": "git", "revision": commit},
        "files": files,
        "metadata": {VENDOR: ours},
    }
