"""Kills hooks, backfills, pushes and watchers at random moments, and checks what is left.

Run by hand, as it takes minutes: `python -m pytest -s tests/soak.py`
"""

import json
import os
import random
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress

from tests.scratch import Scratch, function, lines

KILLS = 200
SEED = 1
LITTER = ("*.lock", "*.tmp", "fast_import_crash_*", "tmp_*", "*.keep")
COMMANDS = {
    "hook": [".git/hooks/post-commit"],
    "backfill": ["git-agent", "backfill", "HEAD~3..HEAD"],
    "push": ["git-agent", "push"],
    "watcher": ["git-agent", "watch"],
}
# A real server does not die with its client.
SERVER = "import os, sys; os.setsid(); os.execvp('git', ['git', 'receive-pack', sys.argv[1]])"


class Soak:
    def __init__(self, repo, remote):
        self.repo, self.remote, self.commits = repo, remote, []
        self.chance = random.Random(SEED)
        self.seconds = dict.fromkeys(COMMANDS, 0.5)  # about how long each takes undisturbed

    def commit(self):
        """Leave work to do: three lines by the agent and one by a person, with no hook run."""
        name = f"f{len(self.commits)}"
        self.repo.clock.now = time.time() - 3
        self.repo.claude.write(f"{name}.py", function(name))
        self.repo.append(f"{name}.py", lines(f"PERSONAL_SETTING = {len(self.commits)}"))
        date = f"{int(time.time())} +0000"
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
        quiet = ("-c", f"core.hooksPath={os.devnull}")
        self.repo.git("add", "-A")
        self.repo.git(*quiet, "commit", "-qm", name, **dates)
        self.repo.git(*quiet, "push", "-q", "origin", "main")
        self.commits.append(self.repo.git("rev-parse", "HEAD"))

    def kill(self, victim):
        """Say whether the kill came while it was still running."""
        null, started = subprocess.DEVNULL, time.monotonic()
        streams = {"stdin": null, "stdout": null, "stderr": null}
        process = subprocess.Popen(
            COMMANDS[victim], cwd=self.repo.path, start_new_session=True, **streams
        )
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(self.chance.uniform(0.2, 1) * self.seconds[victim]) == 0, victim
            self.seconds[victim] = time.monotonic() - started
            return False
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        self.seconds[victim] *= 1 if victim == "watcher" else 1.05
        return process.wait() == -signal.SIGKILL

    def recover(self):
        self.repo.agent("push")
        for place in (self.repo, self.remote):
            assert kinds(place, self.commits[-1]) == {"ai": [[1, 3]], "human": [[4, 4]]}

    def litter(self):
        return [path for pattern in LITTER for path in (self.repo.path / ".git").rglob(pattern)]


def kinds(repo, commit):
    (record,) = repo.note(commit)
    (file,) = record["files"]
    return {
        part["contributor"]["type"]: [[r["start_line"], r["end_line"]] for r in part["ranges"]]
        for part in file["conversations"]
    }


def test_kills(repo, tmp_path, home):
    remote = Scratch.create(tmp_path / "remote.git", home, "--bare")
    repo.git("remote", "add", "origin", str(remote.path))
    repo.git("config", "remote.origin.receivepack", shlex.join([sys.executable, "-Sc", SERVER]))
    repo.git("config", "agent.checkDelay", "0")
    marker = repo.path / ".git/agent-git/installed"
    os.utime(marker, (time.time() - 60,) * 2)
    soak, killed = Soak(repo, remote), Counter()
    for _ in range(4):
        soak.commit()
    while killed.total() < KILLS:
        soak.commit()
        for _ in range(soak.chance.randint(1, 3)):  # a recovery may be killed too
            victim = soak.chance.choice(list(COMMANDS))
            killed[victim] += killed.total() < KILLS and soak.kill(victim)
        soak.recover()
    print(f"\n{dict(killed)} over {len(soak.commits)} commits")

    events = [json.loads(row) for row in repo.agent("events", "--json").splitlines()]
    seen = Counter((event["path"], event["source"]) for event in events)
    names = [f"f{number}.py" for number in range(len(soak.commits))]
    assert seen == Counter((name, source) for name in names for source in (None, "15min_check"))
    for number, commit in enumerate(soak.commits, 1):
        assert kinds(repo, commit) == kinds(remote, commit) == {"ai": [[1, 3]], "human": [[4, 4]]}
        assert repo.note(commit, "agent-git-retention")[0]["lines_retained"] == 3 * number
    for place in (repo, remote):
        done = place.run("git", "fsck", "--strict", "--no-dangling")
        assert done.stdout + done.stderr == ""
    print(f"{len(soak.litter())} temporary files before pruning")
    # Half-written objects are git's own to prune.
    repo.git("prune", "--expire=now")
    assert soak.litter() == []
