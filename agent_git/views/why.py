"""The story of one line, as text."""

from collections.abc import Iterator

from agent_git.model import Rule
from agent_git.query.why import Why
from agent_git.results import iso
from agent_git.text.words import safe
from agent_git.views.table import paragraph
from agent_git.views.terminal import Screen, when

_KINDS = {
    "ai": "as an agent wrote it",
    "mixed": "an agent wrote it and a person changed it",
    "human": "a person wrote it",
    "unknown": "there is no evidence either way",
}
_RULES: dict[Rule, str] = {
    "as written": "an edit in the log wrote this line in this file",
    "rewrapped": "an edit wrote these words, and a formatter broke the lines differently",
    "remnant": "an edit wrote it, and the lines around it have since gone",
    "moved": "an edit wrote this passage in another file",
    "repeated": "it repeats a line that an edit wrote",
    "in place": "it stands where an edit left a line like it",
    "altered": "it is a changed form of a line that an agent wrote",
    "correction": "set with `git agent mark`",
    "replaced commit": "it keeps the verdict that it had before an amend, a rebase or a squash",
    "retyped": "an agent's text, which a person had written again in an earlier commit",
    "sidecar": "an Agent Trace record or another tool's note names this line",
    "similar commit": "another noted commit has the same passage",
    "bot author": "the commit's author is an agent's account",
    "shell command": "an agent's command may have written the file, and no log shows what",
    "no agent": "no log, sidecar or note accounts for it",
    "note": "the commit's note says so, and its evidence is not on this machine",
}


def _facts(why: Why) -> Iterator[tuple[str, str | None]]:
    commit, origin = why.details.commit, why.origin
    yield "Kind", f"{why.kind}: {_KINDS[why.kind]}"
    if why.rule:
        yield "Rule", f"{why.rule}: {_RULES[why.rule]}"
    if commit and origin:
        yield "Commit", f"{commit.id[:8]} {commit.subject}"
        yield "Author", f"{commit.author}, {when(iso(commit.authored))}"
        if origin.path != why.path or origin.commit != why.commit:
            yield "Began at", f"{origin.path}:{origin.line}"
        if origin.commit != why.commit:
            yield "Carried by", why.commit[:8] if why.commit else "an uncommitted change"
    else:
        yield "Commit", "not committed yet"
    yield "Agent", why.agent
    yield "Model", why.model
    yield "Conversation", why.conversation
    yield "URL", why.url
    if why.edit:
        yield "Edit", f"{when(why.edit.time)}, in {why.edit.path}"
    if why.prompt:
        yield "Prompt", when(why.details.prompt_time)
    elif why.details.has_log:
        yield "Prompt", "the log does not show which one led to this line"
    elif why.agent:
        yield "Prompt", "the log is not on this machine"


def as_text(screen: Screen, why: Why) -> Iterator[str]:
    place = screen.paint(f"{safe(why.path)}:{why.line}", "bold")
    yield f"{place}  {safe(why.text.strip())}"
    yield ""
    for name, value in _facts(why):
        if value:
            yield f"{screen.paint(f'{name:12}', 'dim')}  {safe(value)}"
    if why.prompt:
        yield ""
        yield from paragraph(why.prompt)
    if why.details.has_log:
        command = f"git agent transcript view {safe(why.conversation or '')}"
        yield ""
        yield screen.paint(f"The whole conversation: {command}", "dim")
