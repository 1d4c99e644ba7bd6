"""git agent report, export and annotate"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from typing import IO, TYPE_CHECKING, Annotated, TypeVar

from agent_git.api.repository import Repository
from agent_git.cli.arguments import repository
from agent_git.cli.output import say, warn
from agent_git.cli.repositories import Repositories
from agent_git.cli.spec import Argument, Option
from agent_git.listener import StderrListener
from agent_git.model import UserError

if TYPE_CHECKING:
    from agent_git.query.export import Export

Item = TypeVar("Item")
_REPORTS = ("markdown", "html")
_EXPORTS = ("jsonl", "csv", "parquet", "agent-trace", "git-ai")
_ALIASES = {"md": "markdown", "htm": "html"}

Words = Annotated[
    Sequence[str],
    Argument(metavar="[RANGE] [REPO...]", help="Revisions, and folders of repositories."),
]
Repos = Annotated[
    Sequence[str], Option("--repo", metavar="PATH", help="A repository, bare or not. Repeatable.")
]
Output = Annotated[
    str | None, Option("-o", "--output", metavar="FILE", help="By default, standard output.")
]


def _format(asked: str | None, output: str | None, known: Sequence[str]) -> str:
    name = asked or os.path.splitext(output or "")[1][1:].lower()
    name = _ALIASES.get(name, name)
    if asked and name not in known:
        raise UserError(f"--format takes {', '.join(known)}; not '{asked}'")
    return name if name in known else known[0]


def _opened(output: str | None) -> AbstractContextManager[IO[bytes]]:
    return nullcontext(sys.stdout.buffer) if output in (None, "-") else open(output or "", "wb")


def report(
    words: Words = (),
    form: Annotated[
        str | None,
        Option("--format", metavar="FORMAT", help="markdown or html. By default, FILE's suffix."),
    ] = None,
    output: Output = None,
    repos: Repos = (),
    no_code: Annotated[bool, Option("--no-code", help="Keep files' text out of the page.")] = False,
) -> None:
    """Summarise a pull request in Markdown, or a history as one HTML page."""
    chosen, named = _format(form, output, _REPORTS), Repositories(words, repos)
    revisions = named.revisions
    if chosen == "html":
        from agent_git.views.html import page

        part = 1 / len(named)
        text = page(
            named.ask(lambda repo, _: repo.overview(revisions, part=part, with_text=not no_code)),
            revisions,
        )
    else:
        from agent_git.views.markdown import summary

        reports = named.ask(lambda repo, _: repo.report(revisions))
        text = "\n".join(
            summary(each, name if len(named) > 1 else None) for name, each in reports.items()
        )
    with _opened(output) as file:
        file.write(text.encode(errors="backslashreplace"))


def _rows(
    named: Repositories, question: "Callable[[Repository, str], Export[Item]]"
) -> Iterator[Item]:
    """Ask every repository first, so that a failure leaves no half of an export."""
    return chain.from_iterable([answer.rows for answer in named.ask(question).values()])


def _check_parquet(output: str | None) -> None:
    from importlib.util import find_spec

    if not find_spec("pyarrow"):
        raise UserError("Parquet needs pyarrow: install git-agent-blame with its `parquet` extra")
    if output in (None, "-") and sys.stdout.isatty():
        raise UserError("Parquet is binary; name a file with -o")


def export(
    words: Words = (),
    form: Annotated[
        str | None,
        Option(
            "--format", metavar="FORMAT", help=f"{', '.join(_EXPORTS)}. By default, FILE's suffix."
        ),
    ] = None,
    output: Output = None,
    repos: Repos = (),
) -> None:
    """Write who wrote what as a table, or in another tool's format."""
    from agent_git.views import export_tables, git_ai

    chosen, named = _format(form, output, _EXPORTS), Repositories(words, repos)
    revisions = named.revisions
    if chosen == "parquet":
        _check_parquet(output)
    if chosen in export_tables.WRITERS:
        table = _rows(named, lambda repo, name: repo.export(revisions, name=name))
        with _opened(output) as file:
            export_tables.WRITERS[chosen](table, file)
        return
    if chosen == "git-ai":
        lines = git_ai.stream(
            _rows(named, lambda repo, _: repo.export_lines(revisions)), StderrListener()
        )
    else:
        lines = _rows(named, lambda repo, name: repo.export_agent_trace(revisions, name=name))
    with _opened(output) as file:
        file.writelines(lines)


def annotate(
    files: Annotated[
        Sequence[str], Argument(metavar="FILE...", help="Files of the working tree.")
    ] = (),
    comments: Annotated[
        bool, Option("--comments", help="Add comments at the end of each file instead.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Show what would be written, and write nothing.")
    ] = False,
) -> None:
    """Write each file's agent history to FILE.agent.md, for readers who have no git."""
    from agent_git.views import changes

    if not files:
        raise UserError("usage: git agent annotate [--comments] [--dry-run] FILE...")
    done = repository().annotate(files, comments=comments, dry_run=dry_run)
    say(changes.annotated(done, dry_run))
    warn(done)
