"""Builds the demo's repository. The agents' edits come from the files beside this one."""

import json
import os
import re
import site
import subprocess
import sys
import time
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from agent_git.git import process
from agent_git.model import UserError

_DAY = 86_400
_KEPT = ("PATH", "SYSTEMROOT", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "TZ", "TMPDIR")
_REMOVE = """
    def remove(self, product):
        self.items.pop(product, None)
"""


class Stage:
    """A repository and a home folder that see nothing of the user's own."""

    def __init__(self, folder: Path) -> None:
        self.home, self.repo, self._now = folder / "home", folder / "shop", int(time.time())
        self.home.mkdir(parents=True)
        self.repo.mkdir()
        self._env = {name: os.environ[name] for name in _KEPT if name in os.environ}
        self._env |= dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self._env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_PAGER": "cat"}
        self._env["PYTHONUSERBASE"] = site.getuserbase()  # after `pip install --user`, we are there

    def _run(self, *command: str, **env: str) -> None:
        sys.stdout.flush()
        done = subprocess.run(command, stderr=subprocess.STDOUT, cwd=self.repo, env=self._env | env)
        if done.returncode:
            raise UserError(f"the demo stopped at: {' '.join(command)}")

    def git(self, *args: str, **env: str) -> None:
        self._run("git", *args, **env)

    def agent(self, *args: str) -> None:
        print(f"\n$ git agent {' '.join(args)}".replace("agent blame", "agent-blame"))
        self._run(sys.executable, "-E", "-P", "-m", "agent_git", *args)

    def commit(self, days_ago: int, message: str) -> None:
        print(f'$ git commit -m "{message}"')
        date = f"{self._now - days_ago * _DAY + 600} +0000"
        self.git("add", "--all", "--", ":!.agent-trace")
        self.git("commit", "-qm", message, GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date)

    def _bundled(self, name: str) -> str:
        def date(days: re.Match[str]) -> str:
            return datetime.fromtimestamp(self._now - int(days[1]) * _DAY, UTC).isoformat()

        text = re.sub(r"@DAY-(\d+)@", date, files(__package__).joinpath(name).read_text("utf-8"))
        return text.replace("@REPO@", json.dumps(str(self.repo))[1:-1])

    def edit(self, name: str, old: str, new: str) -> None:
        """With no `old` text, add to the end."""
        path = self.repo / name
        text = path.read_text() if path.exists() else ""
        path.write_text(text.replace(old, new, 1) if old else text + new, newline="\n")

    def claude(self, turn: int) -> None:
        """Play one prompt of the log: make its edits, and let its rows appear."""
        turns: list[list[str]] = []
        for line in self._bundled("claude-code.jsonl").splitlines(keepends=True):
            turns += [[]] if isinstance(json.loads(line)["message"]["content"], str) else []
            turns[-1].append(line)
        prompt, *replies = map(json.loads, turns[turn])
        print(f"\n# Claude Code is asked: {prompt['message']['content']}")
        for reply in replies:
            if call := reply["message"]["content"][0].get("input"):
                new = call.get("new_string", call.get("content"))
                self.edit(call["file_path"], call.get("old_string", ""), new)
        logs = self.home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.repo))
        logs.mkdir(parents=True, exist_ok=True)
        with (logs / f"{prompt['sessionId']}.jsonl").open("a") as log:
            log.writelines(turns[turn])

    def sidecar(self) -> None:
        git_dir = f"--git-dir={self.repo / '.git'}"
        head = process.run(git_dir, "rev-parse", "HEAD").decode().strip()
        (self.repo / ".agent-trace").mkdir()
        record = self._bundled("sidecar.json").replace("@HEAD@", head)
        (self.repo / ".agent-trace" / "cursor.json").write_text(record)


def play(folder: Path) -> Stage:
    stage = Stage(folder)
    print("# Five months of a small project, in a scratch repository with a scratch home.")
    stage.git("-c", "init.defaultBranch=main", "init", "-q")
    stage.git("config", "user.name", "You")
    stage.git("config", "user.email", "you@example.com")
    stage.agent("install")

    stage.claude(0)
    stage.commit(150, "Add a cart and receipts")

    stage.claude(1)
    print("# You change the shipping price in its line, and add a comment.")
    stage.edit("cart.py", "> 50 else 4.99", "> 60 else 5.50")
    stage.edit(
        "cart.py", "        shipping =", "        # Agreed with the carrier.\n        shipping ="
    )
    stage.commit(146, "Add coupons and shipping")

    print("\n# Cursor adds a method, and leaves an Agent Trace sidecar.")
    stage.edit("cart.py", "", _REMOVE)
    stage.sidecar()
    stage.commit(135, "Let products be removed")

    print("\n# You delete the receipts, and rewrite a check.")
    (stage.repo / "receipt.py").unlink()
    stage.edit(
        "cart.py",
        'ValueError("count must be positive")',
        'ValueError(f"cannot add {count} of {product}")',
    )
    stage.edit("cart.py", "if count < 1:", "if count not in range(1, 100):")
    stage.commit(128, "Drop receipts and limit counts")

    stage.claude(2)
    stage.commit(20, "Add up repeated products")

    stage.agent("blame", "cart.py")
    stage.agent("stats")
    stage.agent("retention")
    return stage
