"""git agent blame"""

import os
import re
import sys
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.spec import Argument, Json, Option, split_at_dashes
from agent_git.files import read_working_file
from agent_git.git.blame import Blame, Blamed
from agent_git.git.process import GitError
from agent_git.git.repo import Commit, GitRepo
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query import blame as query
from agent_git.text.words import plural
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views import blame as view
from agent_git.views.terminal import Screen, print_json


def _revision_and_file(repo: GitRepo, words: Sequence[str]) -> tuple[Commit | None, str]:
    before, after = split_at_dashes(words)
    if (
        after is None
        and len(before) == 2
        and os.path.lexists(before[0])
        and not repo.commit(before[0])
    ):
        before.reverse()  # git blame takes FILE REV too
    revisions, files = (
        (before[:-1], before[-1:]) if after is None else (before + after[1:], after[:1])
    )
    if not files or len(revisions) > 1:
        raise UserError("usage: git agent-blame [--json] [-L a,b] [--blocks] [REV] [--] FILE")
    if not revisions and not repo.top:
        revisions = ["HEAD"]
    return repo.resolve(revisions[0]) if revisions else None, repo.path(files[0])


def _extent(typed: str, path: str, length: int) -> range:
    """Read -L's numbers as git does, for a file that git will not blame."""
    if not (found := re.fullmatch(r"(0*[1-9]\d*)?(?:,(?:([+-]?)(0*[1-9]\d*))?)?", typed)):
        raise UserError(f"-L takes line numbers from 1 until {path} is added to git")
    first, last = int(found[1] or 1), int(found[3] or length)
    last = {"+": first + last - 1, "-": first - last + 1}.get(found[2], last)
    if first > length:
        raise UserError(f"file {path} has only {plural(length, 'line')}")
    return range(min(first, last) - 1, max(first, last))


def _rows(
    repo: GitRepo, running: Blame, commit: Commit | None, path: str, ranges: Sequence[str]
) -> list[Blamed]:
    try:
        return running.lines()
    except GitError as error:
        if str(error).startswith("usage"):
            raise UserError("-L takes lines as git blame does, such as 10,20") from error
        if not commit and not os.path.isfile(os.path.join(repo.top or "", path)):
            raise UserError(f"no such file: {path or '.'}") from error
        if commit or repo.read(f"HEAD:{path}"):
            raise
    rows = query.unblamed(read_working_file(repo.top or "", path))
    extents = [_extent(typed, path, len(rows)) for typed in ranges]
    return [row for row in rows if not ranges or any(row.line in extent for extent in extents)]


def lines_of(
    project: Project, commit: Commit | None, path: str, ranges: Sequence[str] = ()
) -> list[query.Line]:
    """Blame a commit's file, or the working file, after finishing outstanding work."""
    name = commit.id if commit else None
    running = Blame(project.repo, name, path, ranges)
    catch_up(project, Wanted(tips=[commit] if commit else []))
    return query.blame(
        project,
        name,
        path,
        lambda: _rows(project.repo, running, commit, path, ranges),
        whole=not ranges,
    )


def warn_of_gaps(project: Project) -> None:
    if project.notes.skipped:
        print(f"agent: skipped {project.notes.skipped} unreadable lines in notes", file=sys.stderr)
    if project.repo.shallow:
        print("agent: this clone is shallow, so the result is partial", file=sys.stderr)
    elif project.lacks_objects:
        cause = "this clone lacks objects that could not be fetched"
        print(f"agent: {cause}, so the result is partial", file=sys.stderr)


def blame(
    words: Annotated[
        Sequence[str], Argument("[REV] [--] FILE", "Without REV, the working file.", True)
    ] = (),
    ranges: Annotated[
        Sequence[str], Option("-L", metavar="A,B", help="Only these lines, as in git blame.")
    ] = (),
    blocks: Annotated[bool, Option("--blocks", help="Fold runs of lines with one origin.")] = False,
    as_json: Json = False,
    _whitespace: Annotated[bool, Option("-w", help="Always on.", hidden=True)] = False,
) -> None:
    """Show who wrote each line of a file: an agent, a person, or both."""

    def job(project: Project) -> None:
        commit, path = _revision_and_file(project.repo, words)
        lines = lines_of(project, commit, path, ranges)
        if as_json:
            print_json({"path": path, "lines": [view.as_json(line) for line in lines]})
        else:
            screen = Screen(project.repo)
            screen.show(view.as_text(screen, lines, blocks))
        warn_of_gaps(project)

    with_project(job)
