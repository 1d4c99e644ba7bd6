"""Writing to a terminal: colour, the pager, and text that stays text."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable

from agent_git.git.repo import GitRepo
from agent_git.model import Kind, Verdict
from agent_git.text.words import safe

# Blue, orange and grey stay apart without colour vision; the kind is always spelt out too.
STYLES = {"ai": "34", "mixed": "33", "human": "32", "unknown": "2", "dim": "2", "bold": "1"}
_NOT_FOUND = 127  # the shell's status


def code(line: bytes) -> str:
    return safe(line.removesuffix(b"\r").decode(errors="replace"))


def share(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else "-"


def model_name(verdict: Verdict) -> str | None:
    """The model as JSON and tables give it; None where there is no agent."""
    return (verdict.model or f"{verdict.kind} (model unspecified)") if verdict.by_agent else None


def short_model(model: str) -> str:
    """`anthropic/claude-opus-4-6` is `opus-4-6` where space is short."""
    return model.rpartition("/")[2].removeprefix("claude-")


def described(verdict: Verdict) -> dict[str, str | None]:
    """The keys that every command's JSON has for a line's author."""
    unnamed = "unknown" if verdict.by_agent else None
    return {
        "kind": verdict.kind,
        "agent": verdict.agent or unnamed,
        "model": model_name(verdict),
        "conversation": verdict.conversation or unnamed,
    }


def print_json(value: object) -> None:
    print(json.dumps(value))


def _page(pager: str, text: str) -> bool:
    """Say whether there was such a pager."""
    sys.stdout.flush()
    env = {"LESS": "FRX", "LV": "-c", **os.environ}  # as git sets them
    earlier = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's key
    try:
        done = subprocess.run(["sh", "-c", pager], input=text.encode(errors="replace"), env=env)
    finally:
        signal.signal(signal.SIGINT, earlier)
    return done.returncode != _NOT_FOUND


class Screen:
    """Standard output, with colour and git's pager when it is a terminal."""

    def __init__(self, repo: GitRepo) -> None:
        self._repo, self._terminal = repo, sys.stdout.isatty()
        allowed = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._colour = (
            self._terminal and allowed and repo.setting("color.ui") not in ("false", "never")
        )

    def paint(self, text: str, style: Kind | str) -> str:
        return f"\x1b[{STYLES[style]}m{text}\x1b[0m" if self._colour and text else text

    def show(self, lines: Iterable[str]) -> None:
        """Print lines whose foreign text has been through `safe`."""
        text = "".join(f"{line}\n" for line in lines)
        pager = self._terminal and "".join(self._repo.lines("var", "GIT_PAGER", check=False))
        if not pager or pager == "cat" or not _page(pager, text):
            sys.stdout.write(text)
