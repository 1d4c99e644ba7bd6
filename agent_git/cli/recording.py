"""git agent backfill and mark"""

import os
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.arguments import Ranges, repository
from agent_git.cli.output import say
from agent_git.cli.spec import Argument, Option
from agent_git.model import KINDS, Kind, UserError
from agent_git.views import changes, summary


def backfill(
    revisions: Annotated[
        Sequence[str], Argument(metavar="[RANGE]", help="By default, every local branch.")
    ] = (),
    all_authors: Annotated[
        bool, Option("--all-authors", help="Examine everyone's commits.")
    ] = False,
    source: Annotated[
        str | None,
        Option("--from", metavar="RANGE", help="Commits that RANGE replaces, as a squash does."),
    ] = None,
) -> None:
    """Write notes for commits that already exist."""
    say(
        summary.recorded(repository().backfill(revisions, all_authors=all_authors, replaces=source))
    )


def _kind_and_places(
    words: Sequence[str], kind: str | None, agent: str | None
) -> tuple[Kind, list[str]]:
    """The kind may come first or last, and naming an agent implies `ai`."""
    places = list(words)
    for at in (0, -1):
        if not kind and len(places) > 1 and places[at] in KINDS:
            kind = places.pop(at)
    kind = kind or ("ai" if agent else None)
    if kind not in KINDS or not places:
        raise UserError(f"usage: git agent mark {'|'.join(KINDS)} FILE[:A-B]... [--agent NAME]")
    return KINDS[KINDS.index(kind)], places


def mark(
    words: Annotated[
        Sequence[str],
        Argument(metavar="KIND FILE[:A-B]...", help="KIND is ai, mixed, human or unknown."),
    ] = (),
    ranges: Ranges = (),
    agent: Annotated[
        str | None, Option("--agent", metavar="NAME", help="The agent that wrote them.")
    ] = None,
    model: Annotated[str | None, Option("--model", metavar="NAME", help="Its model.")] = None,
    revision: Annotated[
        str | None,
        Option("--rev", metavar="REV", help="Number lines as in REV, not the working file."),
    ] = None,
    undo: Annotated[
        bool, Option("--undo", help="Without KIND: return the lines to what the evidence says.")
    ] = False,
    kind: Annotated[str | None, Option("--kind", help="KIND, as an option.", hidden=True)] = None,
) -> None:
    """Correct who wrote a file or some lines. This outranks all other evidence."""
    if undo:
        places = [word for word in words if word not in KINDS or os.path.lexists(word)]
        if not places or kind or agent or model:
            raise UserError("usage: git agent mark --undo FILE[:A-B]...")
        say(changes.unmarked(repository().unmark(places, rev=revision, lines=ranges)))
    else:
        chosen, places = _kind_and_places(words, kind, agent)
        done = repository().mark(
            chosen, places, agent=agent, model=model, rev=revision, lines=ranges
        )
        say(changes.marked(done, chosen, places, ranges))
