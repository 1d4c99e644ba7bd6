"""Tells from what follows an edit that it was not made, since a transcript holds no results."""

import re

from agent_git.findings import Edit, PossibleEdit

_MAX_RECENT_EDITS = 200
_UNDONE = "rejected|declined|denied|discarded|reverted|undid|undone|cancell?ed"
_EDIT = r"(?:edit|change|patch|write|replacement)s?"
_REJECTION = (
    rf"(?i)\b(?:I|you|user)(?:.ve| have| has)?(?: just)? (?:{_UNDONE})\b"
    rf"|\b{_EDIT}(?: to \S+)?(?: was| were| got| has been| have been)? "
    rf"(?:{_UNDONE}|failed|(?:not|\w+n.t|did not) (?:appl|go through))"
    rf"|^(?:no\W+)?(?:please )?(?:{_UNDONE}|(?:undo|revert|reject) (?:that|this|it|those|your))\b"
)


class _RecentEdit:
    def __init__(self, edit: Edit, removed: list[str]) -> None:
        self.call, self.path = edit.call, edit.path
        self.removed = removed  # texts that it replaced, and that nothing has written since
        self.is_since_prompt = True
        self.is_in_latest_step = True  # a step is one row's calls


class Rejections:
    """Follows a conversation. Each `after_` method returns the edits that it retracts."""

    def __init__(self) -> None:
        self._recent: list[_RecentEdit] = []

    def after_prompt(self, words: str) -> list[PossibleEdit]:
        """A person who rejects something means all that the agent did since the last prompt."""
        retractions = self._retract_if_rejected(
            words, [edit for edit in self._recent if edit.is_since_prompt]
        )
        for edit in self._recent:
            edit.is_since_prompt = edit.is_in_latest_step = False
        return retractions

    def after_reply(self, words: str) -> list[PossibleEdit]:
        """An agent that tells of a failure means its latest step."""
        return self._retract_if_rejected(
            words, [edit for edit in self._recent if edit.is_in_latest_step]
        )

    def begin_step(self) -> None:
        for edit in self._recent:
            edit.is_in_latest_step = False

    def after_edit(self, edit: Edit) -> list[PossibleEdit]:
        """An agent looks for the same text again only if its replacement did not happen."""
        sought = [hunk.before for hunk in edit.hunks if hunk.before]
        written = [edit.after or "", *(hunk.after for hunk in edit.hunks)]
        same_file = [earlier for earlier in self._recent if earlier.path == edit.path]
        retractions = self._retract([e for e in same_file if set(sought).intersection(e.removed)])
        for earlier in same_file:
            earlier.removed = _not_in(earlier.removed, written)
        self._recent.append(_RecentEdit(edit, _not_in(sought, written)))
        del self._recent[:-_MAX_RECENT_EDITS]
        return retractions

    def _retract_if_rejected(self, words: str, edits: list[_RecentEdit]) -> list[PossibleEdit]:
        return self._retract(edits) if edits and re.search(_REJECTION, words) else []

    def _retract(self, edits: list[_RecentEdit]) -> list[PossibleEdit]:
        self._recent = [edit for edit in self._recent if edit not in edits]
        return [PossibleEdit(edit.call, (edit.path,), retracts=True) for edit in edits]


def _not_in(texts: list[str], written: list[str]) -> list[str]:
    return [text for text in texts if not any(text in each for each in written)]
