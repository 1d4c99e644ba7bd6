"""Translates opencode's messages. A call and its result are one part of a message."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from agent_git.agents.shared import jsonl, tools
from agent_git.agents.shared.databases import Query
from agent_git.agents.shared.reader import LogItem, Outcome, Reader, Tool, ToolCall
from agent_git.agents.shared.whole_files import decode_object
from agent_git.findings import Edit, Finding, Message, PossibleEdit, Skip
from agent_git.formats import patches
from agent_git.formats.fields import (
    UNREADABLE,
    Row,
    absolute,
    dig,
    list_at,
    model_name,
    optional_timestamp,
    prose,
    text,
    timestamp,
    total,
)

_PARTS = "select id, data from part where message_id = ? order by id"
_OUTCOMES: dict[str, Outcome] = {
    "completed": "done",
    "error": "failed",
    "pending": "running",
    "running": "running",
}


def _write(call: ToolCall) -> Iterator[Edit]:
    before = "" if dig(call.result, "metadata", "exists") is False else None
    yield Edit(call.identity, call.path, before, tools.written_text(call))


def _edit(call: ToolCall) -> Iterator[Edit]:
    """Prefer the whole file, which some releases log, to the diff, which loses its indentation."""
    file = dig(call.result, "metadata", "filediff")
    before, after = dig(file, "before"), dig(file, "after")
    if isinstance(before, str) and isinstance(after, str):
        yield Edit(call.identity, call.path, before, after, targeted=True)
    else:
        yield from tools.replace_as_in_diff(call, dig(call.result, "metadata", "diff"))


_TOOLS: dict[str, Tool] = {
    "write": _write,
    "edit": _edit,
    "multiedit": tools.replace,
    **dict.fromkeys(("apply_patch", "patch"), tools.patch),
    "bash": lambda call: tools.command(call, dig(call.result, "metadata") or ""),
}


class OpencodeReader(Reader):
    """A row holds only the id of a message, which is fetched with its parts.

    A message is read again whenever one of its parts changes. So this reader keeps its own record
    of the files seen, in which it can look for the last view before any given part.
    """

    agent = "opencode"
    tools = _TOOLS

    def __init__(self, log: str, query: Query, session: str, folder: str, views: Row) -> None:
        super().__init__(log)
        self.query, self.conversation = query, session
        self.cwd = absolute(folder) if folder else ""
        self.last_change: object = None
        self.has_running_call = False
        self._views = views  # for each path: the parts that showed it whole, and their prompts
        self._message: Row = {}
        self._part_id = ""
        self._edited: set[str] = set()  # by the current message

    def translate(self, row: Row) -> Iterator[LogItem]:
        sql = "select time_created, data from message where id = ?"
        [(created, data)] = self.query(sql, row["id"])
        message = self._message = decode_object(data)
        time = timestamp(dig(message, "time", "created") or created)
        parts = {str(name): decode_object(part) for name, part in self.query(_PARTS, row["id"])}
        texts = [p for p in parts.values() if p.get("type") == "text" and not p.get("synthetic")]
        if message.get("role") == "user":
            yield Message("user", prose(texts), time)
            return
        self.model = model_name(message.get("modelID"), message.get("providerID"))
        tokens = message.get("tokens")
        sent = total(tokens, "input") + total(dig(tokens, "cache"), "read", "write")
        yield self.reply(prose(texts), time, sent, total(tokens, "output", "reasoning"))
        self._edited = set()
        for part_id, part in parts.items():
            if not part:
                yield Skip("a part that is not a JSON object")
            elif part.get("type") == "tool":
                yield from self._translate_call(part_id, part, time)
        yield from self._changed_by_commands(list(parts.values()), time)

    def outcome(self, call: ToolCall) -> Outcome:
        outcome = _OUTCOMES.get(str(call.result.get("status")), "unknown status")
        if outcome == "failed" and "abort" in str(call.result.get("error")):
            return "uncertain"
        if outcome != "done" or call.tool != "bash":
            return outcome
        code = (call.result.get("metadata") or {}).get("exit", 0)
        if code is None:  # it was killed
            return "uncertain"
        return "done" if code == 0 else "nonzero exit"

    def revise(self, call: ToolCall, found: list[Finding]) -> list[Finding]:
        revised: list[Finding] = []
        for finding in found:
            if isinstance(finding, Edit):
                self._edited.add(finding.path)
                if tools.overwrites_unknown_text(finding):
                    finding = finding._replace(before=self._earlier_text(finding.path))
            revised.append(finding)
        return revised

    def last_active(self, newest_rows: Iterable[Row]) -> float | None:
        return optional_timestamp(self.last_change)

    @property
    def _prompt_id(self) -> str:
        return str(self._message.get("parentID"))

    def _translate_call(self, part_id: str, part: Row, message_time: float) -> Iterator[LogItem]:
        try:
            state = part["state"]
            # The id takes the message's time, since the call has none until it starts.
            call = self.tool_call(part["callID"], part["tool"], state.get("input"), message_time)
            started = timestamp(dig(state, "time", "start") or message_time)
        except UNREADABLE:
            yield Skip(jsonl.UNREADABLE_ROW)  # the message's other parts still count
            return
        self._part_id = part_id
        if _OUTCOMES.get(str(state.get("status"))) == "running":
            self.has_running_call = True
        yield call._replace(identity=call.identity._replace(time=started), result=state)
        with suppress(*UNREADABLE):
            if _whole_file(part) is not None:
                self._views.setdefault(call.path, {})[part_id] = self._prompt_id

    def _changed_by_commands(self, parts: list[Row], time: float) -> Iterator[PossibleEdit]:
        """opencode's snapshots show what a command changed, but also what a person saved."""
        if self.for_transcript or not any(part.get("tool") == "bash" for part in parts):
            return
        snapshots = [part for part in parts if part.get("type") == "patch"]
        changed = {absolute(name, self.cwd) for s in snapshots for name in list_at(s, "files")}
        if unexplained := changed - self._edited:
            yield PossibleEdit(self.identify("snapshot", time), tuple(sorted(unexplained)))

    def _earlier_text(self, path: str) -> str | None:
        """Return a file's text before the current part overwrote it."""
        views = self._views.get(path, {})
        last_view = max((part_id for part_id in views if part_id < self._part_id), default=None)
        # A person may have changed the file since a view that followed an earlier prompt.
        if views.get(last_view) != self._prompt_id:
            at_prompt = self._text_at_prompt(path)
            if at_prompt is not None:
                return at_prompt
        rows = self.query("select data from part where id = ?", last_view)
        return _whole_file(decode_object(dig(rows, 0, 0)))

    def _text_at_prompt(self, path: str) -> str | None:
        """Take a file's old text from the prompt's summary, whose diffs hold the whole file."""
        rows = self.query("select data from message where id = ?", self._prompt_id)
        root = dig(self._message, "path", "root") or self.cwd
        for diff in list_at(decode_object(dig(rows, 0, 0)), "summary", "diffs"):
            if absolute(diff["file"], root) == path:
                hunks = patches.unified_hunks(diff.get("patch", ""))
                return text(diff.get("before", "".join(hunk.before for hunk in hunks)))
        return None


def _whole_file(part: Row) -> str | None:
    """Return the whole file as a successful call read or wrote it."""
    state = part.get("state")
    if dig(state, "status") != "completed":
        return None
    if part.get("tool") == "write":
        content = dig(state, "input", "content")
        return content if isinstance(content, str) else None
    shown = dig(state, "metadata", "display")
    if part.get("tool") != "read" or not isinstance(dig(shown, "text"), str):
        return None
    is_whole = shown.get("lineStart") == 1 and shown.get("lineEnd") == shown.get("totalLines")
    return f"{shown['text']}\n" if is_whole and not shown.get("truncated") else None
