"""A file's agent history: the commits and conversations that wrote the lines it has now."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from agent_git.git.repo import Commit, GitRepo
from agent_git.model import Verdict
from agent_git.query.blame import Line
from agent_git.text.ranges import spans


class Contribution(NamedTuple):
    commit: Commit | None
    verdict: Verdict
    extents: list[tuple[int, int]]  # from 0, end excluded


class FileHistory(NamedTuple):
    kinds: Counter[str]
    contributions: list[Contribution]  # oldest first


def file_history(repo: GitRepo, lines: Sequence[Line]) -> FileHistory:
    """Lines are numbered by their place in `lines`, so that a caller can leave some out."""
    groups: dict[tuple[str | None, Verdict], list[int]] = {}
    for number, line in enumerate(lines):
        if line.verdict.by_agent:
            groups.setdefault((line.began[0] if line.began else None, line.verdict), []).append(
                number
            )
    found = [
        Contribution(repo.commit(commit) if commit else None, verdict, spans(numbers))
        for (commit, verdict), numbers in groups.items()
    ]
    found.sort(key=lambda each: each.commit.authored if each.commit else float("inf"))
    return FileHistory(Counter(line.verdict.kind for line in lines), found)
