"""git agent report, git agent export"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Annotated, Any

from agent_git.cli.repositories import Scope
from agent_git.cli.spec import Argument, Option
from agent_git.git.repo import Commit
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.triggers.catch_up import Wanted, catch_up

_REPORTS = ("markdown", "html")
_EXPORTS = ("jsonl", "csv", "parquet", "agent-trace", "git-ai")
_ALIASES = {"md": "markdown", "htm": "html"}

Words = Annotated[
    Sequence[str], Argument("[RANGE] [REPO...]", "Revisions, and folders of repositories.")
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


def _cover(project: Project, commits: Sequence[str], *tips: Commit) -> None:
    wanted = Wanted.covering(project.repo, commits)
    catch_up(project, wanted._replace(tips=[*wanted.tips, *tips]))


def _markdown(scope: Scope) -> str:
    from agent_git.query.review import branch, review
    from agent_git.views.markdown import summary

    def job(project: Project, name: str) -> str:
        asked = branch(project.repo, scope.revisions)
        _cover(project, asked.commits, asked.tip)
        heading, found = name if len(scope.folders) > 1 else None, review(project, asked)
        return "".join(f"{line}\n" for line in summary(found, heading, project.is_incomplete))

    return "\n".join(scope.each(job))


def _html(scope: Scope, code: bool) -> str:
    from agent_git.query.overview import Overview, overview
    from agent_git.views.html import page

    def job(project: Project, name: str) -> Overview:
        commits = project.repo.rev_list(*scope.revisions or ["HEAD"])
        tip = project.repo.resolve(commits[-1] if commits else "HEAD")
        _cover(project, commits, tip)
        return overview(project, name, commits, tip.id, 1 / len(scope.folders), code)

    return page(scope.each(job), scope.revisions)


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
    chosen, scope = _format(form, output, _REPORTS), Scope.of(words, repos)
    text = _html(scope, not no_code) if chosen == "html" else _markdown(scope)
    with _opened(output) as file:
        file.write(text.encode(errors="backslashreplace"))


@contextmanager
def _spooled(scope: Scope, items: Callable[[Project, str], Iterable[Any]]) -> Iterator[Any]:
    """Gather every repository's items on disk, so that a failure leaves no half of an export."""
    import pickle
    import tempfile

    with tempfile.TemporaryFile() as spool:
        ends = [0]

        def job(project: Project, name: str) -> None:
            spool.seek(ends[-1])  # a job starts again if it finds the index damaged
            for item in items(project, name):
                pickle.dump(item, spool)
            ends.append(spool.tell())

        def replay() -> Iterator[Any]:
            spool.seek(0)
            while spool.tell() < ends[-1]:
                yield pickle.load(spool)

        scope.each(job)
        yield replay()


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
    from agent_git.query.fates import fates
    from agent_git.query.written import written
    from agent_git.views import export_notes, export_tables

    chosen, scope = _format(form, output, _EXPORTS), Scope.of(words, repos)
    if chosen == "parquet":
        _check_parquet(output)

    def items(project: Project, name: str) -> Iterable[object]:
        commits = project.repo.rev_list(*scope.revisions or ["HEAD"])
        _cover(project, commits)
        if chosen == "agent-trace":
            return export_notes.agent_trace(project.repo, name, written(project, commits))
        if chosen == "git-ai":
            return export_notes.git_ai(written(project, commits))
        return export_tables.rows(name, fates(project, commits))

    with _spooled(scope, items) as found, _opened(output) as file:
        if chosen in export_tables.WRITERS:
            export_tables.WRITERS[chosen](found, file)
        else:
            file.write(export_notes.GIT_AI_HEADER if chosen == "git-ai" else b"")
            file.writelines(found)
