"""Who wrote each line of a file."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agent_git.files import read_working_file
from agent_git.git.blame import Blamed
from agent_git.lineage.graph import Node
from agent_git.lineage.origins import UNTRACKED, Origins
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Authorship, Project
from agent_git.text.lines import split_lines


class Line(NamedTuple):
    blamed: Blamed
    verdict: Verdict
    began: tuple[str, str, int] | None  # commit, path and line; None if it is uncommitted

    @property
    def number(self) -> int:
        return self.blamed.line + 1


def unblamed(content: bytes) -> list[Blamed]:
    """Stand in for git's blame of a file that git does not track yet."""
    return [Blamed(n, None, "", 0, "", n, text) for n, text in enumerate(split_lines(content))]


def _working_origins(
    project: Project, head: Node | None, path: str, authorship: Authorship
) -> Origins:
    content = read_working_file(project.repo.top or "", path)
    if head and content == project.repo.blob(f"{head.commit}:{path}"):
        return project.ledger.origins(head, path)
    from agent_git.record.uncommitted import working_origins

    return working_origins(project, head, path, authorship)


def blame(
    project: Project,
    commit: str | None,
    path: str,
    blamed: Callable[[], Sequence[Blamed]],
    whole: bool,
) -> list[Line]:
    """Join git's blame of a commit, or of the working tree, with notes. Catch up first.

    For a `whole` file git's answer is asked for last, so that it can be worked out meanwhile.
    """
    authorship = Authorship(project)
    if commit:
        tracked = project.ledger.origins(project.graph.find(commit), path)
    else:
        head = project.repo.commit("HEAD")
        tracked = _working_origins(
            project, project.graph.find(head.id) if head else None, path, authorship
        )
    rows = None if whole else blamed()
    asked = range(len(tracked)) if rows is None else (row.line for row in rows)
    origins = {n: tracked[n] for n in asked if n < len(tracked) and tracked[n] != UNTRACKED}
    authorship.prepare(origins.values())
    known = {n: (authorship.verdict(o), authorship.place(o)) for n, o in origins.items()}
    rows = blamed() if rows is None else rows
    # History that the ledger leaves out can still have notes, as a shallow clone's boundary does.
    project.notes.load(row.commit for row in rows if row.commit and row.line not in known)
    lines = []
    for row in rows:
        verdict, began = known.get(row.line, (UNKNOWN, None))
        if row.commit and row.line not in known:
            began = row.commit, row.origin_path, row.origin_line
            verdict = project.notes[row.commit].line(row.origin_path, row.origin_line) or verdict
        lines.append(Line(row, verdict, began))
    return lines
