"""Totals as text and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from agent_git.model import KINDS, Verdict
from agent_git.query.stats import Stats
from agent_git.text.words import plural, safe
from agent_git.views.table import bar, table
from agent_git.views.terminal import Screen, described, share

_AGENT_KINDS = KINDS[:2]


def by_kind(counts: Mapping[Verdict, int], kinds: Sequence[str] = KINDS) -> dict[str, int]:
    return {kind: sum(n for v, n in counts.items() if v.kind == kind) for kind in kinds}


def grouped(stats: Stats, by: str) -> dict[str, dict[str, int]]:
    """Months in order; anything else with the most agent lines first."""
    groups, kinds = stats.groups.get(by), KINDS
    if groups is None:
        groups, kinds = defaultdict(Counter), _AGENT_KINDS
        for verdict, count in stats.added.items():
            if name := described(verdict)[by]:
                groups[name][verdict] += count
    rows = [(name, by_kind(groups[name], kinds)) for name in sorted(groups)]
    if by != "month":
        rows.sort(key=lambda row: (-row[1]["ai"] - row[1]["mixed"], -sum(row[1].values())))
    return dict(rows)


def as_json(stats: Stats) -> dict[str, object]:
    return {
        "added": by_kind(stats.added),
        **{f"by_{by}": grouped(stats, by) for by in ("agent", "model", *stats.groups)},
        "tree": by_kind(stats.tree),
        "tree_commit": stats.tip,
        "commits": stats.commits,
        "examined": stats.examined,
        "partial": stats.partial,
    }


def _totals(screen: Screen, stats: Stats) -> Iterator[str]:
    columns = by_kind(stats.added), by_kind(stats.tree)
    rows = [["", "Added", "", "", f"In {stats.tip[:8]}" if stats.tip else "In the tree", "", ""]]
    for kind in KINDS:
        rows.append([kind])
        for counts in columns:
            count, total = counts[kind], sum(counts.values())
            rows[-1] += f"{count:,}", share(count, total), bar(screen, {kind: count}, total)
    rows.append(["total", f"{stats.added.total():,}", "", "", f"{stats.tree.total():,}", "", ""])
    return table(screen, rows, "<>><>><")


def _breakdown(screen: Screen, stats: Stats, by: str) -> Iterator[str]:
    """Agents and models are shares of all new lines; other groups, of their own."""
    own = by in stats.groups
    kinds = KINDS if own else _AGENT_KINDS
    rows = [[f"By {by}", *kinds, "ai+mixed", ""]]
    for name, counts in grouped(stats, by).items():
        total = sum(counts.values()) if own else stats.added.total()
        numbers = (f"{counts[kind]:,}" for kind in kinds)
        part = share(counts["ai"] + counts["mixed"], total)
        rows.append([safe(name), *numbers, part, bar(screen, counts, total)])
    if rows[1:]:
        yield ""
        yield from table(screen, rows, f"<{'>' * len(kinds)}><")


def as_text(screen: Screen, stats: Stats, by: Sequence[str]) -> Iterator[str]:
    yield from _totals(screen, stats)
    for name in dict.fromkeys(by or ("agent", "model")):
        yield from _breakdown(screen, stats, name)
    yield ""
    if not stats.commits:
        yield "There are no commits to count."
        return
    part = share(stats.examined, stats.commits)
    yield f"Examined {stats.examined:,} of {plural(stats.commits, 'commit')} ({part})."
    if stats.examined < stats.commits - stats.partial:
        yield "`git agent fetch` gets teammates' notes; `git agent backfill` examines old commits."
    if not stats.added:
        yield "These commits added no lines to these paths."
    elif not any(verdict.by_agent for verdict in stats.added):
        yield "No agent's lines were found. If you expected some, `git agent status` says why."
