"""Turns what was found in a log into what the index keeps of it.

`prepare` does the slow part and may run in another process. `store` does the rest.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

from agent_git.agents.protocol import Scope
from agent_git.attribution.replacements import encode, text_of
from agent_git.findings import (
    Call,
    Conversation,
    Edit,
    EditText,
    Finding,
    PossibleEdit,
    Skip,
    Trace,
)
from agent_git.git.ignores import Ignores
from agent_git.model import Struct
from agent_git.store.edits import NewEdit
from agent_git.store.index import Index
from agent_git.text.keys import checksums, keys, pack_signature, signature
from agent_git.text.words import storable

_CLAUDE_WORKTREES = ".claude/worktrees/"


class Located(NamedTuple):
    root: str  # the worktree
    path: str  # git's name for the file


class NewPossibleEdit(Struct):
    call: Call
    places: list[Located]
    pending: bool = False
    retracts: bool = False


Prepared = NewEdit | NewPossibleEdit | Trace | Conversation | Skip


def locate(scope: Scope, path: str) -> Located | None:
    try:
        found = scope.locate(path)
        os.fsencode(path)
    except (ValueError, OSError):  # no file has such a name
        return None
    if not found:
        return None
    root, name = found
    if name.startswith(_CLAUDE_WORKTREES):  # a worktree that has since been removed
        folder, _, name = name.removeprefix(_CLAUDE_WORKTREES).partition("/")
        root = os.path.join(root, _CLAUDE_WORKTREES, folder)
    return Located(storable(root), name)


def signature_of(text: EditText) -> bytes:
    """Sign the lines that an edit added or removed."""
    changed: set[bytes] = set()
    for each in text.replacements:
        changed |= set(keys(each.before.split(b"\n"))) ^ set(keys(each.after.split(b"\n")))
    return pack_signature(signature(changed))


def _storable_call(call: Call) -> Call:
    model = call.model and storable(call.model)
    return call._replace(
        conversation=storable(call.conversation), id=storable(call.id), model=model
    )


def _new_edit(edit: Edit, place: Located, log: str, scope: Scope, is_backlog: bool) -> NewEdit:
    text = text_of(edit)
    source = locate(scope, edit.moved_from) if edit.moved_from else None
    shows_old_text = edit.before is not None or bool(edit.hunks)
    # Only timed checks need the whole earlier file, and they are for edits as they happen.
    earlier = None if is_backlog or edit.before is None else checksums(encode(edit.before))
    return NewEdit(
        call=_storable_call(edit.call),
        path=place.path,
        root=place.root,
        moved_from=source.path if source else None,
        log=log,
        detail=(2 if shows_old_text else 0) + (1 if edit.call.model else 0),
        signature=signature_of(text),
        text=text,
        size=None,
        overwrites=bool(edit.after) and not edit.targeted,
        earlier_lines=earlier,
    )


def _possible_place(scope: Scope, path: str) -> Located | None:
    """A command that may write anywhere in a folder above a worktree may write all of that."""
    below = (Located(root, "") for root in scope.roots if root.startswith(f"{path}{os.sep}"))
    return locate(scope, path) or next(below, None)


def prepare(finding: Finding, log: str, scope: Scope, is_backlog: bool) -> Iterator[Prepared]:
    if isinstance(finding, Edit):
        # Even an edit outside the repository ends the doubt about its call.
        yield NewPossibleEdit(call=_storable_call(finding.call), places=[])
        if place := locate(scope, finding.path):
            yield _new_edit(finding, place, log, scope, is_backlog)
    elif isinstance(finding, PossibleEdit):
        places = [place for path in finding.paths if (place := _possible_place(scope, path))]
        yield NewPossibleEdit(
            call=_storable_call(finding.call),
            places=places,
            pending=finding.pending,
            retracts=finding.retracts,
        )
    elif isinstance(finding, Conversation):
        yield finding._replace(id=storable(finding.id))
    elif isinstance(finding, Skip):
        yield finding._replace(reason=storable(finding.reason))
    elif isinstance(finding, Trace):
        yield finding


def _without_text(edit: NewEdit) -> NewEdit:
    size = edit.text.size if edit.text else None
    return edit._replace(signature=None, text=None, size=size, earlier_lines=None)


def store(index: Index, log: str, found: Prepared, ignores: Ignores) -> bool:
    """Store one thing, and say whether it is evidence that the index did not have."""
    if isinstance(found, NewEdit):
        is_ignored = ignores.cover_any(found.root, found.path, found.moved_from)
        return index.edits.add(_without_text(found) if is_ignored else found)
    if isinstance(found, NewPossibleEdit):
        index.possible_edits.withdraw_pending(found.call)
        if found.retracts:
            index.edits.retract(found.call)
        are_new = [
            index.possible_edits.add(found.call, path, root, found.pending)
            for root, path in found.places
        ]
        return any(are_new)
    if isinstance(found, Trace):
        return index.sidecars.add(log, found)
    if isinstance(found, Conversation):
        index.logs.add_conversation(log, found)
    else:
        index.logs.add_skip(log, found)
    return False
