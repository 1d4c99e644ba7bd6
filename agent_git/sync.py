"""Finishes all outstanding work. Every hook and every question starts here."""

import os
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from agent_git.git.notes import LIST_TIPS
from agent_git.git.repo import Commit, GitRepo, as_input
from agent_git.model import Struct
from agent_git.project import Project
from agent_git.record import ingest, journal, queue
from agent_git.retention import notes as retention_notes
from agent_git.tidy import tidy


class Wanted(NamedTuple):
    """What a job needs, beyond the commits that evidence can reach."""

    tips: Sequence[Commit] = ()
    since: float = float("inf")  # follow lines through all commits from this time on
    commits: Sequence[str] = ()  # examine these
    all_authors: bool = False
    sources: Sequence[str] = ()  # commits that `commits` replace
    write: bool = False  # write the notes of `commits` even where we are not installed
    sweep: bool = False  # look at every project's logs
    branches: bool = False  # follow every branch, to find the originals of copied commits

    @staticmethod
    def covering(repo: GitRepo, commits: Sequence[str], *more_tips: Commit) -> "Wanted":
        """Ask for the lines of each of these commits to be followed."""
        options = ("--stdin", "--no-walk=unsorted", "--timestamp", "--parents")
        rows = repo.lines("rev-list", *options, stdin=as_input(commits)) if commits else []
        since, names, parents = float("inf"), set(), set()
        for time, name, *its_parents in map(str.split, rows):
            since = min(since, int(time))
            names.add(name)
            parents.update(its_parents)
        return Wanted([*map(repo.resolve, sorted(names - parents)), *more_tips], since)


class Synced(Struct):
    examined: int = 0
    written: Sequence[str] = ()  # the commits that got a new record


def _branch_tips(project: Project) -> list[Commit]:
    names = sorted(set(project.repo.refs("refs/heads/", "refs/remotes/").values()))
    unknown = (project.repo.commit(name) for name in names if not project.graph.find(name))
    floor = project.index.state.floor or 0
    return [commit for commit in unknown if commit and commit.committed >= floor]


def _has_fetched(project: Project) -> bool:
    """Say whether this worktree has fetched since the last time that we asked."""
    git_dir, state = project.repo.git_dir, project.index.state
    fetch_head = os.path.join(git_dir, "FETCH_HEAD")
    when = os.path.getmtime(fetch_head) if os.path.exists(fetch_head) else 0
    times = state.fetch_times
    state.fetch_times = times | {git_dir: when}
    return when != times.get(git_dir, 0)


def _may_copy_other_branches(project: Project, just_made: Sequence[str]) -> bool:
    made = (project.index.journal.made(commit) for commit in just_made)
    if any(each and not each.is_authored for each in made):
        return True
    # A plain commit may hold fetched work too, as after `merge --squash` or `cherry-pick -n`.
    return bool(just_made) and _has_fetched(project)


def _tips(project: Project, wanted: Wanted, with_branches: bool) -> list[Commit]:
    head = project.repo.commit("HEAD")
    branches = _branch_tips(project) if with_branches else []
    return [*wanted.tips, *([head] if head else []), *branches]


def _may_be_noted(wanted: Wanted, is_recording: bool) -> set[str] | None:
    """None stands for all. Where we are not installed, only a backfill's own commits get notes."""
    if is_recording:
        return None
    return set(wanted.commits) if wanted.write else set()


def _examine_queue(
    project: Project, wanted: Wanted, just_made: Collection[str], only: set[str] | None
) -> Synced:
    from agent_git.record.circumstances import Request
    from agent_git.record.recorder import record  # most readers find the queue empty

    sources = list(filter(None, map(project.graph.find, wanted.sources)))
    request = Request(commits=set(wanted.commits), all_authors=wanted.all_authors, sources=sources)
    recorded = record(project, request, set(just_made), only)
    written = recorded.written
    if wanted.write and only is not None:
        written = [commit for commit in written if commit in only]
    return Synced(examined=len(recorded.unchanged) + len(written), written=written)


def _complete_partial_clone(project: Project) -> None:
    from agent_git.lineage.gaps import reopen_gaps

    queue.complete_notes(project)
    project.follow(reopen_gaps(project.repo, project.ledger))


def sync(project: Project, wanted: Wanted = Wanted(), in_hook: bool = False) -> Synced:  # noqa: B008
    """Read new logs and reflogs, examine the commits that they bear on, and write the notes.

    Where we are not installed, verdicts stay in the index as drafts.
    """
    repo, index = project.repo, project.index
    if project.is_behind:  # only follow the lines that the question is about
        queue.fill(
            project, _tips(project, wanted, wanted.branches), wanted.since, ingest.News(), ()
        )
        return Synced()
    is_recording = project.is_installed and index.is_persistent
    may_write, synced = is_recording or wanted.write, Synced()
    with index.writing():
        repo.begin(*LIST_TIPS)
        project.notes.forget()
        project.ledger.forget()
        if repo.may_fetch:
            _complete_partial_clone(project)
        journalled = journal.read(repo, index, is_recording)
        just_made = journalled.just_made
        sweep = wanted.sweep or (not in_hook and ingest.is_sweep_due(index))
        follow = partial(project.follow, wanted.tips, wanted.since)
        news = ingest.read_logs(project, sweep, follow if project.may_start_processes else None)
        if may_write and index.drafts.any():
            queue.queue_drafts(project)
        # Before a lost log's text is erased, every branch gets its chance to claim it.
        with_branches = (
            wanted.branches or news.has_lost_logs or _may_copy_other_branches(project, just_made)
        )
        queue.fill(
            project, _tips(project, wanted, with_branches), wanted.since, news, journalled.commits
        )
        only = _may_be_noted(wanted, is_recording)
        if wanted.commits or index.queue.any():
            synced = _examine_queue(project, wanted, just_made, only)
        if may_write:
            retention_notes.save_with_totals(project, only)
        else:
            project.notes.save(only)
        if index.is_persistent:
            tidy(project, news, [*just_made, *synced.written], wanted.sweep)
    index.vacuum_if_needed()
    return synced
