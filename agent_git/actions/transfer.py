"""Sends and fetches notes because the user asked, rather than along with a push or a fetch."""

from collections.abc import Iterator
from contextlib import contextmanager

from agent_git.actions.backfill import Recorded, sync_and_sum_up
from agent_git.formats.peer_notes import REFS as PEER_REFS
from agent_git.git import notes as git_notes
from agent_git.git.process import GitError
from agent_git.model import UserError
from agent_git.notes.store import REF, REMOTES
from agent_git.project import Project
from agent_git.results import Result
from agent_git.sharing import merged_pr
from agent_git.sharing.remote import Remote, default_name
from agent_git.sharing.send import send
from agent_git.sync import Wanted, sync


class Sent(Result):
    remote: str  # its name, or its address without any password
    commits: list[str]  # whose notes were sent
    details: list[str]  # their subjects, in a dry run


class Pushed(Result):
    sent: list[Sent]  # one for each address that the remote pushes to
    has_drafts: bool  # some commits have a verdict and no note yet


class Fetched(Result):
    remote: str
    commits: list[str]  # whose notes changed; none in a dry run
    ref: str | None  # ours, if it had news
    other_refs: list[str]  # other tools'


class Landed(Result):
    range: str  # all that the branch gained
    recorded: Recorded
    sent: list[Sent]


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise UserError(f"{failure}: {error}") from error


def _send(project: Project, remote: Remote, dry_run: bool) -> list[Sent]:
    done = []
    for target in remote.push_targets():
        with _explained(f"notes not sent to {target.label}"):
            commits = send(target, project.index, dry_run=dry_run)
        subjects = [project.repo.resolve(commit).subject for commit in commits] if dry_run else []
        done.append(Sent(remote=target.label, commits=commits, details=subjects))
    return done


def push(project: Project, name: str | None, dry_run: bool) -> Pushed:
    remote = Remote(project.repo, name or default_name(project.repo))
    sync(project)
    return Pushed(sent=_send(project, remote, dry_run), has_drafts=project.index.drafts.any())


def fetch(project: Project, name: str | None, dry_run: bool, other_tools: bool) -> Fetched:
    repo = project.repo
    remote = Remote(repo, name or default_name(repo))
    before = remote.tracked()
    with _explained(f"notes not fetched from {remote.label}"):
        listed = remote.refs() if dry_run or other_tools else {}
        others = [ref for ref in PEER_REFS if other_tools and ref in listed]
        if not dry_run:
            copies = f"{REMOTES}{remote.name}/"
            remote.fetch_notes(*(f"+{ref}:{copies}{ref.rpartition('/')[2]}" for ref in others))
    after = listed.get(REF) if dry_run else remote.tracked()
    if not after or after == before:
        return Fetched(remote=remote.label, commits=[], ref=None, other_refs=others)
    changed = set() if dry_run else git_notes.changed(repo, before, after, deleted=False)
    return Fetched(remote=remote.label, commits=sorted(changed), ref=REF, other_refs=others)


def landed(project: Project, revision: str, head: str, fork: str | None, name: str) -> Landed:
    """Give a merged pull request's commits their notes, and push those."""
    repo = project.repo
    if repo.shallow:
        raise UserError("this clone is shallow; run `git fetch --unshallow` first")
    host, last = Remote(repo, name), repo.resolve(revision)
    with _explained(f"cannot fetch from {host.label}"):
        host.fetch_notes()
        with merged_pr.borrowed(host, head) as ref:
            merged = merged_pr.find(repo, last, repo.resolve(ref))
    if fork:
        try:
            merged_pr.adopt_notes(project, Remote(repo, fork, attended=False), merged.originals)
        except UserError as error:  # it may be private, or deleted
            project.listener.notice(f"warning: the fork's notes were not read: {error}")
    wanted = Wanted.covering(repo, [*merged.commits, *merged.originals])
    wanted = wanted._replace(commits=merged.commits, sources=merged.originals, write=True)
    recorded = sync_and_sum_up(project, wanted)
    return Landed(range=merged.range, recorded=recorded, sent=_send(project, host, dry_run=False))
