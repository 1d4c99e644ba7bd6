"""git agent push, fetch and landed"""

from typing import Annotated

from agent_git.cli.arguments import repository
from agent_git.cli.output import say
from agent_git.cli.spec import Argument, Option
from agent_git.views import changes
from agent_git.views.summary import recorded

_Name = Annotated[
    str | None,
    Argument(
        metavar="[REMOTE]", help="A name or URL. By default the branch's upstream, or origin."
    ),
]


def push(
    remote: _Name = None,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="List the notes, and send nothing.")
    ] = False,
) -> None:
    """Send the notes of commits that a remote has."""
    say(changes.pushed(repository().push(remote, dry_run=dry_run), dry_run))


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
    done = repository().fetch(remote, dry_run=dry_run, other_tools=other_tools)
    say(changes.fetched(done, dry_run))


def landed(
    commit: Annotated[
        str,
        Argument(
            metavar="COMMIT", help="The squashed commit, the merge commit, or the last rebased one."
        ),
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
    repo = repository()
    done = repo.landed(commit, head, fork=fork, remote=remote)
    say([*recorded(done.recorded), *changes.sent(done.sent)])
    if summary:
        from agent_git.views import markdown

        with open(summary, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(markdown.summary(repo.report(done.range)))
