"""The summary of a pull request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from agent_git.model import KINDS, Kind
from agent_git.query.review import Review, ReviewedFile
from agent_git.text.ranges import spans
from agent_git.text.words import plural, safe
from agent_git.views.table import extents
from agent_git.views.terminal import described, share

# GitHub refuses a job summary of over 1 MiB.
MAX_FILES, MAX_RANGES = 300, 100
_MEANINGS = (
    "`ai`: as an agent wrote it. `mixed`: an agent's line that a person changed. "
    "`human`: a person's. `unknown`: no evidence either way."
)


def literal(text: str) -> str:
    """Make a table's cell of foreign text. In a code span nothing is a link or a mention."""
    text = safe(text).replace("|", r"\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if text.strip("` ") != text else ""
    return f"{fence}{space}{text}{space}{fence}"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    rules = ["---:" if name in (*KINDS, "Lines", "Share") else "---" for name in headings]
    yield ""
    for row in (headings, rules, *rows):
        cells = (f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row)
        yield f"| {' | '.join(cells)} |"


def _ranges(file: ReviewedFile, kind: Kind) -> str:
    found = spans(line for line, verdict in file.lines.items() if verdict.kind == kind)
    words = extents(found[:MAX_RANGES])
    words += [f"and {len(found) - MAX_RANGES:,} more"] if len(found) > MAX_RANGES else []
    return ", ".join(words)


def _files(files: Sequence[ReviewedFile]) -> Iterator[str]:
    counted = [(file, Counter(verdict.kind for verdict in file.lines.values())) for file in files]
    counted.sort(key=lambda pair: -pair[1]["ai"] - pair[1]["mixed"])
    rows = (
        [literal(f.path), *(kinds[k] for k in KINDS), _ranges(f, "ai"), _ranges(f, "mixed")]
        for f, kinds in counted[:MAX_FILES]
    )
    yield from ("", "### Lines to review")
    yield from _table(["File", *KINDS, "ai lines", "mixed lines"], rows)
    if len(files) > MAX_FILES:
        yield ""
        yield f"And {plural(len(files) - MAX_FILES, 'file')} with no more agent lines than these."


def summary(review: Review, name: str | None = None, is_incomplete: bool = False) -> Iterator[str]:
    """Give `name` to tell one repository from others."""
    kinds, models = Counter[str](), dict[tuple[str, str], Counter[str]]()
    for verdict, count in review.counts.most_common():
        kinds[verdict.kind] += count
        if verdict.by_agent:
            who = described(verdict)
            key = str(who["agent"]), str(who["model"])
            models.setdefault(key, Counter())[verdict.kind] += count
    base, tip, commits = review.branch
    extent = f"`{base[:10]}..{tip.id[:10]}`" if base else f"all history to `{tip.id[:10]}`"
    total = kinds.total()

    yield "## Agent authorship" + (f" of {literal(name)}" if name else "")
    yield ""
    found = f"Agents wrote {kinds['ai']:,} of {plural(total, 'new line')}"
    headline = f"{found} ({share(kinds['ai'], total)})" if total else "No new lines"
    yield f"**{headline}** in the net diff of {extent}, {plural(len(commits), 'commit')}."
    if is_incomplete:
        yield from ("", "This clone is shallow or lacks objects, so the result is partial.")
    if total:
        rows = ((kind, kinds[kind], share(kinds[kind], total)) for kind in KINDS)
        yield from _table(["Kind", "Lines", "Share"], rows)
        if models:
            named = ((*map(literal, key), n["ai"], n["mixed"]) for key, n in models.items())
            yield from _table(["Agent", "Model", "ai", "mixed"], named)
        yield from _files(review.files)
        yield from ("", _MEANINGS)
    passed = [plural(review.carried, "moved or reformatted line")] if review.carried else []
    passed += [plural(review.left_out, "lock or generated file")] if review.left_out else []
    if passed:
        yield from ("", f"Not counted: {' and '.join(passed)}.")
