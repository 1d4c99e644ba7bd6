"""Tell from a log's raw bytes whether it has to do with a repository."""

import json
import os
import re

from agent_git.agents.protocol import Scope
from agent_git.formats.fields import UNREADABLE, absolute

# One pass finds both: the value of a key that ends in `cwd` (first group set) or in `path`.
_PLACES = rb':(?<=[dh]":)(?:(?<=(c)wd":)|(?<=path":)) ?("(?:[^"\\\n]{1,4096}+|\\.){1,512}+")'
_NAME_BYTES = b"-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


class Mentions:
    """Searches successive blocks of whole rows, without decoding them."""

    def __init__(self, scope: Scope, cwd: str | None) -> None:
        self.scope = scope
        self.cwd = cwd
        self._cleared: set[bytes] = set()
        self._near: dict[str, bool] = {}

    def found_in(self, block: bytes) -> bool:
        starts = {self.cwd} if self.cwd else set()
        places = dict.fromkeys(re.findall(_PLACES, block))
        for value in (value for is_cwd, value in places if is_cwd):
            if folder := self._path(value):
                if value not in self._cleared and self.scope.overlaps(folder):
                    return True
                self._cleared.add(value)
                self.cwd = folder
                starts.add(folder)
        if any(_names(block, root, starts) for root in self.scope.roots):
            return True
        # A file may be reached through a link whose name says nothing of the worktree.
        for value in {value for is_cwd, value in places if not is_cwd} - self._cleared:
            self._cleared.add(value)
            if (path := self._path(value)) and self._is_inside(path):
                return True
        return False

    def _is_inside(self, path: str) -> bool:
        folder = os.path.dirname(path)
        if folder not in self._near:
            self._near[folder] = self.scope.overlaps(folder)
        return bool((self._near[folder] or os.path.islink(path)) and self.scope.locate(path))

    def _path(self, value: bytes) -> str | None:
        try:
            return absolute(json.loads(value), self.cwd)
        except UNREADABLE:
            return None


def _names(block: bytes, root: str, starts: set[str]) -> bool:
    """Look for a worktree's path: in full, from the home folder, or from a working folder."""
    if not any(name in block for name in _as_json(os.path.basename(root))):
        return False
    spellings = {root, root.replace(os.sep, "/")}
    drive = os.path.splitdrive(root)[0]
    home = os.path.realpath(os.path.expanduser("~"))
    if root.startswith(home + os.sep):
        spellings |= {prefix + root[len(home) :] for prefix in ("~", "$HOME")}
    spellings |= {os.path.relpath(root, s) for s in starts if os.path.splitdrive(s)[0] == drive}
    return any(_holds(block, form) for spelling in spellings for form in _as_json(spelling))


def _as_json(path: str) -> set[bytes]:
    return {os.fsencode(json.dumps(path, ensure_ascii=flag)[1:-1]) for flag in (True, False)}


def _holds(block: bytes, path: bytes) -> bool:
    """Find a path, but not as the start of a longer name: `shop` is not `shop-old`."""
    end = 0
    while (start := block.find(path, end)) >= 0:
        end = start + len(path)
        if block[end : end + 1] not in _NAME_BYTES:
            return True
    return False
