"""Reads one Agent Trace record."""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Literal

from agent_git.findings import Skip, Span, Trace
from agent_git.formats.agent_trace import verdicts
from agent_git.formats.agent_trace.dates import seconds_of
from agent_git.formats.agent_trace.documents import Fields, fields, first_text, objects_at
from agent_git.model import UNKNOWN, Verdict

# Gives git's name for a record's path, and whether that is known to be in this repository.
Resolve = Callable[[str], tuple[str, bool] | None]

SOMEWHERE = Span(1, 10**9, UNKNOWN)  # an agent touched the file, but nothing says where

_MAX_LINE = 10**12
_SHORTEST_REVISION_IN_NAME = 7
# The reference hook logs commands and the ends of conversations under these paths.
_NOT_FILES = (".shell-history", ".sessions", ".unknown")
_HOOK_METADATA = ("toolname", "tooluseid", "generationid", "conversationid", "sessionid")


def traces(
    value: object, resolve: Resolve, file_name: str = "", row: int | None = None
) -> Iterator[Trace | Skip]:
    """Yield a Trace for each file that a record describes, and nothing if it is not a record.

    `file_name` and `row` say where the record was found, if that was in a sidecar.
    """
    record = fields(value)
    revision, style = _revision_and_style(record, file_name)
    time = seconds_of(record.get("timestamp"))
    for name, found in _files(record, is_per_edit=style == "log"):
        for skip in dict.fromkeys(each for each in found if isinstance(each, Skip)):
            yield Skip(f"Agent Trace record: {skip.reason}", row)
        spans = tuple(each for each in found if isinstance(each, Span))
        name = name.replace("\\", "/")
        if not spans or name in _NOT_FILES or re.search("[\0\ud800-\udfff]", name):
            continue
        if resolved := resolve(name):
            path, is_ours = resolved
            trace = Trace("", path, spans, revision, time, style, local=is_ours)
            yield trace._replace(id=_identity(trace))


def relative_path(name: str) -> str | None:
    """Return git's spelling of a relative path, or None if it leaves the repository."""
    path = posixpath.normpath(name)
    return None if re.match(r"/|[A-Za-z]:/|\.\.?(/|$)", path) else path


def span_of(lines: Fields, verdict: Verdict) -> Span | Skip:
    """Read a range's first and last line, or say what is wrong with them."""
    start, end = _line_number(lines.get("startline")), _line_number(lines.get("endline"))
    if start is None:
        return Skip("`start_line` is not a line number")
    if end is None:
        return Skip("`end_line` is not a line number")
    return Span(start, end, verdict) if start <= end else Skip("`end_line` is before `start_line`")


def _files(record: Fields, is_per_edit: bool) -> Iterator[tuple[str, list[Span | Skip]]]:
    """Yield each path with its spans, and with a Skip for each that was unreadable."""
    if "files" not in record and "filepath" in record and "startline" in record:
        yield first_text(record, "filepath"), [_flat_span(record)]
        return
    files = objects_at(record, "files")
    if not any("conversations" in file for file in files):
        # Settings and other tools' output have `files` too, and are no fault.
        is_meant_as_record = "vcs" in record or {"id", "timestamp", "version"} <= record.keys()
        if files and is_meant_as_record:
            yield "", [Skip("`files` holds no entry with `conversations`")]
        return
    tool = first_text(fields(record.get("tool")), "name") or first_text(record, "tool")
    for file in files:
        name = first_text(file, "path", "relativepath", "filepath")
        spans: list[Span | Skip] = list(_spans(file, tool)) if name else [Skip("`path` is missing")]
        if is_per_edit and len(files) == 1 and len(spans) == 1 and _is_placeholder(spans[0]):
            spans = [SOMEWHERE]
        yield name, spans


def _spans(file: Fields, tool: str) -> Iterator[Span | Skip]:
    for conversation in objects_at(file, "conversations"):
        if conversation.get("ranges") is None:
            yield Skip("`ranges` is missing")
        usual = verdicts.conversation_verdict(conversation, tool)
        for lines in objects_at(conversation, "ranges"):
            span = _hashed_span(lines, verdicts.range_verdict(lines, usual))
            # This exporter claims the whole file for any edit.
            is_vague = tool == "git-atrace" and isinstance(span, Span) and span.verdict.by_agent
            yield SOMEWHERE if is_vague else span


def _flat_span(record: Fields) -> Span | Skip:
    """Read opentraces' shape, whose `tool` is Edit or Write rather than the agent."""
    if first_text(record, "confidence").lower() == "low":
        return SOMEWHERE
    model = verdicts.publishable_model(first_text(record, "modelid", "model"))
    conversation = verdicts.publishable(record.get("sessionid"))
    return _hashed_span(record, Verdict("ai", verdicts.UNNAMED_AGENT, model, conversation))


def _hashed_span(lines: Fields, verdict: Verdict) -> Span | Skip:
    span, content_hash = span_of(lines, verdict), first_text(lines, "contenthash").lower()
    if isinstance(span, Span) and re.fullmatch("[a-z0-9:-]{1,150}", content_hash):
        return span._replace(content_hash=content_hash)
    return span


def _line_number(value: object) -> int | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return min(int(number), _MAX_LINE) if number >= 1 and number.is_integer() else None


def _is_placeholder(span: Span | Skip) -> bool:
    """Recognise the 1-1 that the reference hook and its copies write for an unknown position."""
    if isinstance(span, Skip):
        return False
    return span.end == 1 and not span.content_hash and span.verdict.by_agent


def _revision_and_style(
    record: Fields, file_name: str
) -> tuple[str | None, Literal["commit", "log", "other"]]:
    stem, extension = posixpath.splitext(file_name.lower())
    vcs = fields(record.get("vcs"))
    revision = first_text(vcs, "revision", "revisionid").lower()
    is_git = first_text(vcs, "type").lower() not in ("hg", "svn")
    if not is_git or not re.fullmatch("[0-9a-f]{4,64}", revision):
        revision = stem if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", stem) else ""
    agrees_with_name = revision.startswith(stem) or stem.startswith(revision)
    if revision and len(stem) >= _SHORTEST_REVISION_IN_NAME and agrees_with_name:
        return revision, "commit"
    # A record for a whole commit may be in JSON Lines too, but has a version of three parts.
    is_from_hook = any(key in fields(record.get("metadata")) for key in _HOOK_METADATA)
    has_full_version = first_text(record, "version").count(".") == 2
    is_per_edit = is_from_hook or (extension == ".jsonl" and not has_full_version)
    return revision or None, "log" if is_per_edit else "other"


def _identity(trace: Trace) -> str:
    import hashlib

    # Without a revision, only the time tells two edits of the same lines apart.
    content = trace._replace(time=None) if trace.revision else trace
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
