"""Runs the git program, whatever the user's settings and the calling hook's environment."""

import codecs
import os
import subprocess
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import IO

from agent_git.model import UserError

# Settings that would change what we parse, or start other programs.
_PINNED = (
    "core.bigFileThreshold=32m",
    "core.fsmonitor=false",
    "diff.algorithm=myers",
    "diff.indentHeuristic=true",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
)
_COMMAND = ["git", "--no-optional-locks", *(part for pin in _PINNED for part in ("-c", pin))]
# A hook inherits these. They describe the command that called it, not ours.
_DROPPED = {"GIT_INDEX_FILE", "GIT_PREFIX", "GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS"}
# git knows the first of these from 2.45 on, and in some earlier security releases. The second
# makes any other git fail to connect.
NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class GitError(UserError):
    """git refused, in its own words."""


def start(
    *args: str,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stderr: int = subprocess.PIPE,
    unset: Collection[str] = (),
) -> "subprocess.Popen[bytes]":
    kept = os.environ.copy()
    for name in (*_DROPPED, *unset):
        kept.pop(name, None)
    return subprocess.Popen(
        [*_COMMAND, *args],
        cwd=cwd,
        env=kept | dict(env or {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
    )


def finish(process: "subprocess.Popen[bytes]", stdin: bytes = b"", check: bool = True) -> bytes:
    output, errors = process.communicate(stdin)
    if check and process.returncode:
        lines = errors.decode(errors="replace").splitlines() or ["git failed"]
        cause = next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[0])
        raise GitError(cause.removeprefix("fatal: ").removeprefix("error: "))
    return output


def run(
    *args: str,
    cwd: str | None = None,
    stdin: bytes = b"",
    check: bool = True,
    env: Mapping[str, str] | None = None,
) -> bytes:
    return finish(start(*args, cwd=cwd, env=env), stdin, check)


def unquote(name: bytes) -> str:
    """Read a path as git prints it."""
    name = name.rstrip(b"\t\n")
    if name.startswith(b'"'):
        name = codecs.escape_decode(name[1:-1])[0]
    return os.fsdecode(name)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        pipe.write(data)


def stream(process: "subprocess.Popen[bytes]", stdin: bytes = b"") -> Iterator[bytes]:
    """Yield output line by line, so that its size costs no memory. Start it with no `stderr`."""
    assert process.stdin and process.stdout
    threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
    with process.stdout as output:
        yield from output
    if process.wait():
        raise GitError("git could not read this repository; try `git fsck`")
