"""Tell from what follows an edit that it was not made, since a transcript holds no results."""

import re
from collections.abc import Iterator

from agent_git.agents.protocol import Bookmark
from agent_git.model import Call, Edit, PossibleEdit

_REMEMBERED = 200
_UNDONE = "rejected|declined|denied|discarded|reverted|undid|undone|cancell?ed"
_EDIT = r"(?:edit|change|patch|write|replacement)s?"
_REJECTION = (
    rf"(?i)\b(?:I|you|user)(?:.ve| have| has)?(?: just)? (?:{_UNDONE})\b"
    rf"|\b{_EDIT}(?: to \S+)?(?: was| were| got| has been| have been)? "
    rf"(?:{_UNDONE}|failed|(?:not|\w+n.t|did not) (?:appl|go through))"
    rf"|^(?:no\W+)?(?:please )?(?:{_UNDONE}|(?:undo|revert|reject) (?:that|this|it|those|your))\b"
)


class Rejections:
    """Keeps recent edits in a cursor, and retracts those that later rows cast doubt on."""

    def __init__(self, state: Bookmark) -> None:
        self.recent: list[Bookmark] = state.setdefault("recent", [])

    def after_words(self, role: object, said: str) -> Iterator[PossibleEdit]:
        """A person speaks of the agent's whole turn, and the agent of its latest step."""
        rejected = re.search(_REJECTION, said)
        for made in list(self.recent):
            if rejected and made["in_turn" if role == "user" else "in_step"]:
                yield self._retract(made)
            made["in_turn"] &= role != "user"
            made["in_step"] &= role != "user"

    def next_step(self) -> None:
        for made in self.recent:
            made["in_step"] = False

    def after_edit(self, edit: Edit) -> Iterator[PossibleEdit]:
        """An agent looks for the same text again only if its replacement did not happen."""
        sought = [hunk.before for hunk in edit.hunks if hunk.before]
        written = [edit.after or "", *(hunk.after for hunk in edit.hunks)]
        made = {"call": list(edit.call), "path": edit.path, "in_turn": True, "in_step": True}
        for earlier in [each for each in self.recent if each["path"] == edit.path]:
            if set(sought).intersection(earlier["removed"]):
                yield self._retract(earlier)
            earlier["removed"] = _absent(earlier["removed"], written)
        self.recent.append({**made, "removed": _absent(sought, written)})
        del self.recent[:-_REMEMBERED]

    def _retract(self, made: Bookmark) -> PossibleEdit:
        self.recent.remove(made)
        return PossibleEdit(Call(*made["call"]), (made["path"],), retracts=True)


def _absent(texts: list[str], written: list[str]) -> list[str]:
    return [text for text in texts if not any(text in each for each in written)]
