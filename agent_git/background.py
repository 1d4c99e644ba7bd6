"""Starts a process of ours that outlives the hook or command that wants it."""

import subprocess
import sys


def start(module: str, cwd: str | None = None, job: bytes = b"") -> None:
    """Run a module with `job` as its input. It holds none of git's streams, so git never waits."""
    child = subprocess.Popen(
        [sys.executable, "-E", "-P", "-m", module],
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    )
    assert child.stdin
    with child.stdin as pipe:
        pipe.write(job)


def start_worker(cwd: str | None = None) -> None:
    start("agent_git.triggers.worker", cwd)
