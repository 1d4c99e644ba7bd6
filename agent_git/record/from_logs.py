"""Chooses the logged edits and commands that can bear on a commit."""

import os
from collections.abc import Iterator
from functools import partial

from agent_git.attribution.evidence import Evidence
from agent_git.files import read_working_file
from agent_git.findings import EditText
from agent_git.git.paths import matches
from agent_git.model import Struct, Verdict
from agent_git.record.commit_to_examine import HORIZON_SECONDS, ROUNDING, CommitToExamine
from agent_git.store.edits import StoredEdit, StoredPossibleEdit
from agent_git.text.keys import keys, unpack_signature

_STALE_EDITS = 500  # of one file, from before its last commit
_RECENT_EDITS = 300  # of other files, from which text may have been moved
_RECENT_SECONDS = 14 * 86400
_MOVED_LINES = 5  # an older edit must share this many with the commit, or half of its own
_RECENT_COMMANDS = 2000


def _has_left(edit: StoredEdit, text: EditText) -> bool:
    """Say whether an edit is gone from where it was made, as if moved or stashed."""
    there = set(keys(read_working_file(edit.root, edit.path).split(b"\n")))
    for replacement in text.replacements:
        before, after = (
            keys(side.split(b"\n")) for side in (replacement.before, replacement.after)
        )
        if set(after).difference(before, there):
            return True
    return len(there) < 2  # the file is empty or gone


class LoggedEdits:
    """The unspent edits that may have written a commit."""

    def __init__(self, commit: CommitToExamine) -> None:
        self._commit, self._edits = commit, commit.project.index.edits
        self._chosen: dict[int, Evidence] = {}
        self._seen_elsewhere: set[int] = set()  # edits with lines in another file of the commit
        self._reread: dict[int, tuple[bytes, EditText] | None] = {}
        self.paths: set[str] = set()  # the commit's files that they may have written
        self.doubted: set[str] = set()  # those that an agent wrote with text that is lost
        if (latest := self._edits.latest_time(commit.until)) is not None:
            for path in commit.files:
                self._choose_for_file(path)
            self._choose_moved(latest)

    def in_time_order(self) -> list[Evidence]:
        order = sorted(self._chosen, key=lambda number: (self._chosen[number].time, number))
        return [self._chosen[number] for number in order]

    def _from_log(self, edit: StoredEdit) -> tuple[bytes, EditText] | None:
        """Return the signature and text of an edit to an ignored file, which the index lacks."""
        from agent_git.record.reread import reread

        if edit.id not in self._reread:
            self._reread[edit.id] = reread(self._commit.project, edit)
        return self._reread[edit.id]

    def _signature(self, edit: StoredEdit) -> bytes:
        if edit.signature is not None:
            return edit.signature
        signature, _ = self._from_log(edit) or (b"", None)
        return signature

    def _text(self, edit: StoredEdit) -> EditText | None:
        if edit.signature is not None:
            return self._edits.text(edit)
        _, text = self._from_log(edit) or (b"", None)
        return text

    def _evidence(self, edit: StoredEdit, own_file: str | None) -> Evidence | None:
        """Load an edit, unless it is spent, or is stale and has no line in common with the commit.

        `own_file` is the path that the edit's file has in the commit, if it is there.
        """
        commit = self._commit
        is_stale = edit.time < commit.previous_time(own_file or edit.path)
        must_share = commit.signatures[own_file] if own_file and is_stale else None
        # A move matters even with no line in common, since it leads to the file's earlier edits.
        if must_share is not None and not edit.moved_from:
            signature = unpack_signature(self._signature(edit))
            if must_share.isdisjoint(signature):
                return None
        unspent = commit.unspent(edit.evidence)
        if unspent.is_nothing:
            return None
        if must_share is not None and unspent.lines and must_share.isdisjoint(unspent.lines):
            return None
        text = self._text(edit)
        if not text:
            if own_file and edit.signature is None and not is_stale:
                self.doubted.add(own_file)
            return None
        # An edit that is still in another worktree is that worktree's work.
        made_in = commit.circumstances.root
        if made_in and made_in != edit.root and not _has_left(edit, text):
            return None
        return Evidence(
            name=edit.evidence,
            path=edit.path,
            moved_from=edit.moved_from,
            time=edit.time,
            verdict=Verdict("ai", edit.call.agent, edit.call.model, edit.call.conversation),
            replacements=text.replacements,
            proposed=text.proposed,
            remaining=unspent.lines,
            is_partly_spent=unspent.is_partly_used,
            is_stale=is_stale,
            is_committed=commit.was_used_earlier(edit.evidence),
            is_late=edit.time >= commit.written + ROUNDING,
            has_left=partial(self._may_be_elsewhere, edit, text),
        )

    def _may_be_elsewhere(self, edit: StoredEdit, text: EditText) -> bool:
        return edit.id in self._seen_elsewhere and _has_left(edit, text)

    def _edits_of(self, name: str, previous: float) -> Iterator[StoredEdit]:
        stale = 0
        for edit in self._edits.of_file(name, previous - HORIZON_SECONDS, self._commit.until):
            if edit.time < previous and (stale := stale + 1) > _STALE_EDITS:
                break
            yield edit

    def _choose_for_file(self, path: str) -> None:
        commit = self._commit
        names = list(dict.fromkeys((path, commit.files[path].old_path or path)))
        for name in names:  # grows, as renames are followed back
            for edit in self._edits_of(name, commit.previous_time(path)):
                if evidence := self._evidence(edit, path):
                    self._chosen[edit.id] = evidence
                    self.paths.add(path)
                    if edit.moved_from and edit.moved_from not in names:
                        names.append(edit.moved_from)
                        commit.renames.setdefault(edit.moved_from, path)

    def _may_have_become_a_file(self, edit: StoredEdit, is_fresh: bool) -> bool:
        """Reading a log again is slow, so ask first whether an ignored file may have been moved."""
        created = [path for path, version in self._commit.files.items() if not version.old_path]
        name = os.path.basename(edit.path)
        namesakes = [path for path in created if os.path.basename(path) == name]
        is_still_there = os.path.lexists(os.path.join(edit.root, edit.path))
        if is_still_there or not (namesakes or (is_fresh and created)):
            return False
        if is_fresh and not self._from_log(edit):
            self.doubted.update(namesakes)
        return True

    def _choose_moved(self, latest: float) -> None:
        """Add recent edits whose lines the commit has in some other file."""
        commit = self._commit
        added = set(commit.files_by_checksum)
        if not added:
            return
        since = min(commit.written, latest) - _RECENT_SECONDS
        # What is committed in its own file, on whatever branch, was not moved to another.
        for edit in self._edits.recent_unspent(since, commit.until, _RECENT_EDITS, commit.node.id):
            is_fresh = not commit.parent or edit.time >= commit.parent.authored
            if edit.signature is None and not self._may_have_become_a_file(edit, is_fresh):
                continue
            signature = unpack_signature(self._signature(edit))
            shared = added.intersection(signature)
            if not shared:
                continue
            others = commit.files_adding(shared) - {edit.path}
            enough = min(_MOVED_LINES, len(signature) / 2)
            shares_much = edit.id in self._chosen or len(shared) >= enough
            if not others or not (is_fresh or (len(shared) > 1 and shares_much)):
                continue
            if evidence := self._chosen.get(edit.id) or self._evidence(edit, None):
                self._seen_elsewhere.add(edit.id)
                self._chosen[edit.id] = evidence
                self.paths |= others


class CommandFiles(Struct):
    """The files of a commit that agents' commands may have written."""

    named: set[str]
    unnamed: set[str]


def _files_touched(
    commit: CommitToExamine, command: StoredPossibleEdit, parent_time: float
) -> set[str]:
    """A named file stays in doubt until it is committed; a folder, until the next commit."""
    if command.pattern in commit.files:
        paths = (
            {command.pattern} if command.time >= commit.previous_time(command.pattern) else set()
        )
    elif command.time >= parent_time:
        paths = {path for path in commit.files if matches(path, command.pattern)}
    else:
        paths = set()
    # Live capture ends the doubt, unless it saw the change too late to be sure whose it was.
    if paths and not command.call.endswith("#late"):
        paths -= commit.project.index.edits.captured_paths(command)
    return paths


def commands(commit: CommitToExamine) -> CommandFiles:
    found, parent = CommandFiles(named=set(), unnamed=set()), commit.parent
    if not commit.files:
        return found
    parent_time = min(parent.authored, parent.committed) if parent else 0
    since = min(parent_time, *map(commit.previous_time, commit.files))
    recent = commit.project.index.possible_edits.between(since, commit.until, _RECENT_COMMANDS)
    for command in recent:
        paths = _files_touched(commit, command, parent_time)
        is_here = commit.circumstances.root in (None, command.root)
        if paths and is_here and commit.unspent(command.evidence).lines is None:
            is_named = command.pattern in commit.files or "*" in command.pattern
            (found.named if is_named else found.unnamed).update(paths)
            commit.use_up(command.evidence)
    return found
