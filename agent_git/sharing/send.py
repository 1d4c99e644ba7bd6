"""Sends notes on a commit of their own, on top of the remote's, so our ref's history stays here."""

import random
import re
import time
from collections.abc import Collection

from agent_git.git import notes as git_notes
from agent_git.git.process import GitError
from agent_git.notes.store import REF
from agent_git.sharing.outbox import Outbox, present, unreached
from agent_git.sharing.remote import Remote
from agent_git.store.index import Index

_ATTEMPTS = 40
_LOCKED_ATTEMPTS = 4
_LOCKED = r"\block|failed to update ref"  # a rival may hold the ref and not have moved it yet


def has_news(remote: Remote, index: Index, pushed: Collection[str] = ()) -> bool:
    """Say, without connecting, whether the remote as last seen lacks any of our notes.

    `pushed` are the tips of a push, which the remote may or may not have accepted.
    """
    outbox, theirs = Outbox(remote, index), remote.tracked()
    reach = set(remote.repo.refs(remote.branches).values()).difference(outbox.gone).union(pushed)
    if outbox.lacking(theirs, reach):
        return True
    outbox.note_up_to_date(theirs, reach)
    return False


def _tips_there(remote: Remote, listed: dict[str, str]) -> set[str]:
    """Tips of the history that the remote has now, as far as this clone knows that history."""
    tips = {
        ref: tip for ref, tip in listed.items() if ref.startswith(("refs/heads/", "refs/tags/"))
    }
    held = set(present(remote.repo, tips.values()))
    if remote.configured:  # a branch that has moved on since we fetched it
        for ref, tip in remote.repo.refs(remote.branches).items():
            now = tips.get(f"refs/heads/{ref.removeprefix(remote.branches)}")
            if now and now not in held:
                held.add(tip)
    return held


def _tips_on_other_refs(remote: Remote, pushed: Collection[str], held: set[str]) -> set[str]:
    """Find pushed tips that are on no branch or tag there, such as a change in Gerrit."""
    unconfirmed = unreached(remote.repo, present(remote.repo, pushed), held)
    return unconfirmed.intersection(remote.refs(patterns=()).values()) if unconfirmed else set()


def _track(remote: Remote, tip: str | None) -> str | None:
    """Bring the tracking ref up to the remote's notes, and return their tip."""
    if tip == remote.tracked():
        return tip
    if tip:
        remote.fetch_notes()
    else:
        remote.track(None)
    return remote.tracked()


def _with_advice(error: GitError) -> GitError:
    if re.search("(?i)message|subject|conventional|hook declined", str(error)):
        return GitError(f"{error} (agent.notesMessage sets the message of our commit)")
    return error


def send(
    remote: Remote, index: Index, pushed: Collection[str] = (), dry_run: bool = False
) -> list[str]:
    """Send what the remote lacks about the commits that it says it has, and name those commits."""
    listed, refusals = remote.refs(), 0
    elsewhere = (
        _tips_on_other_refs(remote, pushed, _tips_there(remote, listed)) if pushed else set()
    )
    for attempt in range(_ATTEMPTS):
        theirs = _track(remote, listed.get(REF))
        if theirs:
            remote.complete_notes(theirs)
        outbox, reach = Outbox(remote, index), _tips_there(remote, listed) | elsewhere
        notes = outbox.lacking(theirs, reach, to_send=True)
        if remote.tracked() != theirs:  # another fetch moved it while we read
            continue
        if dry_run:
            return sorted(notes)
        try:
            if notes:
                tip = git_notes.commit(remote.repo, None, theirs, notes)
                remote.push_notes(tip)
                theirs = tip
        except GitError as error:
            # Servers word a lost race in many ways, so look at whether the ref has moved.
            time.sleep(random.uniform(0, min(0.05 * 2**attempt, 1)))
            listed = remote.refs()
            if listed.get(REF) == theirs:
                refusals += 1
                if refusals == _LOCKED_ATTEMPTS or not re.search(_LOCKED, str(error)):
                    raise _with_advice(error) from error
            continue
        outbox.gone = sorted(
            unreached(remote.repo, remote.repo.refs(remote.branches).values(), reach)
        )
        outbox.note_up_to_date(theirs, reach)
        return sorted(notes)
    raise GitError("its notes kept changing")
