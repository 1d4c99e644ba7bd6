"""What `echo`, `printf`, `cat` and `tee` print, where the command's own text shows it."""

import math
import re
from itertools import takewhile

from agent_git.formats.shell.syntax import MARK, unescape

_MAX_REPEATED = 1000  # characters of a format that printf uses more than once


def printed(name: str, args: list[str], stdin: str | None) -> str | None:
    text = None
    if name == "tee" or (name == "cat" and args in ([], ["-"])):
        text = stdin
    elif name == "echo":
        text = _echo(args)
    elif name == "printf":
        text = _printf(args[1:] if args[:1] == ["--"] else args)
    return None if text is None or MARK in text else text


def _echo(args: list[str]) -> str:
    options = list(takewhile(lambda arg: re.fullmatch("-[neE]+", arg), args))
    flags, text = "".join(options), " ".join(args[len(options) :])
    if "e" in flags:
        text = unescape(text)
    return text if "n" in flags else text + "\n"


def _printf(args: list[str]) -> str | None:
    if not args or args[0] == "-v":
        return None
    pieces = re.split("(%.?)", unescape(args[0]))
    slots = pieces[1::2]
    if not {"%s", "%d", "%b", "%%"}.issuperset(slots):
        return None
    # printf uses its format again until the values run out.
    per_round = len(slots) - slots.count("%%")
    rounds = max(1, math.ceil(len(args[1:]) / per_round)) if per_round else 1
    if rounds > 1 and len(args[0]) > _MAX_REPEATED:
        return None
    values = iter(args[1:])
    parts = []
    for piece in pieces * rounds:
        if piece in ("%s", "%d"):
            parts.append(next(values, ""))
        elif piece == "%b":
            parts.append(unescape(next(values, "")))
        else:
            parts.append("%" if piece == "%%" else piece)
    return "".join(parts)
