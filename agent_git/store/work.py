"""What examining commits has done and has still to do, and sums that follow from its notes."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from agent_git.model import Struct, Verdict
from agent_git.store.database import Tables, pack, unpack

SCHEMA = """
CREATE TABLE queue (node INTEGER PRIMARY KEY);
CREATE TABLE spends (evidence, node, remaining, used, PRIMARY KEY (evidence, node)) WITHOUT ROWID;
CREATE INDEX spends_by_node ON spends (node);
CREATE TABLE drafts (commit_id TEXT PRIMARY KEY, note);
CREATE TABLE counts (node INTEGER PRIMARY KEY, counts);
CREATE TABLE totals (node INTEGER PRIMARY KEY, retained, checked);
"""
LineCounts = list[tuple[str, Verdict, int]]  # a path, a verdict, and how many new lines have it


class Spend(Struct):
    """What one commit did with one piece of evidence."""

    remaining: Counter[int]  # checksums of the lines that later commits may still claim
    used: bool  # the commit holds some of it; otherwise it only shows lines to be gone


class Queue(Tables):
    """The commits to examine. A base is never one, since it has no lines of its own."""

    def _add_where(self, condition: str, rows: Iterable[tuple[object]]) -> None:
        statement = f"INSERT OR IGNORE INTO queue SELECT id FROM nodes WHERE {condition}"
        self._db.executemany(f"{statement} AND NOT is_base", rows)

    def add_nodes(self, nodes: Iterable[int]) -> None:
        self._add_where("id = ?", zip(nodes))

    def add_commits(self, commits: Iterable[str]) -> None:
        self._add_where("commit_id = ?", zip(commits))

    def add_later_than(self, time: float) -> None:
        self._add_where("committed > ?", [(time,)])

    def any(self) -> bool:
        return self._db.has("SELECT 1 FROM queue")

    def clear(self) -> None:
        self._db.change("DELETE FROM queue")


class Spends(Tables):
    def replace(self, node: int, spends: Mapping[str, Spend]) -> None:
        """Set what a commit has spent. That cannot be found out again for an edit with no text."""
        self._db.change(
            "DELETE FROM spends WHERE node = ? AND NOT (evidence GLOB 'edit *' AND EXISTS ("
            "SELECT 1 FROM edits WHERE id = CAST(substr(evidence, 6) AS INTEGER)"
            " AND text IS NULL))",
            node,
        )
        rows = (
            (evidence, node, pack(dict(spend.remaining)) if spend.remaining else b"", spend.used)
            for evidence, spend in spends.items()
        )
        self._db.executemany("INSERT OR REPLACE INTO spends VALUES (?, ?, ?, ?)", rows)

    def all_uses(self) -> dict[str, dict[int, bool]]:
        """For each piece of evidence, map the commits that spent it to whether they hold any."""
        uses: dict[str, dict[int, bool]] = {}
        for evidence, node, used in self._db.execute(
            "SELECT evidence, node, used FROM spends ORDER BY node"
        ):
            uses.setdefault(evidence, {})[node] = bool(used)
        return uses

    def of(self, evidence: str) -> dict[int, Spend]:
        """Map each commit that has spent some of a piece of evidence to how, parents first."""
        query = "SELECT node, remaining, used FROM spends WHERE evidence = ? ORDER BY node"
        return {
            node: Spend(
                remaining=Counter(unpack(remaining)) if remaining else Counter(), used=bool(used)
            )
            for node, remaining, used in self._db.execute(query, (evidence,))
        }


class Drafts(Tables):
    """Records that would be notes, in a repository where we may not write any."""

    def any(self) -> bool:
        return self._db.has("SELECT 1 FROM drafts")

    def get(self, commit: str) -> bytes:
        return bytes(self._db.value("SELECT note FROM drafts WHERE commit_id = ?", commit) or b"")

    def put(self, commit: str, note: bytes) -> None:
        self._db.change("INSERT OR REPLACE INTO drafts VALUES (?, ?)", commit, note)

    def take_all(self) -> dict[str, bytes]:
        drafts = dict(self._db.execute("SELECT * FROM drafts"))
        self._db.change("DELETE FROM drafts")
        return drafts

    def stamp(self) -> tuple[int, float]:
        """Return a value that changes whenever a draft does, since drafts only grow."""
        count, size = self._db.row("SELECT COUNT(*), TOTAL(LENGTH(note)) FROM drafts")
        return count, size


class Sums(Tables):
    """Each commit's counts of new lines and retention totals, which hold until a note changes."""

    def counts(self, nodes: Collection[int]) -> dict[int, tuple[bool, LineCounts]]:
        """For those commits that have been counted: whether each has a note, and its counts."""
        found = {}
        query = f"SELECT * FROM counts WHERE node IN ({','.join(map(str, nodes))})"
        for node, packed in self._db.execute(query):
            is_noted, rows = unpack(packed)
            found[node] = is_noted, [(path, Verdict._make(v), count) for path, v, count in rows]
        return found

    def put_counts(self, node: int, is_noted: bool, counts: LineCounts) -> None:
        rows = [(path, tuple(verdict), count) for path, verdict, count in counts]
        self._db.change("INSERT OR REPLACE INTO counts VALUES (?, ?)", node, pack((is_noted, rows)))

    def totals(self, node: int | None) -> tuple[int, int]:
        """Return how many agents' lines a commit retains, and of how many."""
        return self._db.row("SELECT retained, checked FROM totals WHERE node = ?", node) or (0, 0)

    def put_totals(self, node: int, retained: int, checked: int) -> None:
        self._db.change("INSERT INTO totals VALUES (?, ?, ?)", node, retained, checked)

    def first_without_totals(self) -> int:
        return int(self._db.value("SELECT IFNULL(MAX(node), 0) + 1 FROM totals"))

    def forget(self, nodes: Collection[int]) -> None:
        """A changed note makes its commit's counts stale, and every later commit's totals."""
        if nodes:
            self._db.change("DELETE FROM totals WHERE node >= ?", min(nodes))
            self._db.executemany("DELETE FROM counts WHERE node = ?", zip(nodes))

    def forget_totals(self) -> None:
        self._db.change("DELETE FROM totals")

    def forget_all(self) -> None:
        self.forget_totals()
        self._db.change("DELETE FROM counts")
