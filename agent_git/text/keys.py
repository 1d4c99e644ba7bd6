"""What a line is compared by: its text, less everything that a formatter may change."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

from agent_git.text.lines import split_lines

_QUOTES = bytes.maketrans(b"'`", b'""')
_CURLY = re.compile(b"\xe2\x80[\x98\x99\x9c\x9d]")
_ARROW = re.compile(rb"\((\w+)\)=>")
_BOM = b"\xef\xbb\xbf"
_PUNCTUATION = b'{}[]()<>,;:."/\\*#-=+|&!'
_KEPT_BYTES = 1 << 18
SHORT = 8  # a key below this length could be anyone's


def keys(lines: Sequence[bytes]) -> list[bytes]:
    """Drop whitespace, the style of quotes and arrows, trailing commas and final semicolons."""
    if not lines:
        return []
    text = b"\n".join(lines).translate(_QUOTES, b" \t\r\f\v")
    if not text.isascii():
        text = _CURLY.sub(b'"', text.replace(_BOM, b""))
    if b")=>" in text:
        text = _ARROW.sub(rb"\1=>", text)
    text = text.replace(b",)", b")").replace(b",]", b"]").replace(b",}", b"}")
    return (text + b"\n").replace(b",\n", b"\n").replace(b";\n", b"\n").split(b"\n")[:-1]


def checksums(text: bytes) -> list[int]:
    """A number for the key of each of a file's lines."""
    return list(map(crc32, keys(split_lines(text))))


@lru_cache(128)
def _file_keys(content: bytes) -> list[bytes]:
    return keys(split_lines(content))


def file_keys(content: bytes) -> list[bytes]:
    """One commit's file is the next one's parent, so recent answers are kept."""
    return list(_file_keys(content)) if len(content) < _KEPT_BYTES else keys(split_lines(content))


def has_words(key: bytes) -> bool:
    """False for a blank line, or one of braces and other punctuation."""
    return bool(key.strip(_PUNCTUATION))


def signature(some_keys: Iterable[bytes]) -> set[int]:
    """Hash the lines that have words, to find related changes without loading their text."""
    return {crc32(key) for key in some_keys if key.strip(_PUNCTUATION)}
