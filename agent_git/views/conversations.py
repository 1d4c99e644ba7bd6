"""Conversations as text and as Markdown."""

import re
from collections.abc import Iterator

from agent_git.query.conversations import ConversationList, Matches, Transcript
from agent_git.text.words import markdown_literal, plural, safe
from agent_git.views.table import abbreviations, paragraph, table
from agent_git.views.terminal import Screen, when

_EXCERPT = 60
_NO_LOG = "the log is not on this machine"
_NOTHING = "No conversations were found. If you expected some, `git agent status` says why."


def _excerpt(text: str, around: str = "") -> str:
    text, around = " ".join(text.split()), " ".join(around.lower().split())
    start = max(0, text.lower().find(around) - _EXCERPT // 2)
    end = start + len(around) + _EXCERPT
    before, after = "..." if start else "", "..." if end < len(text) else ""
    return safe(before + text[start:end] + after)


def listing(screen: Screen, found: ConversationList) -> Iterator[str]:
    conversations = found.conversations
    if not conversations:
        yield _NOTHING
        return
    short = abbreviations(each.id for each in conversations)
    rows = [["ID", "Last active", "Agent", "Files", "Commits", "Lines", "Tokens", "First prompt"]]
    for each in conversations:
        counts = (f"{n:,}" for n in (len(each.files), len(each.commits), each.lines))
        tokens = f"{each.tokens.input + each.tokens.output:,}" if each.tokens else "-"
        title = _excerpt(each.title or "") if each.has_log else f"({_NO_LOG})"
        rows.append(
            [short[each.id], when(each.last_active), safe(each.agent), *counts, tokens, title]
        )
    yield from table(screen, rows, "<<<>>>><")
    yield ""
    yield f"{plural(len(conversations), 'conversation')}; `git agent transcript view ID` shows one."


def matches(screen: Screen, found: Matches, text: str) -> Iterator[str]:
    for each in found.conversations:
        touched = f"{plural(len(each.files), 'file')}, {plural(len(each.commits), 'commit')}"
        yield f"{screen.paint(safe(each.id), 'bold')}  {safe(each.agent)}, {touched}"
        for message in each.messages:
            label = screen.paint(f"{when(message.time)} {message.role:9}", "dim")
            yield f"  {label} {_excerpt(message.text, text)}"
        yield ""
    total = plural(sum(len(each.messages) for each in found.conversations), "message")
    yield f"Found in {total} of {plural(len(found.conversations), 'conversation')}."


def _facts(transcript: Transcript) -> dict[str, list[str]]:
    tokens = transcript.tokens
    return {
        "Agent": [transcript.agent],
        "Models": transcript.models,
        "Last active": [when(transcript.last_active)],
        "URL": [transcript.url] if transcript.url else [],
        "Tokens": [f"{tokens.input:,} in, {tokens.output:,} out"] if tokens else [],
        "Files": transcript.files,
        "Commits": [f"{commit[:8]} {subject}" for commit, subject in transcript.details.items()],
        "Messages": [] if transcript.has_log else [_NO_LOG],
    }


def as_text(screen: Screen, transcript: Transcript) -> Iterator[str]:
    yield screen.paint(f"Conversation {safe(transcript.id)}", "bold")
    for name, values in _facts(transcript).items():
        for number, value in enumerate(values):
            yield f"{screen.paint(('' if number else name).ljust(12), 'dim')} {safe(value)}"
    for message in transcript.messages:
        if message.role == "tool":
            yield screen.paint(f"  > {safe(' '.join(message.text.split()))}", "dim")
        else:
            style = "human" if message.role == "user" else "ai"
            yield ""
            yield screen.paint(f"{message.role}, {when(message.time)}", style)
            yield from paragraph(message.text)


def as_markdown(_screen: Screen, transcript: Transcript) -> Iterator[str]:
    """Messages are fenced, so that nothing in a log becomes a link, an image or HTML."""
    yield f"# Conversation {markdown_literal(transcript.id)}"
    yield ""
    for name, values in _facts(transcript).items():
        if values:
            yield f"- {name}: {', '.join(map(markdown_literal, values))}"
    for message in transcript.messages:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", message.text))])
        if message.role != "tool":
            yield from ("", f"## {message.role.title()}, {when(message.time)}")
        yield from ("", f"{fence}text", *paragraph(message.text, ""), fence)
