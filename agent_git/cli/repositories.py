"""Running one job in each of the repositories that a command names."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from agent_git.cli.blame import warn_of_gaps
from agent_git.git.repo import GitRepo
from agent_git.model import UserError
from agent_git.project import Project
from agent_git.text.words import safe
from agent_git.triggers.catch_up import with_project

Result = TypeVar("Result")


def _is_repository(word: str) -> bool:
    return any(
        all(os.path.exists(os.path.join(word, name)) for name in signs)
        for signs in ([".git"], ["HEAD", "objects"])
    )


def _name(repo: GitRepo) -> str:
    """The folder's own name: the rest of its path is private."""
    folder, name = os.path.split(repo.common_dir)
    return os.path.basename(folder) if name == ".git" else name.removesuffix(".git")


class Scope(NamedTuple):
    folders: dict[str, str]  # by name
    revisions: list[str]

    @staticmethod
    def of(words: Sequence[str], folders: Sequence[str]) -> "Scope":
        named: dict[str, str] = {}
        seen: set[str] = set()
        for folder in [*folders, *filter(_is_repository, words)] or ["."]:
            try:
                repo = GitRepo(folder)
            except UserError as error:
                here = folder == "." or not os.path.isdir(folder)
                raise UserError(error if here else f"{folder}: {error}") from error
            if repo.common_dir not in seen:
                seen.add(repo.common_dir)
                name, copies = _name(repo), 1
                while name in named:
                    copies += 1
                    name = f"{_name(repo)}-{copies}"
                named[name] = folder
        return Scope(named, [word for word in words if not _is_repository(word)])

    def each(self, job: Callable[[Project, str], Result]) -> list[Result]:
        """Give `job` each repository that has commits, and its name."""

        def run(name: str, project: Project) -> list[Result]:
            if not self.revisions and not project.repo.commit("HEAD"):
                print(f"agent: {safe(name)} has no commits at HEAD", file=sys.stderr)
                return []
            result = job(project, name)
            warn_of_gaps(project)
            return [result]

        results = []
        for name, folder in self.folders.items():
            try:
                results += with_project(partial(run, name), folder)
            except UserError as error:
                raise UserError(f"{folder}: {error}" if len(self.folders) > 1 else error) from error
        return results
