"""The types with which `registry` describes an agent."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.model import Struct

if TYPE_CHECKING:
    from agent_git.findings import Finding, Message

_MACOS = "~/Library/Application Support"
_PLATFORM_FOLDERS = {
    "{data}": ("$XDG_DATA_HOME|~/.local/share", _MACOS, "$LOCALAPPDATA"),
    "{config}": ("$XDG_CONFIG_HOME|~/.config", _MACOS, "$APPDATA"),
    "{state}": ("$XDG_STATE_HOME|~/.local/state",),
}

Phase = Literal["before", "after", "end"]  # of a tool, of a tool, of a conversation
Lister = Callable[[list[str], Scope], Iterable[str]]  # finds the logs in a source's folders


class Source(Struct):
    """A set of logs in one format, and the module that reads them."""

    name: str
    # The module under `agent_git.agents` that has `read`, `messages` and perhaps `parent`. Most
    # runs find no log changed, and so never import it.
    reader: str
    # `A|B` means B unless A's variable is set. `{data}`, `{config}` and `{state}` stand for each of
    # the platform's folders of that kind. A source without any places is always present.
    places: Sequence[str]
    lister: Lister

    def folders(self) -> list[str]:
        """List the folders in which the logs may be, whether or not they exist."""
        found = []
        for place in self.places:
            kind, _, rest = place.partition("/")
            if kind in _PLATFORM_FOLDERS:
                found += [
                    f"{base}/{rest}" for base in map(_expand, _PLATFORM_FOLDERS[kind]) if base
                ]
            elif folder := _expand(place):
                found.append(folder)
        return list(dict.fromkeys(map(os.path.normpath, found)))

    def is_present(self) -> bool:
        return not self.places or any(map(os.path.exists, self.folders()))

    def logs(self, scope: Scope) -> Iterator[str]:
        """List the files that may hold evidence, opening none. This runs at every commit."""
        yield from self.lister(self.folders(), scope)

    def read(self, log: str, bookmark: Bookmark, scope: Scope) -> "Iterator[Finding]":
        """Yield what is new in a log that has changed, and move `bookmark` on in place.

        The bookmark starts empty. Repeating a finding is harmless, as is an edit outside `scope`.
        A log that does not concern `scope` yields nothing at all.
        """
        yield from self._import_reader().read(log, bookmark, scope)

    def messages(self, log: str, conversation: str) -> "Iterator[Message]":
        """Yield a conversation's transcript, in order."""
        yield from self._import_reader().messages(log, conversation)

    def parent(self, log: str, conversation: str) -> str | None:
        """Name the conversation that started a subagent's own."""
        find = getattr(self._import_reader(), "parent", None)
        return find(log, conversation) if find else None

    def _import_reader(self) -> Any:
        module = f"agent_git.agents.{self.reader}"
        __import__(module)  # cheaper than importing importlib
        return sys.modules[module]


class Hooks(Struct):
    """An agent's dialect of hooks, for live capture."""

    # How our hooks are installed.
    settings_file: str  # inside the agent's first folder
    # Each of the agent's hook events that we use: its phase, and a pattern of the tools wanted.
    events: dict[str, tuple[Phase, str | None]]
    # nested: a list of commands under each pattern. flat: one command beside its pattern.
    # both shells: one command for bash and one for PowerShell.
    layout: Literal["nested", "flat", "both shells"] = "nested"
    uses_bash_on_windows: bool = False
    advice: str | None = None  # for the user, once the hooks are installed

    # What the agent sends to them.
    conversation_keys: Sequence[str] = ("session_id",)  # the first that is present counts
    call_id_keys: Sequence[str] = ()  # only if the agent's log has the same id
    # An agent that also runs other agents' hooks is recognised by this key.
    signature_key: str | None = None
    edit_format: Literal["tool result", "patch", "file edit"] | None = None

    # Where the log of the same conversation is.
    default_log: str | None = None  # inside the agent's first folder, if the payload names none
    subagent_log: str | None = None  # if a subagent's payload names the log of its parent
    replace_log: bool = False  # the log tells so little that what hooks saw takes its place


class Agent(Struct):
    """All that we know of one coding agent."""

    name: str
    sources: Sequence[Source] = ()  # the first has the agent's name
    hooks: Hooks | None = None
    github_accounts: Sequence[str] = ()  # under which it commits, in lower case
    addresses: Sequence[str] = ()  # the same for e-mail addresses
    shell_variables: Sequence[str] = ()  # which it sets for the commands that it runs


def _expand(place: str) -> str | None:
    """Give the first of a place's choices that has no variable, or whose variable is set."""
    for choice in place.split("|"):
        head, slash, rest = choice.partition("/")
        base = os.environ.get(head[1:]) if head.startswith("$") else head
        if base:
            return os.path.expanduser(base + slash + rest)
    return None
