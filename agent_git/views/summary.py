"""The few lines that say what recording found."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agent_git.model import Verdict
from agent_git.project import Project
from agent_git.query.counts import counted
from agent_git.text.words import safe
from agent_git.views.terminal import short_model


def found(project: Project, commits: Sequence[str]) -> str:
    """Such as `42 of 50 new lines by claude-code (opus-4-6), 3 mixed, 5 yours`."""
    counts, people = Counter[Verdict](), set[str]()
    for commit in counted(project, commits):
        for _, verdict, count in commit.lines:
            counts[verdict] += count
            if verdict.kind == "human":
                people.add(commit.node.email.lower())
    kinds, models = Counter[str](), dict[str, dict[str, None]]()
    for verdict, count in counts.most_common():
        kinds[verdict.kind] += count
        if verdict.kind == "ai":
            named = models.setdefault(verdict.agent or "an agent", {})
            named |= {short_model(verdict.model): None} if verdict.model else {}
    if not counts:
        return "no new lines"
    agents = [f"{a} ({', '.join(list(m)[:3])})" if m else a for a, m in models.items()]
    total = f"{kinds.total():,} new line{'s' * (kinds.total() != 1)}"
    listed = " and ".join(filter(None, (", ".join(agents[:-1]), *agents[-1:])))
    parts = [f"{kinds['ai']:,} of {total} by {listed or 'an agent'}"]
    own = people == {(project.repo.setting("user.email") or "").lower()}
    labels = {"mixed": "mixed", "human": "yours" if own else "human", "unknown": "unknown"}
    parts += [f"{kinds[kind]:,} {label}" for kind, label in labels.items() if kinds[kind]]
    return safe(", ".join(parts))


def backfill_summary(project: Project, examined: int, written: Sequence[str]) -> Iterator[str]:
    plural = "s" * (examined != 1), "s" * (len(written) != 1)
    yield f"Examined {examined:,} commit{plural[0]} and wrote {len(written):,} note{plural[1]}."
    if written:
        yield f"Found {found(project, written)}."
    yield from skipped(project, again=True)


def skipped(project: Project, again: bool = False) -> Iterator[str]:
    """Tell of records that could not be read, if there are more than at the last telling."""
    count = project.index.column("SELECT COUNT(*) FROM skips")[0]
    if count > (0 if again else project.index.get("skips told", 0)):
        records = f"{count:,} unreadable record{'s' * (count != 1)}"
        yield f"Skipped {records}; `git agent status` says where and why."
    project.index.put("skips told", count)
