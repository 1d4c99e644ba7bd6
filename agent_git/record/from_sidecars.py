"""Places sidecars' ranges, which give positions but no text, on a commit's new lines.

A record's revision is either the commit that holds its lines, or HEAD when they were written.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from agent_git.files import read_working_file
from agent_git.findings import Span, Trace
from agent_git.model import Verdict
from agent_git.record.commit_to_examine import ROUNDING, CommitToExamine
from agent_git.store.sidecars import evidence_name
from agent_git.store.versions import Version
from agent_git.text.align import align
from agent_git.text.keys import keys, text_keys
from agent_git.text.lines import split_lines

Belief = Literal["position", "hash"]  # what a range may be placed by

_TRACES_PER_FILE = 1000
_NEXT_VERSIONS = 8  # of a file on any branch, among which its next states are looked for
_CLOCK_SLACK = 60  # seconds by which a record that names its base may follow the commit
_CLOSE_FIT = 0.9  # a record with no revision that fits this well is about the commit before it
_POOR_FIT = 0.25
_SIMILAR_LENGTH = 0.8


def _length(span: Span) -> int:
    return span.end - span.start + 1


class _File(NamedTuple):
    """One state of a file, and the lines that are new in it."""

    lines: list[bytes]
    new: Sequence[int]  # ascending

    def new_within(self, span: Span, shift: int = 0) -> Sequence[int]:
        first = bisect_left(self.new, span.start - 1 + shift)
        return self.new[first : max(first, bisect_left(self.new, span.end + shift))]

    def new_by_hash(self, span: Span) -> Sequence[int]:
        """Find the text that a range's hash describes, and return the new lines in it."""
        length = _length(span)
        if not span.content_hash or length > len(self.lines) + 1:
            return []
        from agent_git.formats.agent_trace.hashes import locate, matched_length

        # A range may begin with unchanged lines, ahead of the first new one.
        new = set(self.new)
        leads = (range(max(0, line - length + 1), line) for line in self.new if line - 1 not in new)
        start = locate(
            span.content_hash, self.lines, span.start - 1, length, sorted(new.union(*leads))
        )
        if start is None:
            return []
        length = matched_length(span.content_hash, self.lines, start, length)
        return self.new_within(span._replace(start=start + 1, end=start + length))

    def fit(self, spans: Sequence[Span]) -> float:
        """From 0 to 1: how nearly the ranges are the new lines."""
        covered = {
            line for span in spans for line in self.new_by_hash(span) or self.new_within(span)
        }
        either = sum(map(_length, spans)) + len(self.new) - len(covered)
        return len(covered) / max(1, either)


def clip(spans: Iterable[Span], new_lines: Sequence[int]) -> dict[int, Verdict]:
    """Keep what ranges that do not overlap say of the lines that a commit added."""
    file = _File([], new_lines)
    return {line: span.verdict for span in spans for line in file.new_within(span)}


def _next_states(commit: CommitToExamine, version: Version) -> Iterator[_File]:
    """The next states of a file: in later commits, or else in the working tree."""
    project, path, is_changed_later = commit.project, version.path, False
    later = project.index.versions.next_with_new_lines(path, commit.node.depth, _NEXT_VERSIONS)
    for other in later:
        parent = project.graph.parent(project.graph[other.node])
        if project.ledger.last_change(parent, path) == (version.id, commit.node):
            is_changed_later = True
            yield _File(split_lines(commit.blob(other.blob)), other.changes.new_lines)
    if not is_changed_later and project.repo.top:
        lines = split_lines(read_working_file(project.repo.top, path))
        runs = align(text_keys(commit.content(path)), keys(lines))
        old = {line for run in runs for _, line in run.pairs()}
        yield _File(lines, [line for line in range(len(lines)) if line not in old])


def _describes_next(trace: Trace, own: _File, following: _File) -> bool:
    """Say whether a record fits the change after its revision better than the revision's own."""
    spans, is_per_edit = trace.spans, trace.style == "log"
    if any(following.new_by_hash(span) and not own.new_by_hash(span) for span in spans):
        return True
    if is_per_edit and all(len(following.new_within(span)) >= _length(span) for span in spans):
        return True
    here, there = own.fit(spans), following.fit(spans)
    first = spans[0]
    # A hook that cannot find its text gives the right length, counted from line 1.
    if first.start == 1 and following.new and (is_per_edit or first.content_hash):
        shorter, longer = sorted((first.end, len(following.new)))
        if shorter >= _SIMILAR_LENGTH * longer or here < _POOR_FIT:
            there = max(there, 0.99)  # only a perfect fit here beats that
    return there > here or 0 < there == here < 1


def _belief(commit: CommitToExamine, version: Version, trace: Trace, file: _File) -> Belief | None:
    """Say how far a record can be believed about this commit; None if not at all."""
    graph, node = commit.project.graph, commit.node
    named = commit.project.index.nodes.starting_with(trace.revision) if trace.revision else None
    is_later = trace.time is not None and trace.time >= node.committed + ROUNDING
    follows_it = not named and is_later and trace.local and file.fit(trace.spans) > _CLOSE_FIT
    if named == node or follows_it:
        if trace.style == "commit":
            return "position"
        is_for_next = any(
            _describes_next(trace, file, each) for each in _next_states(commit, version)
        )
        return None if is_for_next else "position"
    if named:
        is_too_late = trace.time is not None and trace.time > node.committed + _CLOCK_SLACK
        if trace.style == "commit" or is_too_late or graph.reaches(named, node):
            return None
        # Its positions hold if nothing else has changed the file since the revision.
        previous = commit.previous_change(version.path)
        is_unchanged = not previous or graph.reaches(named, previous)
        return "position" if commit.descends_from(named.id) and is_unchanged else "hash"
    if is_later:
        return None if trace.style == "log" else "hash"
    is_fresh = trace.time is not None and trace.time >= commit.previous_time(version.path)
    return "position" if is_fresh and trace.local and trace.style != "commit" else "hash"


def _unspent_traces(commit: CommitToExamine, version: Version) -> list[Trace]:
    names, node = (version.path, version.old_path or version.path), commit.node
    until = node.committed + _CLOCK_SLACK
    stored = commit.project.index.sidecars.of_file(names, node.commit, until, _TRACES_PER_FILE)
    traces = (trace._replace(path=version.path) for trace in stored if trace.spans)
    return [trace for trace in traces if commit.unspent(evidence_name(trace)).lines is None]


def _outranks(verdict: Verdict, other: Verdict | None) -> bool:
    """The first claim on a line stands, unless it says nothing or a person's range covers it."""
    return other is None or other.kind == "unknown" or verdict.kind == "human"


class Placed(NamedTuple):
    verdicts: dict[int, Verdict]
    named: set[int]  # the lines whose record names this very commit


def place(commit: CommitToExamine, version: Version) -> Placed:
    placed = Placed({}, set())
    traces = _unspent_traces(commit, version) if version.new_count else []
    if not traces:
        return placed
    file = _File(split_lines(commit.content(version.path)), commit.changes[version.path].new_lines)
    later: list[Span] = []  # edits made since, which have pushed the lines below them down

    def unplaced(lines: Sequence[int]) -> int:
        return sum(line not in placed.verdicts for line in lines)

    for trace in traces:  # newest first
        if not (belief := _belief(commit, version, trace, file)):
            continue
        claims: dict[int, Verdict] = {}
        for span in trace.spans:
            lines = file.new_by_hash(span)
            if not lines and belief == "position":
                shift = sum(_length(other) for other in later if other.start <= span.start)
                lines = max(file.new_within(span), file.new_within(span, shift), key=unplaced)
            claims |= {n: span.verdict for n in lines if _outranks(span.verdict, claims.get(n))}
        if not claims:
            continue
        commit.use_up(evidence_name(trace))
        placed.verdicts.update(
            {n: v for n, v in claims.items() if _outranks(v, placed.verdicts.get(n))}
        )
        if trace.revision and commit.node.commit.startswith(trace.revision):
            placed.named.update(claims)
        else:
            later += [span for span in trace.spans if span.verdict.kind != "unknown"]
    return placed
