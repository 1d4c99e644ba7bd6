"""Survival tables and a small curve, as text."""

from collections.abc import Iterator, Mapping, Sequence

from agent_git.model import Kind
from agent_git.query.retention import AtAge, Retention, Survival
from agent_git.retention.survival import AGES, DAY, Curve
from agent_git.retention.totals import Lost, Totals
from agent_git.text.words import plural, safe, share
from agent_git.views.table import table
from agent_git.views.terminal import Screen

_LABELS = {"ai": "agents", "human": "people", "unknown": "unknown"}
_BARS = "▁▂▃▄▅▆▇█"
_CURVE_WIDTH = 45
_HIGHEST_FLOOR = 0.9  # of the curve's height, so that a small loss looks small
_MOST_ROWS = 30


def _label(row: Survival, by: str | None) -> str:
    if not row.group:
        return _LABELS[row.kind]
    if by in ("agent", "model") and row.group != "unknown":
        return safe(row.group)
    return f"{safe(row.group)}: {_LABELS[row.kind]}"


def _cell(age: AtAge) -> str:
    return "too young" if age.survival is None else f"{age.survival:.1%} ({age.at_risk:,})"


def _table(screen: Screen, survival: Sequence[Survival], by: str | None) -> Iterator[str]:
    rows = [["", "lines", *(plural(days, "day") for days in AGES)]]
    rows += ([_label(row, by), f"{row.lines:,}", *map(_cell, row.ages)] for row in survival)
    yield "Lines still there at each age (in brackets: how many have reached that age)"
    yield ""
    yield from table(screen, rows, "<>" + ">" * len(AGES))


def _sparklines(screen: Screen, curves: Mapping[Kind, Curve]) -> Iterator[str]:
    days = min(curves["ai"].points[-1].age / DAY, AGES[-1])
    if days < 1:
        return
    ages = [days * (at / (_CURVE_WIDTH - 1)) for at in range(_CURVE_WIDTH)]
    heights = {
        kind: [h for h in map(curve.at, ages) if h is not None] for kind, curve in curves.items()
    }
    lowest = min(map(min, heights.values()))
    floor = min(int(lowest * 10) / 10, _HIGHEST_FLOOR)
    yield ""
    for kind, some in heights.items():
        bars = "".join(_BARS[round((h - floor) / (1 - floor) * (len(_BARS) - 1))] for h in some)
        yield f"{_LABELS[kind]:9}{screen.paint(bars, kind)}"
    axis = f"{'':9}0{f'{days:.0f} d':>{_CURVE_WIDTH - 1}}  (height: {floor:.0%} to 100%)"
    yield screen.paint(axis, "dim")


def _agents_lines(curve: Curve) -> Iterator[str]:
    lost = Lost.of(curve.lost)
    kept = curve.lines - lost.total
    yield f"Retained {kept:,} of {curve.lines:,} agent lines ({share(kept, curve.lines)})."
    if lost.total:
        yield (
            f"Lost: {lost.person:,} changed by a person, {lost.agent:,} rewritten by an agent,"
            f" {lost.file_deleted:,} file deleted."
        )


def _changes(screen: Screen, commits: Sequence[Totals]) -> Iterator[str]:
    """The latest commits at which the totals changed."""
    changed = [each for each in commits if each.added or each.restored or each.lost.total]
    rows = [["commit", "retained", "of", "added", "restored", "lost"]]
    for each in changed[-_MOST_ROWS:]:
        counts = (
            each.lines_retained,
            each.total_lines_checked,
            each.added,
            each.restored,
            each.lost.total,
        )
        rows.append([each.commit[:8], *(f"{count:,}" for count in counts)])
    if changed:
        yield from ("", *table(screen, rows, "<>>>>>"))
    if len(changed) > _MOST_ROWS:
        yield f"These are the last {_MOST_ROWS} of {len(changed):,} changes; --json has them all."


def as_text(
    screen: Screen, retention: Retention, by: str | None, with_changes: bool
) -> Iterator[str]:
    curves = retention.details
    if retention.survival:
        yield from _table(screen, retention.survival, by)
    if "ai" in curves and not by:
        yield from _sparklines(screen, curves)
    yield ""
    if "ai" in curves:
        yield from _agents_lines(curves["ai"])
    else:
        yield "No agent lines have reached this branch. `git agent backfill` examines old commits."
    left_out = [plural(retention.mixed, "mixed line")] if retention.mixed else []
    if retention.lost_before_merge:
        left_out.append(
            f"{plural(retention.lost_before_merge, 'agent line')} lost on a side branch"
        )
    if left_out:
        yield f"Left out: {', '.join(left_out)}."
    if "unknown" in curves:
        yield screen.paint(
            "unknown: no record says who wrote them; people or unlogged agents.", "dim"
        )
    if with_changes:
        yield from _changes(screen, retention.commits)
