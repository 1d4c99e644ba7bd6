"""git agent annotate"""

import os
from collections.abc import Sequence
from typing import Annotated

from agent_git.cli.blame import lines_of, warn_of_gaps
from agent_git.cli.spec import Argument, Option
from agent_git.files import read_working_file
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.query.annotate import file_history
from agent_git.text.words import safe
from agent_git.triggers.catch_up import with_project
from agent_git.views import annotate as view
from agent_git.views.terminal import code


def _planned(project: Project, top: str, path: str, comments: bool) -> tuple[str, bytes]:
    """Return the file to write, and its content."""
    target = path if comments else path + view.SUFFIX
    if not os.path.isfile(os.path.join(top, path)):
        raise UserError(f"no such file: {path or '.'}")
    written = os.path.normpath(os.path.join(top, target))
    if os.path.realpath(written) != written:
        raise UserError(f"{target} is behind a symbolic link, so it was left alone")
    content = read_working_file(top, path)
    if b"\0" in content:
        raise UserError(f"{path} is not a text file")
    if comments:
        style = view.comment_style(path, content)
        old = view.old_block(path, content, style)
        lines = [line for line in lines_of(project, None, path) if line.blamed.line not in old]
        return target, view.commented(content, old, style, file_history(project.repo, lines))
    ours = read_working_file(top, target).startswith(view.SIGNATURE.encode())
    if os.path.lexists(written) and not ours:
        raise UserError(f"{target} exists and was not written by this command")
    return target, view.companion(path, file_history(project.repo, lines_of(project, None, path)))


def annotate(
    files: Annotated[Sequence[str], Argument("FILE...", "Files of the working tree.")] = (),
    comments: Annotated[
        bool, Option("--comments", help="Add comments at the end of each file instead.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", "-n", help="Show what would be written, and write nothing.")
    ] = False,
) -> None:
    """Write each file's agent history to FILE.agent.md, for readers who have no git."""
    if not files:
        raise UserError("usage: git agent annotate [--comments] [--dry-run] FILE...")

    def job(project: Project) -> None:
        top = project.repo.top
        if not top:
            raise UserError("annotate needs a working tree")
        paths = dict.fromkeys(map(project.repo.path, files))
        # Every file is checked before any is written. A wildcard may have caught our own pages.
        plans = [_planned(project, top, p, comments) for p in paths if not p.endswith(view.SUFFIX)]
        for target, content in plans:
            before = read_working_file(top, target)
            if content.splitlines() == before.splitlines():  # git may have changed the endings
                print(f"{safe(target)} is up to date.")
            elif dry_run:
                print(f"Would write {safe(target)}:")
                known = set(before.splitlines() if comments else ())
                for line in content.splitlines():
                    if line not in known:
                        print(f"    {code(line)}")
            else:
                with open(os.path.join(top, target), "wb") as file:
                    file.write(content)
                print(f"Wrote {safe(target)}.")
        warn_of_gaps(project)

    with_project(job)
