"""What the index and the notes say about gaps in the record."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence

from agent_git.agents import registry, sidecars
from agent_git.findings import Skip
from agent_git.formats.agent_trace import documents as trace_json
from agent_git.project import Project
from agent_git.results import Result
from agent_git.text.words import plural

_MAX_SIDECARS = 200
_MAX_RECORDS = 200  # validated in each, besides those that were skipped
_MAX_LISTED = 10
_MAX_FAULTS = 3
_SIDECARS = "agent-trace"  # their name among the sources


class Check(Result):
    area: str
    message: str
    fix: str | None  # a command
    problem: bool


def remark(area: str, message: str, fix: str | None = None) -> Check:
    return Check(area=area, message=message, fix=fix, problem=False)


def problem(area: str, message: str, fix: str | None) -> Check:
    return Check(area=area, message=message, fix=fix, problem=True)


def logs(project: Project) -> Iterator[Check]:
    present, edits = registry.present(), project.index.edits.by_agent()
    for source in present:
        total, ours = project.index.logs.count(source)
        if total or source in registry.AGENTS:
            noun = "sidecar" if source == _SIDECARS else "log"
            message = f"{source}: {ours:,} of {plural(total, noun)} about this repository"
            if source in edits:
                count, latest = edits[source]
                when = time.strftime("%Y-%m-%d %H:%M", time.localtime(latest))
                message += f"; {plural(count, 'edit')}, the last at {when}"
            yield remark("logs", message)
    if absent := [agent for agent in registry.AGENTS if agent not in present]:
        yield remark("logs", f"not on this machine: {', '.join(absent)}")


def _schema_faults(log: str, skipped_rows: set[int]) -> Iterator[tuple[int, str]]:
    from agent_git.notes.schema import faults

    try:
        with open(log, "rb") as file:
            data = file.read(sidecars.MAX_DOCUMENT_BYTES)
    except OSError:
        return
    for at, (row, value) in enumerate(trace_json.documents(data)):
        if at < _MAX_RECORDS or row in skipped_rows:
            for record in trace_json.items(value)[:_MAX_RECORDS]:
                if isinstance(record, dict) and {"files", "vcs"} & record.keys():
                    yield from ((row, f"{field}: {fault}") for field, fault in faults(record))


def _listed(checks: list[Check]) -> list[Check]:
    if len(checks) <= _MAX_LISTED:
        return checks
    more = remark(checks[0].area, f"and {len(checks) - _MAX_LISTED:,} more like these")
    return [*checks[:_MAX_LISTED], more]


def _skipped(log: str, skips: Sequence[Skip], is_sidecar: bool) -> Iterator[Check]:
    """Yield a problem for each reason, at the first row that has it."""
    rows_by_reason: dict[str, list[int]] = {}
    for skip in skips:
        rows_by_reason.setdefault(skip.reason, []).append(skip.row or 0)
    faults = list(_schema_faults(log, {skip.row or 0 for skip in skips})) if is_sidecar else []
    for reason, (first, *others) in rows_by_reason.items():
        place = f"{log}:{first}" if first else log
        if others:
            place += f" (and {plural(len(others), 'more row')})"
        causes = [reason, *[fault for row, fault in faults if row == first][:_MAX_FAULTS]]
        message = f"skipped {place}: {'; '.join(causes)}"
        if is_sidecar:
            mend = f"$(git var GIT_EDITOR) {shlex.quote(log)} && git agent backfill"
            yield problem("records", message, mend)
        else:
            advice = "if the agent's format has changed, a later version of ours may read it"
            yield problem("records", f"{message}; {advice}", None)


def _read_leniently(sidecar: str) -> Iterator[Check]:
    if faults := list(_schema_faults(sidecar, set())):
        first, _ = faults[0]
        causes = "; ".join(fault for row, fault in faults[:_MAX_FAULTS] if row == first)
        yield remark("records", f"read leniently: {sidecar}:{first}: {causes}")


def records(project: Project) -> Iterator[Check]:
    """List what was skipped, and then sidecars that were read although they are not strict."""
    skips = project.index.logs.skips()
    relevant = sorted(project.index.logs.relevant(_SIDECARS), key=lambda log: log not in skips)
    validated = relevant[:_MAX_SIDECARS]
    existing = filter(os.path.exists, skips)
    skipped = [check for log in existing for check in _skipped(log, skips[log], log in validated)]
    yield from _listed(skipped) or [remark("records", "none skipped")]
    yield from _listed([c for log in validated if log not in skips for c in _read_leniently(log)])


def _unreadable_note(commit: str, count: int) -> Check:
    message = f"{plural(count, 'line')} of the note on {commit[:12]} cannot be read"
    show = f"git log -1 --notes='refs/notes/*agent-git' {commit[:12]}  # shows the note"
    return problem("notes", f"{message}: damaged, or from a later version", show)


def notes(project: Project, commits: Sequence[str]) -> Iterator[Check]:
    project.notes.load(commits)
    noted = sum(bool(project.notes[commit]) for commit in commits)
    drafts = "" if project.is_installed else ", or a draft of one"
    yield remark(
        "notes", f"{noted:,} of the last {plural(len(commits), 'commit')} have one{drafts}"
    )
    skipped = {commit: project.notes[commit].skipped for commit in commits}
    yield from _listed([_unreadable_note(commit, n) for commit, n in skipped.items() if n])
    if project.repo.shallow:
        yield problem("notes", "this clone is shallow", "git fetch --unshallow")
