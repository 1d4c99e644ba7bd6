"""Agents' edits in time order."""

from collections.abc import Sequence

from agent_git.findings import logged_id
from agent_git.git.dates import period
from agent_git.project import Project
from agent_git.query.activity import Activity, Source, activities, history
from agent_git.query.filters import is_named, path_filter
from agent_git.results import Answer, Attributed, described, iso
from agent_git.sync import Wanted, sync


class TimelineEdit(Attributed):
    time: str | None
    path: str
    tool_use_id: str | None
    source: Source
    added: int
    removed: int | None  # None without a log
    committed: bool
    commits: list[str]
    details: Activity


class Timeline(Answer):
    edits: list[TimelineEdit]


def _edit(activity: Activity) -> TimelineEdit:
    return TimelineEdit(
        time=iso(activity.time),
        path=activity.path,
        **described(activity.verdict),
        tool_use_id=logged_id(activity.call) if activity.call else None,
        source=activity.source,
        added=activity.added,
        removed=activity.removed,
        committed=bool(activity.commits),
        commits=list(activity.commits),
        details=activity,
    )


def timeline(
    project: Project,
    pathspecs: Sequence[str],
    agent: str | None,
    model: str | None,
    since: str | None,
    until: str | None,
) -> Timeline:
    when = period(project.repo, since, until)
    sync(project, Wanted(branches=True))
    found = activities(project.index, history(project))
    is_selected = path_filter(project.repo, pathspecs, lambda: (each.path for each in found))
    edits = [
        _edit(each)
        for each in found
        if is_selected(each.path)
        and when.holds(each.time)
        and is_named(agent, [each.verdict.agent])
        and is_named(model, [each.verdict.model])
    ]
    return Timeline(edits=edits)
