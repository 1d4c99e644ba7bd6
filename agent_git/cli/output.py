"""Where a command's result goes: JSON, or text with git's colour setting and pager."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

from agent_git.git import process
from agent_git.listener import StderrListener
from agent_git.results import Answer, to_json
from agent_git.text.words import safe
from agent_git.views.terminal import Screen

SomeAnswer = TypeVar("SomeAnswer", bound=Answer)
_NOT_FOUND = 127  # the shell's status


def _ask_git(*args: str) -> str:
    return os.fsdecode(process.run(*args, check=False)).strip()


def _has_colour() -> bool:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return _ask_git("config", "color.ui") not in ("false", "never")


def _page(text: str) -> bool:
    """Say whether there was a pager to show the text."""
    pager = _ask_git("var", "GIT_PAGER") if sys.stdout.isatty() else ""
    if pager in ("", "cat"):
        return False
    sys.stdout.flush()
    env = {"LESS": "FRX", "LV": "-c", **os.environ}  # as git sets them
    earlier = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's key
    try:
        done = subprocess.run(["sh", "-c", pager], input=text.encode(errors="replace"), env=env)
    finally:
        signal.signal(signal.SIGINT, earlier)
    return done.returncode != _NOT_FOUND


def warn(answer: Answer) -> None:
    for warning in answer.warnings:
        StderrListener().notice(warning)


def present(
    answer: SomeAnswer, as_json: bool, view: Callable[[Screen, SomeAnswer], Iterable[str]]
) -> None:
    """Print an answer. Its warnings come last, where a long text cannot push them out of sight."""
    if as_json:
        print(to_json(answer))
    else:
        screen = Screen(_has_colour(), (sys.stdout.encoding or "utf").lower().startswith("utf"))
        text = "".join(f"{line}\n" for line in view(screen, answer))
        if not _page(text):
            sys.stdout.write(text)
    warn(answer)


def say(lines: Iterable[str]) -> None:
    """Print what a command has done."""
    for line in lines:
        print(safe(line), flush=True)
