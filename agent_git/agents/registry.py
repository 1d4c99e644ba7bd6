"""Every source of evidence, and where it keeps its files."""

import os
import sys
from collections.abc import Iterator
from typing import Any

from agent_git.agents.protocol import Cursor, Scope
from agent_git.model import Finding, Message

_EDITORS = ("Code", "Code - Insiders", "Code - OSS", "VSCodium")

# name: (package, *folders). In a folder, `A|B` means B unless A's variable is set. `{data}`,
# `{config}` and `{state}` stand for each of the platform's folders of that kind. A source
# without folders is always present.
SOURCES: dict[str, tuple[str, ...]] = {
    "claude-code": ("claude_code", "$CLAUDE_CONFIG_DIR|~/.claude"),
    "codex": ("codex", "$CODEX_HOME|~/.codex"),
    "copilot": ("copilot", "$COPILOT_HOME|~/.copilot"),
    "copilot-vscode": ("copilot_vscode", *(f"{{config}}/{name}/User" for name in _EDITORS)),
    "gemini-cli": ("gemini_cli", "$GEMINI_CLI_HOME/.gemini|~/.gemini", "~/.cache/.gemini"),
    "opencode": ("opencode", "{data}/opencode", "$OPENCODE_DB"),
    "pi": ("pi", "$PI_CODING_AGENT_DIR|~/.pi/agent", "$PI_CODING_AGENT_SESSION_DIR"),
    "amazon-q": ("amazon_q", "{data}/amazon-q", "{data}/kiro-cli", "$KIRO_HOME|~/.kiro"),
    "cursor": ("cursor", "$CURSOR_CONFIG_DIR|~/.cursor"),
    "amp": ("amp", "{data}/amp"),
    "qwen-code": ("qwen_code", "$QWEN_HOME|~/.qwen", "$QWEN_RUNTIME_DIR"),
    "agent-trace": ("sidecars",),
    "agent-hooks": ("captures", "{state}/agent-git/captured"),
}
NAMES = tuple(SOURCES)
AGENTS = tuple(n for n in NAMES if n not in ("copilot-vscode", "agent-trace", "agent-hooks"))

_MACOS = "~/Library/Application Support"
_PLATFORM_FOLDERS = {
    "{data}": ("$XDG_DATA_HOME|~/.local/share", _MACOS, "$LOCALAPPDATA"),
    "{config}": ("$XDG_CONFIG_HOME|~/.config", _MACOS, "$APPDATA"),
    "{state}": ("$XDG_STATE_HOME|~/.local/state",),
}


class Source:
    """A package with `logs` in its `__init__` and the rest in its `reader`.

    Most runs find no log changed, and so import no reader.
    """

    def __init__(self, package: str) -> None:
        self._package = f"agent_git.agents.{package}"

    def logs(self, scope: Scope) -> Iterator[str]:
        """List the files that may hold evidence, opening none. This runs at every commit."""
        yield from self._module().logs(scope)

    def read(self, log: str, cursor: Cursor, scope: Scope) -> Iterator[Finding]:
        """Yield what is new in a file that has changed, and advance `cursor` in place.

        The cursor starts empty and is stored as JSON. Repeating a finding is harmless, as is an
        edit outside `scope`. A log that does not concern `scope` yields nothing at all.
        """
        yield from self._module(".reader").read(log, cursor, scope)

    def messages(self, log: str, conversation: str) -> Iterator[Message]:
        """Yield a conversation's turns, in order."""
        yield from self._module(".reader").messages(log, conversation)

    def parent(self, log: str, conversation: str) -> str | None:
        """Name the conversation that started a subagent's own. A reader may leave this out."""
        find = getattr(self._module(".reader"), "parent", None)
        return find(log, conversation) if find else None

    def _module(self, suffix: str = "") -> Any:
        __import__(self._package + suffix)  # cheaper than importing importlib
        return sys.modules[self._package + suffix]


def load(name: str) -> Source:
    return Source(SOURCES[name][0])


def present() -> list[str]:
    """Name the sources that have a folder on this machine, importing none of them."""
    return [
        name
        for name, (_, *places) in SOURCES.items()
        if not places or any(map(os.path.exists, folders(name)))
    ]


def folders(name: str) -> list[str]:
    """List the places where a source may keep its files, whether or not they exist."""
    found = []
    for place in SOURCES[name][1:]:
        kind, _, rest = place.partition("/")
        if kind in _PLATFORM_FOLDERS:
            found += [f"{base}/{rest}" for base in map(_expand, _PLATFORM_FOLDERS[kind]) if base]
        elif folder := _expand(place):
            found.append(folder)
    return list(dict.fromkeys(map(os.path.normpath, found)))


def _expand(place: str) -> str | None:
    for choice in place.split("|"):
        head, slash, rest = choice.partition("/")
        if base := os.environ.get(head[1:]) if head.startswith("$") else head:
            return os.path.expanduser(base + slash + rest)
    return None
