"""Finds out how each commit was made, and so which evidence can bear on it."""

from collections.abc import Collection, Sequence
from functools import cached_property

from agent_git.agents.bots import bot
from agent_git.findings import Span
from agent_git.git import notes as git_notes
from agent_git.model import Struct
from agent_git.project import Project
from agent_git.record import from_notes
from agent_git.record.commit_to_examine import Circumstances
from agent_git.record.queue import peer_refs
from agent_git.store.nodes import Node


class Request(Struct):
    """A backfill: commits to note whatever is found, beyond those that are queued."""

    commits: Collection[str] = ()
    all_authors: bool = False
    sources: Sequence[Node] = ()  # commits that these replace


class Inquiry:
    """Call `prepare` with some commits, and then `circumstances` for each of them."""

    def __init__(self, project: Project, request: Request, just_made: Collection[str]) -> None:
        self._project, self._request, self._just_made = project, request, just_made
        self._peer_spans: dict[str, dict[str, list[Span]]] = {}
        self._own_emails = project.own_emails
        self._has_sidecars = project.index.sidecars.any()

    def prepare(self, nodes: Sequence[Node]) -> None:
        """Read these commits' notes, ours and other tools', with one process for each ref."""
        project, commits = self._project, [node.commit for node in nodes]
        project.notes.load(commits)
        self._peer_spans = {}
        for ref, usual_name in peer_refs(project).items():
            from agent_git.formats import peer_notes

            for commit, content in git_notes.read(project.repo, [ref], commits):
                for path, spans in peer_notes.claims(usual_name, content).items():
                    self._peer_spans.setdefault(commit, {}).setdefault(path, []).extend(spans)

    @cached_property
    def _sources_by_commit(self) -> dict[int, list[Node]]:
        from agent_git.record.pairing import pair

        nodes = filter(None, map(self._project.graph.find, self._request.commits))
        return pair(self._project, sorted(nodes, key=lambda node: node.id), self._request.sources)

    def _replaced(self, node: Node) -> list[Node]:
        project = self._project
        names = [
            *project.index.journal.replaced_by(node.commit),
            *project.notes[node.commit].copied_from,
        ]
        found = [old for name in names if name.isalnum() and (old := project.graph.find(name))]
        found = found or from_notes.earlier_copies(project, node)[-1:]
        if self._request.sources:
            found += self._sources_by_commit.get(node.id, ())
        return [old for old in dict.fromkeys(found) if not project.graph.reaches(node, old)]

    def circumstances(self, node: Node) -> Circumstances | None:
        """Return None if no evidence can bear on a commit."""
        project, request = self._project, self._request
        made, is_asked = project.index.journal.made(node.commit), node.commit in request.commits
        is_own = (
            bool(made)
            or node.email.lower() in self._own_emails
            or (is_asked and request.all_authors)
        )
        # A host may put its own address on the user's squashed commit.
        uses_similar = is_own or node.author == project.repo.setting("user.name")
        replaces = self._replaced(node)
        # Someone else's note was written with more evidence than we have.
        if not is_own and project.notes[node.commit] and not (is_asked and request.sources):
            replaces, uses_similar = [], False
        peer_spans = self._peer_spans.get(node.commit)
        has_other_evidence = peer_spans or self._has_sidecars or bot(node.author, node.email)
        if not (uses_similar or replaces or has_other_evidence):
            return None
        is_authored_here = bool(made and made.is_authored)
        return Circumstances(
            uses_logs=is_own,
            uses_similar=uses_similar,
            is_watched=is_authored_here or bool(made and replaces),
            is_newly_watched=node.commit in self._just_made,
            is_authored_here=is_authored_here,
            root=made.root if made and is_authored_here and not replaces else None,
            time=made.time if made else None,
            replaces=replaces,
            peer_spans=peer_spans,
        )

    def needs_note(self, node: Node, circumstances: Circumstances) -> bool:
        """Say whether a commit gets a note even if nothing is found in it."""
        is_asked = node.commit in self._request.commits and circumstances.uses_logs
        return is_asked or self._project.index.journal.made(node.commit) is not None
