"""How a command declares its options: once, for both typer and the quick parser."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, cast, get_origin


class Option:
    def __init__(
        self, *flags: str, help: str, metavar: str | None = None, hidden: bool = False
    ) -> None:
        self.flags, self.help, self.metavar, self.hidden = flags, help, metavar, hidden


class Argument(NamedTuple):
    metavar: str
    help: str
    keeps_dashes: bool = False  # the command is given `--` too, to tell revisions from paths


Json = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]
Command = Callable[..., int | None]

# name: module in this package, and heading in the help. A function of that name runs it.
COMMANDS = {
    "blame": ("blame", "Daily"),
    "show": ("show", "Daily"),
    "stats": ("stats", "Daily"),
    "why": ("show", "Daily"),
    "retention": ("retention", "Daily"),
    "install": ("setup", "Set-up"),
    "uninstall": ("setup", "Set-up"),
    "status": ("status", "Set-up"),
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
    "annotate": ("annotate", "Reports"),
}


def load(name: str) -> Command:
    module = __import__(f"agent_git.cli.{COMMANDS[name][0]}", fromlist=[name])
    return cast(Command, getattr(module, name))


def parameters(command: Command) -> dict[str, tuple[Any, Option | Argument]]:
    """Map each parameter to its type and its declaration."""
    hints = command.__annotations__.items()
    return {name: (h.__origin__, h.__metadata__[0]) for name, h in hints if name != "return"}


def split_at_dashes(words: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """Return the words before `--`, and those after it if it is there."""
    if "--" not in words:
        return list(words), None
    return list(words[: words.index("--")]), list(words[words.index("--") + 1 :])


def parse_quickly(command: Command, words: Sequence[str]) -> dict[str, Any] | None:
    """Parse a plain call without typer, whose import takes longer than a whole blame.

    For commands with at most one list of arguments, and options that are flags or text. Anything
    else, such as a mistake or a request for help, gives None and is left to typer.
    """
    declared = parameters(command)
    options = {
        flag: (name, kind)
        for name, (kind, spec) in declared.items()
        if isinstance(spec, Option)
        for flag in spec.flags
    }
    positional = next((n for n, (_, spec) in declared.items() if isinstance(spec, Argument)), None)
    values: dict[str, Any] = {positional: []} if positional else {}
    rest = iter(words)
    for word in rest:
        if positional and (word == "--" or not word.startswith("-")):
            values[positional] += [word, *(rest if word == "--" else ())]
            continue
        flag, attached = word.partition("=")[::2] if word.startswith("--") else (word[:2], word[2:])
        name, kind = options.get(flag, ("", None))
        value = not attached if kind is bool else attached or next(rest, None)
        if not name or not value:
            return None
        values[name] = [*values.get(name, ()), value] if get_origin(kind) is Sequence else value
    return values
