"""What agents did to files, from logs, sidecars and notes, and the commits that it reached."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from agent_git.model import Verdict
from agent_git.notes.writer import public
from agent_git.project import Project
from agent_git.query.counts import Counted, counted
from agent_git.store.index import Index
from agent_git.store.sidecars import evidence_name

Source = Literal["log", "sidecar", "note"]  # "note" where only a commit's note tells of it
History = Mapping[int, Counted]  # by node


class Activity(NamedTuple):
    time: float | None
    path: str
    verdict: Verdict
    source: Source
    added: int
    commits: tuple[str, ...]
    removed: int | None = None
    call: str | None = None
    was_overwritten: bool = False  # a commit shows that it was gone before it could be committed
    was_rewritten: bool = False  # it reached a commit that no ref has any more


def history(project: Project) -> History:
    """The followed commits that a ref still reaches, parents first: none that was rewritten."""
    commits = project.repo.branch_history("--remotes", "--tags")
    return {commit.node.id: commit for commit in counted(project, commits)}


class _Uses:
    def __init__(self, index: Index, commits: History) -> None:
        self._uses, self._commits = index.spends.all_uses(), commits

    def by_commit(self, evidence: str) -> dict[str, bool]:
        """Map the commits that spent some evidence to whether they hold any of it."""
        uses, commits = self._uses.get(evidence, {}), self._commits
        return {commits[node].node.commit: used for node, used in uses.items() if node in commits}

    def was_rewritten(self, evidence: str) -> bool:
        uses = self._uses.get(evidence, {})
        return any(used for node, used in uses.items() if node not in self._commits)


def _from_logs(index: Index, uses: _Uses) -> Iterator[Activity]:
    for edit in index.edits.all():
        spends = uses.by_commit(edit.evidence)
        call, (added, removed) = edit.call, index.edits.size(edit)
        # An edit that only takes lines out has none for a commit to hold.
        reached = tuple(commit for commit, holds_some in spends.items() if holds_some or not added)
        yield Activity(
            time=call.time,
            path=edit.path,
            verdict=Verdict("ai", call.agent, call.model, call.conversation),
            source="log",
            added=added,
            commits=reached,
            removed=removed,
            call=call.id,
            was_overwritten=bool(spends) and not reached,
            was_rewritten=edit.was_committed or uses.was_rewritten(edit.evidence),
        )


def _from_sidecars(index: Index, uses: _Uses) -> Iterator[Activity]:
    for trace in index.sidecars.all():
        evidence = evidence_name(trace)
        spends, was_rewritten = uses.by_commit(evidence), uses.was_rewritten(evidence)
        if not (trace.local or spends or was_rewritten):
            continue  # it may well be about another repository
        sizes = Counter[Verdict]()
        for span in trace.spans:
            if span.verdict.by_agent:
                sizes[span.verdict] += span.end - span.start + 1
        for verdict, size in sizes.items():
            yield Activity(
                trace.time,
                trace.path,
                verdict,
                "sidecar",
                size,
                tuple(spends),
                was_rewritten=was_rewritten,
            )


def from_notes(commits: History) -> Iterator[Activity]:
    """Yield one for each commit, file and conversation."""
    for node, _, lines in commits.values():
        sizes = Counter[tuple[str, Verdict]]()
        for path, verdict, count in lines:
            if verdict.by_agent:
                sizes[path, verdict._replace(kind="ai", corrected=False)] += count
        for (path, verdict), size in sizes.items():
            yield Activity(node.authored, path, verdict, "note", size, (node.commit,))


def conversation_of(activity: Activity) -> tuple[str, str]:
    """Name the agent and the conversation as a note does."""
    shared = public(activity.verdict)
    return shared.agent or "unknown", shared.conversation or "unknown"


def _conversation_and_path(activity: Activity) -> tuple[str, str, str]:
    return *conversation_of(activity), activity.path


def activities(index: Index, commits: History) -> list[Activity]:
    """Oldest first. Notes stand in for the conversations that have left nothing else here."""
    uses = _Uses(index, commits)
    found = [*_from_logs(index, uses), *_from_sidecars(index, uses)]
    conversations = set(map(conversation_of, found))
    explained = {
        (_conversation_and_path(each), commit) for each in found for commit in each.commits
    }
    # A rewritten commit's replacement has the lines from a note, and so has spent no edit.
    replacements = defaultdict[tuple[str, str, str], list[str]](list)
    for noted in from_notes(commits):
        key, (commit,) = _conversation_and_path(noted), noted.commits
        if conversation_of(noted) not in conversations:
            found.append(noted)
        elif (key, commit) not in explained:
            replacements[key].append(commit)
    for at, each in enumerate(found):
        if each.was_rewritten and not each.commits:
            found[at] = each._replace(commits=tuple(replacements[_conversation_and_path(each)]))
    return sorted(found, key=lambda each: each.time or 0)
