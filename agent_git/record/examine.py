"""The one function that attributes: new commits, old ones, rewrites and the working tree."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


class Brief(NamedTuple):
    """What is known of a commit's making, and which evidence to hear."""

    logs: bool = False  # this machine's logs may have written it
    similar: bool = False  # look for its text among other noted commits
    watched: bool = False  # it was written here with us installed, so the rest is a person's
    first_watch: bool = False  # and a note that says `unknown` did not know that
    root: str | None = None  # the worktree that it was made in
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


def attribute(subject: Subject, brief: Brief, note: Note) -> Outcome:
    """Decide every new line. It never reads the clock: the same inputs give the same verdicts."""
    project, node = subject.project, subject.node
    logs = subject.match(*from_logs.edits(subject, brief.root)) if brief.logs else {}
    for target in logs.values():
        _settle_context(subject, target)
    named, unnamed = from_logs.commands(subject, brief.root) if brief.logs else (set(), set())
    versions = [version for old in brief.replaces for version in project.ledger.versions(old)]
    replaced = subject.match(*from_notes.writings(subject, versions, trusted=True))
    others = from_notes.similar_versions(subject) if brief.similar else []
    known = {old.id for old in brief.replaces}
    others = [version for version in others if version.node not in known]
    project.notes.load(project.graph[version.node].commit for version in others)
    others = [v for v in others if brief.watched or project.notes[project.graph[v.node].commit]]
    similar = subject.match(*from_notes.writings(subject, others, trusted=False))
    # A person who amends a bot's commit leaves the bot as its author.
    account = None if brief.watched and brief.replaces else bot(node.author, node.email)
    default = HUMAN if brief.watched else UNKNOWN

    outcome = Outcome({}, {})
    for path, version in subject.files.items():
        new = subject.details[path].new_lines
        positions = from_traces.clip((brief.peers or {}).get(path, ()), new)
        positions |= from_traces.place(subject, version)
        found = [
            targets[path].found if path in targets else {} for targets in (replaced, logs, similar)
        ]
        noted = note.lines(path, new[-1] + 1 if new else 0)
        verdicts = outcome.lines[path] = {}
        decided: dict[tuple[object, ...], Verdict] = {}  # most lines share their testimony
        for line in new:
            heard = found[0].get(line), found[1].get(line), positions.get(line), found[2].get(line)
            if (*heard, noted[line]) not in decided:
                doubtful = path in unnamed and brief.watched
                verdict = decide(Testimony(*heard, account, path in named, doubtful))
                old = None if brief.first_watch and noted[line] == UNKNOWN else noted[line]
                if verdict == UNKNOWN and not brief.watched:
                    verdict = None
                verdict = revise(old, verdict, stated_human=verdict == heard[2] == HUMAN)
                decided[(*heard, noted[line])] = writer.public(verdict or default)
            verdicts[line] = decided[(*heard, noted[line])]
        if version.old_path and not node.merge:
            gone = set[bytes]().union(
                *(t[path].removed_by_agent for t in (replaced, logs, similar) if path in t)
            )
            if removed := _removed_by_agent(subject, path, verdicts, gone):
                outcome.removed[version.old_path] = removed
    return outcome


def records(subject: Subject, outcome: Outcome, note: Note) -> bytes:
    """Return the records that bring a commit's note up to an outcome; empty if it is there."""
    changed = set()
    for path, verdicts in outcome.lines.items():
        noted = note.lines(path, max(verdicts, default=-1) + 1)
        changed |= {v.corrected for line, v in verdicts.items() if noted[line] != v}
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
            for path, verdicts in outcome.lines.items()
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
