"""Warnings that wait in the state folder, since a process in the background has no listener."""

import os

from agent_git.files import read_text, remove_file
from agent_git.listener import Listener


def _path(state_dir: str) -> str:
    return os.path.join(state_dir, "notices")


def keep(state_dir: str, line: str) -> None:
    with open(_path(state_dir), "ab") as file:
        file.write(os.fsencode(f"{line}\n"))


def tell(state_dir: str, listener: Listener) -> None:
    """Pass the waiting lines on once, unless nobody can hear this process either."""
    lines = read_text(_path(state_dir)).splitlines()
    if lines and listener.is_heard:
        for line in dict.fromkeys(lines):
            listener.notice(line)
        remove_file(_path(state_dir))
