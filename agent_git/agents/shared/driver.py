"""Runs an agent's `Reader` over a log, and turns its items into findings or a transcript.

An agent's `read` calls whichever of the first three functions suits the way its log is stored.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, tools
from agent_git.agents.shared.pairing import FileViews, Pair, Pairing
from agent_git.agents.shared.reader import UNDATED, LogItem, Reader, ToolCall, ToolResult
from agent_git.findings import Call, Conversation, Edit, Finding, Message, PossibleEdit, Skip
from agent_git.formats.fields import UNREADABLE, Row, absolute, is_valid_unicode, storable

_NEWEST_ROWS = 8  # searched for the time of the latest activity, since some rows have none


def read_lines(reader: Reader, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    """Read the new rows of a JSON Lines log that is only appended to."""
    log = jsonl.Log(reader.log, bookmark)
    if _concerns(log, reader, scope):
        reader.restore(bookmark.get("reader", {}))
        yield from _follow(log, _Driver(reader, scope, bookmark, is_resumable=True))
        bookmark["reader"] = reader.save()


def reread_lines(reader: Reader, bookmark: Bookmark, scope: Scope) -> Iterator[Finding]:
    """Read a JSON Lines log from its start, but report only what its new rows tell.

    This is for a reader that needs more of the earlier rows than a bookmark may keep.
    """
    log = jsonl.Log(reader.log, bookmark.setdefault("lines", {}))
    if _concerns(log, reader, scope):
        first_new_row = log.offset
        log.rewind()
        for finding in _follow(log, _Driver(reader, scope, bookmark)):
            if log.offset >= first_new_row:
                yield finding


def read_rows(
    reader: Reader, rows: Sequence[Row], bookmark: Bookmark, scope: Scope
) -> Iterator[Finding]:
    """Read a conversation that has been loaded whole, from a JSON file or a database."""
    driver = _Driver(reader, scope, bookmark)
    for number, row in enumerate(rows):
        for finding in driver.take_row(row, number):
            yield from storable(finding)
    if rows:
        yield from driver.finish(row for row in reversed(rows) if isinstance(row, dict))


def messages(reader: Reader, rows: Iterable[Row], conversation: str) -> Iterator[Message]:
    """Yield a conversation's transcript, passing over the rows that cannot be read."""
    reader.for_transcript = True
    for row in rows:
        with suppress(*UNREADABLE):
            for item in reader.translate(row):
                if isinstance(item, ToolCall) and not item.is_announcement:
                    item = item.message()
                if isinstance(item, Message) and reader.conversation == conversation:
                    yield item._replace(text=item.text.encode(errors="replace").decode())


def _concerns(log: jsonl.Log, reader: Reader, scope: Scope) -> bool:
    """Some readers know from another file where the agent ran, which saves searching the log."""
    return (bool(reader.cwd) and scope.overlaps(reader.cwd)) or log.concerns(scope)


def _follow(log: jsonl.Log, driver: "_Driver") -> Iterator[Finding]:
    newest_lines = deque[bytes](maxlen=_NEWEST_ROWS)

    def skim(line: bytes) -> Iterable[Finding] | None:
        newest_lines.appendleft(line)
        items = driver.reader.skim(line)
        if items is None:
            return None
        return driver.take_items(items, log.offset) if items else ()

    offset = log.offset
    yield from log.findings(lambda row: driver.take_row(row, log.offset), skim)
    if log.offset > offset:
        yield from driver.finish(filter(None, map(jsonl.decode, newest_lines)))


class _Driver:
    """One run over one conversation's rows. A row's `place` is its offset, or else its number."""

    def __init__(
        self, reader: Reader, scope: Scope, bookmark: Bookmark, is_resumable: bool = False
    ) -> None:
        self.reader, self._scope, self._bookmark = reader, scope, bookmark
        # A run that starts from the first row has no use for what the last one left waiting.
        earlier = bookmark if is_resumable else {}
        self._pairing, self._views = Pairing(reader, earlier), FileViews(reader, earlier)

    def take_row(self, row: Row, place: int) -> Iterator[Finding]:
        try:
            yield from self.take_items(self.reader.translate(row), place)
        except UNREADABLE:
            yield from self._doubt_row(row, place)
            yield Skip(jsonl.UNREADABLE_ROW)

    def take_items(self, items: Iterable[LogItem], place: int) -> Iterator[Finding]:
        for item in items:
            pair = None
            if isinstance(item, ToolResult):
                pair = self._pairing.add_result(item, place)
            elif isinstance(item, ToolCall) and self._can_matter(item):
                pair = self._pairing.add_call(self._dated(item), place)
            elif isinstance(item, ToolCall):
                self._pairing.ignore(item)
            elif not isinstance(item, Message):
                yield self._noted(item)
            if pair:
                yield from map(self._noted, self._finished(pair))

    def finish(self, newest_rows: Iterable[Row]) -> Iterator[Finding]:
        """Report the calls that have no result yet, and the conversation itself."""
        for call in self._pairing.finish():
            for finding in self._findings(call):
                yield from storable(finding)
        reader = self.reader
        self._note_path(reader.cwd)
        if reader.conversation and self._bookmark.get("worked here"):
            time = reader.last_active(newest_rows)
            if time is not None:
                found = Conversation(
                    reader.agent, reader.conversation, time, reader.has_ended, reader.cwd
                )
                yield from storable(found)

    def _can_matter(self, call: ToolCall) -> bool:
        is_known = call.tool in self.reader.tools or call.tool in self.reader.viewing_tools
        return is_known or tools.may_write(call)

    def _dated(self, call: ToolCall) -> ToolCall:
        """Give an undated call the time that its log had when we first read the call.

        That is never too early, so the call cannot claim a commit that was made before it.
        """
        if call.identity.time != UNDATED:
            return call
        first_seen = self._bookmark.setdefault("first_seen", {})
        if call.identity.id not in first_seen:
            first_seen[call.identity.id] = self._log_time()
        return call._replace(identity=call.identity._replace(time=first_seen[call.identity.id]))

    def _finished(self, pair: Pair) -> Iterator[Finding]:
        try:
            call = pair.call._replace(outcome=self.reader.outcome(pair.call))
        except UNREADABLE:
            call = pair.call._replace(outcome="unknown status")
        yield from map(self._with_earlier_text, self._findings(call))
        with suppress(*UNREADABLE):
            if call.outcome == "done" and (view := self.reader.view(call)):
                self._views.add(view, pair)

    def _findings(self, call: ToolCall) -> list[Finding]:
        if call.tool in self.reader.viewing_tools:
            return []
        try:
            return self.reader.revise(call, tools.findings(call, self.reader.tools))
        except UNREADABLE:
            return tools.not_understood(call)

    def _with_earlier_text(self, finding: Finding) -> Finding:
        if isinstance(finding, Edit) and tools.overwrites_unknown_text(finding):
            before = self._views.pop(finding.path)
            if is_valid_unicode(before):
                return finding._replace(before=before)
        return finding

    def _doubt_row(self, row: Row, place: int) -> Iterator[Finding]:
        """A row that cannot be read may have told of a write to the files that it names."""
        reader = self.reader
        if paths := tools.named_files(row, reader.cwd):
            time = reader.last_active([row]) if isinstance(row, dict) else None
            name = f"{reader.conversation}@{place}"
            call = Call(reader.agent, reader.conversation, name, time or self._log_time())
            yield self._noted(PossibleEdit(call, paths))

    def _log_time(self) -> float:
        from agent_git.agents.shared import whole_files  # which few runs need

        return whole_files.modified(self.reader.log)

    def _noted(self, finding: Finding) -> Finding:
        for path in tools.paths(finding):
            self._note_path(path)
        return finding

    def _note_path(self, path: str) -> None:
        """A conversation is this repository's only if it ran in a worktree or wrote to one."""
        if not self._bookmark.get("worked here"):
            with suppress(*UNREADABLE):
                self._bookmark["worked here"] = self._scope.locate(absolute(path)) is not None
