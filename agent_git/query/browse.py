"""The files that a report shows, with a verdict for each line."""

import os
from collections import Counter
from collections.abc import Mapping
from itertools import chain, repeat
from typing import NamedTuple

from agent_git.authorship import Authorship
from agent_git.git.repo import GitRepo
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project
from agent_git.query.tree import tree_counts
from agent_git.text.lines import split_lines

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


def _blobs(repo: GitRepo, commit: str) -> dict[str, tuple[str, int]]:
    """Map each file to its blob and its size."""
    found = {}
    listed = repo.run("ls-tree", "-rlz", "--full-tree", commit, check=not repo.is_partial)
    for entry in listed.split(b"\0")[:-1]:
        about, _, path = entry.partition(b"\t")
        _, _, blob, size = about.split()
        if size.isdigit():
            found[os.fsdecode(path)] = blob.decode(), int(size)
    return found


def listing(
    project: Project, tip: str, added: Mapping[str, Counter[Verdict]], part: float, with_text: bool
) -> Listing:
    """Fill this `part` of the limits, starting with the files that agents `added` most to."""
    tree = {path: Counter(dict(rows)) for path, rows in tree_counts(project, tip).items()}
    paths = sorted(tree, key=lambda p: (-_by_agents(added.get(p, {})), -_by_agents(tree[p]), p))
    paths = paths[: int(MAX_FILES * part)]
    room, texts = MAX_BYTES * part, {}
    blobs = _blobs(project.repo, tip) if with_text else {}
    for path in filter(blobs.__contains__, paths):
        blob, size = blobs[path]
        if size <= min(room, MAX_FILE_BYTES):
            room -= size
            texts[path] = split_lines(project.repo.blob(blob))
    node, authorship = project.graph.find(tip), Authorship(project)
    origins = {path: project.ledger.origins(node, path) for path in texts}
    authorship.prepare(origin for lines in origins.values() for origin in lines)
    files = []
    for path in paths:
        text = texts.get(path, [])
        # Lines past the last origin are older than the history that we follow.
        verdicts = chain(map(authorship.verdict, origins.get(path, ())), repeat(UNKNOWN))
        files.append(File(path, tree[path], list(zip(text, verdicts, strict=False))))
    return Listing(files, len(tree))
