"""What agents did to files, from logs, sidecars and notes, and the commits that it reached."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from agent_git.model import Verdict
from agent_git.notes.writer import public
from agent_git.project import Project
from agent_git.query.counts import Counted, counted
from agent_git.record.rows import size_of
from agent_git.store.database import unpack


class Entry(NamedTuple):
    time: float | None
    path: str
    verdict: Verdict
    source: str  # "log", "sidecar", or "note" where only a commit's note tells of it
    added: int
    removed: int | None = None
    commits: tuple[str, ...] = ()
    dropped: bool = False  # a commit shows that it was overwritten first
    call: str | None = None
    rewritten: bool = False  # it reached a commit that no ref has any more


def history(project: Project) -> dict[int, Counted]:
    """The followed commits that a ref still reaches, parents first: none that was rewritten."""
    refs = ("--branches", "--remotes", "--tags")
    heads = ["HEAD"] if project.repo.commit("HEAD") else []
    commits = project.repo.rev_list(*heads, options=refs)
    return {commit.node.id: commit for commit in counted(project, commits)}


class _Reader:
    def __init__(self, project: Project, commits: Mapping[int, Counted]) -> None:
        self._index, self._commits = project.index, commits
        self._spends = defaultdict[str, dict[str, bool]](dict)
        self._rewritten = set[str]()
        for name, node, used in self._index.execute(
            "SELECT evidence, node, used FROM spends ORDER BY node"
        ):
            if node in commits:
                self._spends[name][commits[node].node.commit] = used
            elif used:
                self._rewritten.add(name)

    def edits(self) -> Iterator[Entry]:
        columns = "id, time, path, call, body, size, was_committed, agent, model, conversation"
        rows = self._index.execute(f"SELECT {columns} FROM edits ORDER BY id")
        for number, time, path, call, body, size, was_committed, *who in rows:
            spends = self._spends[f"edit {number}"]
            added, removed = size_of(body) if body else unpack(size)
            # An edit that only takes lines out has none to be used.
            commits = tuple(commit for commit, used in spends.items() if used or not added)
            entry = Entry(time, os.fsdecode(path), Verdict("ai", *who), "log", added, removed)
            dropped = bool(spends) and not commits
            rewritten = bool(was_committed) or f"edit {number}" in self._rewritten
            yield entry._replace(commits=commits, dropped=dropped, call=call, rewritten=rewritten)

    def traces(self) -> Iterator[Entry]:
        query = "SELECT id, path, time, local, spans FROM traces ORDER BY rowid"
        for name, path, time, local, spans in self._index.execute(query):
            evidence, sizes = f"trace {name} {path!r}", Counter[Verdict]()
            commits, rewritten = tuple(self._spends[evidence]), evidence in self._rewritten
            for start, end, who, _ in unpack(spans) if local or commits or rewritten else ():
                sizes[Verdict(*who)] += end - start + 1
            for verdict, size in sizes.items():
                if verdict.by_agent:
                    entry = Entry(time, os.fsdecode(path), verdict, "sidecar", size, None, commits)
                    yield entry._replace(rewritten=rewritten)


def noted(commits: Mapping[int, Counted]) -> Iterator[Entry]:
    """One entry for each commit, file and conversation."""
    for commit in commits.values():
        sizes = Counter[tuple[str, Verdict]]()
        for path, verdict, count in commit.lines:
            if verdict.by_agent:
                sizes[path, verdict._replace(kind="ai", corrected=False)] += count
        for (path, verdict), size in sizes.items():
            yield Entry(
                commit.node.authored, path, verdict, "note", size, None, (commit.node.commit,)
            )


def conversation_of(verdict: Verdict) -> tuple[str, str]:
    """Name a conversation as a note does."""
    shared = public(verdict)
    return shared.agent or "unknown", shared.conversation or "unknown"


def _place(entry: Entry) -> tuple[tuple[str, str], str]:
    return conversation_of(entry.verdict), entry.path


def timeline(project: Project, commits: Mapping[int, Counted]) -> list[Entry]:
    """Oldest first. Notes stand in for the conversations that have left nothing else here."""
    reader = _Reader(project, commits)
    entries = [*reader.edits(), *reader.traces()]
    known = {conversation_of(entry.verdict) for entry in entries}
    explained = {(_place(entry), commit) for entry in entries for commit in entry.commits}
    copies = defaultdict[object, tuple[str, ...]](tuple)  # commits that had the lines from a note
    for entry in noted(commits):
        if conversation_of(entry.verdict) not in known:
            entries.append(entry)
        elif (_place(entry), *entry.commits) not in explained:
            copies[_place(entry)] += entry.commits
    for at, entry in enumerate(entries):
        if entry.rewritten and not entry.commits:
            entries[at] = entry._replace(commits=copies[_place(entry)])
    return sorted(entries, key=lambda entry: entry.time or 0)
