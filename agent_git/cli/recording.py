"""git agent backfill, git agent mark"""

import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.blame import lines_of
from agent_git.cli.spec import Argument, Option
from agent_git.git.repo import Commit
from agent_git.model import KINDS, Kind, UserError, Verdict
from agent_git.project import Project
from agent_git.query.blame import Line
from agent_git.query.counts import counted
from agent_git.record.correct import correct
from agent_git.retention import notes as retention_notes
from agent_git.text.words import plural, safe
from agent_git.triggers.catch_up import Wanted, branch_commits, catch_up, with_project
from agent_git.views.summary import backfill_summary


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


def _kinds(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind])


def _selected(
    project: Project, commit: Commit | None, file: str, ranges: Sequence[str]
) -> tuple[str, list[Line]]:
    """Read FILE[:A-B], and return its path and lines."""
    extent = None if os.path.lexists(file) else re.fullmatch(r"(.+):(\d+)(?:[-,](\d+))?", file)
    wanted = [f"{extent[2]},{extent[3] or extent[2]}"] if extent else ranges
    path = project.repo.path(extent[1] if extent else file)
    return path, lines_of(project, commit, path, wanted)


def _undo(
    project: Project, commit: Commit | None, files: Sequence[str], ranges: Sequence[str]
) -> None:
    before = [_selected(project, commit, file, ranges) for file in files]
    correct(project, [(*line.began, None) for _, lines in before for line in lines if line.began])
    for file, (path, old) in zip(files, before, strict=True):
        new = _selected(project, commit, file, ranges)[1]
        pairs = [pair for pair in zip(old, new, strict=True) if pair[0].verdict != pair[1].verdict]
        if pairs:
            now = _kinds(Counter(line.verdict.kind for _, line in pairs))
            print(f"{safe(path)}: {plural(len(pairs), 'line')} no longer marked; now {now}")
        else:
            print(f"{safe(path)}: no marked lines, so nothing changed")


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
    undo: Annotated[
        bool, Option("--undo", help="Without KIND: return the lines to what the evidence says.")
    ] = False,
    kind: Annotated[str | None, Option("--kind", help="KIND, as an option.", hidden=True)] = None,
) -> None:
    """Correct who wrote a file or some lines. This outranks all other evidence."""
    if undo:
        words = [word for word in words if word not in KINDS or os.path.lexists(word)]
        if not words or kind or agent or model:
            raise UserError("usage: git agent mark --undo FILE[:A-B]...")
        with_project(
            lambda project: _undo(
                project, project.repo.resolve(revision) if revision else None, words, ranges
            ),
            reading=False,
        )
        return
    chosen, files = _kind_and_files(words, kind, agent)
    if chosen in ("human", "unknown") and (agent or model):
        raise UserError(f"{chosen} lines have no agent or model")

    def job(project: Project) -> None:
        commit = project.repo.resolve(revision) if revision else None
        places, were = [], dict[str, Counter[str]]()
        for file in files:
            path, lines = _selected(project, commit, file, ranges)
            for line in lines:
                if not line.began:
                    raise UserError(f"{path}:{line.number} is not committed yet; commit it first")
                is_same_agent = agent in (None, line.verdict.agent)
                kept = line.verdict if is_same_agent else Verdict(chosen, agent)
                verdict = kept._replace(kind=chosen, model=model or kept.model, corrected=True)
                places.append((*line.began, verdict))
                were.setdefault(path, Counter())[line.verdict.kind] += 1
        correct(project, places)
        retention_notes.update(project)
        for path, counts in were.items():
            marked = f"{plural(counts.total(), 'line')} marked {chosen}"
            print(f"{safe(path)}: {marked}; before: {_kinds(counts)}")
        options = ["--rev", commit.id[:12]] if commit else []
        options += [f"-L{lines}" for lines in ranges]
        print(safe(f"To take that back: git agent mark --undo {shlex.join([*options, *files])}"))

    with_project(job, reading=False)
