"""What the commands share: the repository, some options, and telling revisions from paths."""

import os
from collections.abc import Sequence
from typing import Annotated

from agent_git.api.repository import Repository
from agent_git.cli.progress import ProgressListener
from agent_git.cli.spec import Option

Json = Annotated[bool, Option("--json", help="Print JSON and nothing else.")]
Ranges = Annotated[
    Sequence[str], Option("-L", metavar="A,B", help="Only these lines, as in git blame.")
]
Since = Annotated[
    str | None, Option("--since", metavar="DATE", help="From a date, such as '2 weeks ago'.")
]
Until = Annotated[
    str | None, Option("--until", metavar="DATE", help="Up to a date, such as 2026-03-31.")
]


def repository(folder: str | None = None) -> Repository:
    return Repository(folder, listener=ProgressListener(), processes=True)


def revisions_and_paths(repo: Repository, words: Sequence[str]) -> tuple[list[str], list[str]]:
    """As in git, `--` may be left out before a path that exists and is no revision."""
    if "--" in words:
        dashes = words.index("--")
        return list(words[:dashes]), list(words[dashes + 1 :])
    paths = [word for word in words if os.path.lexists(word) and not repo.has_commit(word)]
    return [word for word in words if word not in paths], paths
