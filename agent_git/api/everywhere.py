"""Installs or uninstalls in all the user's repositories, and yields each step once it is done."""

import os
from collections.abc import Iterable, Iterator

from agent_git.api.opening import Job, Opener
from agent_git.git.location import locate
from agent_git.install import agent_hooks, everywhere, setup
from agent_git.install.setup import SetUp
from agent_git.listener import Listener
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.store.database import StoreError

Step = tuple[str | None, SetUp]  # with the repository's folder, unless it concerns them all


def _in_each(
    folders: Iterable[str], job: Job[SetUp], listener: Listener, may_fetch: bool
) -> Iterator[Step]:
    for folder in filter(os.path.isdir, folders):
        try:
            yield folder, Opener(locate(folder), listener, may_fetch, True).write(job)
        except (UserError, OSError, StoreError) as error:  # one that refuses stops no other
            yield folder, SetUp(changes=[f"passed over: {error}"])


def _install_and_remember(project: Project) -> SetUp:
    if not project.is_installed:  # or else `uninstall --global` is not the one to undo it
        everywhere.undo_log().add("repositories", project.repo.top or project.repo.git_dir)
    return setup.install(project, share=(), with_agent_hooks=False)


def install(listener: Listener, with_agent_hooks: bool) -> Iterator[Step]:
    yield None, SetUp(changes=list(everywhere.invite_future_clones()))
    yield from _in_each(
        everywhere.logged_repositories(listener), _install_and_remember, listener, may_fetch=True
    )
    if with_agent_hooks:
        yield None, SetUp(changes=agent_hooks.add(everywhere.undo_log()))


def uninstall(listener: Listener) -> Iterator[Step]:
    yield from _in_each(
        everywhere.undo_log()["repositories"], setup.uninstall, listener, may_fetch=False
    )
    yield None, SetUp(changes=[*agent_hooks.remove_for_all(), *everywhere.stop_inviting()])
