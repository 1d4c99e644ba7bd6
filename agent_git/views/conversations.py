"""Conversations as text, Markdown and JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.model import Message, logged_id
from agent_git.query.conversations import Summary
from agent_git.query.transcripts import Usage
from agent_git.text.words import plural, safe
from agent_git.views.markdown import literal
from agent_git.views.table import abbreviations, iso, paragraph, table, when
from agent_git.views.terminal import Screen

_EXCERPT = 60
_NO_LOG = "the log is not on this machine"
_NOTHING = "No conversations were found. If you expected some, `git agent status` says why."


class Listed(NamedTuple):
    summary: Summary
    usage: Usage
    opening: str | None

    @property
    def tokens(self) -> dict[str, int] | None:
        counts = {"input": self.usage.input_tokens, "output": self.usage.output_tokens}
        return counts if any(counts.values()) else None


def summary_json(summary: Summary) -> dict[str, object]:
    return {
        "id": summary.key[1],
        "agent": summary.key[0],
        "models": sorted(summary.models),
        "url": summary.url,
        "has_log": summary.has_log,
        "last_active": iso(summary.time),
        "files": sorted(summary.files),
        "commits": list(summary.commits),
        "lines": summary.lines,
    }


def listed_json(listed: Listed) -> dict[str, object]:
    more = {"began": iso(listed.usage.began), "prompts": listed.usage.prompts}
    return summary_json(listed.summary) | more | {"tokens": listed.tokens, "title": listed.opening}


def message_json(message: Message) -> dict[str, object]:
    return {
        "role": message.role,
        "text": message.text,
        "time": iso(message.time),
        "model": message.model,
        "tool_use_id": message.call_id and logged_id(message.call_id),
    }


def _excerpt(text: str, around: str = "") -> str:
    text, around = " ".join(text.split()), " ".join(around.lower().split())
    start = max(0, text.lower().find(around) - _EXCERPT // 2)
    end = start + len(around) + _EXCERPT
    return safe("..." * bool(start) + text[start:end] + "..." * (end < len(text)))


def listing(screen: Screen, conversations: Sequence[Listed]) -> Iterator[str]:
    if not conversations:
        yield _NOTHING
        return
    short = abbreviations(each.summary.key[1] for each in conversations)
    rows = [["ID", "Last active", "Agent", "Files", "Commits", "Lines", "Tokens", "First prompt"]]
    for each in conversations:
        summary = each.summary
        counts = (f"{n:,}" for n in (len(summary.files), len(summary.commits), summary.lines))
        tokens = f"{sum(each.tokens.values()):,}" if each.tokens else "-"
        title = _excerpt(each.opening or "") if summary.has_log else f"({_NO_LOG})"
        who = short[summary.key[1]], when(summary.time), safe(summary.key[0])
        rows.append([*who, *counts, tokens, title])
    yield from table(screen, rows, "<<<>>>><")
    yield ""
    yield f"{plural(len(conversations), 'conversation')}; `git agent transcript view ID` shows one."


def matches(
    screen: Screen, found: Sequence[tuple[Summary, list[Message]]], text: str
) -> Iterator[str]:
    for summary, messages in found:
        touched = f"{plural(len(summary.files), 'file')}, {plural(len(summary.commits), 'commit')}"
        yield f"{screen.paint(safe(summary.key[1]), 'bold')}  {safe(summary.key[0])}, {touched}"
        for message in messages:
            label = screen.paint(f"{when(message.time)} {message.role:9}", "dim")
            yield f"  {label} {_excerpt(message.text, text)}"
        yield ""
    total = plural(sum(len(messages) for _, messages in found), "message")
    yield f"Found in {total} of {plural(len(found), 'conversation')}."


def _facts(listed: Listed) -> dict[str, list[str]]:
    summary, tokens = listed.summary, listed.tokens
    return {
        "Agent": [summary.key[0]],
        "Models": sorted(summary.models),
        "Last active": [when(summary.time)],
        "URL": [summary.url] if summary.url else [],
        "Tokens": [f"{tokens['input']:,} in, {tokens['output']:,} out"] if tokens else [],
        "Files": sorted(summary.files),
        "Commits": [f"{commit[:8]} {subject}" for commit, subject in summary.commits.items()],
        "Messages": [] if summary.has_log else [_NO_LOG],
    }


def as_text(screen: Screen, listed: Listed, messages: Sequence[Message]) -> Iterator[str]:
    yield screen.paint(f"Conversation {safe(listed.summary.key[1])}", "bold")
    for name, values in _facts(listed).items():
        for number, value in enumerate(values):
            yield f"{screen.paint(('' if number else name).ljust(12), 'dim')} {safe(value)}"
    for message in messages:
        if message.role == "tool":
            yield screen.paint(f"  > {safe(' '.join(message.text.split()))}", "dim")
        else:
            style = "human" if message.role == "user" else "ai"
            yield ""
            yield screen.paint(f"{message.role}, {when(message.time)}", style)
            yield from paragraph(message.text)


def as_markdown(listed: Listed, messages: Sequence[Message]) -> Iterator[str]:
    """Messages are fenced, so that nothing in a log becomes a link, an image or HTML."""
    yield f"# Conversation {literal(listed.summary.key[1])}"
    yield ""
    for name, values in _facts(listed).items():
        if values:
            yield f"- {name}: {', '.join(map(literal, values))}"
    for message in messages:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", message.text))])
        if message.role != "tool":
            yield from ("", f"## {message.role.title()}, {when(message.time)}")
        yield from ("", f"{fence}text", *paragraph(message.text, ""), fence)
