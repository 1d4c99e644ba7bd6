"""Which of our records a remote should have and lacks. None of this needs a connection."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from agent_git.git import notes as git_notes
from agent_git.git.repo import GitRepo, as_input
from agent_git.notes.format import parse_record
from agent_git.notes.store import is_ours, union
from agent_git.notes.writer import without_accounts
from agent_git.sharing.remote import Remote
from agent_git.store.index import Index


class UpToDate(NamedTuple):
    """The last moment when a remote was known to lack nothing.

    Only what has changed since needs a look, however many notes there are.
    """

    sources: dict[str, str]  # the tips of our notes refs
    theirs: str | None  # the tip of the remote's notes
    reach: list[str]  # the tips of the history that the remote had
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
    asked = as_input(tips)
    if not asked:
        return []
    asked += as_input(f"^{stop}" for stop in stops)
    # A partial clone would otherwise download each missing commit.
    lenient = ("--ignore-missing", "--missing=allow-any")
    return repo.lines("rev-list", *lenient, *options, "--stdin", stdin=asked)


class Outbox:
    def __init__(self, remote: Remote, index: Index) -> None:
        self._remote, self._repo, self._index = remote, remote.repo, index
        kept = index.state.sent.get(remote.name)
        self._last = UpToDate(*kept) if kept else None
        tips = git_notes.tips(self._repo)
        self._sources = {r: tip for r, tip in tips.items() if is_ours(r) and r != remote.tracking}
        self.gone = self._last.gone if self._last else []

    def _changed(self, old: str | None, new: str | None) -> set[str]:
        if not new or new == old:
            return set()
        return git_notes.changed(self._repo, old, new, deleted=False)

    def _can_compare(self, last: UpToDate, theirs: str | None) -> bool:
        """Say whether we can still tell how the remote's notes have changed since."""
        return not last.theirs or bool(theirs and self._repo.read(last.theirs))

    def _candidates(self, theirs: str | None, reach: Collection[str]) -> set[str]:
        """List the remote's commits that are new to it, or whose notes differ from its own."""
        last, changed, arrived, compared = self._last, set[str](), list[str](), dict[str, str]()
        if last and self._can_compare(last, theirs):
            changed = self._changed(theirs, last.theirs)  # what a rewound remote has lost
            arrived, compared = _walk(self._repo, reach, last.reach), last.sources
        for ref, tip in self._sources.items():
            changed |= self._changed(compared.get(ref, theirs), tip)
        older = changed.intersection(present(self._repo, changed.difference(arrived)))
        return (older - unreached(self._repo, older, reach)).union(arrived)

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

    def note_up_to_date(self, theirs: str | None, reach: Collection[str]) -> None:
        """Remember that nothing is lacking."""
        now = UpToDate(self._sources, theirs, sorted(reach), self.gone)
        self._index.state.sent |= {self._remote.name: tuple(now)}
