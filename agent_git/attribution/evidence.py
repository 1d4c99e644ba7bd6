"""Evidence that has text: an agent's edit, or the noted lines of another commit."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from agent_git.findings import Replacement
from agent_git.model import Struct, Verdict


class Evidence:
    """What is known of a piece of evidence when a commit is examined."""

    def __init__(
        self,
        *,
        name: str,
        path: str,
        moved_from: str | None,
        time: float,
        verdict: Verdict,
        replacements: Sequence[Replacement],
        remaining: Counter[int] | None,
        is_partly_spent: bool,
        is_stale: bool,
        is_committed: bool,
        has_left: Callable[[], bool],
        is_late: bool = False,
        is_replaced: bool = False,
        proposed: bytes | None = None,
        removed: Iterable[bytes] = (),
    ) -> None:
        self.name = name  # among the spends
        self.path, self.moved_from, self.time = path, moved_from, time
        self.verdict = verdict  # of each line that a replacement gives none of its own
        self.replacements = replacements
        self.proposed = proposed  # the agent's own text, if a person altered it before accepting
        self.remaining = remaining  # checksums of the lines that ancestors have left; None for all
        self.is_partly_spent = is_partly_spent  # an ancestor holds some of it
        self.is_stale = is_stale  # its file has been committed since, without it
        self.is_committed = is_committed  # an earlier commit, on any branch, holds some of it
        self.is_late = is_late  # it was made after the commit's author date
        self.is_replaced = is_replaced  # it is a commit that this one is known to replace
        self.has_left = has_left  # says whether it has gone from its file, so may be in another
        # Replaying adds to these three.
        self.removed = set(removed)  # the keys of lines that an agent took out
        self.lines: list[WrittenLine] = []
        self.passages: list[Passage] = []

    @property
    def is_old(self) -> bool:
        return self.is_stale or self.is_partly_spent

    @property
    def is_overwrite(self) -> bool:
        return any(each.style == "overwrite" for each in self.replacements)

    @property
    def is_present(self) -> bool:
        """Say whether matching has found any of its lines in the commit so far."""
        return any(line.is_used for line in self.lines)


class WrittenLine:
    """One line that a piece of evidence wrote. It can claim one committed line."""

    __slots__ = ("evidence", "is_used", "is_withdrawn", "key", "remover", "successors", "verdict")

    def __init__(self, key: bytes, verdict: Verdict, evidence: Evidence) -> None:
        self.key, self.verdict, self.evidence = key, verdict, evidence
        self.remover: Evidence | None = None  # the edit that took it out again
        self.successors: list[WrittenLine] = []  # the lines with words that took its place
        self.is_used = self.is_withdrawn = False

    @property
    def can_claim(self) -> bool:
        return not self.is_used and not self.is_withdrawn


class Passage(Struct):
    """A stretch of a file as an edit left it."""

    keys: list[bytes]
    lines: list[WrittenLine | None]  # None for a line that no evidence wrote
