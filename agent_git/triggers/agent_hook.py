"""What runs inside an agent at each of its hook events. It never prints, fails or lingers."""

import json
import marshal
import os
import re
import sys
import threading
import time
import zlib
from collections.abc import Iterable

from agent_git.agents import captures
from agent_git.agents.listing import entries
from agent_git.capture import payloads
from agent_git.capture.payloads import Event, Payload
from agent_git.git.worktrees import worktree_of
from agent_git.model import Edit, PossibleEdit

MAX_SECONDS = 10
KEPT_DAYS = 90

_MAX_ROOTS = 4
_DAY = 86_400
_SLACK_SECONDS = 5  # between a command's end and the start of our hook


def main() -> None:
    """Take the agent and the phase as arguments, and the payload on standard input."""
    try:
        watchdog = threading.Timer(MAX_SECONDS, os._exit, (0,))
        watchdog.start()
        agent, phase = sys.argv[1:3]
        handle(agent, phase, json.loads(sys.stdin.buffer.read()))
    finally:
        os._exit(0)


def handle(agent: str, phase: str, payload: Payload) -> None:
    """Act on one event: `before` or `after` a tool, or the `end` of a conversation."""
    if agent != "cursor" and "cursor_version" in payload:
        return  # Cursor runs Claude Code's hooks as well as its own
    event = payloads.parse(agent, payload)
    if agent == "cursor" and phase == "after":
        captures.cover(event.call.conversation)
    if phase == "end":
        _end(event)
    elif event.command is not None:
        (_before_command if phase == "before" else _after_command)(event, event.command)
    elif phase == "after":
        _store(payloads.edits(event, payload))


def _before_command(event: Event, command: str) -> None:
    from agent_git.capture import snapshots as agent_snapshot

    path = _snapshot_path(event)
    if os.path.exists(path):
        os.remove(path)  # of a command that was refused
    snapshots = {root: agent_snapshot.take(root, command) for root in _roots(event, command)}
    if snapshots:
        captures.write_private(path, marshal.dumps((event.call.time, event.folders, snapshots)))


def _after_command(event: Event, command: str) -> None:
    path = _snapshot_path(event)
    if not os.path.exists(path):
        return
    with open(path, "rb") as file:
        data, taken = file.read(), os.fstat(file.fileno()).st_mtime
    os.remove(path)
    started, folders, snapshots = marshal.loads(data)
    # A person may have gone on working while the agent waited for their permission.
    since = started
    if event.seconds is not None:
        since = max(started, event.call.time - event.seconds - _SLACK_SECONDS)
    event = event._replace(call=event.call._replace(time=started), folders=folders)
    from agent_git.capture import snapshots as agent_snapshot

    for root, snapshot in snapshots.items():
        if changes := agent_snapshot.changes(root, snapshot, command, since):
            from agent_git.capture import credit
            from agent_git.formats import shell

            model = event.call.model or payloads.logged_model(event)
            event = event._replace(call=event.call._replace(model=model))
            edits = credit.edits(event, root, changes, snapshot["texts"], taken)
            captures.append(list(map(captures.edit_row, edits)))
            if shell.commits(command):
                _start_worker(root)  # the commit was recorded before this evidence existed
                continue
        if re.search(r"\bgit\b.*\bpush\b", command):
            _start_worker(root)  # the agent's shell may have switched git's hooks off


def _end(event: Event) -> None:
    captures.append([captures.end_row(event.call, folder) for folder in event.folders])
    for root in _roots(event, ""):
        _start_worker(root)
    for subfolder, days in (("", KEPT_DAYS), ("cursor", KEPT_DAYS), ("snapshots", 1)):
        for entry in entries(os.path.join(captures.folder(), subfolder)):
            if entry.is_file() and entry.stat().st_mtime < time.time() - days * _DAY:
                os.remove(entry.path)


def _roots(event: Event, command: str) -> list[str]:
    """List the worktrees that the agent is in, then those that a command names, if they use us."""
    roots = dict.fromkeys(filter(None, map(_root, event.folders)))
    words = list(dict.fromkeys(re.findall(r"[^\s'\"<>;|&()=\0]+", command[:2000])))
    for word in words[:50] if event.folders else ():
        place = os.path.join(event.folders[0], os.path.expanduser(word))
        if not word.startswith(("//", "\\\\")) and os.path.lexists(os.path.dirname(place)):
            root = _root(place)
            if root and root not in roots and _is_installed(root):
                roots[root] = None
    return list(roots)[:_MAX_ROOTS]


def _root(path: str) -> str | None:
    # Left to search, git could settle on a bare repository, and its config, inside a clone.
    return worktree_of(os.path.realpath(path))


def _is_ignored(path: str) -> bool:
    from agent_git.git.ignores import Ignores

    root = _root(path)
    if not root:
        return False
    name = os.path.relpath(os.path.realpath(path), root).replace(os.sep, "/")
    with Ignores({os.path.join(root, ".git"): root}) as ignores:
        return ignores.cover(root, name)


def _store(findings: Iterable[Edit | PossibleEdit]) -> None:
    """Of an edit to a file that git ignores, only the path is kept."""
    rows = []
    for finding in findings:
        if isinstance(finding, Edit) and any(
            map(_is_ignored, {finding.path, finding.moved_from or finding.path})
        ):
            finding = PossibleEdit(finding.call, (finding.path,))
        rows.append(captures.edit_row(finding))
    captures.append(rows)


def _is_installed(root: str) -> bool:
    from agent_git.git.process import run

    common = run("rev-parse", "--git-common-dir", cwd=root, check=False).rstrip(b"\r\n")
    marker = os.path.join(root, os.fsdecode(common), "agent-git", "installed")
    return bool(common) and os.path.exists(marker)


def _start_worker(root: str) -> None:
    if _is_installed(root):
        from agent_git import background

        background.start_worker(root)


def _snapshot_path(event: Event) -> str:
    """Pair the two hooks of one command: by its id, or else by its text."""
    call = event.call
    parts = (call.conversation, call.id or event.command)
    key = "".join(f"{zlib.crc32(ascii(part).encode()):08x}" for part in parts)
    return os.path.join(captures.folder(), "snapshots", f"{call.agent}-{key}")
