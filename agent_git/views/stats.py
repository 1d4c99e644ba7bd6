"""Totals as text."""

from collections.abc import Iterator, Mapping, Sequence

from agent_git.model import KINDS
from agent_git.query.stats import Stats
from agent_git.results import AgentCounts, Counts
from agent_git.text.words import plural, safe, share
from agent_git.views.table import bar, table
from agent_git.views.terminal import Screen


def _totals(screen: Screen, stats: Stats) -> Iterator[str]:
    tree = f"In {stats.tree_commit[:8]}" if stats.tree_commit else "In the tree"
    rows = [["", "Added", "", "", tree, "", ""]]
    for kind in KINDS:
        rows.append([kind])
        for counts in (stats.added, stats.tree):
            count, total = counts.by_kind()[kind], counts.total
            rows[-1] += f"{count:,}", share(count, total), bar(screen, {kind: count}, total)
    rows.append(["total", f"{stats.added.total:,}", "", "", f"{stats.tree.total:,}", "", ""])
    return table(screen, rows, "<>><>><")


def _breakdown(screen: Screen, stats: Stats, by: str) -> Iterator[str]:
    """Agents and models are shares of all new lines; other groups, of their own."""
    groups: Mapping[str, Counts | AgentCounts] = getattr(stats, f"by_{by}")
    if not groups:
        return
    kinds = next(iter(groups.values())).by_kind()
    rows = [[f"By {by}", *kinds, "ai+mixed", ""]]
    for name, counts in groups.items():
        total = counts.total if isinstance(counts, Counts) else stats.added.total
        numbers = (f"{count:,}" for count in counts.by_kind().values())
        part = share(counts.ai + counts.mixed, total)
        rows.append([safe(name), *numbers, part, bar(screen, counts.by_kind(), total)])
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
    # A shallow clone's boundary cannot be examined.
    if stats.examined < (stats.commits - 1 if stats.partial else stats.commits):
        yield "`git agent fetch` gets teammates' notes; `git agent backfill` examines old commits."
    if not stats.added.total:
        yield "These commits added no lines to these paths."
    elif not stats.by_agent:
        yield "No agent's lines were found. If you expected some, `git agent status` says why."
