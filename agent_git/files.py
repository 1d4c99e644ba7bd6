"""Reading and writing small files of git's, of the working tree's and of our own."""

import os
from contextlib import suppress


def read_text(path: str) -> str:
    """Read a small file, which counts as empty if it is absent."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def read_working_file(top: str, path: str) -> bytes:
    """Read a file as git would store it; empty if it is gone."""
    name = os.path.join(top, path)
    if os.path.islink(name):
        return os.fsencode(os.readlink(name))
    if not os.path.isfile(name):
        return b""
    with open(name, "rb") as file:
        return file.read()


def replace_file(path: str, text: str, mode: int = 0o666) -> None:
    """Replace a file in one step, since a hook may be reading it, unless it is right already."""
    must_run = bool(mode & 0o100)
    has_mode = not must_run or os.access(path, os.X_OK)
    if os.path.exists(path) and read_text(path) == text and has_mode:
        return
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(os.fsencode(text))
        os.replace(temporary, path)
    finally:
        remove_file(temporary)


def remove_file(path: str) -> None:
    """Remove a file if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        os.remove(path)
