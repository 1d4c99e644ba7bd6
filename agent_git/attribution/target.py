"""A committed file, and the verdicts that matching has given its new lines."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from agent_git.attribution.evidence import Draft, Mark, Writing
from agent_git.model import Verdict
from agent_git.text.align import Finder, Run
from agent_git.text.keys import file_keys


class Found(NamedTuple):
    verdict: Verdict
    altered: bool  # the line is like the one that the evidence has, but not the same
    source: Writing


class Target:
    def __init__(self, path: str, content: bytes, new_lines: Iterable[int]) -> None:
        self.path = path
        self.keys = file_keys(content)
        self.new = frozenset(line for line in new_lines if line < len(self.keys))
        self.free = set(self.new)
        self.found: dict[int, Found] = {}
        self.marks: dict[int, Mark] = {}  # the written line that each claimed line is
        self.context: set[int] = set()  # new lines that an edit shows as already there
        self.spare: dict[bytes, list[Mark]] = {}  # written lines that git's diff calls old
        self.removed_by_agent: set[bytes] = set()

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.keys, self.free)

    def claim(self, line: int, mark: Mark, altered: bool = False) -> None:
        mark.used, self.marks[line] = True, mark
        self.free.discard(line)
        if not altered:
            self.found[line] = Found(mark.verdict, False, mark.writing)
        elif mark.verdict.by_agent:
            verdict = mark.verdict._replace(kind="mixed", corrected=False)
            self.found[line] = Found(verdict, True, mark.writing)

    def claim_run(self, draft: Draft, run: Run) -> None:
        for i, j in run.pairs():
            mark = draft.marks[i]
            if mark and mark.live and j in self.free:
                self.claim(j, mark)
            elif mark and mark.live and j not in self.new:
                mark.used = True
                if not mark.writing.stale:
                    self.spare.setdefault(mark.key, []).append(mark)
            elif j in self.free:
                self.context.add(j)

    def gaps(self) -> Iterator[range]:
        """Yield each stretch of new lines that nothing explains yet."""
        for start in sorted(self.free):
            if start - 1 not in self.free:
                end = start
                while end in self.free:
                    end += 1
                yield range(start, end)

    def use_spares(self) -> None:
        """Where lines repeat, git's diff and an edit can disagree about which copy is new."""
        waiting = [*self.context, *(line + step for line in self.found for step in (-1, 1))]
        for line in waiting if self.spare else ():
            if line in self.free and self.spare.get(self.keys[line]):
                self.claim(line, self.spare[self.keys[line]].pop())
                waiting += (line - 1, line + 1)
