"""The jobs that are timed."""

import json
import random
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager

from generate import HOT_FILE, call, insertion, line, log_path
from measure import Cost, Place, check

_dice = random.Random(2)


def edit(place: Place, count: int, peer: bool = False) -> Cost:
    """An agent adds lines to the hot file. Only the peer has a hook to run for that."""
    file = place.repo / HOT_FILE
    lines = file.read_text().splitlines(keepends=True)
    at, added = _dice.randrange(len(lines)), [line(_dice) for _ in range(count)]
    given, result = insertion(file, lines, at, added)
    file.write_text("".join(lines[: at + 1] + added + lines[at + 1 :]))
    log = log_path(place, "live")
    with log.open("a") as rows:
        rows.write(call(place.repo, "live", time.time(), "Edit", given, result))
    if not peer:
        return Cost(0, 0)
    event = {"hook_event_name": "PostToolUse", "session_id": "live", "transcript_path": str(log)}
    event |= {
        "cwd": str(place.repo),
        "tool_name": "Edit",
        "tool_input": given,
        "tool_response": result,
    }
    return place.time("agent-trace", "record", stdin=json.dumps(event))


def agent_hook(place: Place, command: str) -> Cost:
    """Our optional hook inside Claude Code, after an edit that only the hook can tell of."""
    file = place.repo / HOT_FILE
    given, result = insertion(file, file.read_text().splitlines(True), 0, [line(_dice)])
    event = {"session_id": "hooked", "cwd": str(place.repo), "tool_use_id": f"t{_dice.random()}"}
    event |= {"tool_name": "Edit", "tool_input": given, "tool_response": result}
    return place.time("sh", "-c", command, stdin=json.dumps(event))


def commit(place: Place, edits: int = 1, who: str = "ours", *settings: str) -> Cost:
    """Time a commit, and the edits before it if there are several. `who` may be peer or nobody."""
    editing = sum((edit(place, 12, who == "peer") for _ in range(edits)), Cost(0, 0))
    place.git("add", HOT_FILE)
    settings = (*settings, "core.hooksPath=/dev/null") if who == "nobody" else settings
    cost = place.time(
        "git", *(part for s in settings for part in ("-c", s)), "commit", "-qm", "More"
    )
    if who == "ours" and not settings:
        check('"ai"' in place.git("notes", "--ref=agent-git", "show"), "no note on return")
    if who != "peer":
        check(place.ask("stats", "HEAD^!")["added"]["ai"] == 12 * edits, "the commit's lines")
        time.sleep(0.3 * bool(settings))  # until a background worker has gone
    return cost + editing if edits > 1 else cost


def backfill(place: Place) -> Cost:
    shutil.rmtree(place.repo / ".git" / "agent-git", ignore_errors=True)
    for ref in ("agent-git", "agent-git-retention"):
        place.git("update-ref", "-d", f"refs/notes/{ref}")
    return place.time("git", "agent", "backfill", "--all-authors")


def peer_scan(place: Place) -> Cost:
    for cache in place.home.glob(".claude/projects/*/.ai-blame.ddb*"):
        cache.unlink()
    return place.time("ai-blame", "stats")


@contextmanager
def _without_logs(place: Place) -> Iterator[None]:
    logs = place.home / ".claude"
    aside = logs.rename(place.home / "aside")
    yield
    aside.rename(logs)


def first_retention(place: Place) -> Cost:
    """After a backfill, which leaves an index, but with no retention notes."""
    place.git("update-ref", "-d", "refs/notes/agent-git-retention")
    return place.time("git", "agent", "retention", "--json")


def cloned_retention(place: Place) -> Cost:
    """From notes alone, as in a fresh clone."""
    state = place.repo / ".git" / "agent-git"
    aside = state.rename(place.home / "state")
    place.git("update-ref", "-d", "refs/notes/agent-git-retention")
    with _without_logs(place):
        cost = place.time("git", "agent", "retention", "--json")
    shutil.rmtree(state)
    aside.rename(state)
    return cost


def rebase(place: Place, count: int, hooks: bool) -> Cost:
    settings = () if hooks else ("-c", "core.hooksPath=/dev/null")
    time.sleep(1)  # so that the commits get new ids
    cost = place.time("git", *settings, "rebase", "-q", "--force-rebase", f"HEAD~{count}")
    check(place.ask("stats", "HEAD^!")["added"]["ai"] > 0, "lines after a rebase")
    return cost
