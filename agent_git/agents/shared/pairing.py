"""Pairs calls with their results, in either order, and remembers the files that they showed.

The two halves of a call may be read in different runs. Their text may be that of an ignored file,
so a bookmark keeps only where their rows start, and the rows are read again when they are needed.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from agent_git.agents.call_ids import is_unique
from agent_git.agents.protocol import Bookmark
from agent_git.agents.shared import jsonl
from agent_git.agents.shared.reader import FileView, Reader, ToolCall, ToolResult
from agent_git.findings import Call
from agent_git.formats.fields import UNREADABLE
from agent_git.model import Struct

Half = TypeVar("Half", ToolCall, ToolResult)

_MAX_WAITING_CALLS = 200
_MAX_EARLY_RESULTS = 50
_MAX_VIEWS = 200


class Pair(Struct):
    call: ToolCall  # with its result
    call_row: int
    result_row: int


class Pairing:
    """The calls that wait for a result, and the results that wait for a call, by logged id."""

    def __init__(self, reader: Reader, bookmark: Bookmark) -> None:
        self._reader = reader
        # Where every waiting call and result is logged, whichever run met it.
        self._calls: dict[str, Any] = bookmark.setdefault("waiting calls", {})
        self._results: dict[str, Any] = bookmark.setdefault("early results", {})
        # Those that this run has met.
        self._new_calls: dict[str, ToolCall] = {}
        self._new_results: dict[str, ToolResult] = {}
        self._abandoned: list[ToolCall] = []

    def add_call(self, call: ToolCall, row: int) -> Pair | None:
        key = call.logged_id
        self._reader.ignored_calls.discard(key)
        if call.result is not None:
            return self._add_finished_call(call, row)
        if call.is_announcement and key in self._calls:
            self._load_call(key)  # so that it is reported again, now that it has started
            return None
        if call.is_announcement and not is_unique(key):
            return None  # its unique id depends on the time in the row that is still to come
        self._abandon_namesake(call)
        self._calls[key] = {"row": row, "identity": call.identity, "cwd": call.cwd}
        self._new_calls[key] = call
        return self._pair(key) if self._has_early_result(call) else None

    def add_result(self, result: ToolResult, row: int) -> Pair | None:
        key = result.logged_id
        if key in self._reader.ignored_calls:
            self._reader.ignored_calls.remove(key)
            return None
        self._drop_result(key)
        self._results[key] = {"row": row, "time": result.time}
        self._new_results[key] = result
        if len(self._results) > _MAX_EARLY_RESULTS:
            self._drop_result(next(iter(self._results)))
        return self._pair(key) if key in self._calls else None

    def ignore(self, call: ToolCall) -> None:
        """Pass over a call that cannot matter, so that its result is not taken for another's."""
        self._abandon_namesake(call)
        if self._has_early_result(call):
            self._drop_result(call.logged_id)
        else:
            self._reader.ignored_calls.add(call.logged_id)

    def finish(self) -> list[ToolCall]:
        """Return the calls that this run has met and that have no result."""
        for key in list(self._calls)[:-_MAX_WAITING_CALLS]:
            del self._calls[key]
        return [*self._abandoned, *self._new_calls.values()]

    def _add_finished_call(self, call: ToolCall, row: int) -> Pair:
        """A row that tells all of a call takes the place of the row that asked for it, if any."""
        if asked := self._calls.get(call.logged_id):
            call = call._replace(identity=Call(*asked["identity"]))
            self._drop_call(call.logged_id)
        return Pair(call=call, call_row=row, result_row=row)

    def _abandon_namesake(self, call: ToolCall) -> None:
        """Once an id has been used again, no result can come for the call that had it before."""
        earlier = self._new_calls.get(call.logged_id)
        if earlier and earlier.identity.id != call.identity.id:
            self._abandoned.append(earlier)
        self._drop_call(call.logged_id)

    def _has_early_result(self, call: ToolCall) -> bool:
        result = self._results.get(call.logged_id)
        if result is None:
            return False
        if is_unique(call.logged_id):
            return True
        # It may be left over from an earlier call with the same id, whose row was unreadable.
        return result["time"] is not None and result["time"] >= call.identity.time

    def _pair(self, key: str) -> Pair | None:
        call_row, result_row = self._calls[key]["row"], self._results[key]["row"]
        call = self._load_call(key)
        result = self._new_results.get(key) or _reread(self._reader, ToolResult, key, result_row)
        self._drop_call(key)
        if not (call and call.is_announcement):  # whose full row will need the result too
            self._drop_result(key)
        if call is None or result is None:
            return None
        call = call._replace(result=result.content)
        return Pair(call=call, call_row=call_row, result_row=result_row)

    def _load_call(self, key: str) -> ToolCall | None:
        if key not in self._new_calls:
            saved = self._calls[key]
            if call := _reread(self._reader, ToolCall, key, saved["row"]):
                # The reader's folder and model may have changed since that row.
                identity = Call(*saved["identity"])
                self._new_calls[key] = call._replace(identity=identity, cwd=saved["cwd"])
        return self._new_calls.get(key)

    def _drop_call(self, key: str) -> None:
        self._calls.pop(key, None)
        self._new_calls.pop(key, None)

    def _drop_result(self, key: str) -> None:
        self._results.pop(key, None)
        self._new_results.pop(key, None)


class FileViews:
    """The latest view of each file. Many logs do not say what an overwrite replaced."""

    def __init__(self, reader: Reader, bookmark: Bookmark) -> None:
        self._reader = reader
        self._rows: dict[str, Any] = bookmark.setdefault("file views", {})
        self._texts: dict[str, str | None] = {}

    def add(self, view: FileView, pair: Pair) -> None:
        self._drop(view.path)
        self._rows[view.path] = [pair.call.logged_id, pair.call_row, pair.result_row]
        self._texts[view.path] = view.text
        if len(self._rows) > _MAX_VIEWS:
            self._drop(next(iter(self._rows)))

    def pop(self, path: str) -> str | None:
        """Return a file's text as last seen, and forget it, because it has been overwritten."""
        text = self._texts.get(path)
        if text is None and path in self._rows:
            text = self._reread_text(*self._rows[path])
        self._drop(path)
        return text

    def _reread_text(self, key: str, call_row: int, result_row: int) -> str | None:
        call = _reread(self._reader, ToolCall, key, call_row)
        if call and call.result is None:
            result = _reread(self._reader, ToolResult, key, result_row)
            call = call._replace(result=result.content) if result else None
        with suppress(*UNREADABLE):
            if call and (view := self._reader.view(call)):
                return view.text
        return None

    def _drop(self, path: str) -> None:
        self._rows.pop(path, None)
        self._texts.pop(path, None)


def _reread(reader: Reader, kind: type[Half], logged_id: str, row: int) -> Half | None:
    """Find a call or a result in the row of a JSON Lines log that starts at this offset."""
    with suppress(OSError, *UNREADABLE):
        items = reader.copy().translate(jsonl.row_at(reader.log, row))
        halves: Iterator[Half] = (item for item in items if isinstance(item, kind))
        return next((half for half in halves if half.logged_id == logged_id), None)
    return None
