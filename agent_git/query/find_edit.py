"""Finds which of a conversation's edits wrote a line, since a note names only the conversation."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_git.findings import Replacement
from agent_git.model import Verdict
from agent_git.store.edits import StoredEdit
from agent_git.store.index import Index
from agent_git.store.nodes import Node
from agent_git.text.align import align
from agent_git.text.keys import SHORT, text_keys
from agent_git.text.similarity import similarity

_SIMILAR = 0.5
_NEIGHBOURS = (-3, -2, -1, 1, 2, 3)


class SoughtLine(NamedTuple):
    """A line in the place where it began."""

    path: str
    file: Sequence[bytes]  # the keys of all the file's lines
    number: int  # from 0
    verdict: Verdict
    node: Node | None  # the commit, if it has one


class _Fit(NamedTuple):
    """How well a written line fits the sought one. Earlier fields weigh more."""

    is_spent_by_commit: bool
    is_same_path: bool
    likeness: float
    is_same_model: bool
    adjacent_agreement: int  # less one for each of the two lines beside it that differs
    is_targeted: bool  # an overwrite may merely repeat the line
    neighbours_agreeing: int
    order: float


def _likeness(written: bytes, key: bytes, may_be_part: bool, is_altered: bool) -> float:
    if written == key:
        return 1
    short, long = sorted((written, key), key=len)
    if short and short in long and (may_be_part or len(short) >= SHORT):
        return _SIMILAR  # a part of the line was replaced, or a formatter wrapped it
    return similarity(written, key) if is_altered else 0


def _fits(
    edit: StoredEdit, replacement: Replacement, line: SoughtLine, is_spent: bool
) -> Iterator[_Fit]:
    """Score each line that a replacement added. Neighbours tell identical lines apart."""
    after, file, at = text_keys(replacement.after), line.file, line.number
    kept = {n for run in align(text_keys(replacement.before), after) for _, n in run.pairs()}
    is_fragment = replacement.style in ("fragment", "everywhere")
    is_overwrite = replacement.style == "overwrite"
    for n, written in enumerate(after):
        if n in kept:
            continue
        may_be_part = is_fragment and n in (0, len(after) - 1)
        likeness = _likeness(written, file[at], may_be_part, line.verdict.kind == "mixed")
        if likeness < _SIMILAR:
            continue
        offsets = (d for d in _NEIGHBOURS if 0 <= n + d < len(after) and 0 <= at + d < len(file))
        agrees = {d: after[n + d] == file[at + d] for d in offsets}
        yield _Fit(
            is_spent_by_commit=is_spent,
            is_same_path=edit.path == line.path,
            likeness=likeness,
            is_same_model=edit.call.model == line.verdict.model,
            adjacent_agreement=-[agrees.get(-1), agrees.get(1)].count(False),
            is_targeted=not is_overwrite,
            neighbours_agreeing=sum(agrees.values()),
            # The first overwrite wrote the line, but a later edit wrote it afresh.
            order=-edit.time if is_overwrite else edit.time,
        )


def find_edit(
    index: Index, line: SoughtLine, conversation: tuple[str, str], until: float
) -> StoredEdit | None:
    fits: list[tuple[_Fit, StoredEdit]] = []
    spent_on_file = []
    for edit in index.edits.of_conversation(*conversation, until):
        spend = index.spends.of(edit.evidence).get(line.node.id) if line.node else None
        is_spent = bool(spend and spend.used)
        if is_spent and edit.path == line.path:
            spent_on_file.append(edit)
        text = index.edits.text(edit) if is_spent or edit.path == line.path else None
        if text and line.number < len(line.file):
            fits += (
                (fit, edit)
                for each in text.replacements
                for fit in _fits(edit, each, line, is_spent)
            )
    if fits:
        _, best = max(fits, key=lambda pair: (pair[0], pair[1].call.id))
        return best
    # The line was changed beyond recognition.
    return spent_on_file[0] if len(spent_on_file) == 1 else None
