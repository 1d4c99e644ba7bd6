"""Which paths git ignores. Such files often hold secrets, so we keep none of their text."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress

from agent_git.git import process


class _Checker:
    """A running `git check-ignore`, which answers for one path at a time."""

    def __init__(self, top: str, git_dir: str, *options: str) -> None:
        self._top, self._options = top, options
        self._env = {"GIT_DIR": git_dir, "GIT_WORK_TREE": top, "GIT_FLUSH": "1"}
        self._git: subprocess.Popen[bytes] | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        if not self._git:
            command = ("check-ignore", "--stdin", "-z", "--verbose", "--non-matching")
            self._git = process.start(*command, *self._options, cwd=self._top, env=self._env)
        return self._git

    def ask(self, path: str) -> bool | None:
        """Return None where git refuses the path, as it does one in a submodule."""
        git = self.start()
        assert git.stdin and git.stdout
        answer = b""
        with suppress(BrokenPipeError):
            os.write(git.stdin.fileno(), os.fsencode(f"./{path}\0"))
            # The fields are the rule's file, its line, its pattern, and the path.
            while answer.count(b"\0") < 4 and (more := os.read(git.stdout.fileno(), 8192)):
                answer += more
        if answer.count(b"\0") < 4:
            self.close()
            return None
        pattern = answer.split(b"\0")[2]
        return bool(pattern) and not pattern.startswith(b"!")

    def close(self) -> None:
        if self._git:
            self._git.kill()
            self._git.communicate()
            self._git = None


class Ignores:
    """Answers for a repository, given the git directory and the top folder of each worktree."""

    def __init__(self, worktrees: Mapping[str, str]) -> None:
        # git's index can be slow to load, so it is consulted only for paths that a rule matches.
        self._checkers = {
            top: (_Checker(top, git_dir, "--no-index"), _Checker(top, git_dir))
            for git_dir, top in worktrees.items()
            if os.path.isdir(top)
        }
        self._known: dict[tuple[str, str], bool] = {}

    def get_ready(self, top: str | None) -> None:
        """Start the process for the next question about a worktree."""
        if top in self._checkers:
            by_rules, _ = self._checkers[top]
            by_rules.start()

    def close(self) -> None:
        for by_rules, with_index in self._checkers.values():
            by_rules.close()
            with_index.close()

    def cover_any(self, top: str, *paths: str | None) -> bool:
        return any(self.cover(top, path) for path in paths if path)

    def cover(self, top: str, path: str) -> bool:
        """Say whether a path is ignored, and not tracked in spite of that."""
        if ".git" in path.split("/"):
            return True
        if not self._checkers:
            return False
        # For a worktree that has gone, the rules of another are the best guess.
        top = top if top in self._checkers else next(iter(self._checkers))
        if (top, path) not in self._known:
            by_rules, with_index = self._checkers[top]
            self._known[top, path] = bool(by_rules.ask(path)) and with_index.ask(path) is not False
        return self._known[top, path]
