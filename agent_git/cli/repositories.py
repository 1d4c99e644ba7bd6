"""Asking one question of each of the repositories that a command names."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from agent_git.api.repository import Repository
from agent_git.cli.arguments import repository
from agent_git.cli.output import SomeAnswer, warn
from agent_git.listener import StderrListener
from agent_git.model import UserError


def _is_repository(word: str) -> bool:
    def has(name: str) -> bool:
        return os.path.exists(os.path.join(word, name))

    return has(".git") or (has("HEAD") and has("objects"))


@contextmanager
def _naming(folder: str, is_needed: bool) -> Iterator[None]:
    """Say which repository an error is about."""
    try:
        yield
    except UserError as error:
        if is_needed:
            raise UserError(f"{folder}: {error}") from error
        raise


class Repositories:
    def __init__(self, words: Sequence[str], folders: Sequence[str]) -> None:
        """Each of the words is a repository's folder, or else a revision."""
        self.revisions = [word for word in words if not _is_repository(word)]
        self._by_name: dict[str, tuple[str, Repository]] = {}
        seen: set[str] = set()
        for folder in [*folders, *filter(_is_repository, words)] or ["."]:
            with _naming(folder, is_needed=folder != "." and os.path.isdir(folder)):
                repo = repository(folder)
            if repo.git_dir not in seen:
                seen.add(repo.git_dir)
                self._by_name[self._unused_name(repo.name)] = folder, repo

    def __len__(self) -> int:
        return len(self._by_name)

    def _unused_name(self, wanted: str) -> str:
        name, copies = wanted, 1
        while name in self._by_name:
            copies += 1
            name = f"{wanted}-{copies}"
        return name

    def ask(self, question: Callable[[Repository, str], SomeAnswer]) -> dict[str, SomeAnswer]:
        """Give `question` each repository that has commits, and its name."""
        answers = {}
        for name, (folder, repo) in self._by_name.items():
            if not self.revisions and not repo.has_commit("HEAD"):
                StderrListener().notice(f"{name} has no commits at HEAD")
                continue
            with _naming(folder, is_needed=len(self) > 1):
                answers[name] = question(repo, name)
            warn(answers[name])
        return answers
