"""Who wrote the lines that a commit's tree holds, file by file."""

import os
from collections import Counter
from collections.abc import Iterator

from agent_git.git.paths import left_out
from agent_git.git.repo import GitRepo
from agent_git.model import UNKNOWN, Verdict
from agent_git.progress import track
from agent_git.project import Authorship, Project
from agent_git.text.lines import split_lines

Makeup = dict[str, list[tuple[Verdict, int]]]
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


def _measure(project: Project, commit: str) -> Makeup:
    node, files, found = project.graph.find(commit), list(_lengths(project.repo, commit)), Makeup()
    for start in track(range(0, len(files), _BATCH), "Reading the tree"):
        batch, authorship = files[start : start + _BATCH], Authorship(project)
        tracked = [project.ledger.origins(node, path)[:length] for path, length in batch]
        authorship.prepare(origin for origins in tracked for origin in origins)
        for (path, length), origins in zip(batch, tracked, strict=True):
            counts = Counter(map(authorship.verdict, origins))
            counts[UNKNOWN] += length - len(origins)
            found[path] = [(verdict, count) for verdict, count in counts.items() if count]
    return found


def makeup(project: Project, commit: str) -> Makeup:
    """Count each text file's lines by verdict, less left-out paths. Catch up with `commit` first.

    The latest answer is kept until the commit, a note or the reach of the ledger changes.
    """
    index = project.index
    drafts = index.execute("SELECT COUNT(*), TOTAL(LENGTH(note)) FROM drafts").fetchone()
    key = commit, index.get("followed"), drafts, index.get("floor"), index.get("shallow")
    kept_key, kept = index.get("tree", (None, None))
    if kept_key == key:
        verdicts = [Verdict._make(verdict) for verdict in kept[0]]
        files = {path: [(verdicts[v], n) for v, n in rows] for path, rows in kept[1].items()}
    else:
        files, numbers = _measure(project, commit), dict[tuple[object, ...], int]()
        numbered = {
            path: [(numbers.setdefault(tuple(v), len(numbers)), n) for v, n in rows]
            for path, rows in files.items()
        }
        if not project.lacks_objects:
            with index.writing():
                index.put("tree", (key, (list(numbers), numbered)))
    ignored = left_out(project.repo, files)
    return {path: rows for path, rows in files.items() if path not in ignored}
