"""git agent events and watch"""

import sys
from typing import Annotated

from agent_git.cli.arguments import Json, repository
from agent_git.cli.output import present, warn
from agent_git.cli.spec import Option
from agent_git.listener import StderrListener
from agent_git.query.events import EventList
from agent_git.results import to_json
from agent_git.views import events as view


def _print_one_a_line(found: EventList, as_json: bool) -> None:
    for event in found.events:
        print(to_json(event) if as_json else "  ".join(view.cells(event)))
    sys.stdout.flush()


def events(as_json: Json = False) -> None:
    """Show what agents wrote, and how much of it was there 15 minutes later."""
    found = repository().events()
    if as_json:
        _print_one_a_line(found, as_json)
        warn(found)
    else:
        present(found, as_json, view.as_text)


def watch(
    delay: Annotated[
        str | None,
        Option("--delay", metavar="SECONDS", help="Check this long after a write, not 900."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Follow agents' writes as they happen, and run each check on time."""
    from agent_git.triggers.watch import watching

    listener = StderrListener()  # with no progress bars, as a terminal has room for one display
    with watching(listener, delay) as rounds:
        if sys.stdout.isatty() and not as_json:
            with view.live() as show:
                for news in rounds:
                    show(news)
        else:
            for number, news in enumerate(rounds):
                if number == 0:
                    listener.notice("watching for agents' writes; Ctrl-C stops")
                _print_one_a_line(news, as_json)
