"""Dates as a user types them."""

import re
import time
from collections.abc import Sequence

from agent_git.git.repo import GitRepo
from agent_git.model import UserError

_WORDS = (
    "seconds minutes hours days weeks months years ago last now today yesterday noon midnight "
    "tea am pm t z utc gmt one two three four five six seven eight nine ten "
    "january february march april may june july august september october november december "
    "mondays tuesdays wednesdays thursdays fridays saturdays sundays"
)


def _known(word: str) -> bool:
    """git passes over a word that it does not know, so a slip would go unnoticed."""
    is_zone = re.fullmatch("[a-z]{1,2}[sde]t", word)
    return bool(is_zone) or any(known.startswith(word) for known in _WORDS.split())


def _seconds(repo: GitRepo, typed: str, end: bool) -> float:
    if typed == "today":
        typed = time.strftime("%Y-%m-%d")
    if calendar := re.fullmatch(r"(\d{4})(?:-(\d+)(?:-(\d+)(\D.*)?)?)?", typed):
        parts = [int(part) for part in calendar.groups()[:3] if part]
        time.strptime("-".join(map(str, [*parts, 1, 1][:3])), "%Y-%m-%d")
        if not calendar[4]:  # git would take the time of day from the clock
            parts[-1] += end
            year, month, day = [*parts, 1, 1][:3]
            return time.mktime((year, month, day, 0, 0, 0, 0, 0, -1)) - end
    if not re.search(r"\w", typed) or not all(map(_known, re.findall(r"[^\W\d]+", typed.lower()))):
        raise ValueError(typed)
    if typed == "now":  # as an expiry date, it means for ever
        return time.time()
    return int(repo.run("-c", f"agent.date={typed}", "config", "--type=expiry-date", "agent.date"))


def period(repo: GitRepo, since: str | None, until: str | None) -> tuple[float, float]:
    """Read `--since` and `--until`, both inclusive. A day, month or year counts whole."""
    bounds = [0, float("inf")]
    for end, typed in enumerate((since, until)):
        try:
            if typed is not None:
                bounds[end] = _seconds(repo, typed.strip(), bool(end))
        except (ValueError, OverflowError, UserError) as error:
            raise UserError(f"bad date '{typed}'; try 2026-03-01 or '2 weeks ago'") from error
    return bounds[0], bounds[1]


def committed_between(
    repo: GitRepo, commits: Sequence[str], first: float, last: float
) -> list[str]:
    """Test every commit, where git's own `--since` stops at the first one that is too old."""
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--stdin", "--no-walk=unsorted", "--timestamp")
    rows = map(str.split, repo.lines("rev-list", *options, stdin=asked) if asked else ())
    return [commit for seconds, commit in rows if first <= int(seconds) <= last]
