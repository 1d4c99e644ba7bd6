"""Finds the lines that an Agent Trace `content_hash` describes.

The specification leaves the recipe open and a prefix does not identify it, so every known
recipe is tried.
"""

import hashlib
import heapq
import re
from collections.abc import Callable, Iterable, Sequence

MAX_WINDOWS = 5_000
MAX_BYTES = 8 << 20

_CHANCE_MATCH_ODDS = 10_000  # against a short digest matching by chance in one search

_Test = Callable[[bytes], bool]  # says whether a text has the hash


def content_hash(lines: Sequence[bytes]) -> str:
    """Hash a range for export. Line endings make no difference."""
    text = b"\n".join(line.removesuffix(b"\r") for line in lines)
    return f"sha256:{hashlib.sha256(text).hexdigest()}"


def locate(
    content_hash: str, lines: Sequence[bytes], start: int, length: int, candidates: Iterable[int]
) -> int | None:
    """Return the candidate nearest to `start` at which `length` lines have this hash.

    Positions count from 0. The search gives up after MAX_WINDOWS places or MAX_BYTES of text.
    """
    algorithm, digest = _parse(content_hash)
    if not digest or length < 1:
        return None
    if not algorithm and _is_blob_id(digest, lines):
        return start if start in candidates else None
    test = _test(algorithm, digest)
    if test is None:
        return None
    last = len(lines) - max(length - 1, 1)  # the range may be one line shorter than it says
    tries = min(MAX_WINDOWS, 16 ** len(digest) // _CHANCE_MATCH_ODDS + 1)
    possible = (at for at in candidates if 0 <= at <= last)
    budget = MAX_BYTES
    for at in heapq.nsmallest(tries, possible, key=lambda at: (abs(at - start), at)):
        window = lines[at : at + length]
        if _covered(test, window, length):
            return at
        budget -= sum(map(len, window)) + len(window)
        if budget < 0:
            break
    return None


def matched_length(content_hash: str, lines: Sequence[bytes], at: int, length: int) -> int:
    """Return the true length of a located range: some emitters count a final newline as a line."""
    test = _test(*_parse(content_hash))
    if test is None:
        return length
    return _covered(test, lines[at : at + length], length) or length


def _parse(content_hash: str) -> tuple[str, str]:
    """Return the algorithm and the digest. Each is empty if it is missing or malformed."""
    algorithm, _, digest = content_hash.strip().lower().rpartition(":")
    return algorithm.replace("-", ""), digest if re.fullmatch("[0-9a-f]{1,64}", digest) else ""


def _test(algorithm: str, digest: str) -> _Test | None:
    if not digest:
        return None
    if algorithm in ("sha256", ""):
        return lambda text: hashlib.sha256(text).hexdigest().startswith(digest)
    if algorithm != "murmur3":
        return None
    import mmh3

    number = int(digest, 16)
    if len(digest) <= 8:
        return lambda text: mmh3.hash(text, signed=False) == number
    return lambda text: mmh3.hash128(text, signed=False) == number


def _covered(test: _Test, window: Sequence[bytes], length: int) -> int:
    """Return how many of a window's lines the hash covers, or 0."""
    for count in (length, length - 1):
        if 0 < count <= len(window) and any(map(test, _spellings(window[:count]))):
            return count
    return 0


def _spellings(window: Sequence[bytes]) -> set[bytes]:
    """List the texts that an emitter may have hashed for these lines."""
    kept = b"\n".join(window) + b"\n"
    unix = kept.replace(b"\r\n", b"\n")
    windows = unix.replace(b"\n", b"\r\n")  # the working file, where git stores LF
    ended = {kept, unix, windows}
    # An edit's text may also stop short of the ending, or begin after the indentation.
    bare = unix.rstrip(b"\n")
    return ended | {text[:-1] for text in ended} | {windows[:-2], bare, bare.lstrip(b" \t")}


def _is_blob_id(digest: str, lines: Sequence[bytes]) -> bool:
    """Say whether the hash is git's id for the whole file, which vouches for every position."""
    algorithm = {40: "sha1", 64: "sha256"}.get(len(digest))
    if algorithm is None:
        return False
    text = b"\n".join(lines)
    blobs = (b"blob %d\0%b" % (len(data), data) for data in (text, text + b"\n"))
    return any(hashlib.new(algorithm, blob).hexdigest() == digest for blob in blobs)
