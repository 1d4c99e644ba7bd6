"""Turns sharing on and off."""

import os

from agent_git.git.process import GitError
from agent_git.git.repo import GitRepo
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.sharing import unsent
from agent_git.sharing.remote import Remote, refspec
from agent_git.text.words import safe

SETTING = "agent.share"


def shared(repo: GitRepo) -> list[str]:
    """The remotes that the user has named, and that still exist."""
    names = dict.fromkeys(repo.config.get(SETTING, ()))
    return [name for name in names if f"remote.{name}.url" in repo.config]


def _place(repo: GitRepo, url: str) -> str:
    """Give one spelling to the usual ways of writing the same address."""
    path = os.path.join(repo.top or repo.git_dir, url.removeprefix("file://"))
    return (
        (os.path.realpath(path) if os.path.exists(path) else url).rstrip("/").removesuffix(".git")
    )


def is_shared_url(repo: GitRepo, url: str) -> bool:
    """Say whether an address is that of a remote which the user has named."""
    addresses = [
        address
        for name in shared(repo)
        for options in (("--all",), ("--all", "--push"))
        for address in repo.lines("remote", "get-url", *options, "--", name)
    ]
    return _place(repo, url) in {_place(repo, address) for address in addresses}


def _configure(repo: GitRepo, *args: str) -> None:
    repo.run("config", "--local", *args)
    vars(repo).pop("config", None)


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
    project.index.put("revised", False)
    lines = [f"Sharing notes with {remote}: git push, fetch and pull now carry them."]
    try:
        Remote(repo, remote).fetch_notes()
    except GitError as error:
        lines.append(f"Its notes will come later; this fetch failed: {safe(str(error))}")
    project.notes.forget()
    return lines


def disable(project: Project) -> list[str]:
    """Take out the settings that `enable` added. Notes already fetched stay."""
    repo = project.repo
    names = repo.lines("config", "--local", "--get-all", SETTING, check=False)
    # `git remote rename` moves a refspec to another remote's section.
    ours = {refspec(name) for name in (*names, *repo.lines("remote"))}
    for entry in repo.lines(
        "config", "--local", "--get-regexp", r"^remote\..*\.fetch$", check=False
    ):
        key, _, value = entry.rpartition(" ")
        if value in ours and value in repo.config.get(key, ()):
            _configure(repo, "--fixed-value", "--unset-all", key, value)
    if names:
        _configure(repo, "--unset-all", SETTING)
    return [f"No longer sharing notes with {name}." for name in dict.fromkeys(names)]
