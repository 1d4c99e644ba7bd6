"""A commit's diff as text."""

from collections import Counter
from collections.abc import Iterator

from agent_git.query.show import Show, ShownFile
from agent_git.results import Counts, iso
from agent_git.text.lines import shown
from agent_git.text.words import plural, safe
from agent_git.views.terminal import Screen, model_label, shares_by_kind, when

_CONTEXT = 3


def _heading(screen: Screen, file: ShownFile) -> str:
    diff, remarks = file.details.diff, []
    if not diff.old_path:
        remarks.append("new")
    elif not diff.path:
        remarks.append("deleted")
    elif diff.old_path != diff.path:
        remarks.append(f"renamed from {safe(diff.old_path)}")
    if diff.binary:
        remarks.append("binary")
    if file.left_out:
        remarks.append("left out of totals")
    name = screen.paint(safe(file.path), "bold")
    return f"{name} ({', '.join(remarks)})" if remarks else name


def _body(screen: Screen, file: ShownFile, is_merge: bool) -> Iterator[str]:
    diff, text = file.details
    added = {line.line - 1: line for line in file.lines}
    removed = (
        {} if is_merge else {hunk.new_start: hunk.removed for hunk in diff.hunks if hunk.removed}
    )
    near = {n + step for n in added for step in range(-_CONTEXT, _CONTEXT + 1)}
    near |= {n + step for n in removed for step in range(-_CONTEXT, _CONTEXT)}
    labels = {v: f"{v.kind:7} {model_label(v)}" for v in {line.details for line in file.lines}}
    width, digits = max(map(len, labels.values()), default=0), len(str(len(text)))
    previous = None
    for n in sorted(n for n in near if 0 <= n < len(text) or n in removed):
        if previous not in (None, n - 1):
            yield screen.paint(f"{'':{width}} ...", "dim")
        previous = n
        for gone in removed.get(n, ()):
            yield screen.paint(f"{'':{width}} {'':{digits}} - {safe(shown(gone))}", "dim")
        if line := added.get(n):
            who = screen.paint(f"{labels[line.details]:{width}}", line.kind)
            yield f"{who} {n + 1:{digits}} {'>' if line.carried else '+'} {safe(line.text)}"
        elif n < len(text):
            yield f"{'':{width}} {n + 1:{digits}}   {safe(shown(text[n]))}"


def as_text(screen: Screen, show: Show) -> Iterator[str]:
    commit, is_boundary, files = show.details
    is_merge = len(commit.parents) > 1
    yield screen.paint(f"commit {commit.id}", "bold")
    yield f"{safe(commit.author)}, {when(iso(commit.authored))}"
    yield from ("", f"    {safe(commit.subject)}", "")
    if is_boundary:
        yield "This commit's parents are not in this clone; `git fetch --deepen=1` gets them."
        return
    for file in files:
        yield _heading(screen, file)
        yield from _body(screen, file, is_merge)
        yield ""
    counted = [line for file in files if not file.left_out for line in file.lines]
    new = Counts.of(Counter(line.details for line in counted if not line.carried))
    yield f"Added {shares_by_kind(screen, new)}" if new.total else "No new lines."
    if carried := len(counted) - new.total:
        yield f"Carried {plural(carried, 'line')} (>): moved or reformatted, so not counted."
    if is_merge:
        yield "This is a merge: only lines that no parent has are shown."
