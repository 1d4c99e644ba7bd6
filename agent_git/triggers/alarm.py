"""Sleeps until a log changes, a check is due, or the user stops the watcher."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue

from agent_git.agents import registry
from agent_git.store.events import CheckReason

_LONGEST_SLEEP_SECONDS = 60  # timers stand still while a laptop sleeps


def _places() -> tuple[frozenset[str], frozenset[str]]:
    """Return the agents' folders that exist, and the other places where logs may appear."""
    wanted = {os.path.realpath(f) for name in registry.NAMES for f in registry.folders(name)}
    present = frozenset(filter(os.path.isdir, wanted))
    return present, frozenset(wanted - present)


def _nearest_folder(path: str) -> str:
    while not os.path.isdir(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path


class Alarm:
    """Everything that can wake the watcher arrives on one queue; None means a changed file."""

    def __init__(self) -> None:
        self._queue = SimpleQueue[CheckReason | None]()
        self._watched: tuple[frozenset[str], frozenset[str]] | None = None
        self._cancel = threading.Event()
        self._threads: list[threading.Thread] = []
        self.closing: CheckReason | None = None

    def close(self, why: CheckReason) -> None:
        self.closing = self.closing or why
        self._queue.put(why)

    def _observe(self, folders: frozenset[str], awaited: frozenset[str]) -> None:
        """Watch whole trees; or, given `awaited`, single folders for a step towards those."""
        import watchfiles

        def matters(change: watchfiles.Change, path: str) -> bool:
            if change == watchfiles.Change.deleted and path in folders:
                self._watched = None  # a new folder of that name would not be watched
            towards = (a.startswith(path + os.sep) or path.startswith(a) for a in awaited)
            return not path.endswith("-shm") and (not awaited or any(towards))

        for polling in (None, True):  # the system may have run out of watches
            with suppress(OSError, RuntimeError):
                batches = watchfiles.watch(
                    *filter(os.path.isdir, folders),
                    watch_filter=matters,
                    debounce=300,
                    step=100,
                    stop_event=self._cancel,
                    rust_timeout=200,
                    yield_on_timeout=True,
                    force_polling=polling,
                    recursive=not awaited,
                    ignore_permission_denied=True,
                )
                for number, changes in enumerate(batches):
                    if changes or not number:  # at first, for what changed while this was set up
                        self._queue.put(None)
                return

    def _stop_watching(self) -> None:
        self._cancel.set()
        for thread in self._threads:
            thread.join()
        self._cancel.clear()

    def _follow_folders(self) -> None:
        present, awaited = _places()
        above = frozenset(map(_nearest_folder, awaited))
        if self._watched != (present, above):
            self._stop_watching()
            self._watched = present, above
            jobs = [job for job in ((present, frozenset()), (above, awaited)) if job[0]]
            self._threads = [threading.Thread(target=self._observe, args=job) for job in jobs]
            for thread in self._threads:
                thread.start()

    def sleep(self, until: float) -> None:
        self._follow_folders()
        with suppress(Empty):
            self._queue.get(timeout=max(0, min(until - time.time(), _LONGEST_SLEEP_SECONDS)))
            while True:
                self._queue.get_nowait()

    def _read_keys(self) -> None:
        with suppress(OSError):
            while key := _key():
                if key in b"qQ":
                    self.close("quit")

    @contextmanager
    def armed(self) -> Iterator[None]:
        with ExitStack() as stack:
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                    earlier = signal.signal(number, lambda *_: self.close("shutdown"))
                    stack.callback(signal.signal, number, earlier)
            if _take_keyboard(stack):
                threading.Thread(target=self._read_keys, daemon=True).start()
            stack.callback(self._stop_watching)
            yield


def _key() -> bytes:
    if sys.platform == "win32" and os.isatty(0):
        import msvcrt

        return msvcrt.getch()
    return os.read(0, 1)


def _take_keyboard(stack: ExitStack) -> bool:
    """Have keys arrive without Enter. A background job must leave the terminal alone."""
    if sys.platform != "win32" and os.isatty(0):
        import termios
        import tty

        with suppress(OSError):
            if os.tcgetpgrp(0) != os.getpgrp():
                return False
        earlier = termios.tcgetattr(0)

        def restore() -> None:
            with suppress(termios.error):  # the terminal may have been closed
                termios.tcsetattr(0, termios.TCSANOW, earlier)

        stack.callback(restore)
        tty.setcbreak(0, termios.TCSANOW)
    return True
