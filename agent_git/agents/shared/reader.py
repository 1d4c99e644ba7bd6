"""What an agent's module has to supply: a `Reader`, which translates rows of its log into items.

The driver does the rest. It pairs calls with results, and makes findings and transcripts of them.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, ClassVar, Literal, NamedTuple, Self

from agent_git.agents.call_ids import unique_id
from agent_git.findings import Call, Edit, Finding, Message, PossibleEdit
from agent_git.formats.fields import Row, absolute, call_subject, first_of, optional_timestamp, text
from agent_git.model import Struct

Outcome = Literal[
    "done",
    "failed",  # or was refused, and so wrote nothing
    "nonzero exit",  # a command ran, and may have written before it failed
    "running",
    "uncertain",  # it may or may not have run, as when it was interrupted
    "not logged",  # it ran, but the log does not say how it ended
    "unknown status",
]

PATH_KEYS = ("file_path", "filePath", "path")
PATCH_KEYS = ("patchText", "patch", "input")
UNDATED = 0.0  # the time of a call until the driver dates it, where the log gives none


class ToolCall(NamedTuple):
    """A call with its arguments, and later with its result. Both are in the agent's own shape."""

    identity: Call
    logged_id: str  # by which its result names it
    tool: str
    arguments: Any
    cwd: str
    result: Any = None  # a reader sets it only if the same row holds the call and the result
    outcome: Outcome = "running"  # the driver sets it
    is_announcement: bool = False  # the call has started, and another row logs it in full

    def argument(self, *names: str) -> Any:
        """Return the first of these arguments that was given, or None."""
        return first_of(self.arguments, *names)

    @property
    def path(self) -> str:
        return absolute(self.argument(*PATH_KEYS), self.cwd)

    def message(self) -> Message:
        """Describe the call for a transcript."""
        subject = call_subject(self.argument(*PATCH_KEYS) or self.arguments)
        call = self.identity
        time = None if call.time == UNDATED else call.time
        return Message("tool", f"{self.tool} {subject}".strip(), time, call.model, call.id)


class ToolResult(Struct):
    logged_id: str  # of its call
    content: Any
    time: float | None  # needed only to tell which call with a short id it can belong to


class FileView(Struct):
    """The whole text of a file as the agent saw it, with which a later overwrite is compared."""

    path: str
    text: str | None  # None if the result was only skimmed, or turns out to be incomplete


# A prompt or a reply is a `Message`. What a reader finds out by itself is passed on as it is.
LogItem = Message | ToolCall | ToolResult | Finding
# Says what a call of one tool wrote, or would write if it succeeded.
Tool = Callable[[ToolCall], Iterable[Edit | PossibleEdit]]


class Reader:
    """Translates one conversation's rows, in order. Most agents override the first two methods.

    Any method may raise one of `UNREADABLE`. The driver then counts a skipped row or call, and
    doubts the files that it names.
    """

    agent: ClassVar[str]
    tools: Mapping[str, Tool]  # those that can write, by the agent's names for them
    viewing_tools: ClassVar[Collection[str]] = ()  # others whose calls `view` wants to see
    # If there are any, only rows that hold one of them are decoded in the search for edits.
    markers: ClassVar[Collection[bytes]] = ()
    # The attributes that the bookmark keeps between runs. None may hold the text of a call.
    saved: ClassVar[Collection[str]] = ("conversation", "cwd", "model", "has_ended")
    dates_each_call: ClassVar[bool] = True

    def __init__(self, log: str) -> None:
        self.log = log
        self.conversation = ""
        self.cwd = ""  # where relative paths start
        self.model: str | None = None
        self.has_ended = False
        self.for_transcript = False  # messages are wanted, not findings
        self.ignored_calls: set[str] = set()  # by logged id: their results are of no use
        self._uses_of_id: dict[str, int] = {}

    def translate(self, row: Row) -> Iterable[LogItem]:
        """Yield what a row tells, and keep `conversation`, `cwd` and `model` up to date."""
        raise NotImplementedError

    def outcome(self, call: ToolCall) -> Outcome:
        """Tell from a call's result how it ended."""
        raise NotImplementedError

    def view(self, call: ToolCall) -> FileView | None:
        """Return the whole file that a successful call showed or wrote, if it did."""
        return None

    def revise(self, call: ToolCall, found: list[Finding]) -> list[Finding]:
        """Correct the findings that follow from a call's tool and outcome."""
        return found

    def skim(self, line: bytes) -> Iterable[LogItem] | None:
        """Translate a row without the cost of decoding it. Return None if it must be decoded."""
        if not self.markers or not self.cwd or any(marker in line for marker in self.markers):
            return None
        return ()

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        """Say when the conversation was last active, given its last few rows, newest first."""
        times = (optional_timestamp(row.get("timestamp")) for row in newest_rows)
        return next(filter(None, times), None)

    # The rest serves subclasses and the driver, and is not to be overridden.

    def identify(self, logged_id: object, time: float | None) -> Call:
        """Name a call of the current conversation and model, with an id that is unique."""
        name = text(logged_id)
        if self.dates_each_call:
            suffix = str(time)  # a fork changes the conversation, but copies the time
        else:
            uses = self._uses_of_id[name] = self._uses_of_id.get(name, 0) + 1
            suffix = self.conversation if uses == 1 else f"{self.conversation}/{uses}"
        return Call(
            self.agent, self.conversation, unique_id(name, suffix), time or UNDATED, self.model
        )

    def tool_call(
        self, logged_id: Any, tool: object, arguments: Any, time: float | None, result: Any = None
    ) -> ToolCall:
        identity = self.identify(logged_id, time)
        return ToolCall(identity, logged_id, text(tool), arguments, self.cwd, result)

    def tool_result(self, logged_id: object, content: Any, time: float | None) -> ToolResult:
        return ToolResult(logged_id=text(logged_id), content=content, time=time)

    def reply(
        self, words: str, time: float | None, input_tokens: int = 0, output_tokens: int = 0
    ) -> Message:
        return Message("assistant", words, time, self.model, None, input_tokens, output_tokens)

    def save(self) -> Row:
        return {name: getattr(self, name) for name in self.saved}

    def restore(self, attributes: Row) -> None:
        vars(self).update(attributes)

    def copy(self) -> Self:
        """Make a reader that can translate an earlier row again without disturbing this one."""
        other = type(self)(self.log)
        other.restore(json.loads(json.dumps(self.save())))
        return other
