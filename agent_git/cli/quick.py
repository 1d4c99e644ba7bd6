"""Parses a plain call without typer, whose import takes longer than a whole blame."""

from collections.abc import Iterator, Sequence
from typing import Any, get_origin

from agent_git.cli.spec import Argument, Command, Option, parameters

# Each has at most one list of arguments, and options that are flags or text.
SERVED = ("blame", "stats", "show", "retention", "why", "timeline", "transcript", "events", "watch")


def _flag_and_value(word: str) -> tuple[str, str | None]:
    """Split `--since=today` or `-L3,9`."""
    if not word.startswith("--"):
        return word[:2], word[2:] or None
    flag, has_value, value = word.partition("=")
    return flag, value if has_value else None


def parse(command: Command, words: Sequence[str]) -> dict[str, Any] | None:
    """Return the command's arguments. A mistake or a request for help gives None, for typer."""
    declared = parameters(command)
    options = {
        flag: (name, kind)
        for name, (kind, spec) in declared.items()
        if isinstance(spec, Option)
        for flag in spec.flags
    }
    arguments = {name: spec for name, (_, spec) in declared.items() if isinstance(spec, Argument)}
    values: dict[str, Any] = {}
    plain: list[str] = []
    rest: Iterator[str] = iter(words)
    for word in rest:
        if word == "--":
            is_kept = any(spec.keeps_dashes for spec in arguments.values())
            plain += [word, *rest] if is_kept else rest
        elif not word.startswith("-"):
            plain.append(word)
        else:
            flag, value = _flag_and_value(word)
            if flag not in options:
                return None
            name, kind = options[flag]
            if kind is bool and value is None:
                values[name] = True
                continue
            value = next(rest, None) if value is None else value
            if kind is bool or value in (None, "", "--"):
                return None
            values[name] = [*values.get(name, ()), value] if get_origin(kind) is Sequence else value
    if plain and not arguments:
        return None
    return values | {name: plain for name in arguments if plain}
