"""Turns sharing on and off."""

from agent_git.git.process import GitError
from agent_git.git.repo import GitRepo
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.sharing import unsent
from agent_git.sharing.remote import Remote, refspec
from agent_git.sharing.settings import SETTING


def _configure(repo: GitRepo, *args: str) -> None:
    repo.run("config", "--local", *args)
    repo.reload_config()


def enable(project: Project, remote: str) -> list[str]:
    """Make plain pushes and fetches carry notes, and fetch them now. Returns lines to print."""
    repo = project.repo
    if f"remote.{remote}.url" not in repo.config:
        raise UserError(f"no such remote: {remote}; `git remote -v` lists them")
    for key, value in ((f"remote.{remote}.fetch", refspec(remote)), (SETTING, remote)):
        if value not in repo.config.get(key, ()):
            _configure(repo, "--add", key, value)
    # What happened before the user asked for sharing waits for their next push.
    unsent.note_tracking_refs(project, remote)
    project.index.state.has_revised_notes = False
    lines = [f"Sharing notes with {remote}: git push, fetch and pull now carry them."]
    try:
        Remote(repo, remote).fetch_notes()
    except GitError as error:
        lines.append(f"Its notes will come later; this fetch failed: {error}")
    project.notes.forget()
    return lines


def disable(repo: GitRepo) -> list[str]:
    """Take out the settings that `enable` added. Notes already fetched stay."""
    names = repo.lines("config", "--local", "--get-all", SETTING, check=False)
    # `git remote rename` moves a refspec to another remote's section.
    ours = {refspec(name) for name in (*names, *repo.lines("remote"))}
    refspecs = repo.lines("config", "--local", "--get-regexp", r"^remote\..*\.fetch$", check=False)
    for entry in refspecs:
        key, _, value = entry.rpartition(" ")
        if value in ours and value in repo.config.get(key, ()):
            _configure(repo, "--fixed-value", "--unset-all", key, value)
    if names:
        _configure(repo, "--unset-all", SETTING)
    return [f"No longer sharing notes with {name}." for name in dict.fromkeys(names)]
