"""Who wrote the lines that a commit's tree holds, file by file."""

import os
from collections import Counter
from collections.abc import Iterator

from agent_git.authorship import Authorship
from agent_git.git.paths import left_out
from agent_git.git.repo import GitRepo
from agent_git.model import UNKNOWN, Verdict
from agent_git.project import Project
from agent_git.text.lines import split_lines

TreeCounts = dict[str, list[tuple[Verdict, int]]]
_BATCH = 2000  # files whose origins and notes are held in memory together


def _lengths_at_hand(repo: GitRepo, commit: str) -> Iterator[tuple[str, int]]:
    """Measure those files that a partial clone has, where git would stop at the first it lacks."""
    for entry in repo.run("ls-tree", "-rz", "--full-tree", commit, check=False).split(b"\0")[:-1]:
        about, _, path = entry.partition(b"\t")
        _, kind, name = about.decode().split()
        content = repo.blob(name) if kind == "blob" else b""
        if content and b"\0" not in content:
            yield os.fsdecode(path), len(split_lines(content))


def _is_at_hand(repo: GitRepo, commit: str) -> bool:
    if not repo.is_partial:
        return True
    from agent_git.git import partial

    if repo.may_fetch:
        return partial.complete(repo, ["--no-walk", commit])
    return not partial.missing_from(repo, ["--no-walk", commit])


def _lengths(repo: GitRepo, commit: str) -> Iterator[tuple[str, int]]:
    """Yield each text file and its number of lines."""
    if not _is_at_hand(repo, commit):
        repo.has_missed_objects = True
        yield from _lengths_at_hand(repo, commit)
        return
    empty = repo.lines("hash-object", "-t", "tree", "--stdin")[0]
    listed = repo.run("diff-tree", "-r", "-z", "--numstat", "--ignore-submodules", empty, commit)
    for row in listed.split(b"\0")[:-1]:
        length, _, path = row.split(b"\t", 2)
        if length not in (b"-", b"0"):
            yield os.fsdecode(path), int(length)


def _measure(project: Project, commit: str) -> TreeCounts:
    node = project.graph.find(commit)
    files = list(_lengths(project.repo, commit))
    found = TreeCounts()
    for start in project.listener.track(range(0, len(files), _BATCH), "Reading the tree"):
        batch, authorship = files[start : start + _BATCH], Authorship(project)
        tracked = [project.ledger.origins(node, path)[:length] for path, length in batch]
        authorship.prepare(origin for origins in tracked for origin in origins)
        for (path, length), origins in zip(batch, tracked, strict=True):
            counts = Counter(map(authorship.verdict, origins))
            counts[UNKNOWN] += length - len(origins)
            found[path] = [(verdict, count) for verdict, count in counts.items() if count]
    return found


def _kept_or_measured(project: Project, commit: str) -> TreeCounts:
    """The latest answer is kept until the commit, a note or the reach of the ledger changes."""
    index, state = project.index, project.index.state
    stamp = commit, state.seen_notes, index.drafts.stamp(), state.floor, state.shallow
    kept_stamp, kept = state.tree_counts or (None, None)
    # Each verdict is stored once, and files name it by its number.
    if kept and kept_stamp == stamp:
        plain_verdicts, numbered = kept
        verdicts = [Verdict._make(each) for each in plain_verdicts]
        return {path: [(verdicts[v], n) for v, n in rows] for path, rows in numbered.items()}
    files = _measure(project, commit)
    if not project.lacks_objects:
        verdicts = list({verdict for rows in files.values() for verdict, _ in rows})
        numbers = {verdict: number for number, verdict in enumerate(verdicts)}
        numbered = {path: [(numbers[v], n) for v, n in rows] for path, rows in files.items()}
        state.tree_counts = stamp, (list(map(tuple, verdicts)), numbered)
    return files


def tree_counts(project: Project, commit: str) -> TreeCounts:
    """Count each text file's lines by verdict, less left-out paths. Sync with `commit` first."""
    files = _kept_or_measured(project, commit)
    ignored = left_out(project.repo, files)
    return {path: rows for path, rows in files.items() if path not in ignored}
