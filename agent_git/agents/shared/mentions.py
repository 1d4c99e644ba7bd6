"""Tells from a log's raw bytes whether it has to do with a repository."""

import json
import os
import re

from agent_git.agents.protocol import Scope
from agent_git.formats.fields import UNREADABLE, absolute

# Finds the string after a key that ends in `cwd`, which sets the first group, or in `path`. It
# starts at the colon and looks behind, since that is several times faster than trying each letter.
_FOLDERS_AND_PATHS = (
    rb':(?<=[dh]":)(?:(?<=(c)wd":)|(?<=path":)) ?("(?:[^"\\\n]{1,4096}+|\\.){1,512}+")'
)
_NAME_BYTES = b"-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def concerns(document: bytes, cwd: str, scope: Scope) -> bool:
    """Say whether a conversation in one JSON file ran in or above a worktree, or mentions one."""
    return scope.overlaps(cwd) or Mentions(scope, cwd).found_in(document)


class Mentions:
    """Searches successive blocks of whole rows, without decoding them."""

    def __init__(self, scope: Scope, cwd: str | None) -> None:
        self.scope = scope
        self.cwd = cwd  # the last working folder met
        self._checked: set[bytes] = set()  # folders and paths that turned out not to be ours
        self._overlaps: dict[str, bool] = {}

    def found_in(self, block: bytes) -> bool:
        matches = dict.fromkeys(re.findall(_FOLDERS_AND_PATHS, block))
        logged_folders = [value for is_cwd, value in matches if is_cwd]
        logged_paths = {value for is_cwd, value in matches if not is_cwd}
        folders = {self.cwd} if self.cwd else set()
        for value in logged_folders:
            if folder := self._resolve(value):
                if value not in self._checked and self.scope.overlaps(folder):
                    return True
                self._checked.add(value)
                self.cwd = folder
                folders.add(folder)
        if any(_names_root(block, root, folders) for root in self.scope.roots):
            return True
        # A file may be reached through a link whose name says nothing of the worktree.
        for value in logged_paths - self._checked:
            self._checked.add(value)
            if (path := self._resolve(value)) and self._is_inside(path):
                return True
        return False

    def _is_inside(self, path: str) -> bool:
        """Resolving links is slow, so rule out a whole folder at a time."""
        folder = os.path.dirname(path)
        if folder not in self._overlaps:
            self._overlaps[folder] = self.scope.overlaps(folder)
        if not self._overlaps[folder] and not os.path.islink(path):
            return False
        return self.scope.locate(path) is not None

    def _resolve(self, value: bytes) -> str | None:
        try:
            return absolute(json.loads(value), self.cwd)
        except UNREADABLE:
            return None


def _names_root(block: bytes, root: str, folders: set[str]) -> bool:
    """Look for a worktree's path: in full, from the home folder, or from a working folder."""
    if not any(name in block for name in _as_json(os.path.basename(root))):
        return False
    spellings = {root, root.replace(os.sep, "/")}
    home = os.path.realpath(os.path.expanduser("~"))
    if root.startswith(home + os.sep):
        spellings |= {prefix + root[len(home) :] for prefix in ("~", "$HOME")}
    for folder in folders:
        if os.path.splitdrive(folder)[0] == os.path.splitdrive(root)[0]:
            spellings.add(os.path.relpath(root, folder))
    return any(_holds(block, form) for spelling in spellings for form in _as_json(spelling))


def _as_json(path: str) -> set[bytes]:
    """Spell a path as a JSON string may, with and without escapes for what is not ASCII."""
    return {os.fsencode(json.dumps(path, ensure_ascii=flag)[1:-1]) for flag in (True, False)}


def _holds(block: bytes, path: bytes) -> bool:
    """Find a path, but not as the start of a longer name: `shop` is not `shop-old`."""
    end = 0
    while (start := block.find(path, end)) >= 0:
        end = start + len(path)
        if block[end : end + 1] not in _NAME_BYTES:
            return True
    return False
