"""What git's hooks run: `python -m agent_git.triggers.worker [HOOK [ARGUMENT...]]`.

Without a hook's name it is in the background, and has no time limit.
"""

import gc
import os
import sys
from collections.abc import Sequence

from agent_git.git.repo import GitRepo
from agent_git.install.hook_files import GUARD_HOOK, SHARING_HOOKS
from agent_git.install.repair import repair
from agent_git.text.words import safe

# A pull ends with one of the last two, and under some hook managers we get no other.
_TRANSFER_HOOKS = (*SHARING_HOOKS, "post-merge", "post-rewrite")


def _run(words: Sequence[str]) -> None:
    if words == ["pre-commit"]:
        from agent_git.triggers import pre_commit

        stage = pre_commit.prepare(GitRepo())
        if not stage:
            return
        words = stage
    hook, *arguments = words or [""]
    if hook == GUARD_HOOK:
        repair(GitRepo(), suspected=True)
        return
    if hook in _TRANSFER_HOOKS:
        from agent_git.triggers import transfers

        repo = GitRepo()
        repair(repo)
        transfers.in_hook(repo, hook, arguments)
    if hook not in SHARING_HOOKS:
        from agent_git.triggers import recording

        recording.run(hook or None, arguments)


def main(words: Sequence[str]) -> None:
    gc.set_threshold(100_000)  # we make many small objects and few cycles
    try:
        _run(list(words))
    except Exception as error:  # nothing may fail the git command
        cause = safe(str(error) or type(error).__name__)
        print(f"agent: not recorded yet: {cause}", file=sys.stderr)
    finally:
        os._exit(0)  # tearing the interpreter down would only keep git waiting


if __name__ == "__main__":
    main(sys.argv[1:])
