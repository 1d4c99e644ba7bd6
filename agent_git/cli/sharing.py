"""git agent push, git agent fetch, git agent landed"""

import sys
from collections.abc import Iterator, Sized
from contextlib import contextmanager, redirect_stdout
from typing import Annotated

from agent_git.cli.spec import Argument, Option
from agent_git.formats.peer_notes import REFS as PEER_REFS
from agent_git.git import notes as git_notes
from agent_git.git.process import GitError
from agent_git.model import UserError
from agent_git.notes.store import REF, REMOTES
from agent_git.project import Project
from agent_git.sharing import merged_pr
from agent_git.sharing.remote import Remote, default_name
from agent_git.sharing.send import send
from agent_git.text.words import safe
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views.summary import backfill_summary

_Name = Annotated[
    str | None, Argument("[REMOTE]", "A name or URL. By default the branch's upstream, or origin.")
]


def _notes(commits: Sized) -> str:
    return f"{len(commits):,} note{'s' * (len(commits) != 1)}"


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        raise UserError(f"{failure}: {error}") from error


def _send(project: Project, remote: Remote, dry_run: bool = False) -> None:
    for target in remote.push_targets():
        with _explained(f"notes not sent to {target.label}"):
            sent = send(target, project.index, dry_run=dry_run)
        verb = "Would send" if dry_run else "Sent"
        print(
            safe(
                f"{verb} {_notes(sent)} to {target.label}."
                if sent
                else f"Nothing to send to {target.label}."
            )
        )
        for name in sent if dry_run else ():
            print(f"  {name[:12]} {safe(project.repo.resolve(name).subject)}")


def push(
    remote: _Name = None,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="List the notes, and send nothing.")
    ] = False,
) -> None:
    """Send the notes of commits that a remote has."""

    def job(project: Project) -> None:
        target = Remote(project.repo, remote or default_name(project.repo))
        catch_up(project)
        _send(project, target, dry_run)
        if project.index.column("SELECT 1 FROM drafts LIMIT 1"):
            print("Some commits have no note yet; `git agent backfill` writes them.")

    with_project(job, reading=False)


def fetch(
    remote: _Name = None,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Say whether there are new notes, and fetch nothing.")
    ] = False,
    other_tools: Annotated[
        bool, Option("--other-tools", help="Also fetch git-ai's and other tools' notes.")
    ] = False,
) -> None:
    """Get a remote's notes."""

    def job(project: Project) -> None:
        repo = project.repo
        source = Remote(repo, remote or default_name(repo))
        before = source.tracked()
        with _explained(f"notes not fetched from {source.label}"):
            listed = source.refs() if dry_run or other_tools else {}
            others = [ref for ref in PEER_REFS if other_tools and ref in listed]
            if dry_run:
                refs = [REF] * (listed.get(REF, before) != before) + others
                news = f"Would fetch {', '.join(refs)}" if refs else "No new notes"
                print(safe(f"{news} from {source.label}."))
                return
            copies = f"{REMOTES}{source.name}/"
            source.fetch_notes(*(f"+{ref}:{copies}{ref.rpartition('/')[2]}" for ref in others))
        after = source.tracked()
        changed = git_notes.changed(repo, before, after, deleted=False) if after else set()
        print(safe(f"Fetched {', and '.join([_notes(changed), *others])} from {source.label}."))

    with_project(job, reading=False)


def landed(
    commit: Annotated[
        str, Argument("COMMIT", "The squashed commit, the merge commit, or the last rebased one.")
    ],
    head: Annotated[
        str,
        Option("--head", metavar="REF", help="The remote's ref for it, such as refs/pull/7/head."),
    ],
    fork: Annotated[
        str | None, Option("--fork", metavar="URL", help="Where the author pushed their notes.")
    ] = None,
    remote: Annotated[
        str, Option("--remote", metavar="REMOTE", help="Where it was merged.")
    ] = "origin",
    summary: Annotated[
        str | None, Option("--summary", metavar="FILE", help="Append a Markdown report to FILE.")
    ] = None,
) -> None:
    """In CI: give a merged pull request's commits their notes, and push those."""

    def job(project: Project) -> str:
        repo = project.repo
        if repo.shallow:
            raise UserError("this clone is shallow; run `git fetch --unshallow` first")
        host, last = Remote(repo, remote), repo.resolve(commit)
        with _explained(f"cannot fetch from {host.label}"):
            host.fetch_notes()
            with merged_pr.borrowed(host, head) as ref:
                found = merged_pr.find(repo, last, repo.resolve(ref))
        try:
            if fork:
                merged_pr.adopt_notes(project, Remote(repo, fork, attended=False), found.originals)
        except UserError as error:  # it may be private, or deleted
            print(safe(f"agent: warning: the fork's notes were not read: {error}"), file=sys.stderr)
        wanted = Wanted.covering(repo, [*found.commits, *found.originals])
        done = catch_up(
            project, wanted._replace(commits=found.commits, sources=found.originals, write=True)
        )
        print(*backfill_summary(project, done.examined, done.written), sep="\n")
        _send(project, host)
        return found.range

    gained = with_project(job, reading=False)
    if summary:
        from agent_git.cli.reports import report

        with open(summary, "a", encoding="utf-8") as file, redirect_stdout(file):
            report([gained], "markdown")
