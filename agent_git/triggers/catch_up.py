"""Opens a repository and finishes all outstanding work. Every command and hook starts here."""

import errno
import os
import sqlite3
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from agent_git.git.ignores import Ignores
from agent_git.git.notes import LIST_TIPS, CannotRecord
from agent_git.git.repo import Commit, GitRepo
from agent_git.install.repair import repair
from agent_git.project import INVITED, Project
from agent_git.record import ingest, journal, queue
from agent_git.retention import notes as retention_notes
from agent_git.store import database
from agent_git.triggers import tidy

Result = TypeVar("Result")
_SHORT_HISTORY = 100  # commits
_CANNOT_WRITE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Wanted(NamedTuple):
    """What a command needs beyond the commits that evidence can reach."""

    tips: Sequence[Commit] = ()
    since: float = float("inf")  # follow lines through all commits from this time on
    commits: Sequence[str] = ()  # examine these, and write their notes
    all_authors: bool = False
    sources: Sequence[str] = ()  # commits that `commits` replace
    write: bool = False  # write the notes of `commits` even where we are not installed
    sweep: bool = False  # look at every project's logs
    branches: bool = False  # follow every branch, to find the originals of copied commits

    @staticmethod
    def covering(repo: GitRepo, commits: Sequence[str]) -> "Wanted":
        """Ask for the lineage of each of these commits."""
        asked = "".join(f"{commit}\n" for commit in commits).encode()
        options = ("--stdin", "--no-walk=unsorted", "--timestamp", "--parents")
        rows = (
            [line.split() for line in repo.lines("rev-list", *options, stdin=asked)]
            if asked
            else []
        )
        tips = {row[1] for row in rows} - {parent for row in rows for parent in row[2:]}
        since = min((int(row[0]) for row in rows), default=float("inf"))
        return Wanted([repo.resolve(tip) for tip in sorted(tips)], since)


def branch_commits(repo: GitRepo, *options: str) -> list[str]:
    """The history of every local branch, and of HEAD."""
    return repo.rev_list(options=(*options, "--branches", *(["HEAD"] * bool(repo.commit("HEAD")))))


class Done(NamedTuple):
    examined: int
    written: list[str]


def _branch_tips(project: Project) -> list[Commit]:
    names = set(project.repo.refs("refs/heads/", "refs/remotes/").values())
    unknown = (project.repo.commit(name) for name in sorted(names) if not project.graph.find(name))
    floor = project.index.get("floor", 0)
    return [commit for commit in unknown if commit and commit.committed >= floor]


def _has_fetched(project: Project) -> bool:
    """A plain commit may hold fetched work, as after `merge --squash` or `cherry-pick -n`."""
    fetched = os.path.join(project.repo.git_dir, "FETCH_HEAD")
    when = os.path.getmtime(fetched) if os.path.exists(fetched) else 0
    name = f"fetched {project.repo.git_dir!a}"
    known = project.index.get(name, 0)
    project.index.put(name, when)
    return bool(when != known)


def catch_up(project: Project, wanted: Wanted = Wanted(), in_hook: bool = False) -> Done:  # noqa: B008
    """Read new logs and reflogs, examine the commits that they bear on, and write the notes.

    Where we are not installed, verdicts stay in the index as drafts.
    """
    repo, index = project.repo, project.index
    recording = project.installed and index.persistent
    writes = wanted.write or recording
    with index.writing(), Ignores(repo.worktrees) as ignores:
        repo.begin(*LIST_TIPS)
        project.notes.forget()
        project.ledger.forget()
        if repo.may_fetch:
            queue.complete_notes(project)
            project.ledger.fill_gaps()
        noticed, just_made = journal.catch_up(repo, index, recording)
        sweep = wanted.sweep or (not in_hook and ingest.sweep_due(index))
        follow = None if in_hook else partial(project.ledger.cover, wanted.tips, wanted.since)
        news = ingest.read_logs(index, project.roots, ignores, sweep, follow)
        head = repo.commit("HEAD")
        tips = [*wanted.tips, *([head] if head else [])]

        if writes and index.column("SELECT 1 FROM drafts LIMIT 1"):
            queue.reopen_drafts(project)
        copied = "SELECT 1 FROM made WHERE commit_id = ? AND NOT authored"
        copies = any(index.column(copied, commit) for commit in just_made)
        if wanted.branches or news.has_lost_logs or copies or (just_made and _has_fetched(project)):
            tips += _branch_tips(project)
        queue.prepare(project, tips, wanted.since, news, noticed)
        done = Done(0, [])
        if wanted.commits or index.column("SELECT 1 FROM pending LIMIT 1"):
            from agent_git.record.recorder import Recorder, Request

            sources = [node for name in wanted.sources if (node := project.graph.find(name))]
            request = Request(set(wanted.commits), wanted.all_authors, sources)
            only = None if recording else request.commits if wanted.write else ()
            tally = Recorder(project, request, set(just_made)).run(only)
            written = [node.commit for node in tally.written]
            if writes and not recording:
                written = [commit for commit in written if commit in request.commits]
            done = Done(tally.examined - len(tally.written) + len(written), written)
        if index.persistent:
            tidy.erase_text(project, ignores, news, [*just_made, *done.written], wanted.sweep)
    tidy.shrink_index(project)
    if writes:
        retention_notes.update(project)
    return done


def first_backfill(project: Project) -> Done:
    """Examine the commits that evidence can reach, or all of a short history."""
    commits = branch_commits(project.repo, f"-n{_SHORT_HISTORY + 1}")
    commits = commits if len(commits) <= _SHORT_HISTORY else []
    wanted = Wanted.covering(project.repo, commits)
    return catch_up(project, wanted._replace(commits=commits, sweep=True, branches=True))


def send_owed_notes(project: Project) -> None:
    """Make up for a push that ran no hooks, or whose notes have been revised since."""
    if project.repo.setting("agent.share"):
        from agent_git.sharing import settings, unsent

        if not project.index.get(unsent.SEEN):
            repair(project.repo, suspected=True)  # the setting may have been made by hand
        unsent.send_in_background(project, settings.shared(project.repo))


def with_project(
    job: Callable[[Project], Result],
    folder: str | None = None,
    reading: bool = True,
    fetching: bool = True,
) -> Result:
    """Run `job`, rebuilding a damaged index. A reader carries on where nothing can be written.

    With `fetching`, a partial clone gets the objects that the job needs.
    """
    repo = GitRepo(folder)
    repo.may_fetch = fetching and repo.is_partial
    try:
        repair(repo)
        if reading and os.path.exists(os.path.join(repo.state_dir, INVITED)):
            from agent_git.install.everywhere import accept_invitation

            accept_invitation(repo, just_committed=False)  # no hook has run in this clone yet
        try:
            return _run(job, repo, database.open_index, reading)
        except sqlite3.DatabaseError as error:
            if not database.is_damage(error):
                raise
            database.discard(repo.state_dir)
            return _run(job, repo, database.open_index, reading)
    except (sqlite3.OperationalError, OSError, CannotRecord) as error:
        if not reading or (isinstance(error, OSError) and error.errno not in _CANNOT_WRITE):
            raise
        print(f"agent: nothing can be recorded here: {error}", file=sys.stderr)
        return _run(job, repo, lambda _: database.scratch_index(), False)
    finally:
        repo.close()


def unattended(job: Callable[[Project], Result]) -> Result:
    """Run a hook's or a background process's job, which never fetches objects."""
    return with_project(job, reading=False, fetching=False)


def _run(
    job: Callable[[Project], Result],
    repo: GitRepo,
    connect: Callable[[str], database.Index],
    reading: bool,
) -> Result:
    index = connect(repo.state_dir)
    try:
        if index.persistent and index.get("journal") is None:
            from agent_git.install.installing import restore

            restore(repo)  # more than the index may have been lost
        project = Project(repo, index)
        result = job(project)
        # The index knows whether we share, which spares other readers a look at git's config.
        if reading and index.get("tracking refs"):
            send_owed_notes(project)
        return result
    finally:
        index.close()
