"""Dates as a user types them."""

import re
import time
from collections.abc import Sequence
from typing import NamedTuple

from agent_git.git.repo import GitRepo, as_input
from agent_git.model import UserError

_WORDS = (
    "seconds minutes hours days weeks months years ago last now today yesterday noon midnight "
    "tea am pm t z utc gmt one two three four five six seven eight nine ten "
    "january february march april may june july august september october november december "
    "mondays tuesdays wednesdays thursdays fridays saturdays sundays"
)
_CALENDAR_DATE = r"(\d{4})(?:-(\d+)(?:-(\d+)(?P<time>\D.*)?)?)?"


class Period(NamedTuple):
    first: float
    last: float

    def holds(self, seconds: float | None) -> bool:
        return self.first <= int(seconds or 0) <= self.last


def _is_known(word: str) -> bool:
    """git passes over a word that it does not know, so a slip would go unnoticed."""
    is_zone = re.fullmatch("[a-z]{1,2}[sde]t", word)
    return bool(is_zone) or any(known.startswith(word) for known in _WORDS.split())


def _start_of(year: int, month: int = 1, day: int = 1) -> float:
    return time.mktime((year, month, day, 0, 0, 0, 0, 0, -1))


def _seconds(repo: GitRepo, typed: str, is_end: bool) -> float:
    if typed == "today":
        typed = time.strftime("%Y-%m-%d")
    if calendar := re.fullmatch(_CALENDAR_DATE, typed):
        parts = [int(part) for part in calendar.group(1, 2, 3) if part]
        time.strptime("-".join(map(str, [*parts, 1, 1][:3])), "%Y-%m-%d")  # refuses 30 February
        if not calendar["time"]:  # git would take the time of day from the clock
            following = [*parts[:-1], parts[-1] + 1]
            return _start_of(*following) - 1 if is_end else _start_of(*parts)
    words = re.findall(r"[^\W\d]+", typed.lower())
    if not re.search(r"\w", typed) or not all(map(_is_known, words)):
        raise ValueError(typed)
    if typed == "now":  # git reads it as an expiry date below, where it would mean for ever
        return time.time()
    return int(repo.run("-c", f"agent.date={typed}", "config", "--type=expiry-date", "agent.date"))


def period(repo: GitRepo, since: str | None, until: str | None) -> Period:
    """Read `--since` and `--until`, both inclusive. A day, month or year counts whole."""

    def read(typed: str, is_end: bool) -> float:
        try:
            return _seconds(repo, typed.strip(), is_end)
        except (ValueError, OverflowError, UserError) as error:
            raise UserError(f"bad date '{typed}'; try 2026-03-01 or '2 weeks ago'") from error

    first = 0 if since is None else read(since, is_end=False)
    last = float("inf") if until is None else read(until, is_end=True)
    return Period(first, last)


def committed_in(repo: GitRepo, commits: Sequence[str], when: Period) -> list[str]:
    """Test every commit, where git's own `--since` stops at the first one that is too old."""
    options = ("--stdin", "--no-walk=unsorted", "--timestamp")
    rows = repo.lines("rev-list", *options, stdin=as_input(commits)) if commits else []
    return [commit for seconds, commit in map(str.split, rows) if when.holds(int(seconds))]
