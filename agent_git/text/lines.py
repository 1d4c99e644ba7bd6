"""Splitting a file into lines as git does, and putting it together again."""

from collections.abc import Sequence


def split_lines(content: bytes) -> list[bytes]:
    """Split at LF alone, so that a line may end with a carriage return."""
    lines = content.split(b"\n")
    return lines if lines[-1] else lines[:-1]


def join_lines(lines: Sequence[bytes]) -> bytes:
    return b"\n".join((*lines, b""))


def with_lf(text: bytes) -> bytes:
    """Turn CRLF into LF."""
    if b"\r" not in text:  # this test is far quicker than a replacement that finds nothing
        return text
    return text.replace(b"\r\n", b"\n")


def shown(line: bytes) -> str:
    """Turn a line of a file into text for a result."""
    return line.removesuffix(b"\r").decode(errors="replace")
