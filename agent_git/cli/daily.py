"""git agent blame, show, stats, why and retention

Each command imports its own view, so that none pays for the others. It opens the repository
first, because git can then look for that while Python is importing.
"""

import re
import sys
from collections.abc import Sequence
from functools import partial
from typing import Annotated

from agent_git.api.repository import Repository
from agent_git.cli.arguments import Json, Ranges, Since, Until, repository, revisions_and_paths
from agent_git.cli.output import present
from agent_git.cli.spec import Argument, Option
from agent_git.model import UserError


def _file_and_revision(repo: Repository, words: Sequence[str]) -> tuple[str, str | None]:
    """git blame takes its revision before or after the file, which need not exist any more."""
    if len(words) == 1 and "--" not in words:
        return words[0], None
    revisions, paths = revisions_and_paths(repo, words)
    if not paths and "--" not in words and revisions:
        paths = [revisions.pop()]
    revisions += paths[1:]
    if not paths or len(revisions) > 1:
        raise UserError("usage: git agent-blame [--json] [-L a,b] [--blocks] [REV] [--] FILE")
    return paths[0], revisions[0] if revisions else None


def _read(name: str) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read()
    with open(name, "rb") as file:
        return file.read()


def blame(
    words: Annotated[
        Sequence[str],
        Argument(
            metavar="[REV] [--] FILE", help="Without REV, the working file.", keeps_dashes=True
        ),
    ] = (),
    ranges: Ranges = (),
    contents: Annotated[
        str | None,
        Option(
            "--contents",
            metavar="FILE",
            help="Text that stands for the working file; - for standard input.",
        ),
    ] = None,
    blocks: Annotated[bool, Option("--blocks", help="Fold runs of lines with one origin.")] = False,
    as_json: Json = False,
    _whitespace: Annotated[bool, Option("-w", help="Always on.", hidden=True)] = False,
) -> None:
    """Show who wrote each line of a file: an agent, a person, or both."""
    repo = repository()
    from agent_git.views.blame import as_text

    path, revision = _file_and_revision(repo, words)
    answer = repo.blame(path, revision, None if contents is None else _read(contents), lines=ranges)
    present(answer, as_json, partial(as_text, blocks=blocks))


def show(
    words: Annotated[
        Sequence[str],
        Argument(metavar="[REV] [-- PATH...]", help="By default, HEAD.", keeps_dashes=True),
    ] = (),
    as_json: Json = False,
) -> None:
    """Show a commit's diff, with who wrote each added line."""
    repo = repository()
    from agent_git.views.show import as_text

    revisions, paths = revisions_and_paths(repo, words)
    if len(revisions) > 1:
        raise UserError("show takes one commit; for a range, use `git agent report` or `stats`")
    present(repo.show(revisions[0] if revisions else "HEAD", paths), as_json, as_text)


def stats(
    words: Annotated[
        Sequence[str],
        Argument(
            metavar="[RANGE] [-- PATH...]",
            help="By default, all of HEAD's history.",
            keeps_dashes=True,
        ),
    ] = (),
    by: Annotated[
        Sequence[str],
        Option(
            "--by", metavar="GROUP", help="Break down by agent, model, author, path, folder, month."
        ),
    ] = (),
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """Count the lines that agents and people added, and those in the tree now."""
    repo = repository()
    from agent_git.views.stats import as_text

    answer = repo.stats(*revisions_and_paths(repo, words), by=by, since=since, until=until)
    present(answer, as_json, partial(as_text, by=by))


def why(
    words: Annotated[
        Sequence[str],
        Argument(metavar="[REV] FILE:LINE", help="Without REV, a line of the working file."),
    ] = (),
    as_json: Json = False,
) -> None:
    """Explain one line: its commit, agent and model, and the prompt that led to it."""
    from agent_git.views.why import as_text

    *revisions, last = words or [""]
    place = re.fullmatch(r"(.+):0*([1-9][0-9]{0,8})", last, re.DOTALL)
    if not place or len(revisions) > 1:
        raise UserError("usage: git agent why [REV] FILE:LINE, with lines counted from 1")
    present(repository().why(place[1], int(place[2]), *revisions), as_json, as_text)


def retention(
    words: Annotated[
        Sequence[str],
        Argument(
            metavar="[REV] [-- PATH...]", help="By default, HEAD and every path.", keeps_dashes=True
        ),
    ] = (),
    of: Annotated[
        str | None, Option("--of", metavar="COMMIT", help="Only the lines that COMMIT wrote.")
    ] = None,
    by: Annotated[
        str | None, Option("--by", metavar="agent|model|author|path", help="Compare at equal age.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show how long agents' lines last, beside people's."""
    repo = repository()
    from agent_git.views.retention import as_text

    revisions, paths = revisions_and_paths(repo, words)
    if len(revisions) > 1:
        raise UserError(f"no such path: {revisions[1]}; retention takes one revision")
    answer = repo.retention(revisions[0] if revisions else "HEAD", paths, of=of, by=by)
    present(answer, as_json, partial(as_text, by=by, with_changes=of is not None))
