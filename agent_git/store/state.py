"""Single values that the index remembers between runs."""

from typing import Any, Generic, TypeVar

from agent_git.store.database import Tables, pack, unpack

Value = TypeVar("Value")


class _Stored(Generic[Value]):
    """An attribute of `State` that is one row of its table. Assign to it to change it."""

    def __init__(self, default: Value) -> None:
        self._default = pack(default)

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, state: "State", _: type | None = None) -> Value:
        packed = state._db.value("SELECT value FROM state WHERE name = ?", self._name)
        value: Value = unpack(packed or self._default)
        return value

    def __set__(self, state: "State", value: Value) -> None:
        # A run that finds nothing new then writes nothing, and leaves the file alone.
        if self.__get__(state) != value:
            with state._db.writing():
                state._db.change(
                    "INSERT OR REPLACE INTO state VALUES (?, ?)", self._name, pack(value)
                )


class State(Tables):
    # The journal and the reflogs.
    journal_offset: _Stored[int | None] = _Stored(None)  # how many of its bytes have been read
    last_moves: _Stored[dict[str, str]] = _Stored({})  # each worktree's last reflog entry read
    reflog_stamps: _Stored[dict[str, str | None]] = _Stored({})
    roots: _Stored[tuple[str, ...]] = _Stored(())  # every worktree that there has been
    fetch_times: _Stored[dict[str, float]] = _Stored({})  # of each worktree's FETCH_HEAD

    # The logs.
    last_sweep: _Stored[float | None] = _Stored(None)  # None while each run looks at all logs
    skips_told: _Stored[int] = _Stored(0)

    # The ledger.
    floor: _Stored[float | None] = _Stored(None)  # history older than this is not followed
    shallow: _Stored[list[str] | None] = _Stored(None)  # the clone's boundary commits

    # Notes. Each dictionary maps a ref to its tip.
    seen_notes: _Stored[dict[str, str] | None] = _Stored(None)  # None while the ledger is empty
    complete_notes: _Stored[dict[str, str]] = _Stored({})  # a partial clone has all their blobs
    retention_tip: _Stored[str | None] = _Stored(None)
    has_revised_notes: _Stored[bool] = _Stored(False)  # since the last look at the remotes

    # Sharing. Each dictionary is keyed by remote.
    tracking_refs: _Stored[dict[str, dict[str, str]]] = _Stored({})
    sent: _Stored[dict[str, tuple[Any, ...]]] = _Stored({})  # see `sharing.outbox.UpToDate`

    # Erasing.
    last_erasure: _Stored[float] = _Stored(0.0)
    waiting_paths: _Stored[list[str]] = _Stored([])  # of edits that are kept without a log
    needs_vacuum: _Stored[bool] = _Stored(False)

    # Events. An edit whose id is at most one of these has been seen by that kind of run.
    last_edit_with_event: _Stored[int] = _Stored(0)
    last_edit_with_check: _Stored[int] = _Stored(0)
    watcher: _Stored[tuple[int, float, float] | None] = _Stored(None)  # pid, start time, delay

    # Answers that are slow to work out, each with what it depends on.
    tree_counts: _Stored[tuple[Any, Any] | None] = _Stored(None)
    usage: _Stored[dict[tuple[str, str], tuple[Any, Any]]] = _Stored({})
