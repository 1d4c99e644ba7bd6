"""Which remotes the user shares notes with."""

import os

from agent_git.git.repo import GitRepo

SETTING = "agent.share"


def shared(repo: GitRepo) -> list[str]:
    """The remotes that the user has named, and that still exist."""
    names = dict.fromkeys(repo.config.get(SETTING, ()))
    return [name for name in names if f"remote.{name}.url" in repo.config]


def _place(repo: GitRepo, url: str) -> str:
    """Give one spelling to the usual ways of writing the same address."""
    path = os.path.join(repo.top or repo.git_dir, url.removeprefix("file://"))
    place = os.path.realpath(path) if os.path.exists(path) else url
    return place.rstrip("/").removesuffix(".git")


def is_shared_url(repo: GitRepo, url: str) -> bool:
    """Say whether an address is that of a remote which the user has named."""
    addresses = [
        address
        for name in shared(repo)
        for options in (("--all",), ("--all", "--push"))
        for address in repo.lines("remote", "get-url", *options, "--", name)
    ]
    return _place(repo, url) in {_place(repo, address) for address in addresses}
