"""Survival tables and a small curve, for the terminal and as JSON."""

from collections.abc import Iterator, Sequence

from agent_git.model import Kind
from agent_git.retention.steps import CAUSES
from agent_git.retention.survival import AGES, DAY, Curve, Lifetimes, curve, curves
from agent_git.retention.totals import Totals
from agent_git.text.words import plural, safe
from agent_git.views.table import table
from agent_git.views.terminal import Screen, share

LABELS = {"ai": "agents", "human": "people", "unknown": "unknown"}
_CAUSES = {
    "person": "changed by a person",
    "agent": "rewritten by an agent",
    "file_deleted": "file deleted",
}
_BARS = "▁▂▃▄▅▆▇█"
_CURVE_WIDTH = 45
_MOST_ROWS = 30


def _label(name: str, kind: Kind, by: str | None) -> str:
    if name not in ("", "unknown") and by in ("agent", "model"):
        return safe(name)
    return f"{safe(name)}: {LABELS[kind]}" if name else LABELS[kind]


def _cell(one: Curve, days: int) -> str:
    survival = one.at(days)
    return "too young" if survival is None else f"{survival:.1%} ({one.at_risk(days):,})"


def _sparklines(screen: Screen, shown: dict[tuple[str, Kind], Curve]) -> Iterator[str]:
    oldest = max(one.points[-1].age for (_, kind), one in shown.items() if kind == "ai") / DAY
    span = min(oldest, AGES[-1])
    if span < 1:
        return
    ages = [span * (at / (_CURVE_WIDTH - 1)) for at in range(_CURVE_WIDTH)]
    heights = {
        kind: [h for h in map(one.at, ages) if h is not None] for (_, kind), one in shown.items()
    }
    floor = min(int(min(some) * 10) / 10 for some in heights.values())
    floor = min(floor, 0.9)
    yield ""
    for kind, some in heights.items():
        bars = "".join(_BARS[round((h - floor) / (1 - floor) * (len(_BARS) - 1))] for h in some)
        yield f"{LABELS[kind]:9}{screen.paint(bars, kind)}"
    axis = f"{'':9}0{f'{span:.0f} d':>{_CURVE_WIDTH - 1}}  (height: {floor:.0%} to 100%)"
    yield screen.paint(axis, "dim")


def as_text(screen: Screen, lives: Lifetimes, by: str | None) -> Iterator[str]:
    overall = curves(lives.cohorts)
    agents = overall.get(("", "ai"), curve(()))
    shown = curves(lives.cohorts, by) if by else overall
    if shown:
        rows = [["", "lines", *(plural(days, "day") for days in AGES)]]
        for (name, kind), one in shown.items():
            rows.append([_label(name, kind, by), f"{one.lines:,}", *(_cell(one, d) for d in AGES)])
        yield "Lines still there at each age (in brackets: how many have reached that age)"
        yield ""
        yield from table(screen, rows, "<>" + ">" * len(AGES))
    if agents.lines and not by:
        yield from _sparklines(screen, overall)
    yield ""
    if agents.lines:
        kept = agents.lines - agents.lost.total()
        yield f"Retained {kept:,} of {agents.lines:,} agent lines ({share(kept, agents.lines)})."
    else:
        yield "No agent lines have reached this branch. `git agent backfill` examines old commits."
    if agents.lost:
        yield f"Lost: {', '.join(f'{agents.lost[c]:,} {_CAUSES[c]}' for c in CAUSES)}."
    left = [plural(_mixed(lives), "mixed line")] if _mixed(lives) else []
    if lives.unmerged["ai"]:
        left.append(f"{plural(lives.unmerged['ai'], 'agent line')} lost on a side branch")
    if left:
        yield f"Left out: {', '.join(left)}."
    if ("", "unknown") in overall:
        yield screen.paint(
            "unknown: no record says who wrote them; people or unlogged agents.", "dim"
        )


def _mixed(lives: Lifetimes) -> int:
    return sum(cohort.lines for cohort in lives.cohorts if cohort.verdict.kind == "mixed")


def commits_as_text(screen: Screen, totals: Sequence[Totals]) -> Iterator[str]:
    """The latest commits at which the totals changed."""
    changed = [t for t in totals if t.added or t.restored or any(t.lost.values())]
    rows = [["commit", "retained", "of", "added", "restored", "lost"]]
    for t in changed[-_MOST_ROWS:]:
        counts = t.lines_retained, t.total_lines_checked, t.added, t.restored, sum(t.lost.values())
        rows.append([t.commit[:8], *(f"{count:,}" for count in counts)])
    if changed:
        yield from ("", *table(screen, rows, "<>>>>>"))
    if len(changed) > _MOST_ROWS:
        yield f"These are the last {_MOST_ROWS} of {len(changed):,} changes; --json has them all."


def as_json(lives: Lifetimes, by: str | None) -> dict[str, object]:
    groups = [
        {
            "group": name or None,
            "kind": kind,
            "lines": one.lines,
            "lost": {cause: one.lost[cause] for cause in CAUSES},
            "ages": [{"days": d, "survival": one.at(d), "at_risk": one.at_risk(d)} for d in AGES],
        }
        for (name, kind), one in curves(lives.cohorts, by).items()
    ]
    return {"survival": groups, "mixed": _mixed(lives), "lost_before_merge": lives.unmerged["ai"]}
