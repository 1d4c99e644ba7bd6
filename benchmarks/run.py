"""Time git-agent-blame beside its peers, and as its inputs grow. See docs/figures.md."""

import argparse
import json
import re
import shutil
import tempfile
from functools import partial
from itertools import count
from pathlib import Path
from uuid import uuid4

import jobs
from generate import HOT_FILE, Shape, generate
from measure import Place, best, check, environment, heading, row

PEERS = ("agent-trace-cli", "ai-blame", "git-of-theseus")
SMALL = Shape(commits=30, files=20, logged=10, output_kb=20)


def installed(place: Place, shape: Shape) -> Place:
    generate(place, shape)
    place.git("agent", "install")
    return place


def daily(new_place, runs: int) -> None:
    ours, peer = installed(new_place(), SMALL), new_place()
    spare = installed(new_place(), SMALL)  # so that the other two end with the same history
    generate(peer, SMALL)
    peer.time("agent-trace", "init")
    peer.time("agent-trace", "config", "set", "summary.enabled", "false")
    plain, mine, background, theirs = best(
        3 * runs,
        partial(jobs.commit, spare, 1, "nobody"),
        partial(jobs.commit, ours),
        partial(jobs.commit, spare, 1, "ours", "agent.background=true"),
        partial(jobs.commit, peer, 1, "peer"),
    )
    row("Time added to a commit", mine.less(plain), theirs.less(plain), 0.8)
    row("The same, in the background", background.less(plain), theirs.less(plain), 0.1)
    turns = partial(jobs.commit, ours, 10), partial(jobs.commit, peer, 10, "peer")
    row("Ten agent edits and a commit", *best(runs, *turns), 0.1)
    blames = ("git", "agent-blame", HOT_FILE), ("agent-trace", "blame", HOT_FILE)
    row(
        "Blame of that file",
        *best(3 * runs, partial(ours.time, *blames[0]), partial(peer.time, *blames[1])),
        0.5,
    )
    ours.git("agent", "install", "--agent-hooks")
    settings = json.loads((ours.home / ".claude" / "settings.json").read_text())
    command = settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"]
    hooks = partial(jobs.agent_hook, ours, command), partial(jobs.edit, peer, 12, True)
    row("The optional hook after an agent's edit", *best(3 * runs, *hooks), 0.5)
    check(any(ours.home.glob(".local/state/agent-git/captured/*.jsonl")), "nothing was captured")


def copy_real(place: Place, repo: Path, home: Path) -> None:
    """Work on a copy, with the logs' paths changed to match."""
    place.git("clone", "-q", "--no-local", str(repo), ".")
    place.git("branch", "-M", "main")
    slugs = [re.sub(r"[^A-Za-z0-9]", "-", str(path)) for path in (repo, place.repo)]
    for log in (home / ".claude" / "projects").rglob("*.jsonl"):
        copy = place.home / str(log.relative_to(home)).replace(*slugs)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(log.read_bytes().replace(bytes(repo), bytes(place.repo)))


def history(place: Place, runs: int, written: int | None) -> None:
    row(
        "Cold backfill",
        *best(runs, partial(jobs.backfill, place), partial(jobs.peer_scan, place)),
        1,
    )
    stats = place.ask("stats")["added"]
    check(stats["ai"] == written if written else stats["ai"] > 0, "the agent's lines")
    checked = place.ask("retention")["commits"][-1]["total_lines_checked"]
    check(checked == stats["ai"], "retention against stats")
    sources = [
        name
        for name in place.git("ls-files").splitlines()
        if name.endswith((".go", ".py", ".ts", ".rs"))
    ]
    largest = max(sources, key=lambda name: (place.repo / name).stat().st_size)
    for job, words in {
        "Blame of the largest file": ("blame", largest),
        "Stats": ("stats",),
    }.items():
        pair = partial(place.time, "git", "agent", *words), partial(place.time, "ai-blame", *words)
        row(job, *best(3 * runs, *pair), 0.5)
    analyse = ("git-of-theseus-analyze", ".", "--branch", "main", "--interval", "1")
    first, cloned, theirs = best(
        runs,
        partial(jobs.first_retention, place),
        partial(jobs.cloned_retention, place),
        partial(place.time, *analyse, "--outdir", str(place.home / "theseus")),
    )
    row("First retention, after the backfill", first, theirs, 0.1)
    row("First retention, in a fresh clone", cloned, theirs, 0.1)


def overhead(new_place, runs: int, scale: int) -> None:
    """What we add to git's own commit and blame, on ten times as much of each input."""
    most = 100_000 // scale
    growths = {
        "commits": lambda n: SMALL._replace(commits=n, files=1000),
        "notes": lambda n: SMALL._replace(commits=n // 5, files=1000, logged=n // 5, output_kb=0),
        "own logs": lambda n: SMALL._replace(commits=n // 12, logged=n // 12, output_kb=0),
        "files": lambda n: SMALL._replace(files=n),
        "other projects' logs": lambda n: SMALL._replace(other_logs=n // 26),
    }
    for name, shape in growths.items():
        costs, places = [], [installed(new_place(), shape(n)) for n in (most, most // 10)]
        for place in places:
            if name == "notes":  # apart from the logs behind them
                shutil.rmtree(place.home / ".claude")
            costs += partial(jobs.commit, place), partial(jobs.commit, place, 1, "nobody")
            costs += (
                partial(place.time, "git", *c, HOT_FILE) for c in (["agent-blame"], ["blame", "-w"])
            )
        found = best(3 * runs, *costs)
        row(f"Commit, ten times the {name}", found[0].less(found[1]), found[4].less(found[5]), 1.2)
        row(f"Blame, ten times the {name}", found[2].less(found[3]), found[6].less(found[7]), 1.2)
        for place in places:
            shutil.rmtree(place.repo.parent)


def bulk(new_place, scale: int) -> None:
    places = [new_place(), new_place()]
    for place, size in zip(places, (7500 // scale, 750 // scale), strict=True):
        generate(place, Shape(commits=size, files=size // 2, logged=size // 2, output_kb=900))
    row("Backfill, ten times the input", *(jobs.backfill(place) for place in places), 12)
    for words in ("stats", "retention", "report --format html", "export --format csv"):
        costs = (place.time("git", "agent", *words.split()) for place in places)
        row(f"`{words}`, ten times the input", *costs, 12)


def beside_git(new_place, runs: int, scale: int) -> None:
    place = installed(new_place(), Shape(commits=250, files=50, logged=250, output_kb=0))
    plain, mine, rebased, unhooked = best(
        runs,
        partial(jobs.commit, place, 1, "nobody"),
        partial(jobs.commit, place),
        *(partial(jobs.rebase, place, 200, hooks) for hooks in (True, False)),
    )
    separately = mine._replace(seconds=200 * (mine.seconds - plain.seconds))
    row(
        "Added to a rebase of 200 commits, and to 200 commits",
        rebased.less(unhooked),
        separately,
        0.1,
    )
    place = installed(
        new_place(), Shape(commits=50_000 // scale, files=10, logged=300, output_kb=0)
    )
    blames = (
        partial(place.time, "git", *c, "src/p0/m0.py") for c in (["agent-blame"], ["blame", "-w"])
    )
    row("Blame of a long history, and git's own", *best(runs, *blames), 1.25)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("daily", "history", "overhead", "bulk", "git")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repo", type=Path, help="a real repository, which is copied")
    parser.add_argument("--home", type=Path, help="the home folder that holds its Claude Code logs")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--scale", type=int, default=1, help="divide the large inputs by this")
    parser.add_argument("--environments", type=Path, default=Path(__file__).parent / ".venv")
    args = parser.parse_args()
    if bool(args.repo) != bool(args.home):
        parser.error("--repo and --home go together")
    kept, checkout = args.environments.resolve(), str(Path(__file__).resolve().parents[1])
    programs = [environment(kept / name, name) for name in PEERS]
    programs.insert(0, environment(kept / "ours", checkout, refresh=True))
    # Not mkdtemp, whose names may hold "_": ai-blame would then look for the logs elsewhere.
    scratch, numbers = Path(tempfile.gettempdir(), uuid4().hex).resolve(), count()
    scratch.mkdir(0o700)

    def new_place() -> Place:
        return Place(scratch / f"p{next(numbers)}", programs)

    try:
        heading("Ours", "Peer")
        if "daily" in args.only:
            daily(new_place, args.runs)
        if "history" in args.only:
            place = new_place()
            written = None if args.repo else generate(place, Shape())
            if args.repo:
                copy_real(place, args.repo.resolve(), args.home.resolve())
            history(place, args.runs, written)
        heading("First", "Second")
        if "overhead" in args.only:
            overhead(new_place, args.runs, args.scale)
        if "bulk" in args.only:
            bulk(new_place, args.scale)
        if "git" in args.only:
            beside_git(new_place, args.runs, args.scale)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
