"""Blame as text."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from agent_git.model import Verdict
from agent_git.query.blame import Blame, Line
from agent_git.results import Counts
from agent_git.text.words import safe
from agent_git.views.terminal import Screen, model_label, shares_by_kind

_AUTHOR_WIDTH = 18


def _commit_columns(commit: str | None, author: str, authored: int) -> tuple[str, str, str]:
    if not commit:
        return "0" * 8, "Not committed", " " * 10
    date = time.strftime("%Y-%m-%d", time.localtime(authored))
    return commit[:8], safe(author)[:_AUTHOR_WIDTH], date


def _continues(previous: Line, line: Line) -> bool:
    is_same_author = line.details == previous.details
    return line.line == previous.line + 1 and line.commit == previous.commit and is_same_author


def _folded(lines: Sequence[Line]) -> list[tuple[str, Line]]:
    """Fold each run from one commit and author into its numbers and its first line with text."""
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or not _continues(runs[-1][-1], line):
            runs.append([])
        runs[-1].append(line)
    folded = []
    for first, *rest in runs:
        numbers = f"{first.line}-{rest[-1].line}" if rest else str(first.line)
        folded.append(
            (numbers, next((line for line in (first, *rest) if line.text.strip()), first))
        )
    return folded


def as_text(screen: Screen, blame: Blame, blocks: bool) -> Iterator[str]:
    rows = _folded(blame.lines) if blocks else [(str(line.line), line) for line in blame.lines]
    verdicts = Counter(line.details for line in blame.lines)
    models = {verdict: model_label(verdict) for verdict in verdicts}
    commits = {c: _commit_columns(c, row.author, row.authored) for c, row in blame.details.items()}
    author_width = max((len(author) for _, author, _ in commits.values()), default=0)
    model_width = max(map(len, models.values()), default=0)
    number_width = max((len(numbers) for numbers, _ in rows), default=0)
    prefixes: dict[tuple[str | None, Verdict], str] = {}
    for numbers, line in rows:
        verdict = line.details
        if not (prefix := prefixes.get((line.commit, verdict))):
            commit, author, date = commits[line.commit]
            origin = screen.paint(f"{commit} {author:{author_width}} {date}", "dim")
            who = screen.paint(f"{line.kind:7} {models[verdict]:{model_width}}", line.kind)
            prefix = prefixes[line.commit, verdict] = f"{origin} {who}"
        yield f"{prefix} {numbers.rjust(number_width)}) {safe(line.text)}"
    yield ""
    yield shares_by_kind(screen, Counts.of(verdicts))
