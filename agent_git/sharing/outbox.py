"""Which of our records a remote should have and lacks. None of this needs a connection."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from agent_git.git import notes as git_notes
from agent_git.git.repo import GitRepo
from agent_git.notes.format import parse_record
from agent_git.notes.store import is_ours, union
from agent_git.notes.writer import without_accounts
from agent_git.sharing.remote import Remote
from agent_git.store.database import Index


class Level(NamedTuple):
    """A moment when `theirs` held all that `sources` say of the commits that `reach` leads to.

    Only what has changed since needs a look, however many notes there are.
    """

    sources: dict[str, str]
    theirs: str | None
    reach: list[str]
    gone: list[str]  # tips of remote-tracking branches that the remote turned out not to have


def _valid_lines(commit: str, note: bytes) -> set[bytes]:
    """A record that git copied here from a rewritten commit names that commit, so it stays."""
    parsed = ((line, parse_record(line)) for line in set(note.split(b"\n")))
    return {
        without_accounts(line, record)
        for line, record in parsed
        if record and record.revision == commit
    }


def records(repo: GitRepo, refs: Iterable[str], commits: Iterable[str]) -> dict[str, set[bytes]]:
    """The lines that may travel, for each commit that has some."""
    notes = git_notes.read(repo, refs, commits)
    return {commit: lines for commit, note in notes if (lines := _valid_lines(commit, note))}


def present(repo: GitRepo, names: Iterable[str]) -> list[str]:
    """The commits, among these objects or tagged by them, that this clone has."""
    return _walk(repo, names, (), "--no-walk=unsorted")


def unreached(repo: GitRepo, commits: Iterable[str], tips: Iterable[str]) -> set[str]:
    """Those of `commits` that are in the history of none of `tips`."""
    asked = set(commits)
    return asked.intersection(_walk(repo, asked, tips))


def _walk(repo: GitRepo, tips: Iterable[str], stops: Iterable[str], *options: str) -> list[str]:
    asked = "".join(f"{tip}\n" for tip in tips)
    if not asked:
        return []
    asked += "".join(f"^{stop}\n" for stop in stops)
    # A partial clone would otherwise download each missing commit.
    lenient = ("--ignore-missing", "--missing=allow-any")
    return repo.lines("rev-list", *lenient, *options, "--stdin", stdin=asked.encode())


class Outbox:
    def __init__(self, remote: Remote, index: Index) -> None:
        self._remote, self._repo, self._index = remote, remote.repo, index
        kept = index.get(f"level {remote.name}")
        self._level = Level(*kept) if kept else None
        tips = git_notes.tips(self._repo)
        self._sources = {r: tip for r, tip in tips.items() if is_ours(r) and r != remote.tracking}
        self.gone = self._level.gone if self._level else []

    def _changed(self, old: str | None, new: str | None) -> set[str]:
        return git_notes.changed(self._repo, old, new, False) if new and new != old else set()

    def _candidates(self, theirs: str | None, reach: Collection[str]) -> set[str]:
        level, noted, arrived = self._level, set[str](), list[str]()
        if level and (not level.theirs or (theirs and self._repo.read(level.theirs))):
            noted = self._changed(theirs, level.theirs)  # what a rewound remote has lost
            arrived = _walk(self._repo, reach, level.reach)
            known = level.sources
        else:
            known = {}
        for ref, tip in self._sources.items():
            noted |= self._changed(known.get(ref, theirs), tip)
        others = noted.intersection(present(self._repo, noted.difference(arrived)))
        return (others - unreached(self._repo, others, reach)).union(arrived)

    def lacking(
        self, theirs: str | None, reach: Collection[str], to_send: bool = False
    ) -> dict[str, bytes]:
        """Return the notes to put on `theirs`, which the tracking ref must name."""
        if not self._sources:
            return {}
        ours = records(self._repo, self._sources, self._candidates(theirs, reach))
        tracking = [self._remote.tracking] if theirs else []
        kept = dict(git_notes.read(self._repo, tracking, ours, to_replace=to_send))
        return {
            commit: union(kept.get(commit, b""), *lines)
            for commit, lines in ours.items()
            if not lines.issubset(kept.get(commit, b"").split(b"\n"))
        }

    def settle(self, theirs: str | None, reach: Collection[str]) -> None:
        """Remember that nothing is lacking."""
        level = Level(self._sources, theirs, sorted(reach), self.gone)
        self._index.put(f"level {self._remote.name}", tuple(level))
