"""Warnings that wait in the state folder, since a process in the background has no listener."""

import os
import sys
from contextlib import suppress

from agent_git.files import read_text


def _path(state_dir: str) -> str:
    return os.path.join(state_dir, "notices")


def keep(state_dir: str, line: str) -> None:
    """Leave a line, which must be safe for a terminal, for `tell` to print."""
    with open(_path(state_dir), "ab") as file:
        file.write(os.fsencode(f"{line}\n"))


def tell(state_dir: str) -> None:
    """Print the waiting lines once, unless nobody can hear this process either."""
    lines = read_text(_path(state_dir)).splitlines()
    if lines and not os.path.samestat(os.fstat(2), os.stat(os.devnull)):
        print(*dict.fromkeys(lines), sep="\n", file=sys.stderr)
        with suppress(OSError):
            os.remove(_path(state_dir))
