"""Examines the pending commits, parents first, and stores their notes."""

from collections.abc import Collection, Container, Sequence
from functools import cached_property
from typing import NamedTuple

from agent_git.agents.bots import bot
from agent_git.git import notes as git_notes
from agent_git.lineage.graph import Node
from agent_git.model import UNKNOWN, Span
from agent_git.progress import track
from agent_git.project import Project
from agent_git.record import from_notes
from agent_git.record.examine import Brief, attribute, records
from agent_git.record.queue import forget_totals, peer_refs, reopen
from agent_git.record.subject import Subject

_BATCH = 2000  # commits whose notes are held in memory and written together
# What an edit gave to a commit cannot be found out again once its text is gone.
_FORGET_SPENDS = """
DELETE FROM spends WHERE node = ? AND NOT EXISTS (
    SELECT 1 FROM edits WHERE id = CAST(substr(evidence, 6) AS INTEGER) AND body IS NULL
    AND evidence GLOB 'edit *'
)
"""


class Request(NamedTuple):
    """A backfill: commits to note whatever is found, beyond those that are pending."""

    commits: Collection[str] = ()
    all_authors: bool = False
    sources: Sequence[Node] = ()  # commits that these replace


class Tally:
    def __init__(self) -> None:
        self.examined = 0
        self.written: list[Node] = []


class Recorder:
    def __init__(self, project: Project, request: Request, just_made: Collection[str]) -> None:
        self._project, self._request, self._just_made = project, request, just_made
        self._peers: dict[str, dict[str, list[Span]]] = {}

    @cached_property
    def _identity(self) -> tuple[set[str], str | None]:
        return self._project.own_emails, self._project.repo.setting("user.name")

    @cached_property
    def _has_traces(self) -> bool:
        return bool(self._project.index.column("SELECT 1 FROM traces LIMIT 1"))

    @cached_property
    def _paired(self) -> dict[int, list[Node]]:
        from agent_git.record.pairing import pair

        found = map(self._project.graph.find, self._request.commits)
        nodes = sorted((node for node in found if node), key=lambda node: node.id)
        return pair(self._project, nodes, self._request.sources)

    def _replaced(self, node: Node) -> list[Node]:
        project = self._project
        names = project.index.column("SELECT old FROM replaced WHERE commit_id = ?", node.commit)
        names += project.notes[node.commit].copied_from
        found = [old for name in names if name.isalnum() and (old := project.graph.find(name))]
        found = found or from_notes.copies(project, node)[-1:]
        if self._request.sources:
            found += self._paired.get(node.id, ())
        return [old for old in dict.fromkeys(found) if not project.graph.reaches(node, old)]

    def _brief(self, node: Node) -> tuple[Brief, bool] | None:
        """Say how to examine a commit, and whether to note it even if nothing is found."""
        project, request = self._project, self._request
        query = "SELECT authored, root, time FROM made WHERE commit_id = ?"
        made = project.index.execute(query, (node.commit,)).fetchone()
        asked = node.commit in request.commits
        own = (
            bool(made) or node.email.lower() in self._identity[0] or (asked and request.all_authors)
        )
        # A host may put its own address on the user's squashed commit.
        similar = own or node.author == self._identity[1]
        replaces = self._replaced(node)
        if not made and not own and project.notes[node.commit] and not (asked and request.sources):
            replaces, similar = [], False
        peers = self._peers.get(node.commit)
        if not (similar or replaces or peers or self._has_traces or bot(node.author, node.email)):
            return None
        brief = Brief(
            logs=own,
            similar=similar,
            watched=bool(made and (made[0] or replaces)),
            amended=bool(made and made[0]),
            first_watch=node.commit in self._just_made,
            root=made[1] if made and made[0] and not replaces else None,
            moment=made and made[2],
            replaces=replaces,
            peers=peers,
        )
        return brief, bool(made) or (asked and own)

    def _read_peers(self, nodes: Sequence[Node]) -> None:
        self._peers = {}
        for ref, name in peer_refs(self._project).items():
            from agent_git.formats import peer_notes

            for commit, content in git_notes.read(
                self._project.repo, [ref], (n.commit for n in nodes)
            ):
                for path, spans in peer_notes.claims(name, content).items():
                    self._peers.setdefault(commit, {}).setdefault(path, []).extend(spans)

    def _examine(self, node: Node, tally: Tally) -> None:
        project, plan = self._project, self._brief(node)
        if not plan:
            return
        subject, note = (
            Subject(project, node, project.ledger.versions(node)),
            project.notes[node.commit],
        )
        outcome = attribute(subject, plan[0], note)
        project.index.execute(_FORGET_SPENDS, (node.id,))
        rows = ((name, node.id, *spend) for name, spend in subject.spends.items())
        project.index.executemany("INSERT OR REPLACE INTO spends VALUES (?, ?, ?, ?)", rows)
        verdicts = (v for path in outcome.lines for v in outcome.verdicts(path).values())
        if plan[1] or outcome.removed or any(verdict != UNKNOWN for verdict in verdicts):
            tally.examined += 1
            if written := records(subject, outcome, note):
                if note and node.commit not in self._request.commits:
                    project.index.put("revised", True)  # a remote may have the earlier note
                project.notes.add(node.commit, written)
                tally.written.append(node)

    def run(self, only: Container[str] | None) -> Tally:
        """Given `only`, all other commits get drafts instead of notes."""
        project, tally = self._project, Tally()
        for commit in self._request.commits:
            reopen(project, "commit_id = ?", commit)
        pending = "id IN (SELECT node FROM pending EXCEPT SELECT node FROM gaps) ORDER BY id"
        nodes = self._in_order(project.graph.where(pending))
        for at, node in enumerate(track(nodes, "Attributing commits")):
            if at % _BATCH == 0:
                if at:
                    project.notes.save(only)
                    project.notes.forget()
                project.notes.load(node.commit for node in nodes[at : at + _BATCH])
                self._read_peers(nodes[at : at + _BATCH])
            self._examine(node, tally)
        project.notes.save(only)
        project.index.execute("DELETE FROM pending")
        forget_totals(project, [node.commit for node in tally.written])
        return tally

    def _in_order(self, nodes: list[Node]) -> list[Node]:
        """Oldest first, but after its parents and the commits that it replaces."""
        rank: dict[int, int] = {}
        for node in nodes:
            parents = (rank.get(parent, 0) for parent in (node.parent, *node.merge) if parent)
            rank[node.id] = max([node.committed, *parents])
        made = "SELECT rowid FROM made WHERE commit_id = ?"
        # Within one second, the order in which commits were made here decides.
        turn: dict[int, int] = {}
        for node in nodes:
            parents = (turn.get(parent, 0) for parent in (node.parent, *node.merge) if parent)
            turn[node.id] = max([0, *parents, *self._project.index.column(made, node.commit)])
        return sorted(nodes, key=lambda node: (rank[node.id], turn[node.id], node.id))
