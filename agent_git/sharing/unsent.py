"""Notices that a remote may be owed notes, though no push is in progress.

That is so after a push that ran no hooks, and when late evidence has changed a note.
"""

import os
from collections.abc import Iterable

from agent_git.project import Project
from agent_git.sharing.jobs import Job
from agent_git.sharing.remote import Remote
from agent_git.sharing.send import has_news

SEEN = "tracking refs"  # for each remote that we share with, as they were when last looked at
_REFLOG_ENTRIES = 1000


def note_tracking_refs(project: Project, remote: str) -> dict[str, str]:
    """Remember where a remote's tracking refs are now, and return them."""
    refs = project.repo.refs(f"refs/remotes/{remote}/")
    project.index.put(SEEN, project.index.get(SEEN, {}) | {remote: refs})
    return refs


def try_again_later(project: Project, remote: str) -> None:
    project.index.put(SEEN, project.index.get(SEEN, {}) | {remote: {}})


def _was_pushed_to(project: Project, remote: str) -> bool:
    """Say whether a push has moved a tracking ref since we last looked, as its reflog tells."""
    before = project.index.get(SEEN, {}).get(remote, {})
    moved = {
        ref for ref, tip in note_tracking_refs(project, remote).items() if before.get(ref) != tip
    }
    if not moved:
        return False
    options = ("-g", f"-n{_REFLOG_ENTRIES}", "--format=%gD %H %gs", "--stdin")
    asked = os.fsencode("".join(f"{ref}\n" for ref in moved))
    for entry in project.repo.lines("log", *options, stdin=asked, check=False):
        selector, commit, action = entry.split(" ", 2)
        ref = selector.rpartition("@")[0]
        if commit == before.get(ref):
            moved.discard(ref)  # the entries come newest first, and we have seen the rest
        elif ref in moved and action == "update by push":
            return True
    return False


def send_in_background(project: Project, remotes: Iterable[str]) -> None:
    """Start a sender for each remote that is owed notes. Finding that out takes no connection."""
    repo, index = project.repo, project.index
    is_revised = index.get("revised")
    index.put("revised", False)
    for name in remotes:
        if _was_pushed_to(project, name) or is_revised:
            targets = Remote(repo, name).push_targets()
            if any(has_news(target, index) for target in targets):
                Job("push", name).start(repo.top or repo.git_dir)
