"""The summary of a pull request."""

from collections.abc import Iterable, Iterator, Sequence

from agent_git.model import KINDS
from agent_git.query.report import Report, ReportedFile
from agent_git.text.words import line_ranges, markdown_literal, plural, share

# GitHub refuses a job summary of over 1 MiB.
MAX_FILES, MAX_RANGES = 300, 100
_MEANINGS = (
    "`ai`: as an agent wrote it. `mixed`: an agent's line that a person changed. "
    "`human`: a person's. `unknown`: no evidence either way."
)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    rules = ["---:" if name in (*KINDS, "Lines", "Share") else "---" for name in headings]
    yield ""
    for row in (headings, rules, *rows):
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        yield f"| {' | '.join(cells)} |"


def _ranges(ranges: Sequence[tuple[int, int]]) -> str:
    words = line_ranges((first - 1, last) for first, last in ranges[:MAX_RANGES])
    if len(ranges) > MAX_RANGES:
        words.append(f"and {len(ranges) - MAX_RANGES:,} more")
    return ", ".join(words)


def _files(files: Sequence[ReportedFile]) -> Iterator[str]:
    rows = (
        [
            markdown_literal(f.path),
            *f.added.by_kind().values(),
            _ranges(f.ai_ranges),
            _ranges(f.mixed_ranges),
        ]
        for f in files[:MAX_FILES]
    )
    yield from ("", "### Lines to review")
    yield from _table(["File", *KINDS, "ai lines", "mixed lines"], rows)
    if len(files) > MAX_FILES:
        yield ""
        yield f"And {plural(len(files) - MAX_FILES, 'file')} with no more agent lines than these."


def _headline(report: Report) -> str:
    added, tip = report.added, report.tip[:10]
    extent = f"`{report.base[:10]}..{tip}`" if report.base else f"all history to `{tip}`"
    found = "No new lines"
    if added.total:
        lines, part = plural(added.total, "new line"), share(added.ai, added.total)
        found = f"Agents wrote {added.ai:,} of {lines} ({part})"
    return f"**{found}** in the net diff of {extent}, {plural(report.commits, 'commit')}."


def _lines(report: Report, name: str | None) -> Iterator[str]:
    yield f"## Agent authorship of {markdown_literal(name)}" if name else "## Agent authorship"
    yield from ("", _headline(report))
    if report.partial:
        yield from ("", "This clone is shallow or lacks objects, so the result is partial.")
    if total := report.added.total:
        kinds = (
            (kind, count, share(count, total)) for kind, count in report.added.by_kind().items()
        )
        yield from _table(["Kind", "Lines", "Share"], kinds)
        if report.models:
            models = (
                (markdown_literal(m.agent), markdown_literal(m.model), m.ai, m.mixed)
                for m in report.models
            )
            yield from _table(["Agent", "Model", "ai", "mixed"], models)
        yield from _files(report.files)
        yield from ("", _MEANINGS)
    not_counted = {
        "moved or reformatted line": report.carried,
        "lock or generated file": report.left_out,
    }
    if parts := [plural(count, noun) for noun, count in not_counted.items() if count]:
        yield from ("", f"Not counted: {' and '.join(parts)}.")


def summary(report: Report, name: str | None = None) -> str:
    """Give `name` to tell one repository from others."""
    return "".join(f"{line}\n" for line in _lines(report, name))
