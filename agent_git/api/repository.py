"""`agent_git.Repository`, which docs/python.md describes.

Each method imports its own module, since loading them all would double the time of a blame.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, TypeVar

from agent_git.git.location import start_locating
from agent_git.listener import Listener
from agent_git.model import Kind
from agent_git.results import Answer

if TYPE_CHECKING:
    from agent_git.actions.annotate import Annotated
    from agent_git.actions.backfill import Recorded
    from agent_git.actions.mark import Marked
    from agent_git.actions.transfer import Fetched, Landed, Pushed
    from agent_git.api.opening import Job
    from agent_git.install.setup import SetUp
    from agent_git.install.status import Status
    from agent_git.project import Project
    from agent_git.query.blame import Blame
    from agent_git.query.conversations import ConversationList, Matches, Transcript
    from agent_git.query.events import EventList
    from agent_git.query.export import Export, Row
    from agent_git.query.new_lines import NewLines
    from agent_git.query.overview import Overview
    from agent_git.query.report import Report
    from agent_git.query.retention import Retention
    from agent_git.query.show import Show
    from agent_git.query.stats import Stats
    from agent_git.query.timeline import Timeline
    from agent_git.query.why import Why

Path = str | os.PathLike[str]
Words = Path | Sequence[Path]  # one, or several
SomeAnswer = TypeVar("SomeAnswer", bound=Answer)


def _words(given: Words) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given
    return [os.fspath(word) for word in several]


def _bytes(contents: str | bytes | None) -> bytes | None:
    return contents.encode(errors="replace") if isinstance(contents, str) else contents


def _with_warnings(project: Project, answer: SomeAnswer) -> SomeAnswer:
    warnings = []
    if project.is_behind:
        warnings.append("another process is recording, so this answer may be behind")
    if project.notes.skipped:
        warnings.append(f"skipped {project.notes.skipped} unreadable lines in notes")
    if project.repo.shallow:
        warnings.append("this clone is shallow, so the result is partial")
    elif project.lacks_objects:
        warnings.append(
            "this clone lacks objects that could not be fetched, so the result is partial"
        )
    answer.behind = project.is_behind
    answer.partial = project.is_incomplete
    answer.warnings = warnings
    return answer


class Repository:
    """A git repository, with who wrote its lines.

    Each call sees the latest commits, logs and settings, and any thread may make one. Relative
    paths count from the folder that was given, as with `git -C`. A mistake raises `UserError`.
    """

    def __init__(
        self,
        path: Path | None = None,
        *,
        wait: float | None = 2.0,
        listener: Listener | None = None,
        processes: bool = False,
    ) -> None:
        """Find the repository that holds a folder or a file; by default, the one git would use.

        A question waits at most `wait` seconds for another process that is recording. With
        `processes`, a large backlog of logs is read with `multiprocessing`.
        """
        folder = None if path is None else os.fspath(path)
        if folder and os.path.isfile(folder):
            folder = os.path.dirname(folder) or "."
        located = start_locating(folder)
        from agent_git.api.opening import Opener  # while git looks

        self._location, self._wait = located(), wait
        self._opener = Opener(self._location, listener or Listener(), True, processes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Each call has closed its own files and processes already."""

    @property
    def root(self) -> str | None:
        """The top folder of the working tree; None in a bare repository."""
        return self._location.top

    @property
    def git_dir(self) -> str:
        """The git directory, which all worktrees share."""
        return self._location.common_dir

    @property
    def name(self) -> str:
        """The name of the repository's folder. The rest of its path is private."""
        folder, name = os.path.split(self.git_dir)
        return os.path.basename(folder) if name == ".git" else name.removesuffix(".git")

    def has_commit(self, rev: str) -> bool:
        with self._opener.open_git() as repo:
            return repo.commit(rev) is not None

    def _ask(
        self, job: Job[SomeAnswer], is_acted_on: bool = False, may_fetch: bool = True
    ) -> SomeAnswer:
        """An answer that is acted on must not be behind, so it waits for as long as it takes."""
        opener = self._opener._replace(may_fetch=may_fetch)
        wait = None if is_acted_on else self._wait
        return opener.read(lambda project: _with_warnings(project, job(project)), wait)

    def blame(
        self,
        path: Path,
        rev: str | None = None,
        contents: str | bytes | None = None,
        *,
        lines: Words = (),
    ) -> Blame:
        """Say who wrote each line of a file; without `rev`, of the working file.

        `contents` stands for the working file. `lines` are ranges for git's `-L`, such as `"3,9"`.
        """
        from agent_git.query.blame import blame

        return self._ask(lambda p: blame(p, os.fspath(path), rev, _bytes(contents), _words(lines)))

    def why(
        self, path: Path, line: int, rev: str | None = None, contents: str | bytes | None = None
    ) -> Why:
        """Explain one line: the rule that decided it, the edit that wrote it, and the prompt."""
        from agent_git.query.why import why

        return self._ask(lambda p: why(p, os.fspath(path), line, rev, _bytes(contents)))

    def show(self, rev: str = "HEAD", paths: Words = ()) -> Show:
        """Say who wrote each line that a commit added."""
        from agent_git.query.show import show

        return self._ask(lambda p: show(p, rev, _words(paths)))

    def stats(
        self,
        revisions: Words = (),
        paths: Words = (),
        *,
        by: Words = (),
        since: str | None = None,
        until: str | None = None,
    ) -> Stats:
        """Count the lines that a range added, by default all of HEAD's, and those in its tree."""
        from agent_git.query.stats import stats

        return self._ask(
            lambda p: stats(p, _words(revisions), _words(paths), _words(by), since, until)
        )

    def retention(
        self, rev: str = "HEAD", paths: Words = (), *, of: str | None = None, by: str | None = None
    ) -> Retention:
        """Say how long lines last; with `of`, only those that one commit wrote."""
        from agent_git.query.retention import retention

        return self._ask(lambda p: retention(p, rev, _words(paths), of, by))

    def timeline(
        self,
        paths: Words = (),
        *,
        agent: str | None = None,
        model: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> Timeline:
        """List agents' edits, oldest first."""
        from agent_git.query.timeline import timeline

        return self._ask(lambda p: timeline(p, _words(paths), agent, model, since, until))

    def transcript(
        self,
        *,
        agent: str | None = None,
        model: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> ConversationList:
        """List the conversations that worked on this repository, newest first."""
        from agent_git.query.conversations import Filter, list_all

        return self._ask(lambda p: list_all(p, Filter(agent, model, since, until)))

    def transcript_view(
        self,
        id: str,
        *,
        agent: str | None = None,
        model: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> Transcript:
        """Return one conversation with its messages. The start of its id will do."""
        from agent_git.query.conversations import Filter, view

        return self._ask(lambda p: view(p, id, Filter(agent, model, since, until)))

    def transcript_search(
        self,
        text: str,
        *,
        agent: str | None = None,
        model: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> Matches:
        """Find plain text in prompts, replies and tool calls."""
        from agent_git.query.conversations import Filter, search

        return self._ask(lambda p: search(p, text, Filter(agent, model, since, until)))

    def events(self) -> EventList:
        """Run the checks that are due, and list every write and the outcome of its check."""
        from agent_git.query.events import events

        return self._ask(events, may_fetch=False)

    def status(self) -> Status:
        """Find out why something is not recorded, and how to fix it."""
        from agent_git.install.status import status

        return self._ask(status, may_fetch=False)

    def report(self, revisions: Words = ()) -> Report:
        """Sum up the net diff of a range; by default, of what HEAD would bring to its target."""
        from agent_git.query.report import report

        return self._ask(lambda p: report(p, _words(revisions)), is_acted_on=True)

    def overview(
        self, revisions: Words = (), *, part: float = 1, with_text: bool = True
    ) -> Overview:
        """Gather what the HTML report is drawn from. This is for our own views, and may change."""
        from agent_git.query.overview import overview

        return self._ask(
            lambda p: overview(p, _words(revisions), part, with_text), is_acted_on=True
        )

    def export(self, revisions: Words = (), *, name: str | None = None) -> Export[Row]:
        """Tabulate who wrote what, and what became of it. Each row has the repository's `name`."""
        from agent_git.query.export import export, rows

        return self._ask(
            lambda p: export(p, _words(revisions), rows, name or self.name), is_acted_on=True
        )

    def export_agent_trace(
        self, revisions: Words = (), *, name: str | None = None
    ) -> Export[bytes]:
        """Like `export`, with a line of Agent Trace for each commit."""
        from agent_git.query.export import agent_trace, export

        return self._ask(
            lambda p: export(p, _words(revisions), agent_trace, name or self.name), is_acted_on=True
        )

    def export_lines(self, revisions: Words = ()) -> Export[NewLines]:
        """Like `export`, with each line's verdict. This is for our own views, and may change."""
        from agent_git.query.export import export, lines

        return self._ask(lambda p: export(p, _words(revisions), lines, self.name), is_acted_on=True)

    def annotate(self, paths: Words, *, comments: bool = False, dry_run: bool = False) -> Annotated:
        """Write each file's agent history to FILE.agent.md, or into the file as comments."""
        from agent_git.actions.annotate import annotate

        return self._ask(lambda p: annotate(p, _words(paths), comments, dry_run), is_acted_on=True)

    def sync(self) -> Recorded:
        """Read all new logs and record all new commits. Each question does this as it needs."""
        from agent_git.actions.backfill import sync_and_sum_up
        from agent_git.sync import Wanted

        return self._opener.write(lambda p: sync_and_sum_up(p, Wanted(sweep=True)))

    def backfill(
        self, revisions: Words = (), *, all_authors: bool = False, replaces: str | None = None
    ) -> Recorded:
        """Write notes for existing commits. `replaces` is the command's `--from`."""
        from agent_git.actions.backfill import backfill

        return self._opener.write(lambda p: backfill(p, _words(revisions), all_authors, replaces))

    def mark(
        self,
        kind: Kind,
        paths: Words,
        *,
        agent: str | None = None,
        model: str | None = None,
        rev: str | None = None,
        lines: Words = (),
    ) -> Marked:
        """Correct who wrote committed lines. A path may end with a range, as in `cart.py:3-9`."""
        from agent_git.actions.mark import mark

        return self._opener.write(
            lambda p: mark(p, kind, _words(paths), agent, model, rev, _words(lines))
        )

    def unmark(self, paths: Words, *, rev: str | None = None, lines: Words = ()) -> Marked:
        """Return marked lines to what the evidence says."""
        from agent_git.actions.mark import undo

        return self._opener.write(lambda p: undo(p, _words(paths), rev, _words(lines)))

    def push(self, remote: str | None = None, *, dry_run: bool = False) -> Pushed:
        """Send the notes of commits that a remote has; by default the upstream, or origin."""
        from agent_git.actions.transfer import push

        return self._opener.write(lambda p: push(p, remote, dry_run))

    def fetch(
        self, remote: str | None = None, *, dry_run: bool = False, other_tools: bool = False
    ) -> Fetched:
        """Get a remote's notes."""
        from agent_git.actions.transfer import fetch

        return self._opener.write(lambda p: fetch(p, remote, dry_run, other_tools))

    def landed(
        self, commit: str, head: str, *, fork: str | None = None, remote: str = "origin"
    ) -> Landed:
        """Give a merged pull request's commits their notes, and push those."""
        from agent_git.actions.transfer import landed

        return self._opener.write(lambda p: landed(p, commit, head, fork, remote))

    def install(self, *, share: Words = (), agent_hooks: bool = False) -> SetUp:
        """Record every commit from now on, and examine earlier ones."""
        from agent_git.install.setup import install

        return self._opener.write(lambda p: install(p, _words(share), agent_hooks))

    def uninstall(self) -> SetUp:
        """Stop recording, and put hooks and settings back. Notes and events are kept."""
        from agent_git.install.setup import uninstall

        return self._opener._replace(may_fetch=False).write(uninstall)
