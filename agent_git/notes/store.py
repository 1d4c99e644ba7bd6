"""Where notes are kept: our ref, each remote's copy of it, and drafts in the index."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property, partial

from agent_git.git import notes as git_notes
from agent_git.git.notes import Compose, Notes
from agent_git.git.repo import GitRepo
from agent_git.notes.format import Note
from agent_git.store.index import Index

REF = "refs/notes/agent-git"
REMOTES = "refs/notes/remotes/"


def is_ours(ref: str) -> bool:
    return ref == REF or (ref.startswith(REMOTES) and ref.endswith("/agent-git"))


def union(*notes: bytes) -> bytes:
    """Merge as git's cat_sort_uniq does."""
    lines = {line for note in notes for line in note.split(b"\n") if line.strip()}
    return b"".join(line + b"\n" for line in sorted(lines))


class NoteStore:
    def __init__(self, repo: GitRepo, index: Index) -> None:
        self._repo, self._index = repo, index
        self._content: dict[str, bytes] = {}
        self._notes: dict[str, Note] = {}
        self._unsaved: dict[str, bytes] = {}

    @cached_property
    def tips(self) -> dict[str, str]:
        """Every notes ref in the repository, other tools' too."""
        return git_notes.tips(self._repo)

    def forget(self) -> None:
        """Look again at the refs and notes, which another process may have changed."""
        vars(self).pop("tips", None)
        self._content, self._notes = {}, {}

    def load(self, commits: Iterable[str]) -> None:
        """Read many notes with one process."""
        missing = [commit for commit in dict.fromkeys(commits) if commit not in self._content]
        if not missing:
            return
        self._content |= dict.fromkeys(missing, b"")
        self._content |= git_notes.read(self._repo, filter(is_ours, self.tips), missing)
        if self._index.drafts.any():
            for commit in missing:
                self._content[commit] += self._index.drafts.get(commit)

    def __getitem__(self, commit: str) -> Note:
        if commit not in self._notes:
            self.load([commit])
            self._notes[commit] = Note(commit, self._content[commit])
        return self._notes[commit]

    @property
    def skipped(self) -> int:
        """How many unreadable lines there were in the notes read so far."""
        return sum(note.skipped for note in self._notes.values())

    def add(self, commit: str, record: bytes) -> None:
        """Readers here see the record at once; `save` stores it."""
        self.load([commit])
        self._content[commit] += record
        self._notes.pop(commit, None)
        self._unsaved[commit] = self._unsaved.get(commit, b"") + record

    def save(
        self, only: Container[str] | None = None, others: Mapping[str, Compose] | None = None
    ) -> None:
        """Given `only`, the records of all other commits stay in the index as drafts.

        `others` has notes for other refs, which then need no process of their own.
        """
        records, self._unsaved = self._unsaved, {}
        drafts, composers = self._index.drafts, dict(others or {})
        for commit in list(records):
            if only is not None and commit not in only:
                drafts.put(commit, union(drafts.get(commit), records.pop(commit)))
        if records:
            composers = {REF: partial(self._joined_with_stored, records)} | composers
        if not composers:
            return
        before, after = git_notes.update(self._repo, composers)
        # If nobody else has written meanwhile, the next run need not look at what we wrote.
        if REF in before and before[REF] != self.tips.get(REF):
            del after[REF]
        self.tips.update((ref, tip) for ref, tip in after.items() if tip)
        seen = self._index.state.seen_notes
        if (tip := after.get(REF)) and seen is not None and seen.get(REF) == before[REF]:
            self._index.state.seen_notes = seen | {REF: tip}

    def _joined_with_stored(self, records: Notes, tip: str | None) -> Notes:
        had_no_notes = all(self._content[commit] == records[commit] for commit in records)
        if had_no_notes and tip == self.tips.get(REF):
            return records  # the ref has not moved, so there is nothing to read again
        stored = dict(git_notes.read(self._repo, [REF] if tip else [], records, to_replace=True))
        joined = {commit: union(stored.get(commit, b""), records[commit]) for commit in records}
        return {commit: note for commit, note in joined.items() if note != stored.get(commit)}
