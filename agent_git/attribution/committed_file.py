"""A file as a commit has it, and the claims that matching has made on its new lines."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from agent_git.attribution.evidence import Evidence, Passage, WrittenLine
from agent_git.model import Rule, Verdict
from agent_git.text.align import Finder, Run
from agent_git.text.keys import file_keys
from agent_git.text.ranges import spans


class Claim(NamedTuple):
    verdict: Verdict
    rule: Rule
    evidence: Evidence

    @property
    def is_exact(self) -> bool:
        return self.rule != "altered"


class CommittedFile:
    def __init__(self, path: str, content: bytes, new_lines: Iterable[int]) -> None:
        self.path = path
        self.keys = file_keys(content)
        self.new = frozenset(line for line in new_lines if line < len(self.keys))
        self.unexplained = set(self.new)
        self.claims: dict[int, Claim] = {}
        self.sources: dict[int, WrittenLine] = {}  # the written line that each explained one is
        # Where lines repeat, git's diff and an edit can disagree about which copy is the new one.
        self.shown_as_old: set[int] = set()  # new lines that an edit shows as already there
        self.diffed_as_old: dict[bytes, list[WrittenLine]] = {}  # written lines that git calls old
        self.removed_by_agent: set[bytes] = set()

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.keys, self.unexplained)

    def claim(self, line: int, written: WrittenLine, rule: Rule) -> None:
        written.is_used, self.sources[line] = True, written
        self.unexplained.discard(line)
        if rule != "altered":
            self.claims[line] = Claim(written.verdict, rule, written.evidence)
        elif written.verdict.by_agent:
            verdict = written.verdict._replace(kind="mixed", corrected=False)
            self.claims[line] = Claim(verdict, rule, written.evidence)

    def claim_run(self, passage: Passage, run: Run, rule: Rule) -> None:
        for at, line in run.pairs():
            written = passage.lines[at]
            if written and written.can_claim and line in self.unexplained:
                self.claim(line, written, rule)
            elif written and written.can_claim and line not in self.new:
                written.is_used = True
                if not written.evidence.is_stale:
                    self.diffed_as_old.setdefault(written.key, []).append(written)
            elif line in self.unexplained:
                self.shown_as_old.add(line)

    def gaps(self) -> Iterator[range]:
        """Yield each stretch of new lines that nothing explains yet."""
        return (range(start, end) for start, end in spans(sorted(self.unexplained)))
