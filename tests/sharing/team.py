"""A bare remote, and people who each have a clone and a home of their own."""

import os
import shutil
import subprocess

from agent_git.model import Verdict
from agent_git.notes import writer
from tests.scratch import Scratch, function

REF = "refs/notes/agent-git"


def record(commit, path, *lines, agent="codex"):
    verdicts = {line: Verdict("ai", agent, None, "thread") for line in lines}
    return writer.serialise(writer.record(commit, 0, {path: verdicts})).decode()


def annotate(repo, commit, text, ref=REF):
    repo.git("notes", f"--ref={ref}", "add", "-f", "-F", "-", commit, stdin=text)


def noted_commit(repo, name):
    """A commit with a note, made without running the product."""
    repo.write(f"{name}.py", function(name))
    commit = repo.commit(name)
    annotate(repo, commit, record(commit, f"{name}.py", 0, 1, 2))
    return commit


def noted(repo, ref=REF):
    return {row.split()[1] for row in repo.git("notes", f"--ref={ref}", "list").splitlines()}


def every_object(repo):
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repo.path, capture_output=True, check=True).stdout


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Team:
    def __init__(self, folder, home):
        self.folder, self.home = folder, home
        self.host = Scratch.create(folder / "host.git", home, "--bare")
        seed = Scratch.create(folder / "seed", home, clock=self.host.clock)
        seed.write("README", "A project\n")
        seed.commit("Start")
        seed.git("push", "-q", str(self.host.path), "main")

    def fork(self, name="fork"):
        self.host.git("clone", "-q", "--bare", ".", str(self.folder / f"{name}.git"))
        return Scratch(self.folder / f"{name}.git", self.home, self.host.clock)

    def member(self, name, *options, share=False, origin=None):
        home, path = self.folder / f"{name}-home", self.folder / name
        home.mkdir()
        shutil.copy(self.home / ".gitconfig", home)
        with open(home / ".gitconfig", "a") as config:
            config.write(f"[user]\nname = {name}\nemail = {name}@example.com\n")
        self.host.git("clone", "-q", *options, (origin or self.host).path.as_uri(), str(path))
        clone = Scratch(path, home, self.host.clock)
        if share:
            clone.agent("install", "--share", "origin")
            os.unlink(path / ".git/hooks/post-commit")  # quicker; pre-push must catch up anyway
        return clone

    def count_connections(self, clone):
        """Return a function that counts the connections made since it was last called."""
        log = self.folder / "connections"
        for service in ("upload", "receive"):
            command = f"echo >>'{log}'; git {service}-pack"
            clone.git("config", f"remote.origin.{service}pack", command)

        def count():
            made = len(log.read_text())
            log.write_text("")
            return made

        return count
