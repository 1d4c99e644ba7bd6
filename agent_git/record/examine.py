"""The one function that attributes: new commits, old ones, rewrites and the working tree."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from agent_git.agents.bots import bot
from agent_git.attribution.decide import Testimony, decide, revise
from agent_git.attribution.target import Target
from agent_git.lineage.graph import Node
from agent_git.model import HUMAN, UNKNOWN, Span, Verdict
from agent_git.notes import writer
from agent_git.notes.format import Note
from agent_git.record import from_logs, from_notes, from_traces
from agent_git.record.correct import correction_record
from agent_git.record.subject import Subject
from agent_git.text.keys import has_words, keys
from agent_git.text.lines import split_lines

Lines = dict[str, dict[int, Verdict]]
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
    lines: Lines  # what the evidence says
    corrections: Lines  # the commit's own, and those that came with the commits it replaces
    removed: dict[str, set[int]]  # the parent's lines that an agent took out

    def verdicts(self, path: str) -> dict[int, Verdict]:
        return self.lines.get(path, {}) | self.corrections.get(path, {})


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

    def __init__(self, subject: Subject, brief: Brief, corrections: bool) -> None:
        self._subject, self._brief, self._corrections = subject, brief, corrections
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
        self._replaced = subject.match(*from_notes.writings(subject, versions, True, corrections))
        known = {old.id for old in brief.replaces}
        others = from_notes.similar_versions(subject, known, brief.watched) if brief.similar else []
        self._similar = subject.match(*from_notes.writings(subject, others, False, corrections))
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
        noted = note.lines(path, new[-1] + 1 if new else 0, self._corrections)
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


def _corrections(note: Note, path: str, verdicts: Mapping[int, Verdict]) -> dict[int, Verdict]:
    corrected = {line: verdict for line, verdict in verdicts.items() if verdict.corrected}
    undone = note.undone(path, max(corrected) + 1) if corrected else set()
    return {line: verdict for line, verdict in corrected.items() if line not in undone}


def attribute(subject: Subject, brief: Brief, note: Note) -> Outcome:
    """Decide every new line. It never reads the clock: the same inputs give the same verdicts."""
    hearing = _Hearing(subject, brief, corrections=True)
    lines = {path: hearing.verdicts(path, note) for path in subject.files}
    outcome = Outcome(lines, {}, {})
    if any(verdict.corrected for verdicts in lines.values() for verdict in verdicts.values()):
        # The note also keeps what lies beneath each correction, for `mark --undo`.
        corrections = {path: _corrections(note, path, lines[path]) for path in lines}
        subject.spends.clear()
        hearing = _Hearing(subject, brief, corrections=False)
        outcome = Outcome({path: hearing.verdicts(path, note) for path in lines}, corrections, {})
    for path, version in subject.files.items():
        if version.old_path and not subject.node.merge:
            gone = hearing.removed_keys(path)
            if removed := _removed_by_agent(subject, path, outcome.verdicts(path), gone):
                outcome.removed[version.old_path] = removed
    return outcome


def _differs(lines: Lines, note: Note, corrections: bool) -> bool:
    for path, verdicts in lines.items():
        noted = note.lines(path, max(verdicts, default=-1) + 1, corrections)
        if any((noted[line] or UNKNOWN) != verdict for line, verdict in verdicts.items()):
            return True
    return False


def _evidence_record(subject: Subject, outcome: Outcome, note: Note) -> bytes:
    is_news = not note or _differs(outcome.lines, note, corrections=False)
    removed = dict(outcome.removed)
    for path, version in subject.files.items():
        hunks = subject.details[path].hunks
        if version.old_path and hunks:
            old_start, old_count, _, _ = hunks[-1]
            noted = note.removed_by_agent(version.old_path, old_start + old_count)
            is_news = is_news or not noted.issuperset(removed.get(version.old_path, ()))
            if noted:
                removed[version.old_path] = removed.get(version.old_path, set()) | noted
    if not is_news:
        return b""
    lines = outcome.lines
    # Every blame that reaches a huge import reads its note, and no verdict means unknown.
    if len(lines) > _MANY_FILES:
        lines = {path: lines[path] for path in lines if set(lines[path].values()) - {UNKNOWN}}
    body = writer.record(
        subject.node.commit,
        subject.node.committed,
        lines,
        supersedes=[record.id for record in note.records if not record.correction],
        carried=[(path, *line) for path, d in subject.details.items() for line in d.carried],
        removed=removed,
    )
    return writer.serialise(body)


def records(subject: Subject, outcome: Outcome, note: Note) -> bytes:
    """Return the records that bring a commit's note up to an outcome; empty if it is there."""
    written = _evidence_record(subject, outcome, note)
    if _differs(outcome.corrections, note, corrections=True):
        written += correction_record(subject.project, subject.node.commit, outcome.corrections)
    return written
