"""git agent backfill, git agent mark"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.blame import lines_of
from agent_git.cli.spec import Argument, Option
from agent_git.model import KINDS, Kind, UserError, Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.record.correct import correct
from agent_git.retention import notes as retention_notes
from agent_git.triggers.catch_up import Wanted, branch_commits, catch_up, with_project
from agent_git.views.summary import backfill_summary
from agent_git.views.terminal import safe


def _logs_may_explain(project: Project, commits: Sequence[str]) -> bool:
    """Say whether a commit with no note added to a file that an agent had edited here."""
    query = "SELECT 1 FROM edits WHERE path = ? AND time < ? LIMIT 1"
    return bool(project.index.column("SELECT 1 FROM edits LIMIT 1")) and any(
        project.index.column(query, os.fsencode(path), commit.node.committed + 1)
        for commit in counted(project, commits)
        if not commit.noted
        for path, _, _ in commit.lines
    )


def backfill(
    revisions: Annotated[
        Sequence[str], Argument("[RANGE]", "By default, every local branch.")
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

    def job(project: Project) -> None:
        repo = project.repo
        commits = repo.rev_list(*revisions) if revisions else branch_commits(repo)
        sources = repo.rev_list(source) if source else []
        wanted = Wanted.covering(repo, [*commits, *sources])._replace(
            commits=commits, all_authors=all_authors, sources=sources, write=True, sweep=True
        )
        done = catch_up(project, wanted)
        print(*backfill_summary(project, done.examined, done.written), sep="\n")
        passed_over = done.examined < len(commits) and not all_authors and not source
        if passed_over and _logs_may_explain(project, commits):
            print("Other authors' commits were passed over; --all-authors examines them too.")

    with_project(job, reading=False)


def _kind_and_files(
    words: Sequence[str], kind: str | None, agent: str | None
) -> tuple[Kind, list[str]]:
    files = list(words)
    for at in (0, -1):
        if not kind and len(files) > 1 and files[at] in KINDS:
            kind = files.pop(at)
    kind = kind or ("ai" if agent else None)
    if kind not in KINDS or not files:
        raise UserError(f"usage: git agent mark {'|'.join(KINDS)} FILE[:A-B]... [--agent NAME]")
    return KINDS[KINDS.index(kind)], files


def mark(
    words: Annotated[
        Sequence[str], Argument("KIND FILE[:A-B]...", "KIND is ai, mixed, human or unknown.")
    ] = (),
    ranges: Annotated[
        Sequence[str], Option("-L", metavar="A,B", help="Only these lines, as in git blame.")
    ] = (),
    agent: Annotated[
        str | None, Option("--agent", metavar="NAME", help="The agent that wrote them.")
    ] = None,
    model: Annotated[str | None, Option("--model", metavar="NAME", help="Its model.")] = None,
    revision: Annotated[
        str | None,
        Option("--rev", metavar="REV", help="Number lines as in REV, not the working file."),
    ] = None,
    kind: Annotated[str | None, Option("--kind", help="KIND, as an option.", hidden=True)] = None,
) -> None:
    """Correct who wrote a file or some lines. This outranks all other evidence."""
    chosen, files = _kind_and_files(words, kind, agent)
    if chosen in ("human", "unknown") and (agent or model):
        raise UserError(f"{chosen} lines have no agent or model")

    def job(project: Project) -> None:
        commit, places, counts = (
            project.repo.resolve(revision) if revision else None,
            [],
            Counter[str](),
        )
        for file in files:
            extent = (
                None if os.path.lexists(file) else re.fullmatch(r"(.+):(\d+)(?:[-,](\d+))?", file)
            )
            wanted = [f"{extent[2]},{extent[3] or extent[2]}"] if extent else ranges
            path = project.repo.path(extent[1] if extent else file)
            for line in lines_of(project, commit, path, wanted):
                if not line.began:
                    raise UserError(f"{path}:{line.number} is not committed yet; commit it first")
                kept = (
                    line.verdict if agent in (None, line.verdict.agent) else Verdict(chosen, agent)
                )
                places.append(
                    (
                        *line.began,
                        kept._replace(kind=chosen, model=model or kept.model, corrected=True),
                    )
                )
                counts[path] += 1
        correct(project, places)
        retention_notes.update(project)
        for path, count in counts.items():
            print(f"{safe(path)}: {count} line{'s' * (count != 1)} marked {chosen}")

    with_project(job, reading=False)
