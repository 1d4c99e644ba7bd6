"""What an agent runs at each of its hook events. It never prints, fails or lingers.

It runs around every shell command, so each function imports only what its own event needs.
"""

import _thread
import json
import marshal
import os
import re
import sys
import time
import zlib
from typing import Any

from agent_git.agents import captures
from agent_git.capture.payloads import Payload, is_from_another_agent
from agent_git.git.worktrees import worktree_of

_MAX_SECONDS = 10
_MAX_WORKTREES = 4
# How much of a command is searched for the paths of other worktrees.
_MAX_CHARACTERS = 2000
_MAX_WORDS = 50
_SLACK_SECONDS = 5  # between a command's end and the start of our hook


def main() -> None:
    """Take the agent and the phase as arguments, and the payload on standard input."""
    try:
        _thread.start_new_thread(_give_up_in_time, ())  # cheaper than importing threading
        agent, phase = sys.argv[1:3]
        handle(agent, phase, json.loads(sys.stdin.buffer.read()))
    finally:
        os._exit(0)


def handle(agent: str, phase: str, fields: dict[str, Any]) -> None:
    """Act on one event: `before` or `after` a tool, or the `end` of a conversation."""
    if is_from_another_agent(agent, fields):
        return
    payload = Payload(agent, fields)
    if phase == "end":
        _end_conversation(payload)
    elif phase == "after":
        _after_tool(payload)
    elif payload.command is not None:
        _before_command(payload, payload.command)


def _give_up_in_time() -> None:
    time.sleep(_MAX_SECONDS)
    os._exit(0)


def _after_tool(payload: Payload) -> None:
    if payload.hooks.replace_log:
        captures.replace_log(payload.call.conversation)
    if payload.command is not None:
        _after_command(payload, payload.command)
    elif payload.hooks.edit_format:
        from agent_git.capture import edit_tools

        edit_tools.capture(payload)


def _before_command(payload: Payload, command: str) -> None:
    from agent_git.capture import snapshots

    path = _snapshot_path(payload)
    if os.path.exists(path):
        os.remove(path)  # it is left from a command that was refused
    by_root = {root: snapshots.take(root, command) for root in _worktrees(payload, command)}
    if by_root:
        captures.write_private(path, marshal.dumps((payload.call.time, payload.folders, by_root)))


def _after_command(payload: Payload, command: str) -> None:
    path = _snapshot_path(payload)
    if not os.path.exists(path):
        return
    from agent_git.capture import snapshots

    with open(path, "rb") as file:
        data, snapshot_time = file.read(), os.fstat(file.fileno()).st_mtime
    os.remove(path)
    # The call is dated, and its folder taken, from when the agent asked to run it.
    asked, payload.folders, by_root = marshal.loads(data)
    since = asked
    if payload.seconds is not None:
        # A person may have gone on working while the agent waited for their permission.
        since = max(asked, payload.call.time - payload.seconds - _SLACK_SECONDS)
    payload.call = payload.call._replace(time=asked)
    for root, snapshot in by_root.items():
        # The agent's shell may have switched git's hooks off, and then a push sent no notes.
        needs_worker = "push" in command and bool(re.search(r"\bgit\b.*\bpush\b", command))
        if changed := snapshots.changed_files(root, snapshot, command, since):
            from agent_git.capture.credit import FinishedCommand
            from agent_git.formats import shell

            payload.call = payload.call._replace(model=payload.call.model or payload.logged_model())
            edits = FinishedCommand(payload, changed, snapshot["texts"], snapshot_time).edits(root)
            captures.append(list(map(captures.edit_row, edits)))
            # A commit that the command made was recorded before this evidence existed.
            needs_worker = needs_worker or shell.commits(command)
        if needs_worker:
            _start_worker(root)


def _end_conversation(payload: Payload) -> None:
    captures.append([captures.end_row(payload.call, folder) for folder in payload.folders])
    for root in _worktrees(payload, ""):
        _start_worker(root)
    captures.remove_old_files()


def _worktrees(payload: Payload, command: str) -> list[str]:
    """List the worktrees that the agent is in, then those that a command names, if they use us."""
    if not payload.folders:
        return []
    roots = list(dict.fromkeys(filter(None, map(_worktree_of, payload.folders))))
    words = dict.fromkeys(re.findall(r"[^\s'\"<>;|&()=\0]+", command[:_MAX_CHARACTERS]))
    for word in list(words)[:_MAX_WORDS]:
        path = os.path.join(payload.folders[0], os.path.expanduser(word))
        is_on_network = word.startswith(("//", "\\\\"))  # Windows would contact the host
        if not is_on_network and os.path.lexists(os.path.dirname(path)):
            root = _worktree_of(path)
            if root and root not in roots and _is_installed(root):
                roots.append(root)
    return roots[:_MAX_WORKTREES]


def _worktree_of(path: str) -> str | None:
    # git is not asked, because it could settle on a bare repository inside a clone, and run what
    # that one's config says.
    return worktree_of(os.path.realpath(path))


def _is_installed(root: str) -> bool:
    from agent_git.git.process import run

    common = run("rev-parse", "--git-common-dir", cwd=root, check=False).rstrip(b"\r\n")
    marker = os.path.join(root, os.fsdecode(common), "agent-git", "installed")
    return bool(common) and os.path.exists(marker)


def _start_worker(root: str) -> None:
    if _is_installed(root):
        from agent_git import background

        background.start_worker(root)


def _snapshot_path(payload: Payload) -> str:
    """Both hooks of one command find the same file: by the call's id, or else by its text."""
    call = payload.call
    parts = (call.conversation, call.id or payload.command)
    key = "".join(f"{zlib.crc32(ascii(part).encode()):08x}" for part in parts)
    return captures.snapshot_path(f"{call.agent}-{key}")
