"""What a question's options pick out: paths, and the names of agents and models."""

from collections.abc import Callable, Iterable, Sequence

from agent_git.git.repo import GitRepo


def path_filter(
    repo: GitRepo, pathspecs: Sequence[str], candidates: Callable[[], Iterable[str]]
) -> Callable[[str], bool]:
    """Say which of the candidates match git's pathspecs. Without any, every path does."""
    if not pathspecs:
        return lambda _: True
    from agent_git.git.scratch_index import select

    return select(repo, pathspecs, candidates()).__contains__


def is_named(part: str | None, names: Iterable[str | None]) -> bool:
    """Say whether any of the names holds `part`, whatever its case. Without one, any will do."""
    return not part or any(part.lower() in name.lower() for name in names if name)
