"""The two patch formats that agents use: `*** Begin Patch` and unified diffs."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import groupby

from agent_git.findings import Call, Edit, Hunk

_SECTION = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?"
_MOVE = "*** Move to: "
_COUNTS = r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@"
_NO_FILE = "/dev/null"

_Body = list[str]  # a hunk's rows, each with its sign


def apply_patch(call: Call, text: str, cwd: str) -> Iterator[Edit]:
    """Yield one edit for each file section of a `*** Begin Patch` text."""
    pieces = re.split(_SECTION, text)  # any preamble, then each section's action, name and body
    for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path = _join(cwd, name.strip())
        rows = _rows(re.split(r"(?m)^\*\*\* End Patch", body)[0])
        if action == "Delete":
            yield Edit(call, path, after="")
        elif action == "Add":  # also overwrites, so the earlier text is unknown
            yield Edit(call, path, after="".join(f"{r[1:]}\n" for r in rows if r[:1] == "+"))
        else:
            runs = groupby(rows, key=lambda row: row.startswith(("@@", "***")))
            hunks = _hunks([list(run) for is_marker, run in runs if not is_marker])
            if rows and rows[0].startswith(_MOVE):
                target = _join(cwd, rows[0].removeprefix(_MOVE).strip())
                yield Edit(call, target, hunks=hunks, moved_from=path)
            elif hunks:
                yield Edit(call, path, hunks=hunks)


def unified_hunks(diff: str) -> tuple[Hunk, ...]:
    """Return the hunks of one file's diff, whatever headers, prose or fences surround them."""
    return _hunks([body for _, bodies in _files(diff) for body in bodies])


def unified_edits(call: Call, diff: str, cwd: str) -> Iterator[Edit]:
    """Yield one edit for each file that a unified diff names."""
    for (old, new), bodies in _files(diff):
        if not new:
            continue
        # A plain `diff -u x.orig x` has two names too; only git's prefixes make that a rename.
        from_git = old.startswith(("a/", _NO_FILE)) and new.startswith(("b/", _NO_FILE))
        source, target = (_join(cwd, name[2:] if from_git else name) for name in (old, new))
        hunks = _hunks(bodies)
        if new == _NO_FILE:
            yield Edit(call, source, after="")
        elif old == _NO_FILE:
            yield Edit(call, target, before="", after="".join(hunk.after for hunk in hunks))
        elif hunks:
            moved = from_git and source != target
            yield Edit(call, target, hunks=hunks, moved_from=source if moved else None)


def _files(diff: str) -> list[tuple[tuple[str, str], list[_Body]]]:
    """Split a diff into each file's two names and hunk bodies. Names are empty if not given."""
    rows = _rows(diff)
    bodies: list[_Body] = []  # of the current file
    files = [(("", ""), bodies)]
    old_left = new_left = 0  # rows that the open hunk still expects on each side
    for number, row in enumerate(rows):
        sign = row[:1]
        # A hunk's last two rows can look like a header: "-- x" replaced by "++ y".
        if _starts_file(rows, number) and (old_left, new_left) != (1, 1):
            bodies = []
            files.append(((_name(row), _name(rows[number + 1])), bodies))
            old_left = new_left = 0
        elif row.startswith("@@"):
            bodies.append([])
            counts = re.match(_COUNTS, row)  # without them, the hunk runs as far as it can
            old_left, new_left = map(int, counts.groups("1")) if counts else (len(rows), len(rows))
        elif (old_left > 0 or new_left > 0) and sign in ("", "\r", " ", "+", "-"):
            bodies[-1].append(row)
            if sign != "+":
                old_left -= 1
            if sign != "-":
                new_left -= 1
        elif sign != "\\":  # which only remarks on a missing final newline
            old_left = new_left = 0
    return files


def _starts_file(rows: list[str], number: int) -> bool:
    if not rows[number].startswith("--- "):
        return False
    following = [row[:3] for row in rows[number + 1 : number + 3]]
    return following in (["+++", "@@ "], ["+++", "@@"])


def _hunks(bodies: list[_Body]) -> tuple[Hunk, ...]:
    hunks = (Hunk(_side(body, "+"), _side(body, "-")) for body in bodies)
    return tuple(hunk for hunk in hunks if hunk.before != hunk.after)


def _side(body: _Body, other_sign: str) -> str:
    return "".join(f"{row[1:]}\n" for row in body if row[:1] != other_sign)


def _rows(text: str) -> list[str]:
    return text.rstrip("\n").split("\n")


def _name(header: str) -> str:
    name = header[4:].split("\t")[0].strip()
    if name.startswith('"'):  # git quotes unusual names as C strings of UTF-8 bytes
        try:
            return os.fsdecode(codecs.decode(name[1:-1], "unicode_escape").encode("latin-1"))
        except UnicodeError:
            return name
    return name


def _join(cwd: str, name: str) -> str:
    return os.path.normpath(os.path.join(cwd, name))
