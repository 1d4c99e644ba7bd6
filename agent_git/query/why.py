"""The edit that wrote a line, and the prompt that led to it."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.attribution.evidence import Step
from agent_git.files import read_working_file
from agent_git.git.repo import Commit
from agent_git.model import Message
from agent_git.project import Project
from agent_git.query.blame import Line
from agent_git.query.transcripts import Transcripts
from agent_git.store.database import unpack
from agent_git.text.align import align
from agent_git.text.keys import SHORT, keys
from agent_git.text.lines import split_lines
from agent_git.text.similarity import similarity

_SIMILAR = 0.5
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)


class Written(NamedTuple):
    call: str
    time: float
    path: str


class Reason(NamedTuple):
    line: Line
    origin: Commit | None  # where the line began, which a move or a reformat does not change
    has_log: bool = False
    edit: Written | None = None
    prompt: Message | None = None


def _likeness(written: bytes, key: bytes, at_edge: bool, altered: bool) -> float:
    if written == key:
        return 1
    short, long = sorted((written, key), key=len)
    if short and short in long and (at_edge or len(short) >= SHORT):
        return _SIMILAR  # a part of the line was replaced, or a formatter wrapped it
    return similarity(written, key) if altered else 0


def _fits(step: Step, file: Sequence[bytes], at: int, altered: bool) -> Iterator[tuple[float, ...]]:
    """Score each line that a step added as the source of `file[at]`. Neighbours part twins."""
    after = keys(split_lines(step.after))
    kept = {n for run in align(keys(split_lines(step.before)), after) for _, n in run.pairs()}
    partial = step.style in ("fragment", "everywhere")
    for n, written in enumerate(after):
        at_edge = partial and n in (0, len(after) - 1)
        likeness = 0 if n in kept else _likeness(written, file[at], at_edge, altered)
        if likeness >= _SIMILAR:
            near = [d for d in _NEIGHBOURS if 0 <= n + d < len(after) and 0 <= at + d < len(file)]
            agree = [after[n + d] == file[at + d] for d in near]
            adjacent = [same for d, same in zip(near, agree, strict=True) if abs(d) == 1]
            yield likeness, -adjacent.count(False), step.style != "overwrite", sum(agree)


def _edit(project: Project, line: Line, path: str, origin: Commit | None) -> Written | None:
    if line.began:
        commit, path, at = line.began
        content = project.repo.blob(f"{commit}:{path}")
    else:
        at, content = line.blamed.line, read_working_file(project.repo.top or "", path)
    file, verdict = keys(split_lines(content)), line.verdict
    node = project.graph.find(origin.id) if origin else None
    query = (
        "SELECT call, time, path, model, body, EXISTS (SELECT 1 FROM spends"
        " WHERE evidence = 'edit ' || edits.id AND node = ? AND used)"
        " FROM edits WHERE agent = ? AND conversation = ? AND time < ?"
    )
    until = origin.committed + 1 if origin else float("inf")
    values = node and node.id, verdict.agent, verdict.conversation, until
    ranked, spent = [], []
    for call, time, name, model, body, used in project.index.execute(query, values):
        edit = Written(call, time, os.fsdecode(name))
        spent += [edit] if used and edit.path == path else []
        if body and at < len(file) and (used or edit.path == path):
            for step in map(Step._make, unpack(body)[0]):
                # A later overwrite merely repeats the line; a later edit wrote it afresh.
                order = -time if step.style == "overwrite" else time
                for likeness, *fit in _fits(step, file, at, verdict.kind == "mixed"):
                    rank = used, edit.path == path, likeness, model == verdict.model, fit, order
                    ranked.append((rank, edit))
    if ranked:
        return max(ranked)[1]
    return spent[0] if len(spent) == 1 else None  # the line was changed beyond recognition


def why(project: Project, line: Line, path: str) -> Reason:
    origin = project.repo.commit(line.began[0]) if line.began else None
    agent, conversation = line.verdict.agent, line.verdict.conversation
    if not agent or not conversation:
        return Reason(line, origin)
    transcripts, key = Transcripts(project.index), (agent, conversation)
    if edit := _edit(project, line, path, origin):
        prompt = transcripts.prompt(key, edit.call, edit.time)
    else:
        prompt = transcripts.only_prompt(key, origin.committed + 1 if origin else float("inf"))
    return Reason(line, origin, key in transcripts.logs, edit, prompt)
