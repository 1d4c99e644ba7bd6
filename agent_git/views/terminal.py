"""What the text views share: colour, and short forms of names and times."""

from datetime import datetime

from agent_git.model import Verdict
from agent_git.results import Counts, described
from agent_git.text.words import safe, share

# Blue, orange and grey stay apart without colour vision; the kind is always spelt out too.
_STYLES = {"ai": "34", "mixed": "33", "human": "32", "unknown": "2", "dim": "2", "bold": "1"}


class Screen:
    """What the output can show. All foreign text that goes to it must have been through `safe`."""

    def __init__(self, has_colour: bool, has_unicode: bool) -> None:
        self._has_colour, self.has_unicode = has_colour, has_unicode

    def paint(self, text: str, style: str) -> str:
        """`style` is a kind, `dim` or `bold`."""
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._has_colour and text else text


def short_model(model: str) -> str:
    """`anthropic/claude-opus-4-6` is `opus-4-6` where space is short."""
    return model.rpartition("/")[2].removeprefix("claude-")


def model_label(verdict: Verdict) -> str:
    return safe(short_model(described(verdict)["model"] or ""))


def when(time: str | None, form: str = "%Y-%m-%d %H:%M") -> str:
    """Show one of a result's times as local time."""
    return datetime.fromisoformat(time).astimezone().strftime(form) if time else "-"


def shares_by_kind(screen: Screen, counts: Counts) -> str:
    """Such as `4 lines: 3 ai (75.0%), 1 human (25.0%)`."""
    total = counts.total
    parts = [
        screen.paint(f"{n} {kind} ({share(n, total)})", kind)
        for kind, n in counts.by_kind().items()
        if n
    ]
    lines = "1 line" if total == 1 else f"{total} lines"
    return f"{lines}: {', '.join(parts)}" if total else lines
