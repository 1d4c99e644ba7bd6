"""Every conversation that logs, sidecars or notes tell of, and what each one touched."""

from collections.abc import Iterable, Iterator, Sequence

from agent_git.model import Message, UserError
from agent_git.project import Project
from agent_git.query import timeline
from agent_git.query.transcripts import Key, Transcripts


class Summary:
    def __init__(self, key: Key) -> None:
        self.key = key
        self.time = 0.0  # of its latest activity
        self.url: str | None = None
        self.has_log = False
        self.models: set[str] = set()
        self.files: set[str] = set()
        self.commits: dict[str, str] = {}  # id: subject
        self.lines = 0  # that reached those commits


def summaries(project: Project, transcripts: Transcripts) -> list[Summary]:
    """Newest first."""
    commits = timeline.history(project)
    subjects = {commit.node.commit: commit.node.subject for commit in commits.values()}
    found = {key: Summary(key) for key in transcripts.logs}
    for key, logs in transcripts.logs.items():
        found[key].has_log, found[key].time = True, max(log.time or 0 for log in logs)

    def add(entry: timeline.Entry) -> Summary:
        key = timeline.conversation_of(entry.verdict)
        summary = found.setdefault(key, Summary(key))
        summary.url = summary.url or entry.verdict.url
        summary.models.update(filter(None, [entry.verdict.model]))
        return summary

    for entry in timeline.timeline(project, commits):
        summary = add(entry)
        summary.time = max(summary.time, entry.time or 0)
        summary.files.add(entry.path)
        if entry.source == "log":  # a sidecar's record can cover several conversations
            summary.commits |= {commit: subjects[commit] for commit in entry.commits}
    for entry in timeline.noted(commits):
        summary = add(entry)
        summary.lines += entry.added
        summary.files.add(entry.path)
        summary.commits |= {commit: subjects[commit] for commit in entry.commits}
    return sorted(found.values(), key=lambda summary: (-summary.time, summary.key))


def choose(candidates: Sequence[Summary], typed: str) -> Summary:
    """Find a conversation by its id, or by the start of it."""
    found = [each for each in candidates if each.key[1] == typed]
    found = found or [each for each in candidates if each.key[1].startswith(typed)]
    if not found:
        raise UserError(f"no conversation starts with '{typed}'; see `git agent transcript list`")
    if found[1:]:
        names = ", ".join(f"{each.key[1]} ({each.key[0]})" for each in found[:5])
        raise UserError(
            f"'{typed}' fits {len(found)} conversations, so give more of it or --agent: {names}"
        )
    return found[0]


def search(
    transcripts: Transcripts, candidates: Iterable[Summary], text: str
) -> Iterator[tuple[Summary, list[Message]]]:
    """Find plain text in prompts, replies and tool calls, whatever its case and spacing."""
    wanted = " ".join(text.lower().split())
    for summary in candidates:
        turns = transcripts.messages(summary.key)
        if found := [turn for turn in turns if wanted in " ".join(turn.text.lower().split())]:
            yield summary, found
