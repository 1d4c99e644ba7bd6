"""A progress bar for work that turns out to be slow."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE_SECONDS = 0.4
enabled = False  # commands switch it on; hooks never do


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    remaining = iter(items)
    if not enabled or not sys.stderr.isatty():
        yield from remaining
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() > deadline:
            from rich.console import Console
            from rich.progress import Progress

            with Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            ) as bar:
                size = len(items) if isinstance(items, Sized) else total
                task = bar.add_task(label, total=size, completed=done)
                for later in remaining:
                    yield later
                    bar.advance(task)
