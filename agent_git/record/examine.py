"""The one function that attributes: new commits, old ones, rewrites and the working tree."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from agent_git.attribution.bots import bot
from agent_git.attribution.decide import Testimony, decide, revise
from agent_git.attribution.target import Target
from agent_git.git.diff import split_lines
from agent_git.lineage.graph import Node
from agent_git.lineage.keys import has_words, keys
from agent_git.model import HUMAN, UNKNOWN, Span, Verdict
from agent_git.notes import writer
from agent_git.notes.format import Note
from agent_git.record import from_logs, from_notes, from_traces
from agent_git.record.subject import Subject

_MANY_FILES = 1000
_CLOCK_TICK = 0.02  # seconds by which a file's time may lag


class Brief(NamedTuple):
    """What is known of a commit's making, and which evidence to hear."""

    logs: bool = False  # this machine's logs may have written it
    similar: bool = False  # look for its text among other noted commits
    watched: bool = False  # it was written here with us installed, so the rest is a person's
    amended: bool = False  # so it was being written until its committer date
    first_watch: bool = False  # and a note that says `unknown` did not know that
    root: str | None = None  # the worktree that it was made in
    moment: float | None = None  # when, if that is known more exactly than its date
    replaces: Sequence[Node] = ()
    peers: Mapping[str, Sequence[Span]] | None = None


class Outcome(NamedTuple):
    lines: dict[str, dict[int, Verdict]]  # corrections that came with replaced commits included
    removed: dict[str, set[int]]  # the parent's lines that an agent took out


def _removed_by_agent(
    subject: Subject, path: str, verdicts: Mapping[int, Verdict], gone: set[bytes]
) -> set[int]:
    version, found = subject.files[path], set[int]()
    old = split_lines(subject.blob(version.old_blob)) if gone else []
    for old_start, old_count, start, count in subject.details[path].hunks:
        lines = range(old_start, old_start + old_count)
        kinds = {verdicts[line].kind for line in range(start, start + count) if line in verdicts}
        if kinds == {"ai"} and not gone:
            found.update(lines)
        elif gone and old_count:
            texts = keys(old[lines.start : lines.stop])
            if kinds == {"ai"} or any(key in gone for key in texts if has_words(key)):
                pairs = zip(lines, texts, strict=False)
                found.update(line for line, key in pairs if key in gone or kinds == {"ai"})
    return found


def _settle_context(subject: Subject, target: Target) -> None:
    """git's diff can call a brace or blank line new where an edit merely worked around it."""
    doubted = [
        line for line in sorted(target.context & target.free) if not has_words(target.keys[line])
    ]
    old = split_lines(subject.blob(subject.files[target.path].old_blob)) if doubted else []
    hunks = subject.details[target.path].hunks
    removed = keys([line for start, count, _, _ in hunks for line in old[start : start + count]])
    for line in doubted:
        beside = target.found.get(line - 1) or target.found.get(line + 1)
        if beside and not beside.altered and target.keys[line] in removed:
            removed.remove(target.keys[line])
            target.found[line] = beside


class _Hearing:
    """Gathers what each kind of evidence says of a commit."""

    def __init__(self, subject: Subject, brief: Brief) -> None:
        self._subject, self._brief = subject, brief
        project, node = subject.project, subject.node
        subject.written = node.committed if brief.amended else node.authored
        if brief.moment:
            subject.until = min(subject.until, max(brief.moment, node.committed) + _CLOCK_TICK)
        self._logs = subject.match(*from_logs.edits(subject, brief.root)) if brief.logs else {}
        for target in self._logs.values():
            _settle_context(subject, target)
        self._scripted, self._doubtful = (
            from_logs.commands(subject, brief.root) if brief.logs else (set(), set())
        )
        versions = [version for old in brief.replaces for version in project.ledger.versions(old)]
        self._replaced = subject.match(*from_notes.writings(subject, versions, trusted=True))
        known = {old.id for old in brief.replaces}
        others = from_notes.similar_versions(subject, known, brief.watched) if brief.similar else []
        self._similar = subject.match(*from_notes.writings(subject, others, trusted=False))
        # A person who amends a bot's commit leaves the bot as its author.
        self._bot = None if brief.watched and brief.replaces else bot(node.author, node.email)

    def _targets(self, path: str) -> list[Target | None]:
        return [targets.get(path) for targets in (self._replaced, self._logs, self._similar)]

    def removed_keys(self, path: str) -> set[bytes]:
        return {key for target in self._targets(path) if target for key in target.removed_by_agent}

    def verdicts(self, path: str, note: Note) -> dict[int, Verdict]:
        subject, brief = self._subject, self._brief
        new = subject.details[path].new_lines
        placed, named = from_traces.place(subject, subject.files[path])
        positions = from_traces.clip((brief.peers or {}).get(path, ()), new) | placed
        replaced, logs, similar = (target.found if target else {} for target in self._targets(path))
        # A record about this very commit knows more than one that assumed the line a person's.
        replaced = {n: f for n, f in replaced.items() if n not in named or f.verdict != HUMAN}
        noted = note.lines(path, new[-1] + 1 if new else 0)
        about_file = self._bot, path in self._scripted, path in self._doubtful

        @cache  # most lines share their testimony
        def judge(old: Verdict | None, *heard: Any) -> Verdict:
            said = Testimony._make((*heard, *about_file))
            verdict = decide(said)
            if verdict == UNKNOWN and not brief.watched:
                verdict = None
            if old == UNKNOWN and brief.first_watch:
                old = None
            verdict = revise(old, verdict, stated_human=verdict == said.positions == HUMAN)
            return writer.public(verdict or (HUMAN if brief.watched else UNKNOWN))

        return {
            n: judge(noted[n], replaced.get(n), logs.get(n), positions.get(n), similar.get(n))
            for n in new
        }


def attribute(subject: Subject, brief: Brief, note: Note) -> Outcome:
    """Decide every new line. It never reads the clock: the same inputs give the same verdicts."""
    hearing, outcome = _Hearing(subject, brief), Outcome({}, {})
    for path, version in subject.files.items():
        verdicts = outcome.lines[path] = hearing.verdicts(path, note)
        if version.old_path and not subject.node.merge:
            removed = _removed_by_agent(subject, path, verdicts, hearing.removed_keys(path))
            outcome.removed.update({version.old_path: removed} if removed else {})
    return outcome


def records(subject: Subject, outcome: Outcome, note: Note) -> bytes:
    """Return the records that bring a commit's note up to an outcome; empty if it is there."""
    changed, files = set(), {}
    for path, verdicts in outcome.lines.items():
        noted = note.lines(path, max(verdicts, default=-1) + 1)
        changed |= {v.corrected for line, v in verdicts.items() if (noted[line] or UNKNOWN) != v}
        # Every blame that reaches a huge import reads its note, and no verdict means unknown.
        if len(outcome.lines) <= _MANY_FILES or set(verdicts.values()) - {UNKNOWN}:
            files[path] = verdicts
    removed = dict(outcome.removed)
    for path, version in subject.files.items():
        length = sum(subject.details[path].hunks[-1][:2]) if subject.details[path].hunks else 0
        before = note.removed_by_agent(version.old_path or "", length)
        if removed.get(version.old_path or "", set()) - before:
            changed.add(False)
        if before and version.old_path:
            removed[version.old_path] = removed.get(version.old_path, set()) | before
    node, written = subject.node, b""
    for correction in changed | (set() if note else {False}):
        lines = {
            path: {line: v for line, v in verdicts.items() if v.corrected == correction}
            for path, verdicts in files.items()
        }
        carried = [(path, *line) for path, d in subject.details.items() for line in d.carried]
        body = writer.record(
            *(node.commit, node.committed, lines),
            supersedes=[record.id for record in note.records if record.correction == correction],
            correction=correction,
            carried=() if correction else carried,
            removed=None if correction else removed,
        )
        written += writer.serialise(body)
    return written
