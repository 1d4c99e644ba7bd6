"""The few lines that say what recording found."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agent_git.query.found import Found
from agent_git.text.words import plural, safe
from agent_git.views.terminal import short_model

if TYPE_CHECKING:  # the commit hook has no use for it
    from agent_git.actions.backfill import Recorded

_MOST_MODELS = 3


def _agents(lines: Found) -> str:
    """Such as `codex, amp and claude-code (opus-4-6)`."""
    names = []
    for agent, models in lines.agents.items():
        name, shown = agent or "an agent", list(dict.fromkeys(map(short_model, models)))
        names.append(f"{name} ({', '.join(shown[:_MOST_MODELS])})" if shown else name)
    *others, last = names or ["an agent"]
    return f"{', '.join(others)} and {last}" if others else last


def found(lines: Found) -> str:
    """Such as `42 of 50 new lines by claude-code (opus-4-6), 3 mixed, 5 yours`."""
    added = lines.added
    if not added.total:
        return "no new lines"
    rest = {
        "mixed": added.mixed,
        "yours" if lines.are_users_own else "human": added.human,
        "unknown": added.unknown,
    }
    parts = [f"{added.ai:,} of {plural(added.total, 'new line')} by {_agents(lines)}"]
    parts += [f"{count:,} {label}" for label, count in rest.items() if count]
    return safe(", ".join(parts))


def skipped(count: int) -> str:
    return f"Skipped {plural(count, 'unreadable record')}; `git agent status` says where and why."


def recorded(done: "Recorded") -> Iterator[str]:
    commits, notes = plural(done.examined, "commit"), plural(len(done.written), "note")
    yield f"Examined {commits} and wrote {notes}."
    if done.written:
        yield f"Found {found(done.found)}."
    if done.skipped:
        yield skipped(done.skipped)
    if done.passed_over:
        yield "Other authors' commits were passed over; --all-authors examines them too."
