"""How a command declares its options: once, for both typer and the quick parser."""

from collections.abc import Callable
from typing import Any, cast

from agent_git.model import Struct


class Option:
    def __init__(
        self, *flags: str, help: str, metavar: str | None = None, hidden: bool = False
    ) -> None:
        self.flags, self.help, self.metavar, self.hidden = flags, help, metavar, hidden


class Argument(Struct):
    metavar: str
    help: str
    keeps_dashes: bool = False  # the command is given `--` too, to tell revisions from paths


Command = Callable[..., int | None]

# name: module in this package, and heading in the help. A function of that name runs it.
COMMANDS = {
    "blame": ("daily", "Daily"),
    "show": ("daily", "Daily"),
    "stats": ("daily", "Daily"),
    "why": ("daily", "Daily"),
    "retention": ("daily", "Daily"),
    "install": ("setup", "Set-up"),
    "uninstall": ("setup", "Set-up"),
    "status": ("setup", "Set-up"),
    "demo": ("demo", "Set-up"),
    "backfill": ("recording", "Recording"),
    "mark": ("recording", "Recording"),
    "watch": ("events", "Recording"),
    "push": ("sharing", "Sharing"),
    "fetch": ("sharing", "Sharing"),
    "landed": ("sharing", "Sharing"),
    "timeline": ("conversations", "Conversations"),
    "transcript": ("conversations", "Conversations"),
    "events": ("events", "Conversations"),
    "report": ("reports", "Reports"),
    "export": ("reports", "Reports"),
    "annotate": ("reports", "Reports"),
}


def load(name: str) -> Command:
    module = __import__(f"agent_git.cli.{COMMANDS[name][0]}", fromlist=[name])
    return cast(Command, getattr(module, name))


def parameters(command: Command) -> dict[str, tuple[Any, Option | Argument]]:
    """Map each parameter to its type and its declaration."""
    hints = command.__annotations__.items()
    return {name: (h.__origin__, h.__metadata__[0]) for name, h in hints if name != "return"}
