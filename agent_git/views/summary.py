"""The few lines that say what recording found."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.views.terminal import safe, short_model


def found(project: Project, commits: Sequence[str]) -> str:
    """Such as `42 of 50 new lines by claude-code (opus-4-6), 3 mixed, 5 yours`."""
    counts = Counter[Verdict]()
    for commit in counted(project, commits):
        for _, verdict, count in commit.lines:
            counts[verdict] += count
    kinds, models = Counter[str](), dict[str, dict[str, None]]()
    for verdict, count in counts.most_common():
        kinds[verdict.kind] += count
        if verdict.kind == "ai":
            named = models.setdefault(verdict.agent or "an agent", {})
            named |= {short_model(verdict.model): None} if verdict.model else {}
    if not counts:
        return "no new lines"
    agents = (f"{a} ({', '.join(list(m)[:3])})" if m else a for a, m in models.items())
    total = f"{kinds.total():,} new line{'s' * (kinds.total() != 1)}"
    parts = [f"{kinds['ai']:,} of {total} by {' and '.join(agents) or 'an agent'}"]
    labels = {"mixed": "mixed", "human": "yours", "unknown": "unknown"}
    parts += [f"{kinds[kind]:,} {label}" for kind, label in labels.items() if kinds[kind]]
    return safe(", ".join(parts))


def backfill_summary(project: Project, examined: int, written: Sequence[str]) -> Iterator[str]:
    plural = "s" * (examined != 1), "s" * (len(written) != 1)
    yield f"Examined {examined:,} commit{plural[0]} and wrote {len(written):,} note{plural[1]}."
    if written:
        yield f"Found {found(project, written)}."
    if skipped := project.index.column("SELECT COUNT(*) FROM skips")[0]:
        yield f"Skipped {skipped:,} unreadable records; `git agent status` lists them."
