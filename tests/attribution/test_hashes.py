import hashlib

import mmh3
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_git.formats.agent_trace import hashes

LINES = [b"import os", b"", b"def f():", b"    return 1", b"# mine"]
TEXT = b"def f():\n    return 1"


def sha(text, digits=64):
    return "sha256:" + hashlib.sha256(text).hexdigest()[:digits]


@pytest.mark.parametrize("ending", [b"", b"\r"])
@pytest.mark.parametrize(
    "digest",
    [
        sha(TEXT),
        sha(TEXT, 16).upper(),
        sha(TEXT + b"\n", 8),
        sha(TEXT).removeprefix("sha256:"),
        sha(b"def f():\r\n    return 1\r", 16),
        f"murmur3:{mmh3.hash(TEXT, signed=False):08x}",
        f"murmur3:{mmh3.hash128(TEXT, signed=False):032x}",
    ],
)
def test_every_recipe_finds_a_shifted_range(digest, ending):
    assert hashes.locate(digest, [line + ending for line in LINES], 0, 2, range(5)) == 2


@pytest.mark.parametrize("lines", [LINES, LINES[:4]])
def test_a_range_one_too_long_is_found_and_measured(lines):
    assert hashes.locate(sha(TEXT + b"\n"), lines, 0, 3, range(5)) == 2
    assert hashes.matched_length(sha(TEXT + b"\n"), lines, 2, 3) == 2


def test_the_nearest_candidate_wins():
    assert hashes.locate(sha(TEXT), LINES * 3, 8, 2, range(15)) == 7
    assert hashes.locate(sha(TEXT), LINES * 3, 8, 2, [-3, 2, 12, 99]) == 12


def test_a_blob_id_vouches_for_the_stated_position():
    blob = hashlib.sha1(b"blob 4\0a\nb\n").hexdigest()
    assert hashes.locate(blob, [b"a", b"b"], 1, 1, [0, 1]) == 1
    assert hashes.locate(blob, [b"a", b"c"], 1, 1, [0, 1]) is None


@pytest.mark.parametrize("digest", ["", "sha256:", "sha256:zz", "crc:12345678", sha(b"other")])
def test_no_match(digest):
    assert hashes.locate(digest, LINES, 0, 2, range(5)) is None


def test_work_is_bounded():
    lines = [b"%d" % number for number in range(20_000)]
    assert hashes.locate(sha(b"19999"), lines, 0, 1, range(20_000)) is None
    assert hashes.locate(sha(b"19999"), lines, 0, 10**12, range(20_000)) is None
    assert hashes.locate(sha(b"19999"), lines, 19_000, 1, range(20_000)) == 19_999


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from([b"", b"\r", b" a", b"b\r", b"\xff", b"c\r\r"]), min_size=1))
def test_our_own_hash_is_found_again(lines):
    digest = hashes.content_hash(lines)
    assert hashes.locate(digest, [b"top", *lines], 1, len(lines), range(9)) == 1
