"""What a line is compared by: its key, which is its text less all that a formatter may change.

A checksum is a number for a key. A signature is the checksums of some lines that have words, by
which related changes are found without loading their text.
"""

import re
from array import array
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

from agent_git.text.lines import join_lines

SHORT = 8  # a key below this length could be anyone's

_QUOTES = bytes.maketrans(b"'`", b'""')
_WHITESPACE = b" \t\r\f\v"
_CURLY_QUOTES = re.compile(b"\xe2\x80[\x98\x99\x9c\x9d]")
_ARROW_ARGUMENT = re.compile(rb"\((\w+)\)=>")
_BOM = b"\xef\xbb\xbf"
_PUNCTUATION = b'{}[]()<>,;:."/\\*#-=+|&!'
_LARGEST_CACHED_FILE = 1 << 18  # bytes


def keys(lines: Sequence[bytes]) -> list[bytes]:
    """Drop whitespace, the style of quotes and arrows, trailing commas and final semicolons."""
    return text_keys(join_lines(lines))


def text_keys(text: bytes) -> list[bytes]:
    # Working on all the lines as one text is many times quicker than a loop over them.
    if text and not text.endswith(b"\n"):
        text += b"\n"
    text = text.translate(_QUOTES, _WHITESPACE)
    if not text.isascii():
        text = _CURLY_QUOTES.sub(b'"', text.replace(_BOM, b""))
    if b")=>" in text:
        text = _ARROW_ARGUMENT.sub(rb"\1=>", text)
    for closer in (b")", b"]", b"}", b"\n"):
        text = text.replace(b"," + closer, closer)
    return text.replace(b";\n", b"\n").split(b"\n")[:-1]


_cached_keys = lru_cache(128)(text_keys)


def file_keys(content: bytes) -> list[bytes]:
    """Like `text_keys`. One commit's file is the next one's parent, so recent answers are kept."""
    is_small = len(content) < _LARGEST_CACHED_FILE
    return list(_cached_keys(content)) if is_small else text_keys(content)


def checksums(text: bytes) -> list[int]:
    return list(map(crc32, text_keys(text)))


def has_words(key: bytes) -> bool:
    """False for a blank line, or one of braces and other punctuation."""
    return bool(key.strip(_PUNCTUATION))


def signature(some_keys: Iterable[bytes]) -> set[int]:
    return {crc32(key) for key in some_keys if key.strip(_PUNCTUATION)}


def pack_signature(checksums: Iterable[int]) -> bytes:
    return array("I", checksums).tobytes()


def unpack_signature(packed: bytes) -> Sequence[int]:
    return array("I", packed)
