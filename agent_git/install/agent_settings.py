"""Add our hooks to the agents' own settings, and take them out again."""

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from agent_git.agents import captures, registry
from agent_git.files import read_text

Settings = dict[str, Any]

_MODULE = "agent_git.triggers.agent_hook"


class _Agent(NamedTuple):
    file: str  # inside the agent's folder
    events: dict[str, tuple[str, str | None]]  # the agent's name for it: our phase, tools wanted
    grouped: bool = True  # commands are listed under a matcher


_AGENTS = {
    "claude-code": _Agent(
        "settings.json",
        {
            "PreToolUse": ("before", "Bash|PowerShell"),
            "PostToolUse": ("after", "Bash|PowerShell|Write|Edit"),
            "PostToolUseFailure": ("after", "Bash|PowerShell"),
            "SessionEnd": ("end", None),
        },
    ),
    "codex": _Agent(
        "hooks.json",
        {
            "PreToolUse": ("before", "Bash"),
            "PostToolUse": ("after", "Bash|apply_patch"),
            "SessionEnd": ("end", None),
        },
    ),
    "gemini-cli": _Agent(
        "settings.json",
        {
            "BeforeTool": ("before", "run_shell_command"),
            "AfterTool": ("after", "run_shell_command"),
            "SessionEnd": ("end", None),
        },
    ),
    "copilot": _Agent(
        os.path.join("hooks", "agent-git.json"),
        {
            "preToolUse": ("before", None),
            "postToolUse": ("after", None),
            "postToolUseFailure": ("after", None),
            "sessionEnd": ("end", None),
        },
        grouped=False,
    ),
    "cursor": _Agent(
        "hooks.json",
        {
            # Older releases have only the second of each pair. Where both run, one counts.
            "preToolUse": ("before", "Shell"),
            "beforeShellExecution": ("before", None),
            "postToolUse": ("after", "Shell"),
            "afterShellExecution": ("after", None),
            "afterFileEdit": ("after", None),
            "afterTabFileEdit": ("after", None),
            "sessionEnd": ("end", None),
        },
        grouped=False,
    ),
}


def install() -> list[str]:
    """Hook every agent that is present, and return lines to print."""
    return _for_each_agent(_install) or [f"Live capture: found none of {', '.join(_AGENTS)}."]


def uninstall() -> list[str]:
    """Remove our hooks, and return lines to print: none if there were none."""
    return _for_each_agent(_uninstall)


def lacks_hooks() -> bool:
    """Say whether `install` would add hooks to some agent on this machine."""
    for name, agent in _AGENTS.items():
        folder = registry.folders(name)[0]
        if os.path.isdir(folder) and _MODULE not in read_text(os.path.join(folder, agent.file)):
            return True
    return False


def _for_each_agent(act: Callable[[str, str], str | None]) -> list[str]:
    lines = []
    for name, agent in _AGENTS.items():
        folder = registry.folders(name)[0]
        if os.path.isdir(folder):
            path = os.path.join(folder, agent.file)
            try:
                outcome = act(name, path)
            except (OSError, ValueError, RecursionError) as error:
                outcome = f"left {path} alone: {getattr(error, 'strerror', None) or error}"
            if outcome:
                lines.append(f"{name}: {outcome}")
    return lines


def _install(name: str, path: str) -> str:
    original = _read(path)
    current = _parse(original)
    settings = _without_ours(current)
    hooks = current.get("hooks", {})
    entries = {event: _entry(name, *use) for event, use in _AGENTS[name].events.items()}
    if all(entry in hooks.get(event, []) for event, entry in entries.items()):
        return f"hooks are already in {path}"
    if settings == current:
        _forget(name)
        if original is not None:
            captures.write_private(_backup(name), original)
    for event, entry in entries.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(entry)
    _write(path, _render(settings if _AGENTS[name].grouped else {"version": 1} | settings))
    advice = "; Codex will ask you to trust them when it next starts" if name == "codex" else ""
    return f"added hooks to {path}{advice}"


def _uninstall(name: str, path: str) -> str | None:
    data, original = _read(path), _read(_backup(name))
    if not data or _MODULE.encode() not in data:
        _forget(name)
        return None
    settings = _without_ours(_parse(data))
    if _essence(settings) != _essence(_parse(original)):
        _write(path, _render(settings))
    elif original is not None:
        _write(path, original)
    else:
        os.remove(os.path.realpath(path))
        if name == "copilot":
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(path))
    _forget(name)
    return f"removed hooks from {path}"


def _entry(name: str, phase: str, tools: str | None) -> Settings:
    words = [sys.executable, "-E", "-P", "-c", f"from {_MODULE} import main; main()", name, phase]
    # The shell, not Python, must succeed in silence: our environment may be gone by then.
    posix = f"{shlex.join(words)} >/dev/null 2>&1 || true"
    quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
    powershell = f"try {{ & {quoted} *> $null }} catch {{}}; exit 0"
    if name == "copilot":
        return {"type": "command", "bash": posix, "powershell": powershell}
    command = powershell if os.name == "nt" and name != "claude-code" else posix
    matcher = {"matcher": tools} if tools else {}
    if not _AGENTS[name].grouped:
        return {**matcher, "command": command}
    return {**matcher, "hooks": [{"type": "command", "command": command}]}


def _without_ours(settings: Settings) -> Settings:
    """Copy settings without our commands, or the lists and objects that held nothing else."""
    hooks = settings.get("hooks", {})
    kept = {event: _strip(value) for event, value in hooks.items()}
    kept = {event: value for event, value in kept.items() if value or value == hooks[event]}
    if kept or ("hooks" in settings and not hooks):
        return settings | {"hooks": kept}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _strip(entries: Any) -> Any:
    if not isinstance(entries, list):
        return entries
    kept = []
    for entry in entries:
        if _MODULE not in str(entry):
            kept.append(entry)
        elif isinstance(entry, dict) and (others := _strip(entry.get("hooks"))):
            kept.append(entry | {"hooks": others})
    return kept


def _essence(settings: Settings) -> Settings:
    """Leave out the differences that installing and removing our hooks can make."""
    hooks = {event: value for event, value in settings.get("hooks", {}).items() if value != []}
    return {"version": 1} | settings | {"hooks": hooks}


def _parse(data: bytes | None) -> Settings:
    try:
        settings = json.loads(data) if data and data.strip() else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not plain JSON ({error.msg})") from error
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise ValueError("it and its `hooks` must be JSON objects")
    for event in (event for agent in _AGENTS.values() for event in agent.events):
        if not isinstance(hooks.get(event, []), list):
            raise ValueError(f"`hooks.{event}` must be a list")
    return dict(settings)


def _render(settings: Settings) -> bytes:
    return json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"


def _read(path: str) -> bytes | None:
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    """Replace a file in one step, as a running agent may read it; links and modes are kept."""
    path = os.path.realpath(path)
    mode = os.stat(path).st_mode if os.path.exists(path) else 0o600
    if not mode & 0o200:
        raise ValueError("it is read-only")
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        captures.write_private(draft, data)
        os.chmod(draft, mode & 0o777)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(draft)


def _backup(name: str) -> str:
    return os.path.join(os.path.dirname(captures.folder()), "settings", f"{name}.json")


def _forget(name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(_backup(name))
