"""git agent timeline, git agent transcript"""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated

from agent_git.cli.blame import warn_of_gaps
from agent_git.cli.spec import Argument, Json, Option
from agent_git.cli.stats import Since, Until
from agent_git.git.dates import period
from agent_git.git.paths import selector
from agent_git.model import UserError
from agent_git.progress import track
from agent_git.project import Project
from agent_git.query import conversations as query
from agent_git.query import timeline as edits
from agent_git.query.transcripts import Transcripts
from agent_git.triggers.catch_up import Wanted, catch_up, with_project
from agent_git.views import conversations as view
from agent_git.views import timeline as timeline_view
from agent_git.views.terminal import Screen, print_json

Agent = Annotated[
    str | None, Option("--agent", metavar="NAME", help="Only agents whose name holds this.")
]
Model = Annotated[
    str | None, Option("--model", metavar="NAME", help="Only models whose name holds this.")
]
_FORMATS = ("text", "markdown", "json")


def _named(wanted: str | None, names: Iterable[str | None]) -> bool:
    return not wanted or any(wanted.lower() in name.lower() for name in names if name)


def timeline(
    paths: Annotated[Sequence[str], Argument("[-- PATH...]", "Files, folders or patterns.")] = (),
    agent: Agent = None,
    model: Model = None,
    since: Since = None,
    until: Until = None,
    as_json: Json = False,
) -> None:
    """List agents' edits in time order, and the commit that each one reached."""

    def job(project: Project) -> None:
        selected = cache(selector(project.repo, [path for path in paths if path != "--"]))
        first, last = period(project.repo, since, until)
        catch_up(project, Wanted(branches=True))
        entries = [
            entry
            for entry in edits.timeline(project, edits.history(project))
            if selected(entry.path)
            and first <= int(entry.time or 0) <= last
            and _named(agent, [entry.verdict.agent])
            and _named(model, [entry.verdict.model])
        ]
        if as_json:
            print_json({"edits": [timeline_view.as_json(entry) for entry in entries]})
        else:
            screen = Screen(project.repo)
            screen.show(timeline_view.as_text(screen, entries))
        warn_of_gaps(project)

    with_project(job)


def _listed(transcripts: Transcripts, summaries: Sequence[query.Summary]) -> list[view.Listed]:
    usage = transcripts.usage(track([each.key for each in summaries], "Reading conversations"))
    return [view.Listed(s, usage[s.key], transcripts.opening(s.key)) for s in summaries]


def _list(
    screen: Screen, transcripts: Transcripts, summaries: Sequence[query.Summary], _: str, form: str
) -> None:
    listed = _listed(transcripts, summaries)
    if form == "json":
        print_json({"conversations": [view.listed_json(each) for each in listed]})
    else:
        screen.show(view.listing(screen, listed))


def _view(
    screen: Screen,
    transcripts: Transcripts,
    summaries: Sequence[query.Summary],
    name: str,
    form: str,
) -> None:
    (listed,) = _listed(transcripts, [query.choose(summaries, name)])
    turns = [turn for turn in transcripts.messages(listed.summary.key) if turn.text]
    if form == "json":
        print_json(view.listed_json(listed) | {"messages": list(map(view.message_json, turns))})
    elif form == "markdown":
        screen.show(view.as_markdown(listed, turns))
    else:
        screen.show(view.as_text(screen, listed, turns))


def _search(
    screen: Screen,
    transcripts: Transcripts,
    summaries: Sequence[query.Summary],
    text: str,
    form: str,
) -> None:
    found = list(query.search(transcripts, track(summaries, "Searching"), text))
    if form == "json":
        described = [
            view.summary_json(summary) | {"messages": list(map(view.message_json, turns))}
            for summary, turns in found
        ]
        print_json({"conversations": described})
    else:
        screen.show(view.matches(screen, found, text))


_ACTIONS = {"list": _list, "view": _view, "search": _search}


def transcript(
    words: Annotated[
        Sequence[str], Argument("list | view ID | search TEXT", "The start of an ID will do.")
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
    action, *rest = [word for word in words if word != "--"] or ["list"]
    text, form = " ".join(rest), "json" if as_json else {"md": "markdown"}.get(form, form)
    if action not in _ACTIONS or (action == "list") == bool(text.strip()):
        raise UserError("usage: git agent transcript list | view ID | search TEXT")
    if form not in _FORMATS or (form == "markdown" and action != "view"):
        raise UserError(f"--format takes text, json, or for `view`, markdown; not '{form}'")

    def job(project: Project) -> None:
        first, last = period(project.repo, since, until)
        catch_up(project, Wanted(branches=True))
        transcripts = Transcripts(project.index)
        summaries = [
            each
            for each in query.summaries(project, transcripts)
            if first <= int(each.time) <= last
            and _named(agent, each.key[:1])
            and _named(model, each.models)
        ]
        _ACTIONS[action](Screen(project.repo), transcripts, summaries, text, form)
        warn_of_gaps(project)

    with_project(job)
