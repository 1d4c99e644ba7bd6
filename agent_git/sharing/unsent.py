"""Notices that a remote may be owed notes, though no push is in progress.

That is so after a push that ran no hooks, and when late evidence has changed a note.
"""

from agent_git.git.repo import as_input
from agent_git.project import Project
from agent_git.sharing.settings import shared

_REFLOG_ENTRIES = 1000


def note_tracking_refs(project: Project, remote: str) -> dict[str, str]:
    """Remember where a remote's tracking refs are now, and return them."""
    refs = project.repo.refs(f"refs/remotes/{remote}/")
    project.index.state.tracking_refs |= {remote: refs}
    return refs


def try_again_later(project: Project, remote: str) -> None:
    project.index.state.tracking_refs |= {remote: {}}


def _was_pushed_to(project: Project, remote: str) -> bool:
    """Say whether a push has moved a tracking ref since we last looked, as its reflog tells."""
    before = project.index.state.tracking_refs.get(remote, {})
    now = note_tracking_refs(project, remote)
    moved = {ref for ref, tip in now.items() if before.get(ref) != tip}
    if not moved:
        return False
    options = ("-g", f"-n{_REFLOG_ENTRIES}", "--format=%gD %H %gs", "--stdin")
    for entry in project.repo.lines("log", *options, stdin=as_input(moved), check=False):
        selector, commit, action = entry.split(" ", 2)
        ref, _, _ = selector.rpartition("@")
        if commit == before.get(ref):
            moved.discard(ref)  # the entries come newest first, and we have seen the rest
        elif ref in moved and action == "update by push":
            return True
    return False


def _start_sender_if_needed(project: Project, remote: str) -> None:
    from agent_git.sharing.jobs import Job  # most commits and readers find nothing owed
    from agent_git.sharing.remote import Remote
    from agent_git.sharing.send import has_news

    repo = project.repo
    if any(has_news(target, project.index) for target in Remote(repo, remote).push_targets()):
        Job("push", remote).start(repo.top or repo.git_dir)


def send_owed_notes(project: Project) -> None:
    """Start a sender for each remote that is owed notes. Finding that out takes no connection."""
    state = project.index.state
    if remotes := shared(project.repo):
        is_revised, state.has_revised_notes = state.has_revised_notes, False
        for remote in remotes:
            if _was_pushed_to(project, remote) or is_revised:
                _start_sender_if_needed(project, remote)
