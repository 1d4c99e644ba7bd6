"""What logs have in common when a call and its result are separate rows, perhaps runs apart."""

import json
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from agent_git.agents.protocol import Bookmark, Scope
from agent_git.agents.shared import jsonl, tools
from agent_git.agents.shared.jsonl import Row
from agent_git.agents.shared.tools import Reader, Use, paths, touch_of, unreadable
from agent_git.formats.fields import UNREADABLE, absolute, storable, timestamp
from agent_git.model import Call, Conversation, Edit, Finding, PossibleEdit

_REMEMBERED = 200  # open calls, and files seen, that a cursor holds between runs
_TAIL_ROWS = 8  # searched for the time of the latest activity


class _OpenCalls(dict[str, Use]):
    """The calls that have no result yet, and where in the log each one's row starts.

    A cursor keeps that place and not the arguments, which may be the text of an ignored file.
    """

    def __init__(self, cursor: Bookmark) -> None:
        self._cursor = cursor
        self.starts: dict[str, int] = {}

    def __setitem__(self, name: str, use: Use) -> None:
        super().__setitem__(name, use)
        self.starts[name] = jsonl.offset(self._cursor)


class CallReader(ABC):
    """One pass over what is new in a log. Subclasses know an agent's rows."""

    agent: str

    def __init__(self, log: str, cursor: Bookmark, scope: Scope) -> None:
        self.log, self.cursor, self.scope = log, cursor, scope
        self.open = _OpenCalls(cursor)
        self._tail: deque[bytes] = deque(maxlen=_TAIL_ROWS)

    @abstractmethod
    def wanted(self, line: bytes) -> bool:
        """Say whether a row is worth decoding."""

    @abstractmethod
    def parse(self, row: Row) -> Iterable[Finding]:
        """Open and close calls, and keep `conversation` and `cwd` in the cursor up to date."""

    @abstractmethod
    def expected(self, use: Use) -> Iterable[Finding]:
        """Yield what a call without a result would do if it succeeded."""

    def shown(self, row: Row, path: str) -> str | None:
        """Return the whole file that a row given to `saw` shows."""
        return None

    def unfinished(self, use: Use) -> Iterable[Finding]:
        touch = touch_of(use.call, self.guarded(use, self.expected(use)))
        return [touch._replace(pending=True)] if touch.paths else []

    def read(self) -> Iterator[Finding]:
        if not self.concerns():
            return
        self._reopen_calls()
        earlier = dict(self.open)
        for finding in jsonl.findings(self.log, self.cursor, self._parse, self._note):
            if isinstance(finding, Edit | PossibleEdit):
                finding = self._with_earlier_text(finding)
                if any(map(self._is_inside, () if self.cursor.get("here") else paths(finding))):
                    self.cursor["here"] = True
            yield finding
        for use in self.open.values():
            if use is not earlier.get(use.call.id):
                for finding in self.unfinished(use):
                    yield from storable(finding)
        self._save()
        yield from self._conversation()

    def concerns(self) -> bool:
        return jsonl.concerns(self.log, self.cursor, self.scope)

    def guarded(self, use: Use, findings: Iterable[Finding]) -> list[Finding]:
        """Run a generator of findings. If the format has drifted, say what may have changed."""
        try:
            return list(findings)
        except UNREADABLE:
            return unreadable(use)

    def saw(self, path: str) -> None:
        """Remember that the current row shows a whole file, in case it is then overwritten."""
        seen = self.cursor.setdefault("seen", {})
        seen.pop(path, None)
        seen[path] = jsonl.offset(self.cursor)
        if len(seen) > _REMEMBERED:
            del seen[next(iter(seen))]

    def _parse(self, row: Row) -> Iterator[Finding]:
        try:
            yield from self.parse(row)
        except UNREADABLE:  # the row may have told of a write to the files that it names
            if named := tools.named_files(row, self.cursor.get("cwd", "")):
                time, thread = os.path.getmtime(self.log), self.cursor.get("conversation", "")
                with suppress(*UNREADABLE):
                    time = timestamp(row["timestamp"])
                name = f"{thread}@{jsonl.offset(self.cursor)}"
                yield PossibleEdit(Call(self.agent, thread, name, time), named)
            raise

    def _with_earlier_text(self, finding: Edit | PossibleEdit) -> Edit | PossibleEdit:
        for path in paths(finding):
            start = self.cursor.get("seen", {}).get(path)
            if start and isinstance(finding, Edit) and finding.before is None and finding.after:
                del self.cursor["seen"][path]
                with suppress(OSError, *UNREADABLE):
                    before = self.shown(jsonl.row_at(self.log, start), path)
                    if before is not None:
                        return finding._replace(before=before.encode().decode())
        return finding

    def _note(self, line: bytes) -> bool:
        self._tail.append(line)
        return self.wanted(line)

    def _save(self) -> None:
        latest = list(self.open.values())[-_REMEMBERED:]
        self.cursor["open"] = [[use.call, use.cwd, self.open.starts[use.call.id]] for use in latest]

    def _reopen_calls(self) -> None:
        """Read the arguments of the calls that the last run left open from their rows again."""
        for fields, cwd, start in self.cursor.get("open", ()):
            call = Call(*fields)
            # A second reader on a copy of the cursor keeps the old row from changing our state.
            again = type(self)(self.log, json.loads(json.dumps(self.cursor)), self.scope)
            with suppress(OSError, *UNREADABLE):
                list(again.parse(jsonl.row_at(self.log, start)))
                self.open[call.id] = again.open[call.id]._replace(call=call, cwd=cwd)
                self.open.starts[call.id] = start

    def _is_inside(self, path: object) -> bool:
        try:
            return self.scope.locate(absolute(path)) is not None
        except UNREADABLE:
            return False

    def _conversation(self) -> Iterator[Finding]:
        name = self.cursor.get("conversation")
        if name and (self.cursor.get("here") or self._is_inside(self.cursor.get("cwd"))):
            self.cursor["here"] = True
            for line in reversed(self._tail):
                with suppress(*UNREADABLE):
                    time = timestamp(json.loads(line)["timestamp"])
                    ended = self.cursor.get("ended", False)
                    yield from storable(Conversation(self.agent, name, time, ended))
                    return


class ToolLog(CallReader):
    """A `CallReader` for an agent whose tools are read by a table of `tools` readers."""

    readers: Mapping[str, Reader]

    def expected(self, use: Use) -> list[Finding]:
        return tools.findings(use, self.readers)

    def asked(self, use: Use) -> None:
        self.open[use.call.id] = use

    def answered(self, logged_id: str) -> Use:
        """Close the latest call with this id, which `tools.call_id` may have lengthened."""
        names = [name for name in self.open if logged_id in (name, name.rpartition("@")[0])]
        return self.open.pop(names[-1])
