"""Read one Agent Trace record leniently: real emitters stray far from the specification."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from agent_git.formats.agent_trace import verdicts as trace_verdicts
from agent_git.formats.agent_trace.documents import Fields, fields, items, text
from agent_git.formats.fields import timestamp
from agent_git.model import UNKNOWN, Skip, Span, Trace, Verdict

MAX_LINE = 10**12
SOMEWHERE = Span(1, 10**9, UNKNOWN)  # an agent touched the file, but nothing says where
_EVENTS = (".shell-history", ".sessions", ".unknown")
_HOOK_METADATA = ("toolname", "tooluseid", "generationid", "conversationid", "sessionid")


def relative_path(name: str) -> str | None:
    """Return git's spelling of a relative path, or None if it leaves the repository."""
    path = posixpath.normpath(name)
    return None if re.match(r"/|[A-Za-z]:/|\.\.?(/|$)", path) else path


class Origin(NamedTuple):
    """Where a record was found."""

    # Gives git's name for a path, and whether it is known to be in this repository.
    resolve: Callable[[str], tuple[str, bool] | None]
    stem: str = ""  # the file's name without its extension
    is_log: bool = False


def traces(value: object, origin: Origin, row: int | None = None) -> Iterator[Trace | Skip]:
    """Yield a Trace per file that a record describes, and nothing if it is not a record."""
    record = fields(value)
    revision, style = _revision(record, origin)
    time = _time(record.get("timestamp"))
    for name, found in _files(record, style == "log"):
        spans = tuple(span for span in found if isinstance(span, Span))
        for problem in dict.fromkeys(item for item in found if isinstance(item, str)):
            yield Skip(f"Agent Trace record: {problem}", row)
        name = name.replace("\\", "/")
        if not spans or name in _EVENTS or re.search("[\0\ud800-\udfff]", name):
            continue
        if place := origin.resolve(name):
            trace = Trace("", place[0], spans, revision, time, style, local=place[1])
            yield trace._replace(id=_identity(trace))


def line_range(lines: Fields) -> tuple[int, int] | str:
    """Return a range's first and last line, or what is wrong with it."""
    start, end = _line(lines.get("startline")), _line(lines.get("endline"))
    if start is None or end is None:
        return f"`{'start_line' if start is None else 'end_line'}` is not a line number"
    return (start, end) if start <= end else "`end_line` is before `start_line`"


def _files(record: Fields, per_edit: bool) -> Iterator[tuple[str, list[Span | str]]]:
    """Yield each path with its spans. A string among them says what was unreadable."""
    if "files" not in record and "filepath" in record and "startline" in record:
        yield text(record, "filepath"), [_flat_span(record)]
        return
    files = [fields(entry) for entry in items(record.get("files"))]
    if not any("conversations" in file for file in files):
        # Settings and other tools' output have `files` too.
        if files and ("vcs" in record or {"id", "timestamp", "version"} <= record.keys()):
            yield "", ["`files` holds no entry with `conversations`"]
        return
    tool = text(fields(record.get("tool")), "name") or text(record, "tool")
    for file in files:
        name = text(file, "path", "relativepath", "filepath")
        spans: list[Span | str] = list(_spans(file, tool)) if name else ["`path` is missing"]
        if per_edit and len(files) == 1 and _is_placeholder(spans):
            spans = [SOMEWHERE]
        yield name, spans


def _spans(file: Fields, tool: str) -> Iterator[Span | str]:
    for conversation in map(fields, items(file.get("conversations"))):
        if conversation.get("ranges") is None:
            yield "`ranges` is missing"
        kind = trace_verdicts.conversation_kind(conversation)
        shared = trace_verdicts.conversation_verdict(conversation, tool)
        for lines in map(fields, items(conversation.get("ranges"))):
            span = _span(lines, trace_verdicts.range_verdict(lines, kind, shared))
            # This exporter claims the whole file for any edit.
            vague = tool == "git-atrace" and isinstance(span, Span) and span.verdict.by_agent
            yield SOMEWHERE if vague else span


def _flat_span(record: Fields) -> Span | str:
    """Read opentraces' shape, whose `tool` is Edit or Write rather than the agent."""
    if text(record, "confidence").lower() == "low":
        return SOMEWHERE
    model = trace_verdicts.model_name(text(record, "modelid", "model"))
    session = trace_verdicts.publishable(record.get("sessionid"))
    return _span(record, Verdict("ai", "agent-trace", model, session))


def _span(lines: Fields, verdict: Verdict) -> Span | str:
    bounds = line_range(lines)
    if isinstance(bounds, str):
        return bounds
    digest = text(lines, "contenthash").lower()
    return Span(*bounds, verdict, digest if re.fullmatch("[a-z0-9:-]{1,150}", digest) else None)


def _line(value: object) -> int | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return min(int(number), MAX_LINE) if number >= 1 and number.is_integer() else None


def _is_placeholder(spans: list[Span | str]) -> bool:
    """Recognise the 1-1 that the reference hook and its copies write for an unknown position."""
    span = spans[0] if len(spans) == 1 else None
    return (
        isinstance(span, Span) and span.end == 1 and not span.content_hash and span.verdict.by_agent
    )


def _is_per_edit(record: Fields, origin: Origin) -> bool:
    """Tell a hook's record from one written for a commit, which may be in JSON Lines too."""
    from_hook = any(key in fields(record.get("metadata")) for key in _HOOK_METADATA)
    return from_hook or (origin.is_log and text(record, "version").count(".") != 2)


def _revision(
    record: Fields, origin: Origin
) -> tuple[str | None, Literal["commit", "log", "other"]]:
    vcs, stem = fields(record.get("vcs")), origin.stem.lower()
    revision = text(vcs, "revision", "revisionid").lower()
    if text(vcs, "type").lower() in ("hg", "svn") or not re.fullmatch("[0-9a-f]{4,64}", revision):
        revision = stem if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", stem) else ""
    if revision and len(stem) >= 7 and (revision.startswith(stem) or stem.startswith(revision)):
        return revision, "commit"
    return revision or None, "log" if _is_per_edit(record, origin) else "other"


def _time(value: object) -> float | None:
    """Read a date however it is spelt. One that could mean two days is no date."""
    spelling = str(value).strip().upper() if isinstance(value, str | int | float) else ""
    if not 0 < len(spelling) < 100:
        return None
    try:
        return timestamp(float(spelling) if re.fullmatch(r"\d{9,}\.?\d*", spelling) else spelling)
    except ValueError:
        from datetime import datetime

        from dateutil.parser import parse
    try:
        (seconds,) = {
            timestamp(str(parse(spelling, dayfirst=order, default=datetime.min, tzinfos=_offset)))
            for order in ((False,) if spelling[:4].isdigit() else (False, True))
        }
    except (ValueError, ArithmeticError):
        return None
    return seconds


def _offset(name: str | None, seconds: int | None) -> int | None:
    """Keep dateutil from consulting the local zone, or warning about a zone's name."""
    return seconds


def _identity(trace: Trace) -> str:
    import hashlib

    # Without a revision, only the time tells two edits of the same lines apart.
    content = trace._replace(time=None) if trace.revision else trace
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
