"""The two patch formats that agents use: `*** Begin Patch` and unified diffs."""

import codecs
import os
import re
from collections.abc import Iterator
from itertools import groupby

from agent_git.model import Call, Edit, Hunk

_SECTION = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)\n?"
_MOVE = "*** Move to: "
_COUNTS = r"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@"
_NO_FILE = "/dev/null"


def apply_patch(call: Call, text: str, cwd: str) -> Iterator[Edit]:
    """Yield one edit for each file section of a `*** Begin Patch` text."""
    pieces = re.split(_SECTION, text)
    for action, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        path = _join(cwd, name.strip())
        rows = _rows(re.split(r"(?m)^\*\*\* End Patch", body)[0])
        if action == "Delete":
            yield Edit(call, path, after="")
        elif action == "Add":  # also overwrites, so the earlier text is unknown
            yield Edit(call, path, after="".join(f"{r[1:]}\n" for r in rows if r[:1] == "+"))
        else:
            runs = groupby(rows, key=lambda row: row.startswith(("@@", "***")))
            hunks = _changes([list(run) for is_marker, run in runs if not is_marker])
            if rows and rows[0].startswith(_MOVE):
                target = _join(cwd, rows[0].removeprefix(_MOVE).strip())
                yield Edit(call, target, hunks=hunks, moved_from=path)
            elif hunks:
                yield Edit(call, path, hunks=hunks)


def unified_hunks(diff: str) -> tuple[Hunk, ...]:
    """Return the hunks of one file's diff, whatever headers, prose or fences surround them."""
    return _changes([body for _, bodies in _files(diff) for body in bodies])


def unified_edits(call: Call, diff: str, cwd: str) -> Iterator[Edit]:
    """Yield one edit for each file that a unified diff names."""
    for (old, new), bodies in _files(diff):
        # A plain `diff -u x.orig x` has two names too; only git's prefixes make that a rename.
        from_git = old.startswith(("a/", _NO_FILE)) and new.startswith(("b/", _NO_FILE))
        source, target = (_join(cwd, name[2:] if from_git else name) for name in (old, new))
        hunks = _changes(bodies)
        if not new:
            continue
        if new == _NO_FILE:
            yield Edit(call, source, after="")
        elif old == _NO_FILE:
            yield Edit(call, target, before="", after="".join(hunk.after for hunk in hunks))
        elif hunks:
            moved = from_git and source != target
            yield Edit(call, target, hunks=hunks, moved_from=source if moved else None)


def _files(diff: str) -> list[tuple[tuple[str, str], list[list[str]]]]:
    """Split a diff into each file's two names and hunk bodies. Names are empty if not given."""
    rows = _rows(diff)
    files: list[tuple[tuple[str, str], list[list[str]]]] = [(("", ""), [])]
    old = new = 0  # rows that the open hunk still expects on each side
    for number, row in enumerate(rows):
        starts = [each[:3] for each in rows[number : number + 3]] if row[:4] == "--- " else []
        # A hunk's last two rows can look like a header: "-- x" replaced by "++ y".
        if starts[1:2] == ["+++"] and starts[2:] in (["@@ "], ["@@"]) and (old, new) != (1, 1):
            files.append(((_name(row), _name(rows[number + 1])), []))
            old = new = 0
        elif row.startswith("@@"):
            counts = re.match(_COUNTS, row)
            old, new = (int(n) for n in counts.groups("1")) if counts else (len(rows), len(rows))
            files[-1][1].append([])
        elif (old > 0 or new > 0) and row[:1] in ("", "\r", " ", "+", "-"):
            files[-1][1][-1].append(row)
            old -= row[:1] != "+"
            new -= row[:1] != "-"
        elif not row.startswith("\\"):
            old = new = 0
    return files


def _changes(bodies: list[list[str]]) -> tuple[Hunk, ...]:
    hunks = (Hunk(_side(body, "+"), _side(body, "-")) for body in bodies)
    return tuple(hunk for hunk in hunks if hunk.before != hunk.after)


def _side(body: list[str], other_sign: str) -> str:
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
