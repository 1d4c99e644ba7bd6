"""What a log can say, as types. A reader that finds no log changed never imports them."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from agent_git.model import Doubt, Verdict


class Call(NamedTuple):
    """One use of a tool by an agent. `id` is the same in every copy of the conversation."""

    agent: str
    conversation: str
    id: str
    time: float  # when the call was made, in Unix seconds
    model: str | None = None


def logged_id(call_id: str) -> str:
    """The id as the agent gave it, less what we add after `@` or `#` to make it unique."""
    return call_id.partition("@")[0].partition("#")[0]


class Hunk(NamedTuple):
    """Text that was replaced. Both sides include any unchanged neighbours."""

    before: str
    after: str
    fragment: bool = False  # search and replace: it may start or end inside a line
    everywhere: bool = False  # every occurrence was replaced


class Edit(NamedTuple):
    """One successful write to one file, told as fully as the log allows.

    Give `before` and `after`, the whole file, where both are known: a new file's `before` is
    empty, as is a deleted file's `after`. Otherwise give `hunks`, in the order applied, with
    `before` if known. `after` alone is an overwrite of unknown text; a hunk with an empty
    `before` is an insertion or an append.
    """

    call: Call
    path: str  # absolute
    before: str | None = None
    after: str | None = None
    hunks: tuple[Hunk, ...] = ()
    moved_from: str | None = None
    proposed: str | None = None  # the agent's own text, if a person altered it before accepting
    targeted: bool = False  # `after` is the whole file, but the tool replaced only a part


class Replacement(NamedTuple):
    """A part of an edit as the index keeps it: old text and new, with a few unchanged neighbours.

    `lines` replaces whole lines. A `fragment` may start or end inside a line, and `everywhere` is
    one that replaces every occurrence. An `overwrite` is of a whole file whose old text is unknown.
    """

    style: Literal["lines", "fragment", "everywhere", "overwrite"]
    before: bytes
    after: bytes
    verdicts: Sequence[Verdict | None] | None = None  # from a note: one for each line of `after`


class EditText(NamedTuple):
    """An edit, reduced to the lines that it changed."""

    replacements: Sequence[Replacement]
    proposed: bytes | None  # the agent's own text, if a person altered it before accepting

    @property
    def size(self) -> tuple[int, int]:
        """Count the lines added and removed."""
        change = Counter[bytes]()
        for each in self.replacements:
            change.update(each.after.splitlines())
            change.subtract(each.before.splitlines())
        return (+change).total(), (-change).total()


class PossibleEdit(NamedTuple):
    """A call that may have written text which the log does not show."""

    call: Call
    paths: tuple[str, ...]  # absolute files, folders or glob patterns
    pending: bool = False  # no result yet; any later finding for this call withdraws it
    retracts: bool = False  # the edits reported for this call were probably never made
    cause: Doubt = "shell command"


class Command(NamedTuple):
    """When a shell command ran that may write. Files' times then show what it really wrote.

    Report one only if the log has real times. A later report of the same call replaces it.
    """

    call: Call
    folder: str  # absolute
    ended: float | None  # None while it runs
    only_rearranges: bool = False  # as a formatter or git does, so it writes no text of its own
    was_captured: bool = False  # live capture has reported all that it wrote


class Span(NamedTuple):
    """A claim on lines `start` to `end`, counted from 1 and inclusive."""

    start: int
    end: int
    verdict: Verdict
    content_hash: str | None = None


class Trace(NamedTuple):
    """What one Agent Trace record says about one file: positions, not text."""

    id: str  # derived from the content, so that repeats collapse
    path: str  # from the repository's root
    spans: tuple[Span, ...]
    revision: str | None  # lower-case hex, perhaps abbreviated
    time: float | None
    # "commit": the file is named after its revision; "log": a record per edit, as in JSON Lines
    style: Literal["commit", "log", "other"] = "other"
    local: bool = True  # known to be about this repository, unlike most under the home folder


class Conversation(NamedTuple):
    """A thread that ran in a repository or edited it."""

    agent: str
    id: str
    time: float  # of the latest activity read
    ended: bool = False
    folder: str = ""  # where it ran, if that is known


class Skip(NamedTuple):
    """Something in a log that could not be read. The reason quotes none of its content."""

    reason: str
    row: int | None = None


class Message(NamedTuple):
    """One turn of a conversation."""

    role: Literal["user", "assistant", "tool"]
    text: str  # for a tool: its name and its path or command
    time: float | None = None
    model: str | None = None
    call_id: str | None = None
    input_tokens: int = 0  # cached ones included; given once per response
    output_tokens: int = 0


Finding = Edit | PossibleEdit | Command | Trace | Conversation | Skip
