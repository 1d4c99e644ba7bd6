"""Blame as text and as JSON."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from agent_git.model import KINDS, Verdict
from agent_git.query.blame import Line
from agent_git.text.words import safe
from agent_git.views.terminal import Screen, code, described, model_name, share, short_model

_AUTHOR_WIDTH = 18


def as_json(line: Line) -> dict[str, object]:
    text = line.blamed.text.removesuffix(b"\r").decode(errors="replace")
    return {
        "line": line.number,
        "commit": line.blamed.commit,
        **described(line.verdict),
        "text": text,
    }


def model_label(verdict: Verdict) -> str:
    return safe(short_model(verdict.model) if verdict.model else model_name(verdict) or "")


def _commit_columns(line: Line) -> tuple[str, str, str]:
    row = line.blamed
    if not row.commit:
        return "0" * 8, "Not committed", " " * 10
    return (
        row.commit[:8],
        safe(row.author)[:_AUTHOR_WIDTH],
        time.strftime("%Y-%m-%d", time.localtime(row.authored)),
    )


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Runs of consecutive lines from one commit and author."""
    runs = groupby(
        enumerate(lines), lambda x: (x[1].number - x[0], x[1].blamed.commit, x[1].verdict)
    )
    return [[line for _, line in run] for _, run in runs]


def footer(screen: Screen, verdicts: Sequence[Verdict]) -> str:
    counts, total = Counter(verdict.kind for verdict in verdicts), len(verdicts)
    parts = (
        screen.paint(f"{counts[k]} {k} ({share(counts[k], total)})", k) for k in KINDS if counts[k]
    )
    return f"{total} line{'s' * (total != 1)}{': ' * bool(total)}{', '.join(parts)}"


def as_text(screen: Screen, lines: Sequence[Line], blocks: bool) -> Iterator[str]:
    groups = _blocks(lines) if blocks else [[line] for line in lines]
    commits = {
        commit: _commit_columns(line)
        for commit, line in {x.blamed.commit: x for x in lines}.items()
    }
    models = {verdict: model_label(verdict) for verdict in {line.verdict for line in lines}}
    numbers = [f"{g[0].number}-{g[-1].number}" if g[1:] else str(g[0].number) for g in groups]
    author_width = max((len(columns[1]) for columns in commits.values()), default=0)
    model_width = max(map(len, models.values()), default=0)
    number_width = max(map(len, numbers), default=0)
    prefixes: dict[tuple[str | None, Verdict], str] = {}
    for group, number in zip(groups, numbers, strict=True):
        row, verdict, _ = group[0]
        if not (prefix := prefixes.get((row.commit, verdict))):
            commit, author, date = commits[row.commit]
            origin = screen.paint(f"{commit} {author:{author_width}} {date}", "dim")
            who = screen.paint(f"{verdict.kind:7} {models[verdict]:{model_width}}", verdict.kind)
            prefix = prefixes[row.commit, verdict] = f"{origin} {who}"
        if group[1:]:
            row = next((line.blamed for line in group if line.blamed.text.strip()), row)
        yield f"{prefix} {number.rjust(number_width)}) {code(row.text)}"
    yield ""
    yield footer(screen, [line.verdict for line in lines])
