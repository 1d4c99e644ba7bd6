"""The one function that decides lines: of new commits, old ones, rewrites and the working tree."""

from collections.abc import Mapping
from functools import cache

from agent_git.agents.bots import bot
from agent_git.attribution.committed_file import Claim, CommittedFile
from agent_git.attribution.decide import Decision, LineEvidence, decide, overrules
from agent_git.model import HUMAN, UNKNOWN, Rule, Struct, Verdict
from agent_git.notes.format import Note
from agent_git.notes.writer import public
from agent_git.record import from_logs, from_notes
from agent_git.record.commit_to_examine import CommitToExamine
from agent_git.text.keys import has_words, keys
from agent_git.text.lines import split_lines

Lines = dict[str, dict[int, Verdict]]


class Outcome(Struct):
    lines: Lines  # what the evidence says
    corrections: Lines  # the commit's own, and those that came with the commits it replaces
    removed: dict[str, set[int]]  # the parent's lines that an agent took out
    rules: dict[str, dict[int, Rule]]  # why each of `lines` has its verdict

    def verdicts(self, path: str) -> dict[int, Verdict]:
        return self.lines.get(path, {}) | self.corrections.get(path, {})


def _claim_worked_around(commit: CommitToExamine, file: CommittedFile) -> None:
    """git's diff can call a brace or a blank line new, where an edit merely worked around it."""
    doubted = [
        n for n in sorted(file.shown_as_old & file.unexplained) if not has_words(file.keys[n])
    ]
    if not doubted:
        return
    old, hunks = split_lines(commit.old_content(file.path)), commit.changes[file.path].hunks
    removed = keys([line for start, count, _, _ in hunks for line in old[start : start + count]])
    for line in doubted:
        beside = file.claims.get(line - 1) or file.claims.get(line + 1)
        if beside and beside.is_exact and file.keys[line] in removed:
            removed.remove(file.keys[line])
            file.claims[line] = beside._replace(rule="repeated")


class _AllEvidence:
    """What each kind of evidence says of a commit."""

    def __init__(self, commit: CommitToExamine, corrections: bool) -> None:
        """Without `corrections`, other commits' notes are read as if nobody had used `mark`."""
        self._commit, self._corrections = commit, corrections
        how, index = commit.circumstances, commit.project.index
        self._logs: dict[str, CommittedFile] = {}
        self._named, self._doubted = set[str](), set[str]()
        if how.uses_logs:
            edits = from_logs.LoggedEdits(commit)
            self._logs = commit.match(edits.in_time_order(), edits.paths)
            for file in self._logs.values():
                _claim_worked_around(commit, file)
            commands = from_logs.commands(commit)
            self._named, self._doubted = commands.named, commands.unnamed | edits.doubted
        versions = [version for old in how.replaces for version in index.versions.of(old)]
        self._replaced = commit.match(*from_notes.as_evidence(commit, versions, True, corrections))
        versions = from_notes.similar_versions(commit) if how.uses_similar else []
        self._similar = commit.match(*from_notes.as_evidence(commit, versions, False, corrections))
        # A person who amends a bot's commit leaves the bot as its author.
        is_amended = how.is_watched and how.replaces
        self._bot = None if is_amended else bot(commit.node.author, commit.node.email)
        self._has_ranges = bool(how.peer_spans) or index.sidecars.any()

    def removed_by_agent(self, path: str) -> set[bytes]:
        files = (each.get(path) for each in (self._replaced, self._logs, self._similar))
        return {key for file in files if file for key in file.removed_by_agent}

    def _ranges(self, path: str) -> tuple[dict[int, Verdict], set[int]]:
        """Return what sidecars and other tools' notes say, and the lines that are named exactly."""
        if not self._has_ranges:
            return {}, set()
        from agent_git.record import from_sidecars

        commit = self._commit
        spans = (commit.circumstances.peer_spans or {}).get(path, ())
        verdicts, named = from_sidecars.place(commit, commit.files[path])
        return from_sidecars.clip(spans, commit.changes[path].new_lines) | verdicts, named

    def _settle(self, said: LineEvidence, noted: Verdict | None) -> Decision:
        """Weigh the evidence about a line against what the commit's note says already."""
        how, decision = self._commit.circumstances, decide(said)
        if noted == UNKNOWN and how.is_newly_watched:
            noted = None
        if decision:
            verdict, rule = decision
            # Where no line would be called a person's, a doubt changes nothing.
            counts = verdict != UNKNOWN or how.is_watched
            stands = not noted or public(verdict) == noted or overrules(verdict, noted, said)
            if counts and stands:
                return public(verdict), rule
        unexplained = HUMAN if how.is_watched else UNKNOWN
        if noted and noted != unexplained:
            return public(noted), "note"
        return unexplained, "no agent"

    def decisions(self, path: str, note: Note) -> dict[int, Decision]:
        changes, (ranges, named) = self._commit.changes[path], self._ranges(path)
        replaced, logs, similar = (
            each[path].claims if path in each else {}
            for each in (self._replaced, self._logs, self._similar)
        )
        # A record about this very commit knows more than one that assumed the line a person's.
        replaced = {n: c for n, c in replaced.items() if n not in named or c.verdict != HUMAN}
        noted = note.lines(path, changes.end_of_new, self._corrections)

        @cache  # most lines have the same evidence as their neighbours
        def settle(
            noted: Verdict | None,
            replaced: Claim | None,
            logs: Claim | None,
            ranged: Verdict | None,
            similar: Claim | None,
        ) -> Decision:
            said = LineEvidence(
                replaced=replaced,
                logs=logs,
                sidecar=ranged,
                similar=similar,
                bot=self._bot,
                is_named_by_command=path in self._named,
                is_doubted=path in self._doubted,
            )
            return self._settle(said, noted)

        return {
            n: settle(noted[n], replaced.get(n), logs.get(n), ranges.get(n), similar.get(n))
            for n in changes.new_lines
        }


def _removed_lines(
    commit: CommitToExamine, path: str, verdicts: Mapping[int, Verdict], removed_keys: set[bytes]
) -> set[int]:
    """Pick the parent's lines that an agent replaced with its own, or that its edits took out."""
    found: set[int] = set()
    old = split_lines(commit.old_content(path)) if removed_keys else []
    for old_start, old_count, start, count in commit.changes[path].hunks:
        lines = range(old_start, old_start + old_count)
        kinds = {verdicts[line].kind for line in range(start, start + count) if line in verdicts}
        if kinds == {"ai"}:
            found.update(lines)
        elif removed_keys and old_count:
            pairs = zip(lines, keys(old[lines.start : lines.stop]), strict=False)
            taken_out = {line: key for line, key in pairs if key in removed_keys}
            if any(map(has_words, taken_out.values())):  # braces alone could be anyone's doing
                found.update(taken_out)
    return found


def _standing_corrections(
    note: Note, path: str, decisions: Mapping[int, Decision]
) -> dict[int, Verdict]:
    corrected = {line: verdict for line, (verdict, _) in decisions.items() if verdict.corrected}
    undone = note.undone(path, max(corrected) + 1) if corrected else set()
    return {line: verdict for line, verdict in corrected.items() if line not in undone}


def examine(commit: CommitToExamine, note: Note) -> Outcome:
    """Decide every new line. It never reads the clock: the same inputs give the same verdicts."""
    evidence = _AllEvidence(commit, corrections=True)
    outcome = Outcome(lines={}, corrections={}, removed={}, rules={})
    decided = {path: evidence.decisions(path, note) for path in commit.files}
    if any(verdict.corrected for lines in decided.values() for verdict, _ in lines.values()):
        # The note also keeps what lies beneath each correction, for `mark --undo`.
        for path, decisions in decided.items():
            outcome.corrections[path] = _standing_corrections(note, path, decisions)
        commit.spends.clear()
        evidence = _AllEvidence(commit, corrections=False)
        decided = {path: evidence.decisions(path, note) for path in commit.files}
    for path, version in commit.files.items():
        outcome.lines[path] = {line: verdict for line, (verdict, _) in decided[path].items()}
        outcome.rules[path] = {line: rule for line, (_, rule) in decided[path].items()}
        if version.old_path and not commit.node.is_merge:
            removed_keys = evidence.removed_by_agent(path)
            if removed := _removed_lines(commit, path, outcome.verdicts(path), removed_keys):
                outcome.removed[version.old_path] = removed
    return outcome
