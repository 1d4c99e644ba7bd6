"""git agent timeline and transcript"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from agent_git.cli.arguments import Json, Since, Until, repository
from agent_git.cli.output import present
from agent_git.cli.spec import Argument, Option
from agent_git.model import UserError

Agent = Annotated[
    str | None, Option("--agent", metavar="NAME", help="Only agents whose name holds this.")
]
Model = Annotated[
    str | None, Option("--model", metavar="NAME", help="Only models whose name holds this.")
]
_FORMATS = ("text", "markdown", "json")


def timeline(
    paths: Annotated[
        Sequence[str], Argument(metavar="[-- PATH...]", help="Files, folders or patterns.")
    ] = (),
    agent: Agent = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """List agents' edits in time order, and the commit that each one reached."""
    from agent_git.views.timeline import as_text

    answer = repository().timeline(paths, agent=agent, model=model, since=since, until=until)
    present(answer, as_json, as_text)


def transcript(
    words: Annotated[
        Sequence[str],
        Argument(metavar="list | view ID | search TEXT", help="The start of an ID will do."),
    ] = (),
    form: Annotated[
        str, Option("--format", metavar="FORMAT", help="text, json, or for `view`, markdown.")
    ] = "text",
    agent: Agent = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """List, read and search the conversations that worked on this repository."""
    from agent_git.views import conversations as view

    action, *rest = words or ["list"]
    text = " ".join(rest)
    takes_text = action in ("view", "search")
    if not (takes_text or action == "list") or takes_text != bool(text.strip()):
        raise UserError("usage: git agent transcript list | view ID | search TEXT")
    form = "json" if as_json else {"md": "markdown"}.get(form, form)
    if form not in _FORMATS or (form == "markdown" and action != "view"):
        raise UserError(f"--format takes text, json, or for `view`, markdown; not '{form}'")
    repo, as_json = repository(), form == "json"
    filters = {"agent": agent, "model": model, "since": since, "until": until}
    if action == "list":
        present(repo.transcript(**filters), as_json, view.listing)
    elif action == "search":
        present(repo.transcript_search(text, **filters), as_json, partial(view.matches, text=text))
    else:
        as_text = view.as_markdown if form == "markdown" else view.as_text
        present(repo.transcript_view(text, **filters), as_json, as_text)
