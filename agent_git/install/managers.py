"""husky and lefthook, which write the hooks folder afresh whenever they are set up."""

import os
from collections.abc import Iterator

from agent_git.git.repo import Repo, read_text
from agent_git.install.hook_files import HOOKS, is_ours

CALL = "agent-git/hooks/"  # in every snippet: the scripts that they run are kept there

_LEFTHOOK = [
    f"{stem}{local}.{kind}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for local in ("", "-local")
    for kind in ("yml", "yaml", "toml", "json")
]


def husky_folder(hooks: str) -> str | None:
    """The folder whose scripts husky runs and never rewrites, if `hooks` is husky's."""
    parent = os.path.dirname(hooks)
    if os.path.basename(hooks) == "_" and os.path.isfile(os.path.join(hooks, "h")):
        return parent
    return hooks if os.path.isfile(os.path.join(hooks, "_", "husky.sh")) else None


def lefthook_configs(repo: Repo) -> list[str]:
    paths = (os.path.join(repo.top, name) for name in _LEFTHOOK if repo.top)
    return [path for path in paths if os.path.isfile(path)]


def lefthook_calls_us(repo: Repo, path: str) -> bool:
    """Say whether a hook is lefthook's, and its config has our snippet."""
    configs = lefthook_configs(repo) if "lefthook" in read_text(path) and not is_ours(path) else []
    return any(CALL + os.path.basename(path) in read_text(config) for config in configs)


def _call(hook: str, arguments: str) -> str:
    """A shell line that does nothing for a teammate who has not installed us."""
    script = f'"$(git rev-parse --git-common-dir)/{CALL}{hook}"'
    return f'h={script}; [ ! -x "$h" ] || "$h" {arguments}'


def husky_advice(path: str) -> Iterator[str]:
    if CALL not in read_text(path):
        yield f"husky runs {path}, which is your team's file. Add this line to it:"
        yield "    " + _call(os.path.basename(path), '"$@"')


def lefthook_advice(repo: Repo) -> Iterator[str]:
    configs = lefthook_configs(repo)
    if not configs or any(CALL in read_text(path) for path in configs):
        return
    yield "lefthook may replace these hooks. To make them last, put this in lefthook-local.yml"
    yield "and run `lefthook install`:"
    for hook in HOOKS:
        arguments = {"pre-push": "'{1}' '{2}'", "post-rewrite": "{1}"}.get(hook, "")
        yield f"    {hook}:"
        yield "      commands:"
        yield "        agent-git:"
        yield f"          run: {_call(hook, arguments).strip()}"
        if arguments:
            yield "          use_stdin: true"
