"""How far back the ledger goes. History older than this floor waits until a question needs it."""

from collections.abc import Sequence

from agent_git.git.repo import Commit, GitRepo
from agent_git.lineage.ledger import Ledger
from agent_git.listener import Listener

_ALWAYS_FOLLOWED = 100  # commits; a small history is followed whole, whatever its dates say
_MARGIN_SECONDS = 3600  # so that a slightly older question does not start the ledger afresh


def _lower_floor(repo: GitRepo, ledger: Ledger, since: float) -> float:
    """Return the floor. If it moves past a base, or the clone was deepened, empty the ledger."""
    index, shallow = ledger.index, sorted(repo.shallow)
    floor, has_same_boundary = index.state.floor, index.state.shallow == shallow
    if floor is not None and floor <= since and has_same_boundary:
        return floor
    recent = ("--format=%ct", f"-n{_ALWAYS_FOLLOWED}", "HEAD", "--")
    dates = [int(date) for date in repo.lines("log", *recent, check=False)]
    oldest = min(dates) if len(dates) == _ALWAYS_FOLLOWED else 0
    lowered = max(0, min(since - _MARGIN_SECONDS, oldest, since if floor is None else floor))
    if not has_same_boundary or index.nodes.has_base_since(lowered):
        index.drop_history()
        index.state.seen_notes = None
        ledger.forget()
    index.state.floor, index.state.shallow = lowered, shallow
    return lowered


def follow(
    repo: GitRepo, ledger: Ledger, listener: Listener, tips: Sequence[Commit], since: float
) -> None:
    """Make the ledger cover the history of `tips`, back to `since` at least.

    A tip that is older than the floor becomes a base: no note can bear on its lines.
    """
    if not tips:
        return
    with ledger.index.writing():
        floor = _lower_floor(repo, ledger, since)
        if not all(ledger.graph.find(tip.id) for tip in tips):
            from agent_git.lineage.follow import add_history  # most readers find nothing new

            add_history(repo, ledger, listener, tips, floor)
