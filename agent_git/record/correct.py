"""A person's correction, written on the commits where the lines began."""

from collections.abc import Mapping

from agent_git.authorship import Place
from agent_git.model import UserError, Verdict
from agent_git.notes import writer
from agent_git.project import Project
from agent_git.record.queue import forget_sums

# For each path and line, its new verdict; None takes the line's correction back.
Changes = Mapping[str, Mapping[int, Verdict | None]]


def correction_record(project: Project, name: str, changes: Changes) -> bytes:
    """Return one record with all of a commit's corrections; empty if nothing would change."""
    commit, note = project.repo.resolve(name), project.notes[name]
    earlier = [record for record in note.records if record.correction]
    paths = {path for record in earlier for path in (*record.files, *record.undone)}
    lines: dict[str, dict[int, Verdict]] = {}
    undone: dict[str, set[int]] = {}
    for path in paths:
        length = project.repo.blob(f"{name}:{path}").count(b"\n") + 1
        noted = enumerate(note.lines(path, length))
        lines[path] = {line: verdict for line, verdict in noted if verdict and verdict.corrected}
        undone[path] = note.undone(path, length)
    is_changed = False
    for path, verdicts in changes.items():
        corrected, taken_back = lines.setdefault(path, {}), undone.setdefault(path, set())
        for line, verdict in verdicts.items():
            if verdict == corrected.get(line):
                continue
            is_changed = True
            if verdict:
                corrected[line] = verdict
                taken_back.discard(line)
            else:
                del corrected[line]
                taken_back.add(line)
    if not is_changed:
        return b""
    body = writer.record(
        name,
        commit.committed,
        lines,
        supersedes=[record.id for record in earlier],
        correction=True,
        undone={path: taken_back for path, taken_back in undone.items() if taken_back},
    )
    return writer.serialise(body)


def correct(project: Project, verdicts: Mapping[Place, Verdict | None]) -> None:
    """Set the verdict of the lines that began in these places. Sync afterwards."""
    by_commit: dict[str, dict[str, dict[int, Verdict | None]]] = {}
    for (name, path, line), verdict in verdicts.items():
        changes = by_commit.setdefault(name, {}).setdefault(path, {})
        changes[line] = writer.public(verdict) if verdict else None
    with project.index.writing():
        for name, changes_by_path in by_commit.items():
            if record := correction_record(project, name, changes_by_path):
                if name in project.repo.shallow:
                    raise UserError("these lines are older than this shallow clone; deepen it")
                project.notes.add(name, record)
                # The note may lack a verdict beneath a correction that is taken back.
                if any(None in changes.values() for changes in changes_by_path.values()):
                    project.index.queue.add_commits([name])
        project.notes.save()
        forget_sums(project, by_commit)
