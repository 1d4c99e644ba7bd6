"""Decides which of the changes seen around a shell command are the agent's writing."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterator

from agent_git.capture.payloads import Payload
from agent_git.capture.snapshots import ChangedFile
from agent_git.findings import Edit, PossibleEdit
from agent_git.formats import shell
from agent_git.formats.shell.programs import program, unwrap
from agent_git.formats.shell.syntax import parse
from agent_git.git.paths import matches

# These write only where the command says. Any other change is git's doing or a person's.
_PREDICTABLE_PROGRAMS = """
    ( ) cat cd chmod cp cut diff echo find gh git grep head ls mkdir mv printf pwd rg rm seq sleep
    sort tail tee touch tr true uniq wc
"""
_PROMPT_SECONDS = 5  # after this, a person has had time to edit and save
_DISTINCTIVE_LENGTH = 10  # characters that make a line unlikely to be written twice by chance
_MAX_SOURCES = 5  # of text that was moved into one file
_MAX_COMPARED_LINES = 20_000
_CONFLICT_START = "<<<<<<< "
_CONFLICT_MARKERS = (_CONFLICT_START, "||||||| ", "=======\n", ">>>>>>> ")


class FinishedCommand:
    """A command that has run, with the files that changed meanwhile in one worktree."""

    def __init__(
        self,
        payload: Payload,
        changed: dict[str, ChangedFile],
        uncommitted: dict[str, str | None],
        snapshot_time: float,
    ) -> None:
        """`uncommitted` has the text of each file that was so when the snapshot was taken."""
        self._call, self._command = payload.call_to_store(), payload.command or ""
        self._changed, self._snapshot_time, self._end_time = changed, snapshot_time, time.time()
        # What the command's own text shows, which the log's reader finds too.
        self._spelt_out: dict[str, list[Edit]] = {}
        self._named: set[str] = set()
        for finding in shell.findings(self._call, self._command, payload.folders[0], True):
            if isinstance(finding, Edit):
                self._spelt_out.setdefault(os.path.realpath(finding.path), []).append(finding)
            else:
                self._named.update(map(os.path.realpath, finding.paths))
        # Without the log's id for the call, those edits would count twice.
        self._leaves_spelt_out_to_log = (
            bool(self._spelt_out) and not payload.call.id and payload.is_logged()
        )
        self._is_predictable = all(_is_predictable(part.words) for part in parse(self._command))
        self._earlier_texts = {*uncommitted.values(), *(file.before for file in changed.values())}
        self._line_sources = _line_sources(changed, uncommitted, self._command)
        # If the agent says how long the command ran, any other time went on asking for permission.
        waited = self._end_time - snapshot_time - (payload.seconds or 0)
        self._ran_at_once = payload.seconds is not None and waited <= _PROMPT_SECONDS

    def edits(self, root: str) -> Iterator[Edit | PossibleEdit]:
        """Yield the agent's edits, and a PossibleEdit for a change that may be a person's."""
        for name, file in self._changed.items():
            path = os.path.normpath(os.path.join(root, name))
            if not self._is_predictable or path in self._spelt_out or self._names(path):
                yield from self._edits_of(path, file)

    def _edits_of(self, path: str, file: ChangedFile) -> Iterator[Edit | PossibleEdit]:
        text = file.before
        for edit in self._spelt_out.get(path, ()):
            before, text = text, _applied(edit, text)
            if not self._leaves_spelt_out_to_log:
                whole = Edit(edit.call, path, before, text, targeted=edit.after is None)
                yield edit if edit.moved_from else whole
        before = self._before_own_lines(text, file)
        if before == file.after:
            return
        call = self._call
        if not self._was_written_in_time(path, file):
            yield PossibleEdit(call._replace(id=f"{call.id}#late"), (path,))
            return
        if path in self._spelt_out:
            call = call._replace(id=f"{call.id}#rest")
        kept_lines = set(before.split("\n")).intersection(file.after.split("\n"))
        yield Edit(call, path, before, file.after, targeted=any(kept_lines))

    def _before_own_lines(self, text: str, file: ChangedFile) -> str:
        """Return the file as it is now, less the lines that the command itself added to `text`."""
        is_copy = file.after in self._earlier_texts or file.after in file.versions_in_git
        applies_patch = re.search(r"\bgit +apply\b", self._command)  # which may be anyone's
        if file.after in ("", text) or is_copy or applies_patch:
            return file.after
        added = set(file.after.splitlines()) - set(text.splitlines())
        sources = sorted({self._line_sources[line] for line in added if line in self._line_sources})
        return _with_brought_lines(
            text, file.after, [*file.versions_in_git, *sources[:_MAX_SOURCES]]
        )

    def _was_written_in_time(self, path: str, file: ChangedFile) -> bool:
        """A person may have saved the file during a slow command or a request for permission."""
        is_new = not file.before
        if file.time - self._snapshot_time <= _PROMPT_SECONDS or (is_new and path in self._named):
            return True
        # A slow generator writes as it ends.
        was_written_last = self._end_time - file.time <= _PROMPT_SECONDS
        return was_written_last and self._names(path) and (is_new or self._ran_at_once)

    def _names(self, path: str) -> bool:
        """Say whether the command names a file, or a folder or pattern that covers it."""
        path = path.replace(os.sep, "/")
        return any(matches(path, pattern.replace(os.sep, "/")) for pattern in self._named)


def _is_predictable(words: list[str]) -> bool:
    words = unwrap(words)
    name = program(words[0]) if words else ""
    if name == "sed":  # unless its script has a `w` command
        return not any(re.search(r"\bg?w ", word) for word in words)
    runs_another = "-exec" in words or "-execdir" in words
    return not name or (name in _PREDICTABLE_PROGRAMS.split() and not runs_another)


def _applied(edit: Edit, text: str) -> str:
    if edit.after is not None:
        return edit.after
    for hunk in edit.hunks:
        text = text.replace(hunk.before, hunk.after, 1) if hunk.before else text + hunk.after
    return text


def _line_sources(
    changed: dict[str, ChangedFile], uncommitted: dict[str, str | None], command: str
) -> dict[str, str]:
    """Map each line that the command may have copied or moved to the text that held it."""
    mentioned = set(re.findall(r"[^\s/\\'\"<>;|&]+", command))
    sources: dict[str, str] = {}
    for name, text in uncommitted.items():
        if text and os.path.basename(name) in mentioned:
            sources |= dict.fromkeys(text.splitlines(), text)
    for file in changed.values():
        removed = set(file.before.splitlines()) - set(file.after.splitlines())
        sources |= dict.fromkeys(removed, file.before)
    return {line: text for line, text in sources.items() if _is_distinctive(line)}


def _is_distinctive(line: str) -> bool:
    return len(line.strip()) >= _DISTINCTIVE_LENGTH


def _with_brought_lines(before: str, after: str, sources: list[str]) -> str:
    """Add to `before` the lines of `after` that came from a source, or mark a conflict."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    old_counts = Counter(old)
    added = Counter(new) - old_counts
    candidates = (source.splitlines(keepends=True) for source in sources)
    used = [lines for lines in candidates if (Counter(lines) - old_counts) & added]
    if not used and not any(line.startswith(_CONFLICT_START) for line in added):
        return before
    if max(map(len, (old, new, *used))) > _MAX_COMPARED_LINES:
        return after
    from difflib import SequenceMatcher

    brought = {line for lines in used for line in lines if _is_distinctive(line)}
    kept = {
        n for n, line in enumerate(new) if line in brought or line.startswith(_CONFLICT_MARKERS)
    }
    matcher = SequenceMatcher(b=new)
    for lines in (old, *used):
        matcher.set_seq1(lines)
        for block in matcher.get_matching_blocks():
            kept.update(range(block.b, block.b + block.size))
    return "".join(new[number] for number in sorted(kept))
