"""With reflogs switched off, only the hook itself can say that a commit was made here."""

from agent_git.git import reflog
from agent_git.git.repo import GitRepo
from agent_git.record import journal


def note_commit(repo: GitRepo, name: str) -> None:
    switched_off = repo.setting("core.logallrefupdates") == "false"
    commit = repo.commit(name) if switched_off or not reflog.stamp(repo.git_dir) else None
    if commit:
        # A cherry-pick, a patch or an amendment keeps an earlier author date.
        how = "authored" if commit.authored == commit.committed else "copied"
        journal.append(repo, [f"made {commit.id} {how} {repo.top}"])
