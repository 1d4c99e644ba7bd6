"""Who wrote what, as the rows of a table or as Agent Trace records."""

import json
import pickle
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import IO, Generic, Literal, NamedTuple, TypeVar

from agent_git.formats.agent_trace.hashes import content_hash
from agent_git.model import Kind, Verdict
from agent_git.notes import writer
from agent_git.notes.format import VENDOR
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.query.new_lines import NewLines, new_lines
from agent_git.query.retention import cohorts_of
from agent_git.query.stats import author_names
from agent_git.results import Answer, described
from agent_git.retention.effects import Cause
from agent_git.retention.survival import Cohort
from agent_git.sync import Wanted, sync
from agent_git.text.lines import split_lines

Item = TypeVar("Item")


class Export(Answer, Generic[Item]):
    """The rows wait in a temporary file, so a long history takes little memory. Read them once."""

    rows: Iterator[Item]


class Row(NamedTuple):
    """Lines with one author and one outcome. docs/reports.md describes the columns."""

    repository: str
    commit: str
    committed_at: datetime
    author: str
    path: str
    kind: Kind
    agent: str | None
    model: str | None
    conversation: str | None
    lines: int
    status: Literal["live", "lost", "unmerged"] = "unmerged"
    cause: Cause | None = None
    arrived_at: datetime | None = None
    age_seconds: int | None = None


def _with_outcome(row: Row, cohort: Cohort) -> Row:
    return row._replace(
        lines=cohort.lines,
        status="lost" if cohort.cause else "live",
        cause=cohort.cause,
        arrived_at=datetime.fromtimestamp(cohort.born, UTC),
        age_seconds=cohort.age,
    )


def rows(project: Project, commits: Sequence[str], name: str) -> Iterator[Row]:
    """Split the counts of `stats` by what became of the lines."""
    cohorts = defaultdict[tuple[str, str, Verdict], list[Cohort]](list)
    for cohort in cohorts_of(project, commits):
        cohorts[cohort.commit, cohort.path, cohort.verdict].append(cohort)
    authors = author_names(project.repo, project.index.nodes.authors())
    for node, _, counts in counted(project, commits):
        time, author = datetime.fromtimestamp(node.committed, UTC), authors[node.name_and_address]
        for path, verdict, count in counts:
            row = Row(name, node.commit, time, author, path, **described(verdict), lines=count)
            arrived = cohorts.pop((node.commit, path, verdict), [])
            yield from (_with_outcome(row, cohort) for cohort in arrived)
            if unmerged := count - sum(cohort.lines for cohort in arrived):
                yield row._replace(lines=unmerged)


def agent_trace(project: Project, commits: Sequence[str], name: str) -> Iterator[bytes]:
    """Yield a record for each commit, as a line of JSON."""
    from agent_git.notes.schema import faults  # jsonschema is slow to import

    for commit, committed, verdicts, blobs in new_lines(project, commits):
        record = writer.record(commit, committed, verdicts)
        record["metadata"][VENDOR]["repository"] = name
        for file in record["files"]:
            text = split_lines(project.repo.blob(blobs[file["path"]]))
            for conversation in file["conversations"]:
                for each in conversation["ranges"]:
                    each["content_hash"] = content_hash(
                        text[each["start_line"] - 1 : each["end_line"]]
                    )
        line = writer.serialise(record)
        if found := faults(json.loads(line)):
            raise ValueError(f"the record of {commit} is not valid Agent Trace: {found}")
        yield line


def lines(project: Project, commits: Sequence[str], _name: str) -> Iterator[NewLines]:
    return new_lines(project, commits)


def _read_back(spool: IO[bytes], count: int) -> Iterator[Item]:
    with spool:
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)


def export(
    project: Project,
    revisions: Sequence[str],
    make: Callable[[Project, Sequence[str], str], Iterable[Item]],
    name: str,
) -> Export[Item]:
    """Gather all that `make` yields for a range first, so that a failure leaves no half export."""
    commits = project.repo.rev_list(*revisions or ["HEAD"])
    sync(project, Wanted.covering(project.repo, commits))
    spool, count = tempfile.TemporaryFile(), 0  # noqa: SIM115
    for item in make(project, commits, name):
        pickle.dump(item, spool)
        count += 1
    items: Iterator[Item] = _read_back(spool, count)
    weakref.finalize(items, spool.close)  # the caller may never start to read
    return Export(rows=items)
