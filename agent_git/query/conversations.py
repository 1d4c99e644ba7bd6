"""Every conversation that logs, sidecars or notes tell of, and what each one touched."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent_git.findings import Message, logged_id
from agent_git.git.dates import period
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query.activity import Activity, activities, conversation_of, from_notes, history
from agent_git.query.filters import is_named
from agent_git.query.transcripts import Key, Transcripts
from agent_git.results import Answer, Result, iso
from agent_git.sync import Wanted, sync

_MOST_NAMED = 5  # in a message about an id that fits several conversations


class ConversationSummary(Result):
    id: str
    agent: str
    models: list[str]
    url: str | None
    has_log: bool
    last_active: str | None
    files: list[str]
    commits: list[str]
    lines: int  # that reached those commits
    details: dict[str, str]  # each commit's subject


class Tokens(Result):
    input: int  # cached ones included
    output: int


class ListedConversation(ConversationSummary):
    began: str | None
    prompts: int
    tokens: Tokens | None  # None if the log has no counts
    title: str | None  # the first prompt


class Turn(Result):
    role: Literal["user", "assistant", "tool"]
    text: str
    time: str | None
    model: str | None
    tool_use_id: str | None


class MatchingConversation(ConversationSummary):
    messages: list[Turn]  # those that hold the text


class ConversationList(Answer):
    conversations: list[ListedConversation]


class Transcript(Answer, ListedConversation):
    messages: list[Turn]


class Matches(Answer):
    conversations: list[MatchingConversation]


class Filter(NamedTuple):
    agent: str | None
    model: str | None
    since: str | None
    until: str | None


class _Sums:
    """What is known of one conversation so far."""

    def __init__(self) -> None:
        self.time = 0.0  # of its latest activity
        self.url: str | None = None
        self.models: set[str] = set()
        self.files: set[str] = set()
        self.commits: list[str] = []
        self.lines = 0

    def add(self, activity: Activity) -> None:
        self.url = self.url or activity.verdict.url
        self.models.update(filter(None, [activity.verdict.model]))
        self.files.add(activity.path)
        if activity.source != "sidecar":  # one record can cover several conversations
            self.commits += activity.commits


def _summaries(project: Project, wanted: Filter) -> tuple[list[ConversationSummary], Transcripts]:
    """Sync, and list the conversations, newest first."""
    when = period(project.repo, wanted.since, wanted.until)
    sync(project, Wanted(branches=True))
    transcripts, commits = Transcripts(project.index), history(project)
    found: dict[Key, _Sums] = {}
    for key, logs in transcripts.logs.items():
        found.setdefault(key, _Sums()).time = max(log.time or 0 for log in logs)
    for activity in activities(project.index, commits):
        sums = found.setdefault(conversation_of(activity), _Sums())
        sums.time = max(sums.time, activity.time or 0)
        sums.add(activity)
    for activity in from_notes(commits):
        sums = found.setdefault(conversation_of(activity), _Sums())
        sums.lines += activity.added
        sums.add(activity)
    subjects = {node.commit: node.subject for node, _, _ in commits.values()}
    summaries = [
        ConversationSummary(
            id=name,
            agent=agent,
            models=sorted(sums.models),
            url=sums.url,
            has_log=(agent, name) in transcripts.logs,
            last_active=iso(sums.time),
            files=sorted(sums.files),
            commits=list(dict.fromkeys(sums.commits)),
            lines=sums.lines,
            details={commit: subjects[commit] for commit in sums.commits},
        )
        for (agent, name), sums in sorted(found.items(), key=lambda item: (-item[1].time, item[0]))
        if when.holds(sums.time)
        and is_named(wanted.agent, [agent])
        and is_named(wanted.model, sums.models)
    ]
    return summaries, transcripts


def _listed(
    project: Project, transcripts: Transcripts, summaries: Sequence[ConversationSummary]
) -> list[ListedConversation]:
    keys = [(each.agent, each.id) for each in summaries]
    usages, listed = transcripts.usage(project.listener.track(keys, "Reading conversations")), []
    for key, summary in zip(keys, summaries, strict=True):
        usage = usages[key]
        tokens = Tokens(input=usage.input_tokens, output=usage.output_tokens)
        listed.append(
            ListedConversation(
                **vars(summary),
                began=iso(usage.began),
                prompts=usage.prompts,
                tokens=tokens if tokens.input or tokens.output else None,
                title=transcripts.opening(key),
            )
        )
    return listed


def _turn(message: Message) -> Turn:
    return Turn(
        role=message.role,
        text=message.text,
        time=iso(message.time),
        model=message.model,
        tool_use_id=logged_id(message.call_id) if message.call_id else None,
    )


def _choose(candidates: Sequence[ConversationSummary], typed: str) -> ConversationSummary:
    """Find a conversation by its id, or by the start of it."""
    found = [each for each in candidates if each.id == typed]
    found = found or [each for each in candidates if each.id.startswith(typed)]
    if not found:
        raise UserError(f"no conversation starts with '{typed}'; see `git agent transcript list`")
    if len(found) > 1:
        names = ", ".join(f"{each.id} ({each.agent})" for each in found[:_MOST_NAMED])
        raise UserError(
            f"'{typed}' fits {len(found)} conversations, so give more of it or --agent: {names}"
        )
    return found[0]


def list_all(project: Project, wanted: Filter) -> ConversationList:
    summaries, transcripts = _summaries(project, wanted)
    return ConversationList(conversations=_listed(project, transcripts, summaries))


def view(project: Project, typed_id: str, wanted: Filter) -> Transcript:
    summaries, transcripts = _summaries(project, wanted)
    (listed,) = _listed(project, transcripts, [_choose(summaries, typed_id)])
    messages = transcripts.messages((listed.agent, listed.id))
    return Transcript(**vars(listed), messages=[_turn(each) for each in messages if each.text])


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def search(project: Project, text: str, wanted: Filter) -> Matches:
    """Find plain text in prompts, replies and tool calls, whatever its case and spacing."""
    (summaries, transcripts), sought, found = _summaries(project, wanted), _plain(text), []
    for summary in project.listener.track(summaries, "Searching"):
        messages = transcripts.messages((summary.agent, summary.id))
        if matching := [_turn(each) for each in messages if sought in _plain(each.text)]:
            found.append(MatchingConversation(**vars(summary), messages=matching))
    return Matches(conversations=found)
