"""A scratch repository, with a scripted agent that logs as Claude Code does."""

import contextlib
import io
import itertools
import json
import os
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agent_git.cli.main import run

LETTERS = {"ai": "A", "mixed": "M", "human": "H", "unknown": "?"}
_calls = itertools.count()


def lines(*texts):
    return "".join(f"{text}\n" for text in texts)


def function(name, count=3):
    """Source text that no other name's has a line in common with."""
    body = (f"    {name}_value_{n} = compute_{name}(step={n})" for n in range(count - 1))
    return lines(f"def {name}_handler(request):", *body)


def need(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")


def git_version():
    words = subprocess.check_output(["git", "version"], text=True).split()
    return tuple(int(part) for part in words[2].split(".")[:2])


def eventually(look, seconds=30):
    """Wait for a process in the background, and return the first true value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (found := look()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


class Clock:
    """Dates for logs and commits. Every event is a few seconds after the last."""

    def __init__(self):
        self.now = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp())

    def tick(self, seconds=5):
        self.now += seconds
        return self.now


class Scratch:
    def __init__(self, path, home, clock=None):
        self.path, self.home, self.clock = Path(path), Path(home), clock or Clock()
        self.claude = Claude(self)

    @classmethod
    def create(cls, path, home, *options, clock=None):
        Path(path).mkdir(parents=True, exist_ok=True)
        repo = cls(path, home, clock)
        repo.git("init", "-q", *options)
        return repo

    def clone(self, path, *options, home=None):
        """Clone with our notes. Give another `home` for a machine that has no logs."""
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        if home:
            Path(home).mkdir(exist_ok=True)
            (Path(home) / ".gitconfig").write_bytes((self.home / ".gitconfig").read_bytes())
        other = Scratch(path, home or self.home, self.clock)
        other.git("fetch", "-q", "origin", "refs/notes/agent-git:refs/notes/agent-git", check=False)
        return other

    def run(self, *command, check=True, stdin=None, cwd=".", **env):
        date = f"{self.clock.tick()} +0000"
        env = {"HOME": str(self.home), "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} | env
        done = subprocess.run(
            command,
            cwd=self.path / cwd,
            env=os.environ | env,
            input=stdin,
            stdin=None if stdin else subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
        assert not check or done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
        assert not check or "not recorded" not in done.stderr, done.stderr
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def agent(self, *args):
        """Run a command in this process, which is quicker than `git("agent", ...)`."""
        output, home = io.StringIO(), os.environ["HOME"]
        os.environ["HOME"] = str(self.home)
        try:
            with contextlib.chdir(self.path), contextlib.redirect_stdout(output):
                assert run([str(arg) for arg in args]) == 0
        finally:
            os.environ["HOME"] = home
        return output.getvalue()

    def json(self, command, *args):
        return json.loads(self.agent(command, "--json", *args))

    @contextlib.contextmanager
    def hooks_off(self):
        self.git("config", "core.hooksPath", os.devnull)
        yield self
        self.git("config", "--unset", "core.hooksPath")

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def append(self, name, text):
        self.write(name, self.read(name) + text)

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new, 1))

    def commit(self, message="Work", *options, **env):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *options, **env)
        return self.git("rev-parse", "HEAD")

    def kinds(self, name, *revision):
        """One letter for each line: A, M, H, or ? for unknown."""
        blamed = self.json("blame", *revision, "--", name)["lines"]
        return "".join(LETTERS[line["kind"]] for line in blamed)

    def note(self, revision="HEAD", ref="agent-git"):
        text = self.git("notes", f"--ref={ref}", "show", revision, check=False)
        return [json.loads(line) for line in text.splitlines()]


class Claude:
    def __init__(self, repo, session="session-1", model="claude-opus-4-6", cwd=None):
        self.repo, self.session, self.model, self.cwd = repo, session, model, cwd or repo.path

    @property
    def log(self):
        slug = re.sub(r"[^A-Za-z0-9]", "-", str(self.cwd))
        return self.repo.home / ".claude" / "projects" / slug / f"{self.session}.jsonl"

    def _row(self, kind, message, **more):
        stamp = datetime.fromtimestamp(self.repo.clock.tick(1), UTC).isoformat()
        row = {"type": kind, "cwd": str(self.cwd), "sessionId": self.session, "timestamp": stamp}
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("a") as file:
            print(json.dumps(row | {"message": message} | more, separators=(",", ":")), file=file)

    def prompt(self, text):
        self._row("user", {"role": "user", "content": text})

    def call(self, tool, arguments, result=None, error=False, shown="done"):
        name = f"toolu_{next(_calls):020}"
        use = {"type": "tool_use", "id": name, "name": tool, "input": arguments}
        self._row(
            "assistant", {"id": name, "role": "assistant", "model": self.model, "content": [use]}
        )
        answer = {"tool_use_id": name, "type": "tool_result", "content": shown}
        answer |= {"is_error": True} if error else {}
        more = {"toolUseResult": result} if result else {}
        self._row("user", {"role": "user", "content": [answer]}, **more)
        return name

    def read(self, name):
        rows = enumerate(self.repo.read(name).split("\n"), 1)
        shown = "\n".join(f"{number}\t{text}" for number, text in rows)
        self.call("Read", {"file_path": str(self.repo.path / name)}, shown=shown)

    def write(self, name, content, detail=True):
        """Without `detail`, the log is like a subagent's: it lacks the earlier text."""
        file = self.repo.path / name
        before = self.repo.read(name) if file.exists() else None
        self.repo.write(name, content)
        kind = "create" if before is None else "update"
        result = {"type": kind, "filePath": str(file), "content": content, "originalFile": before}
        self.call("Write", {"file_path": str(file), "content": content}, detail and result)

    def edit(self, name, old, new, detail=True):
        file, before = str(self.repo.path / name), self.repo.read(name)
        self.repo.replace(name, old, new)
        result = {"filePath": file, "oldString": old, "newString": new, "originalFile": before}
        arguments = {"file_path": file, "old_string": old, "new_string": new}
        self.call("Edit", arguments, detail and result)

    def append(self, name, text):
        self.write(name, self.repo.read(name) + text)

    def shell(self, command):
        self.call("Bash", {"command": command}, {"stdout": "", "stderr": ""})
        self.repo.run("sh", "-c", command)
