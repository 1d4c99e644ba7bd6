"""What git's hooks run: `python -m agent_git.triggers.worker [HOOK [ARGUMENT...]]`.

Without a hook's name it is in the background, and has no time limit.
"""

import gc
import os
import sys
from collections.abc import Sequence

from agent_git.api.opening import Opener
from agent_git.git.location import locate
from agent_git.git.repo import GitRepo
from agent_git.install.hook_files import GUARD_HOOK, SHARING_HOOKS
from agent_git.install.repair import repair
from agent_git.listener import StderrListener

# A pull ends with one of the last two, and under some hook managers we get no other.
_TRANSFER_HOOKS = (*SHARING_HOOKS, "post-merge", "post-rewrite")


class _HookListener(StderrListener):
    def waiting(self) -> None:
        """A hook hands its work over to the background before a wait is worth a word."""


def _run(words: Sequence[str]) -> None:
    opener = Opener(locate(), _HookListener())
    if words == ["pre-commit"]:
        from agent_git.triggers import pre_commit

        stage = pre_commit.prepare(opener)
        if not stage:
            return
        words = stage
    hook, *arguments = words or [""]
    if hook == GUARD_HOOK:
        repair(GitRepo(opener.location), opener.listener, suspected=True)
        return
    if hook in _TRANSFER_HOOKS:
        from agent_git.triggers import transfers

        transfers.in_hook(opener, hook, arguments)
    if hook not in SHARING_HOOKS:
        from agent_git.triggers import recording

        recording.run(opener, hook or None, arguments)


def main(words: Sequence[str]) -> None:
    gc.set_threshold(100_000)  # we make many small objects and few cycles
    try:
        _run(list(words))
    except Exception as error:  # nothing may fail the git command
        StderrListener().notice(f"not recorded yet: {str(error) or type(error).__name__}")
    finally:
        os._exit(0)  # tearing the interpreter down would only keep git waiting


if __name__ == "__main__":
    main(sys.argv[1:])
