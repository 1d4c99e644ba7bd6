"""A commit's diff as text and as JSON."""

from collections.abc import Iterator, Sequence

from agent_git.git.repo import Commit, GitRepo
from agent_git.query.show import ShownFile
from agent_git.text.lines import split_lines
from agent_git.text.words import plural, safe
from agent_git.views import blame
from agent_git.views.table import when
from agent_git.views.terminal import Screen, code

_CONTEXT = 3


def as_json(commit: Commit, files: Sequence[ShownFile], partial: bool) -> dict[str, object]:
    described = [
        {
            "path": file.path,
            "left_out": file.left_out,
            "lines": [
                blame.as_json(line) | {"carried": n not in file.new}
                for n, line in file.lines.items()
            ],
        }
        for file in files
        if file.lines
    ]
    return {"commit": commit.id, "files": described, "partial": partial}


def _heading(screen: Screen, file: ShownFile) -> str:
    old, new = file.diff.old_path, file.diff.path
    remarks = {
        "new": not old,
        "deleted": not new,
        f"renamed from {old}": old and new and old != new,
        "binary": file.diff.binary,
        "left out of totals": file.left_out,
    }
    said = ", ".join(remark for remark, holds in remarks.items() if holds)
    return screen.paint(safe(file.path), "bold") + (f" ({safe(said)})" if said else "")


def _body(screen: Screen, repo: GitRepo, file: ShownFile, merge: bool) -> Iterator[str]:
    text = split_lines(repo.blob(file.diff.blob)) if file.diff.hunks else []
    removed = {} if merge else {h.new_start: h.removed for h in file.diff.hunks if h.removed}
    near = {n + step for n in file.lines for step in range(-_CONTEXT, _CONTEXT + 1)}
    near |= {n + step for n in removed for step in range(-_CONTEXT, _CONTEXT)}
    verdicts = {line.verdict for line in file.lines.values()}
    labels = {v: f"{v.kind:7} {blame.model_label(v)}" for v in verdicts}
    width, digits = max(map(len, labels.values()), default=0), len(str(len(text)))
    previous = None
    for n in sorted(n for n in near | removed.keys() if 0 <= n < len(text) or n in removed):
        if previous not in (None, n - 1):
            yield screen.paint(f"{'':{width}} ...", "dim")
        previous = n
        for gone in removed.get(n, ()):
            yield screen.paint(f"{'':{width}} {'':{digits}} - {code(gone)}", "dim")
        if line := file.lines.get(n):
            who = screen.paint(f"{labels[line.verdict]:{width}}", line.verdict.kind)
            yield f"{who} {n + 1:{digits}} {'+' if n in file.new else '>'} {code(text[n])}"
        elif n < len(text):
            yield f"{'':{width}} {n + 1:{digits}}   {code(text[n])}"


def as_text(
    screen: Screen, repo: GitRepo, commit: Commit, files: Sequence[ShownFile]
) -> Iterator[str]:
    merge = len(commit.parents) > 1
    yield screen.paint(f"commit {commit.id}", "bold")
    yield f"{safe(commit.author)}, {when(commit.authored)}"
    yield ""
    yield f"    {safe(commit.subject)}"
    yield ""
    if commit.id in repo.shallow:
        yield "This commit's parents are not in this clone; `git fetch --deepen=1` gets them."
        return
    for file in files:
        yield _heading(screen, file)
        yield from _body(screen, repo, file, merge)
        yield ""
    counted = [file for file in files if not file.left_out]
    new = [file.lines[n].verdict for file in counted for n in file.new]
    yield f"Added {blame.footer(screen, new)}" if new else "No new lines."
    if carried := sum(len(file.lines) - len(file.new) for file in counted):
        yield f"Carried {plural(carried, 'line')} (>): moved or reformatted, so not counted."
    if merge:
        yield "This is a merge: only lines that no parent has are shown."
