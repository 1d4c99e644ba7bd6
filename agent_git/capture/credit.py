"""Decide which of the changes seen around a shell command are the agent's writing."""

import os
import re
import time
from collections.abc import Iterator

from agent_git.capture.payloads import Event, is_logged, new_id
from agent_git.capture.snapshots import Change
from agent_git.formats import shell
from agent_git.formats.shell.programs import program, unwrap
from agent_git.formats.shell.syntax import parse
from agent_git.git.paths import matches
from agent_git.model import Edit, PossibleEdit

# These write only where the command says. Any other change is git's doing or a person's.
_PLAIN = """
    ( ) cat cd chmod cp cut diff echo find gh git grep head ls mkdir mv printf pwd rg rm seq sleep
    sort tail tee touch tr true uniq wc
"""
_PROMPTLY_SECONDS = 5  # after this, a person has had time to edit and save
_DISTINCT = 10  # characters that make a line unlikely to be written twice by chance
_MAX_DONORS = 5
_MAX_COMPARED_LINES = 20_000
_CONFLICT_MARKERS = ("<<<<<<< ", "||||||| ", "=======\n", ">>>>>>> ")


def edits(
    event: Event, root: str, changes: dict[str, Change], dirty: dict[str, str | None], taken: float
) -> Iterator[Edit | PossibleEdit]:
    """Yield the agent's edits, and a PossibleEdit for each change that may as well be a person's.

    `dirty` has the uncommitted files as they were before, at the time `taken`.
    """
    command, call = event.command or "", event.call._replace(id=event.call.id or new_id())
    findings = list(shell.findings(call, command, event.folders[0], True))
    plain = all(_is_plain(unwrap(list(part.words))) for part in parse(command))
    named = {os.path.realpath(p) for f in findings if isinstance(f, PossibleEdit) for p in f.paths}
    shown: dict[str, list[Edit]] = {}
    for finding in findings:
        if isinstance(finding, Edit):
            shown.setdefault(os.path.realpath(finding.path), []).append(finding)
    donors = _donors(changes, dirty, command)
    copies = {*dirty.values(), *(change.before for change in changes.values())}
    repeats_log = bool(shown) and not event.call.id and is_logged(event)
    ended = time.time()
    unprompted = event.seconds is not None and ended - taken - event.seconds <= _PROMPTLY_SECONDS
    for name, change in changes.items():
        path, text = os.path.normpath(os.path.join(root, name)), change.before
        if plain and path not in shown and not _is_among(path, named):
            continue
        # Follow what the log will show under the log's ids, so that the two count once.
        for step in shown.get(path, ()):
            before, text = text, _replay(step, text)
            if not repeats_log:
                whole = Edit(step.call, path, before, text, targeted=step.after is None)
                yield step if step.moved_from else whole
        # A patch file may hold anyone's lines.
        if change.after in ("", text, *change.stored) or re.search(r"\bgit +apply\b", command):
            continue
        if change.after in copies:
            continue
        added = set(change.after.splitlines()) - set(text.splitlines())
        moved = sorted({donors[line] for line in added if line in donors})[:_MAX_DONORS]
        base = _without_new_lines(text, change.after, [*change.stored, *moved])
        if base == change.after:
            continue
        rest = call._replace(id=f"{call.id}#rest") if path in shown else call
        # A slow generator writes as it ends. A person may have saved during a permission prompt.
        last = ended - change.time <= _PROMPTLY_SECONDS and _is_among(path, named)
        if (
            change.time - taken <= _PROMPTLY_SECONDS
            or (path in named and not change.before)
            or (last and (unprompted or not change.before))
        ):
            kept = set(base.split("\n")).intersection(change.after.split("\n"))
            yield Edit(rest, path, base, change.after, targeted=any(kept))
        else:
            yield PossibleEdit(call._replace(id=f"{call.id}#late"), (path,))


def _is_plain(words: list[str]) -> bool:
    name = program("".join(words[:1]))
    if name == "sed":  # unless its script has a `w` command
        return not any(re.search(r"\bg?w ", word) for word in words)
    return not name or (name in _PLAIN.split() and not {"-exec", "-execdir"}.intersection(words))


def _is_among(path: str, patterns: set[str]) -> bool:
    return any(matches(path.replace(os.sep, "/"), p.replace(os.sep, "/")) for p in patterns)


def _replay(edit: Edit, text: str) -> str:
    for hunk in edit.hunks:
        text = text.replace(hunk.before, hunk.after, 1) if hunk.before else text + hunk.after
    return text if edit.after is None else edit.after


def _donors(
    changes: dict[str, Change], dirty: dict[str, str | None], command: str
) -> dict[str, str]:
    """Map each line that the command may have moved or copied to the text that held it."""
    mentioned = set(re.findall(r"[^\s/\\'\"<>;|&]+", command))
    sources = [(text, "") for name, text in dirty.items() if os.path.basename(name) in mentioned]
    sources += [(change.before, change.after) for change in changes.values()]
    return {
        line: before
        for before, after in sources
        if before
        for line in set(before.splitlines()) - set(after.splitlines())
        if len(line.strip()) >= _DISTINCT
    }


def _without_new_lines(before: str, after: str, versions: list[str]) -> str:
    """Return the text that the agent started from: `before`, with whatever was brought in."""
    from collections import Counter

    old, lines = before.splitlines(True), after.splitlines(True)
    counts = Counter(old)
    added = Counter(lines) - counts
    others = [version.splitlines(True) for version in versions]
    others = [other for other in others if (Counter(other) - counts) & added]
    if not others and not any(line.startswith(_CONFLICT_MARKERS[0]) for line in added):
        return before
    if max(map(len, (old, lines, *others))) > _MAX_COMPARED_LINES:
        return after
    from difflib import SequenceMatcher

    brought = {line for other in others for line in other if len(line.strip()) >= _DISTINCT}
    kept = {
        at for at, line in enumerate(lines) if line in brought or line.startswith(_CONFLICT_MARKERS)
    }
    matcher = SequenceMatcher(b=lines)
    for version in (old, *others):
        matcher.set_seq1(version)
        for _, start, size in matcher.get_matching_blocks():
            kept.update(range(start, start + size))
    return "".join(lines[at] for at in sorted(kept))
