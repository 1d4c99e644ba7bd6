"""Writes files' agent history beside them or into them, for readers who have no git."""

import os
from collections import Counter
from collections.abc import Sequence

from agent_git.actions import annotations
from agent_git.actions.annotations import Contribution, FileHistory
from agent_git.files import read_working_file
from agent_git.model import UserError, Verdict
from agent_git.project import Project
from agent_git.query.blamed_file import BlamedFile, File
from agent_git.results import Answer, Counts, Result
from agent_git.text.lines import shown
from agent_git.text.ranges import spans


class AnnotatedFile(Result):
    path: str  # of the file that holds the history
    changed: bool
    lines: list[str]  # that are written; in a source file, only those that it lacked


class Annotated(Answer):
    files: list[AnnotatedFile]


def _history(project: Project, file: File, passed_over: range = range(0)) -> FileHistory:
    """Lines are numbered as if those `passed_over` were not there."""
    blamed = BlamedFile(project, file)
    rows = [row for row in blamed.rows if row.line not in passed_over]
    groups: dict[tuple[str | None, Verdict], list[int]] = {}
    for number, row in enumerate(rows):
        if (verdict := blamed.verdict(row)).by_agent:
            began = blamed.began(row)
            groups.setdefault((began.commit if began else None, verdict), []).append(number)
    found = [
        Contribution(project.repo.commit(commit) if commit else None, verdict, spans(numbers))
        for (commit, verdict), numbers in groups.items()
    ]
    found.sort(key=lambda each: each.commit.authored if each.commit else float("inf"))
    return FileHistory(Counts.of(Counter(map(blamed.verdict, rows))), found)


def _planned(project: Project, top: str, file: File, comments: bool) -> tuple[str, bytes]:
    """Return the path to write, and its content."""
    path = file.path
    target = path if comments else path + annotations.SUFFIX
    if not file.exists_uncommitted():
        raise UserError(f"no such file: {path or '.'}")
    written = os.path.normpath(os.path.join(top, target))
    if os.path.realpath(written) != written:
        raise UserError(f"{target} is behind a symbolic link, so it was left alone")
    content = file.uncommitted_content()
    if b"\0" in content:
        raise UserError(f"{path} is not a text file")
    if comments:
        style = annotations.comment_style(path, content)
        old = annotations.old_block(path, content, style)
        return target, annotations.commented(content, old, style, _history(project, file, old))
    is_ours = read_working_file(top, target).startswith(annotations.SIGNATURE.encode())
    if os.path.lexists(written) and not is_ours:
        raise UserError(f"{target} exists and was not written by this command")
    return target, annotations.companion(path, _history(project, file))


def annotate(
    project: Project, typed_paths: Sequence[str], comments: bool, dry_run: bool
) -> Annotated:
    top = project.repo.top
    if not top:
        raise UserError("annotate needs a working tree")
    files = [File(project.repo, typed, None) for typed in typed_paths]
    # Every file is checked before any is written. A wildcard may have caught our own pages.
    sources = (file for file in files if not file.path.endswith(annotations.SUFFIX))
    plans = dict(_planned(project, top, file, comments) for file in sources)
    done = []
    for target, content in plans.items():
        before = read_working_file(top, target).splitlines()  # git may have changed the endings
        is_changed = content.splitlines() != before
        known = set(before) if comments or not is_changed else set()
        lines = [shown(line) for line in content.splitlines() if line not in known]
        if is_changed and not dry_run:
            with open(os.path.join(top, target), "wb") as output:
                output.write(content)
        done.append(AnnotatedFile(path=target, changed=is_changed, lines=lines))
    return Annotated(files=done)
