"""How many new lines each commit has, by path and verdict. Every total is a sum of these."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.git.paths import left_out
from agent_git.lineage.graph import Node
from agent_git.model import UNKNOWN, Verdict
from agent_git.progress import track
from agent_git.project import Project
from agent_git.store.database import pack, unpack

_BATCH = 2000


class Counted(NamedTuple):
    node: Node
    noted: bool
    lines: list[tuple[str, Verdict, int]]  # path, verdict, count; left-out paths are dropped


def _count(project: Project, node: Node) -> bytes:
    note, rows = project.notes[node.commit], list[tuple[str, tuple[object, ...], int]]()
    for version in project.ledger.where("node = ? AND new_count", node.id):
        counts = Counter[Verdict | None]({None: 0 if note else version.new_count})
        if note:
            new = version.detail.new
            verdicts = note.lines(version.path, new[-1][1])
            for start, end in new:
                counts.update(verdicts[start:end])
        rows += ((version.path, tuple(v or UNKNOWN), n) for v, n in counts.items() if n)
    return pack((bool(note), rows))


def counted(project: Project, commits: Sequence[str]) -> Iterator[Counted]:
    """Count the commits that the ledger covers. A shallow clone's boundary is never one."""
    for start in track(range(0, len(commits), _BATCH), "Counting lines"):
        batch = commits[start : start + _BATCH]
        among = f"commit_id IN ({','.join('?' * len(batch))}) AND NOT base"
        nodes = {node.commit: node for node in project.graph.where(among, *batch)}
        ids = ",".join(str(node.id) for node in nodes.values())
        packed = dict(project.index.execute(f"SELECT * FROM counts WHERE node IN ({ids})"))
        if missing := [node for node in nodes.values() if node.id not in packed]:
            with project.index.writing():
                project.notes.load(node.commit for node in missing)
                packed |= {node.id: _count(project, node) for node in missing}
                rows = ((node.id, packed[node.id]) for node in missing)
                project.index.executemany("INSERT OR REPLACE INTO counts VALUES (?, ?)", rows)
        found = [(nodes[c], unpack(packed[nodes[c].id])) for c in batch if c in nodes]
        ignored = left_out(project.repo, (row[0] for _, (_, lines) in found for row in lines))
        for node, (noted, lines) in found:
            kept = [(path, Verdict._make(v), n) for path, v, n in lines if path not in ignored]
            yield Counted(node, noted, kept)
