"""A person's correction, written on the commits where the lines began."""

from collections.abc import Iterable

from agent_git.model import UserError, Verdict
from agent_git.notes import writer
from agent_git.project import Project
from agent_git.record.agenda import forget_totals


def correct(project: Project, places: Iterable[tuple[str, str, int, Verdict]]) -> None:
    """Set the verdict of each (commit, path, line)."""
    by_commit: dict[str, dict[str, dict[int, Verdict]]] = {}
    for name, path, line, verdict in places:
        by_commit.setdefault(name, {}).setdefault(path, {})[line] = writer.public(verdict)
    with project.index.writing():
        for name, lines in by_commit.items():
            commit, note = project.repo.resolve(name), project.notes[name]
            if name in project.repo.shallow:
                raise UserError("these lines are older than this shallow clone; deepen it first")
            earlier = [record for record in note.records if record.correction]
            kept: dict[str, dict[int, Verdict]] = {}
            for path in {path for record in earlier for path in record.files}:
                noted = note.lines(path, project.repo.blob(f"{name}:{path}").count(b"\n") + 1)
                kept[path] = {n: v for n, v in enumerate(noted) if v and v.corrected}
            merged = {path: kept.get(path, {}) | lines.get(path, {}) for path in kept | lines}
            if merged != kept:
                supersedes = [record.id for record in earlier]
                body = writer.record(
                    name, commit.committed, merged, supersedes=supersedes, correction=True
                )
                project.notes.add(name, writer.serialise(body))
        project.notes.save()
        forget_totals(project, by_commit)
