"""Programs that run hooks for the user: husky, lefthook, and pre-commit or prek."""

import os
from collections.abc import Iterator, Sequence

from agent_git.files import read_text
from agent_git.git.repo import GitRepo
from agent_git.install import hook_files, hooks_folder

CALL = "agent-git/hooks/"  # in every snippet: the scripts that they run are kept there

_LEFTHOOK_CONFIGS = [
    f"{stem}{local}.{kind}"
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
    for local in ("", "-local")
    for kind in ("yml", "yaml", "toml", "json")
]
_PRE_COMMIT_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml")
# lefthook skips a pre-push command unless HEAD has files to push, or the command is given a file.
_ANY_FILE = "files: git rev-parse --git-path HEAD"


def _texts(repo: GitRepo, names: Sequence[str]) -> str:
    return "".join(read_text(os.path.join(repo.top, name)) for name in names) if repo.top else ""


def uses_lefthook(repo: GitRepo) -> bool:
    return bool(_texts(repo, _LEFTHOOK_CONFIGS))


def lefthook_calls_us(repo: GitRepo, path: str) -> bool:
    """Say whether a hook is lefthook's, and its config has our snippet."""
    if "lefthook" not in read_text(path) or hook_files.is_ours(path):
        return False
    return CALL + os.path.basename(path) in _texts(repo, _LEFTHOOK_CONFIGS)


def _call(hook: str, arguments: str) -> str:
    """A shell line that does nothing for a teammate who has not installed us."""
    script = f'"$(git rev-parse --git-common-dir)/{CALL}{hook}"'
    return f'h={script}; [ ! -x "$h" ] || "$h" {arguments}'


def husky_advice(path: str) -> Iterator[str]:
    if CALL not in read_text(path):
        yield f"husky runs {path}, which is your team's file. Add this line to it:"
        yield "    " + _call(os.path.basename(path), '"$@"')


def lefthook_advice(repo: GitRepo, hooks: Sequence[str]) -> Iterator[str]:
    """Give the snippets for those of `hooks` that lefthook's config lacks."""
    config = _texts(repo, _LEFTHOOK_CONFIGS)
    lacking = [
        hook
        for hook in hooks
        if CALL + hook not in config or (hook == "pre-push" and _ANY_FILE not in config)
    ]
    if not config or not lacking:
        return
    yield "lefthook may replace these hooks. To make them last, put this in lefthook-local.yml"
    yield "and run `lefthook install`:"
    for hook in lacking:
        arguments = {"pre-push": "'{1}' '{2}' {files}", "post-rewrite": "{1}"}.get(hook, "")
        yield f"    {hook}:"
        yield "      commands:"
        yield "        agent-git:"
        yield f"          run: {_call(hook, arguments).strip()}"
        if arguments:
            yield "          use_stdin: true"
        if hook == "pre-push":
            yield f"          {_ANY_FILE}"


def pre_commit_runner(repo: GitRepo, hook: str) -> str | None:
    """Name the program, pre-commit or prek, that a hook starts by a script or by git's config."""
    script = os.path.join(hooks_folder.setting(repo).folder, hook)
    if program := hook_files.pre_commit_program(script):
        return program
    commands = {
        key.removeprefix("hook.").removesuffix(".command"): values[-1]
        for key, values in repo.config.items()
        if key.startswith("hook.") and key.endswith(".command") and "hook-impl" in values[-1]
    }
    # git before 2.54 ignores these settings and has no such command. Later ones print a
    # disabled hook with a word before its name.
    enabled = repo.lines("hook", "list", hook, check=False) if commands else []
    for name in commands.keys() & enabled:
        return "prek" if "prek" in commands[name].lower() else "pre-commit"
    return None


def pre_commit_command(repo: GitRepo) -> str:
    """Name the one of pre-commit and prek that this repository uses."""
    runners = (pre_commit_runner(repo, hook) for hook in ("pre-commit", *hook_files.ALL_HOOKS))
    return next(filter(None, runners), "pre-commit")


def pre_commit_calls_us(repo: GitRepo, hook: str) -> bool:
    name = "agent-git-push" if hook == "pre-push" else "agent-git"
    return name in _texts(repo, _PRE_COMMIT_CONFIGS) and bool(pre_commit_runner(repo, hook))
