"""The files that a report shows, with a verdict for each line."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from agent_git.git.diff import split_lines
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Authorship, Project
from agent_git.query.tree import makeup

MAX_FILES = 2000
MAX_FILE_BYTES = 500_000
MAX_BYTES = 3_000_000


class File(NamedTuple):
    path: str
    counts: Counter[Verdict]
    lines: list[tuple[bytes, Verdict]]  # empty if there was no room for them


class Listing(NamedTuple):
    files: list[File]  # most wanted first
    total: int


def _by_agents(counts: Mapping[Verdict, int]) -> int:
    return sum(count for verdict, count in counts.items() if verdict.by_agent)


def listing(
    project: Project, tip: str, added: Mapping[str, Counter[Verdict]], part: float, code: bool
) -> Listing:
    """Fill this `part` of the limits, starting with the files that agents `added` most to."""
    tree = {path: Counter(dict(rows)) for path, rows in makeup(project, tip).items()}
    paths = sorted(tree, key=lambda p: (-_by_agents(added.get(p, {})), -_by_agents(tree[p]), p))
    paths = paths[: int(MAX_FILES * part)]
    room, texts = MAX_BYTES * part, {}
    for path in paths if code else ():
        # A line takes a byte at least, which saves reading most files that would not fit.
        if tree[path].total() <= min(room, MAX_FILE_BYTES):
            content = project.repo.blob(f"{tip}:{path}")
            if len(content) <= min(room, MAX_FILE_BYTES):
                room -= len(content)
                texts[path] = split_lines(content)
    node, authorship = project.graph.find(tip), Authorship(project)
    origins = {path: project.ledger.origins(node, path) for path in texts}
    authorship.prepare(origin for lines in origins.values() for origin in lines)
    files = []
    for path in paths:
        text = texts.get(path, [])
        verdicts = [*map(authorship.verdict, origins.get(path, ())), *[UNKNOWN] * len(text)]
        files.append(File(path, tree[path], list(zip(text, verdicts, strict=False))))
    return Listing(files, len(tree))
