"""Sealed places to run in, and timing."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process

    def __add__(self, other):
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def less(self, other: "Cost") -> "Cost":
        return Cost(self.seconds - other.seconds, self.megabytes)


def environment(folder: Path, requirement: str, refresh: bool = False) -> Path:
    """Install a program in an environment of its own, and return its bin folder."""
    pip = [folder / "bin" / "python", "-m", "pip", "install", "-q", requirement]
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(pip, check=True)
        (folder / "ready").touch()
    elif refresh:
        subprocess.run([*pip, "--force-reinstall", "--no-deps"], check=True)
    return folder / "bin"


class Place:
    """A repository and a home folder that nothing else uses."""

    def __init__(self, folder: Path, programs: list[Path]) -> None:
        self.repo, self.home = folder / "repo", folder / "home"
        self.repo.mkdir(parents=True)
        self.home.mkdir()
        self.env = {
            "PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]]),
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "AGENT_TRACE_TELEMETRY": "0",
        }
        settings = "[user]\nname = Dev\nemail = dev@example.com\n[gc]\nauto = 0\n"
        (self.home / ".gitconfig").write_text(settings + "[maintenance]\nauto = false\n")

    def git(self, *args: str) -> str:
        done = subprocess.run(
            ["git", *args], cwd=self.repo, env=self.env, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"git {' '.join(args)}: {done.stderr}")
        return done.stdout

    def ask(self, command: str, *args: str) -> dict:
        return json.loads(self.git("agent", command, "--json", *args))

    def time(self, *command: str, stdin: str = "") -> Cost:
        # GNU time reports the memory: a child of this process would inherit its peak.
        report, null = self.home / "peak", subprocess.DEVNULL
        timed = ["/usr/bin/time", "-f", "%M", "-o", str(report), *command]
        start = time.perf_counter()
        subprocess.run(
            timed,
            cwd=self.repo,
            env=self.env,
            input=stdin.encode(),
            stdout=null,
            stderr=null,
            check=True,
        )
        return Cost(time.perf_counter() - start, int(report.read_text()) / 1024)


def best(runs: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Run the jobs in turn, several times, and keep each one's quickest run."""
    rounds = [[job() for job in jobs] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def check(holds: bool, what: str) -> None:
    if not holds:
        sys.exit(f"wrong answer: {what}")


def heading(first: str, second: str) -> None:
    print(f"\n| Job | {first} | {second} | Ratio | Limit | Peak MB |\n|---|---|---|---|---|---|")


def row(job: str, first: Cost, second: Cost, limit: float | None = None) -> None:
    ratio = first.seconds / second.seconds
    verdict = "" if limit is None else f"{limit:g}{' (missed)' * (ratio > limit)}"
    times = " | ".join(f"{cost.seconds * 1000:,.0f} ms" for cost in (first, second))
    peaks = f"{first.megabytes:.0f}, {second.megabytes:.0f}"
    print(
        f"| {job} | {times} | {ratio:.2f} | {verdict} | {peaks} |",
        flush=True,
    )
