"""Places sidecars' ranges, which give positions but no text, on a commit's new lines.

A record's revision is either the commit that holds its lines, or HEAD when they were written.
"""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agent_git.files import read_working_file
from agent_git.lineage.ledger import Version
from agent_git.model import Span, Trace, Verdict
from agent_git.record.subject import Subject
from agent_git.store.database import unpack
from agent_git.text.align import align
from agent_git.text.keys import keys
from agent_git.text.lines import split_lines

_TRACES_PER_FILE = 1000
_CLOCK_SLACK = 60  # seconds by which a record that names its base may follow the commit


class _Text(NamedTuple):
    lines: list[bytes]
    new: Sequence[int]  # ascending

    def within(self, span: Span, shift: int = 0) -> Sequence[int]:
        first = bisect_left(self.new, span.start - 1 + shift)
        return self.new[first : max(first, bisect_left(self.new, span.end + shift))]

    def by_hash(self, span: Span) -> Sequence[int]:
        length = span.end - span.start + 1
        if not span.content_hash or length > len(self.lines) + 1:
            return []
        from agent_git.formats.agent_trace.hashes import locate, matched_length

        # A range may begin with unchanged lines, ahead of the first new one.
        new = set(self.new)
        leads = (range(max(0, n - length + 1), n) for n in self.new if n - 1 not in new)
        starts = new.union(*leads)
        found = locate(span.content_hash, self.lines, span.start - 1, length, sorted(starts))
        if found is None:
            return []
        length = matched_length(span.content_hash, self.lines, found, length)
        return self.within(span._replace(start=found + 1, end=found + length))

    def fit(self, spans: Sequence[Span]) -> float:
        """From 0 to 1: how nearly the ranges are the new lines."""
        covered = {line for span in spans for line in self.by_hash(span) or self.within(span)}
        size = sum(span.end - span.start + 1 for span in spans)
        return len(covered) / max(1, size + len(self.new) - len(covered))


def clip(spans: Iterable[Span], new_lines: Sequence[int]) -> dict[int, Verdict]:
    """Keep the claims on lines that a commit added. Of two claims on a line, the later wins."""
    text = _Text([], new_lines)
    return {line: span.verdict for span in spans for line in text.within(span)}


def _successors(subject: Subject, version: Version) -> Iterator[_Text]:
    """The next states of a file: in later commits, or else in the working tree."""
    project, found = subject.project, False
    later = "path = ? AND depth > ? AND new_count ORDER BY depth LIMIT 8"
    for other in project.ledger.where(later, os.fsencode(version.path), subject.node.depth):
        parent = project.graph.parent(project.graph[other.node])
        if project.ledger.last_change(parent, version.path) == (version.id, subject.node):
            found = True
            yield _Text(split_lines(subject.blob(other.blob)), other.detail.new_lines)
    if not found and project.repo.top:
        lines = split_lines(read_working_file(project.repo.top, version.path))
        runs = align(keys(split_lines(subject.content(version.path))), keys(lines))
        old = {line for run in runs for _, line in run.pairs()}
        yield _Text(lines, [line for line in range(len(lines)) if line not in old])


def _describes_next(trace: Trace, own: _Text, successor: _Text) -> bool:
    """Say whether a record fits the change after its revision better than the revision's own."""
    if any(successor.by_hash(span) and not own.by_hash(span) for span in trace.spans):
        return True
    here, there = own.fit(trace.spans), successor.fit(trace.spans)
    first = trace.spans[0]
    if first.start == 1 and successor.new and (trace.style == "log" or first.content_hash):
        # A hook that cannot find its text gives the right length, from line 1.
        lengths = sorted((first.end, len(successor.new)))
        if lengths[0] >= 0.8 * lengths[1] or here < 0.25:
            there = max(there, 0.99)
    if trace.style == "log" and all(
        len(successor.within(s)) > s.end - s.start for s in trace.spans
    ):
        return True
    return there > here or 0 < there == here < 1


def _applies(subject: Subject, version: Version, trace: Trace, text: _Text) -> str | None:
    """Say how far a record can be believed here: by `position`, by `hash`, or not at all."""
    graph, node = subject.project.graph, subject.node
    base = graph.abbreviated(trace.revision) if trace.revision else None
    previous = subject.previous_change(version.path)
    after = trace.time is not None and trace.time >= node.committed + 1
    follows_it = not base and after and trace.local and text.fit(trace.spans) > 0.9
    if base == node or follows_it:
        successors = () if trace.style == "commit" else _successors(subject, version)
        return None if any(_describes_next(trace, text, s) for s in successors) else "position"
    if base:
        late = trace.time is not None and trace.time > node.committed + _CLOCK_SLACK
        if trace.style == "commit" or late or graph.reaches(base, node):
            return None
        unchanged = subject.descends_from(base.id) and (
            not previous or graph.reaches(base, previous)
        )
        return "position" if unchanged else "hash"
    fresh = trace.time is not None and trace.time >= subject.previous_time(version.path)
    if after:
        return "hash" if trace.style != "log" else None
    return "position" if fresh and trace.local and trace.style != "commit" else "hash"


def _traces(subject: Subject, version: Version) -> list[Trace]:
    """Newest first."""
    names = os.fsencode(version.path), os.fsencode(version.old_path or version.path)
    query = (
        "SELECT id, revision, time, style, local, spans FROM traces WHERE path IN (?, ?)"
        " ORDER BY ? LIKE revision || '%' DESC, time > ?, time DESC, rowid DESC LIMIT ?"
    )
    values = *names, subject.node.commit, subject.node.committed + _CLOCK_SLACK, _TRACES_PER_FILE
    found = []
    for name, revision, time, style, local, packed in subject.project.index.execute(query, values):
        if subject.spent(f"trace {name} {names[0]!r}")[0] is None:
            spans = tuple(Span(a, b, Verdict(*who), hashed) for a, b, who, hashed in unpack(packed))
            found += (
                [Trace(name, version.path, spans, revision, time, style, local)] if spans else []
            )
    return found


def place(subject: Subject, version: Version) -> tuple[dict[int, Verdict], set[int]]:
    """Return the verdicts, and the lines whose record names this very commit."""
    traces = _traces(subject, version) if version.new_count else []
    if not traces:
        return {}, set()
    text = _Text(
        split_lines(subject.content(version.path)), subject.details[version.path].new_lines
    )
    placed: dict[int, Verdict] = {}
    named: set[int] = set()
    later: list[Span] = []  # edits made since, which have pushed the lines below them down
    for trace in traces:
        belief = _applies(subject, version, trace, text)
        claims: dict[int, Verdict] = {}
        for span in trace.spans if belief else ():
            lines = text.by_hash(span)
            if not lines and belief == "position":
                shift = sum(s.end - s.start + 1 for s in later if s.start <= span.start)
                options = text.within(span), text.within(span, shift)
                lines = max(options, key=lambda found: sum(line not in placed for line in found))
            claims |= {n: span.verdict for n in lines if _outranks(span.verdict, claims.get(n))}
        if claims:
            subject.spends[f"trace {trace.id} {os.fsencode(trace.path)!r}"] = b"", True
            placed |= {n: v for n, v in claims.items() if _outranks(v, placed.get(n))}
            if trace.revision and subject.node.commit.startswith(trace.revision):
                named.update(claims)
            else:
                later += [span for span in trace.spans if span.verdict.kind != "unknown"]
    return placed, named


def _outranks(verdict: Verdict, other: Verdict | None) -> bool:
    """The first claim on a line stands, unless it says nothing or a person's range covers it."""
    return other is None or other.kind == "unknown" or verdict.kind == "human"
