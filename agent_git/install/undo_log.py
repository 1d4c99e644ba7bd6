"""What an installation changed, so that uninstalling can undo exactly that."""

import json
import os
from contextlib import suppress

from agent_git.files import read_text, remove_file, replace_file
from agent_git.git import process


class UndoLog:
    """Named lists of text, in a file that only its owner can read."""

    def __init__(self, folder: str, name: str = "receipt.json") -> None:
        self.path = os.path.join(folder, name)
        self._lists: dict[str, list[str]] = {}
        with suppress(ValueError):
            self._lists = json.loads(read_text(self.path))

    def __getitem__(self, name: str) -> list[str]:
        return list(self._lists.get(name, ()))

    def add(self, name: str, value: str) -> None:
        if value not in self[name]:
            self.put(name, [*self[name], value])

    def put(self, name: str, values: list[str]) -> None:
        self._lists[name] = values
        self.make_folder(os.path.dirname(self.path), 0o700)
        replace_file(self.path, json.dumps(self._lists), 0o600)

    def make_folder(self, folder: str, mode: int = 0o777) -> None:
        missing, place = [], folder
        while not os.path.isdir(place):
            missing.append(place)
            place = os.path.dirname(place)
        if missing:
            os.makedirs(folder, mode, exist_ok=True)
            self.put("made", missing + self["made"])

    def keep_config(self, path: str) -> None:
        """Call before changing a git config file."""
        if not self["config"]:
            self.put("config", [read_text(path)] if os.path.exists(path) else ["", "absent"])

    def restore_config(self, path: str) -> None:
        """Once our settings are unset, undo git's reformatting, unless others have changed."""
        if not self["config"]:
            return
        original, *absent = self["config"]
        old, new = (
            process.run("config", "--file", "-", "--list", "-z", stdin=os.fsencode(t), check=False)
            for t in (original, read_text(path))
        )
        if old != new or _comments(original) != _comments(read_text(path)):
            return
        if absent:
            remove_file(path)
        else:
            replace_file(os.path.realpath(path), original, os.stat(path).st_mode & 0o777)

    def discard(self) -> None:
        remove_file(self.path)
        for folder in self["made"]:
            with suppress(OSError):
                os.rmdir(folder)


def _comments(config: str) -> list[str]:
    return [line.strip() for line in config.splitlines() if line.strip().startswith(("#", ";"))]
