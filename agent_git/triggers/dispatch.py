"""Decides what each of git's hooks calls for."""

from collections.abc import Sequence

from agent_git.api.opening import Opener
from agent_git.git.location import Location
from agent_git.git.repo import GitRepo
from agent_git.install.hook_files import GUARD_HOOK, SHARING_HOOKS
from agent_git.install.repair import repair
from agent_git.listener import StderrListener

# A pull ends with one of the last two, and under some hook managers we get no other.
_TRANSFER_HOOKS = (*SHARING_HOOKS, "post-merge", "post-rewrite")


class _HookListener(StderrListener):
    def waiting(self) -> None:
        """A hook hands its work over to the background before a wait is worth a word."""


def run(location: Location, words: Sequence[str]) -> None:
    opener = Opener(location, _HookListener())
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
