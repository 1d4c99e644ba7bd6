"""A progress bar for work that turns out to be slow."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized

from agent_git.listener import Item, StderrListener

_PATIENCE_SECONDS = 0.4


class ProgressListener(StderrListener):
    def track(self, items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
        remaining = iter(items)
        if not sys.stderr.isatty():
            yield from remaining
            return
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for done, item in enumerate(remaining, 1):
            yield item
            if time.monotonic() > deadline:
                size = len(items) if isinstance(items, Sized) else total
                yield from _with_bar(remaining, label, done, size)


def _with_bar(items: Iterator[Item], label: str, done: int, total: int | None) -> Iterator[Item]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total, completed=done)
        for item in items:
            yield item
            bar.advance(task)
