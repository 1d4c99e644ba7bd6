"""What the index and the notes say about gaps in the record."""

import os
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from agent_git.agents import registry, sidecars
from agent_git.formats.agent_trace import documents as trace_json
from agent_git.git.paths import left_out
from agent_git.lineage.graph import Node
from agent_git.model import UNKNOWN
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.text.ranges import spans

_MAX_SIDECARS = 200
_MAX_RECORDS = 200  # validated in each, besides those that were skipped
_MAX_LISTED = 10
_EDITS = "SELECT agent, COUNT(*), MAX(time) FROM edits GROUP BY agent"

_CAUSES = {
    "shell": "committed here, where a shell command or a copied commit left the author unclear",
    "unwatched": "committed by you before installing or in another clone, and in no log",
    "unshared": "in other people's commits that have no note",
    "theirs": "unknown in the notes of other people's commits",
}


class Check(NamedTuple):
    area: str
    message: str
    fix: str | None = None
    problem: bool = False


def problem(area: str, message: str, fix: str | None) -> Check:
    return Check(area, message, fix, True)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def logs(project: Project) -> Iterator[Check]:
    index, present = project.index, registry.present()
    edits = {row[0]: row[1:] for row in index.execute(_EDITS)}
    for source in present:
        query = "SELECT COUNT(*), TOTAL(relevant) FROM logs WHERE source = ?"
        total, ours = index.execute(query, (source,)).fetchone()
        if total or source in registry.AGENTS:
            noun = "sidecar" if source == "agent-trace" else "log"
            message = f"{source}: {int(ours):,} of {_count(total, noun)} about this repository"
            if source in edits:
                latest = time.strftime("%Y-%m-%d %H:%M", time.localtime(edits[source][1]))
                message += f"; {_count(edits[source][0], 'edit')}, the last at {latest}"
            yield Check("logs", message)
    if absent := [agent for agent in registry.AGENTS if agent not in present]:
        yield Check("logs", f"not on this machine: {', '.join(absent)}")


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
    more = Check(checks[0].area, f"and {len(checks) - _MAX_LISTED:,} more like these")
    return [*checks[:_MAX_LISTED], more]


def records(project: Project) -> Iterator[Check]:
    """List what was skipped, and then sidecars that were read although they are not strict."""
    skips: dict[bytes, dict[str, list[int]]] = {}
    for log, row, reason in project.index.execute("SELECT * FROM skips ORDER BY log, row"):
        skips.setdefault(log, {}).setdefault(reason, []).append(row)
    query = "SELECT path FROM logs WHERE source = 'agent-trace' AND relevant"
    sidecars = sorted(project.index.column(query), key=lambda log: log not in skips)
    skipped, loose, checked = [], [], set(sidecars[:_MAX_SIDECARS])
    for log in dict.fromkeys([*skips, *sidecars[:_MAX_SIDECARS]]):
        name, reasons = os.fsdecode(log), skips.get(log, {})
        rows = {row for rows in reasons.values() for row in rows}
        found = list(_schema_faults(name, rows)) if log in checked else []
        for reason, at in reasons.items() if os.path.exists(name) else ():
            fields = "".join([f"; {fault}" for row, fault in found if row == at[0]][:3])
            more = f" (and {_count(len(at) - 1, 'more row')})" * (len(at) > 1)
            message = f"skipped {name}{f':{at[0]}' * bool(at[0])}{more}: {reason}{fields}"
            if log in checked:
                mend = f"$(git var GIT_EDITOR) {shlex.quote(name)} && git agent backfill"
                skipped.append(problem("records", message, mend))
            else:
                advice = "if the agent's format has changed, a later version of ours may read it"
                skipped.append(problem("records", f"{message}; {advice}", None))
        if found and not reasons:
            faults = "; ".join(fault for row, fault in found[:3] if row == found[0][0])
            loose.append(Check("records", f"read leniently: {name}:{found[0][0]}: {faults}"))
    yield from _listed(skipped) or [Check("records", "none skipped")]
    yield from _listed(loose)


def notes(project: Project, commits: Sequence[str]) -> Iterator[Check]:
    project.notes.load(commits)
    noted = sum(bool(project.notes[commit]) for commit in commits)
    drafts = "" if project.installed else ", or a draft of one"
    yield Check("notes", f"{noted:,} of the last {_count(len(commits), 'commit')} have one{drafts}")
    yield from _listed(
        [
            problem(
                "notes",
                f"{_count(count, 'line')} of the note on {commit[:12]} cannot be read:"
                " damaged, or from a later version",
                f"git log -1 --notes='refs/notes/*agent-git' {commit[:12]}  # shows the note",
            )
            for commit in commits
            if (count := project.notes[commit].skipped)
        ]
    )
    if project.repo.shallow:
        yield problem("notes", "this clone is shallow", "git fetch --unshallow")


class Unknown(NamedTuple):
    total: int  # of the lines that the commits added
    causes: Counter[str]
    example: Node | None  # the latest commit with lines that are unknown for being `unwatched`


def unknown_lines(project: Project, commits: Sequence[str]) -> Unknown:
    mine = project.own_emails
    total, causes, example = 0, Counter[str](), None
    for commit in counted(project, commits):
        total += sum(count for _, _, count in commit.lines)
        if project.index.column("SELECT 1 FROM made WHERE commit_id = ?", commit.node.commit):
            cause = "shell"
        elif commit.node.email.lower() in mine:
            cause = "unwatched"
        else:
            cause = "theirs" if commit.noted else "unshared"
        count = sum(n for _, verdict, n in commit.lines if verdict.kind == "unknown")
        causes[cause] += count
        if count and cause == "unwatched":
            example = commit.node
    return Unknown(total, +causes, example)


def mark_hint(project: Project, node: Node) -> str | None:
    """Offer to mark one run of a commit's unknown lines, and so no line that has evidence."""
    for version in project.ledger.versions(node):
        new = version.detail.new_lines
        noted = project.notes[node.commit].lines(version.path, max(new, default=0) + 1)
        runs = spans(line for line in new if noted[line] in (None, UNKNOWN))
        if runs and not left_out(project.repo, [version.path]):
            start, end = max(runs, key=lambda run: run[1] - run[0])
            path = os.path.relpath(version.path, project.repo.prefix or ".")
            place = shlex.quote(f"{'./' if path.startswith('-') else ''}{path}:{start + 1}-{end}")
            return f"git agent mark human --rev {node.commit[:12]} {place}  # if you wrote these"
    return None


def unknown(found: Unknown, hints: Mapping[str, str | None]) -> Iterator[Check]:
    """`hints` has, for each cause, the command that would help in this repository."""
    total, causes, _ = found
    yield Check("unknown", f"{causes.total():,} of {_count(total, 'line')} that they added")
    for cause, count in causes.most_common():
        yield Check(
            "unknown", f"{count:,} ({count / total:.1%}) {_CAUSES[cause]}", hints.get(cause)
        )
