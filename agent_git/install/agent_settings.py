"""Adds our hooks to the agents' own settings, and takes them out again."""

import contextlib
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from typing import Any

from agent_git.agents import captures, registry
from agent_git.files import read_text, remove_file

Settings = dict[str, Any]

_MODULE = "agent_git.triggers.agent_hook"  # a command that names it is one of ours
_VERSION = {"version": 1}  # the layouts other than `nested` require it


def install() -> list[str]:
    """Hook every agent that is present, and return lines to print."""
    return _for_each_agent(_install) or [
        f"Live capture: found none of {', '.join(registry.HOOKS)}."
    ]


def uninstall() -> list[str]:
    """Remove our hooks, and return lines to print: none if there were none."""
    return _for_each_agent(_uninstall)


def lacks_hooks() -> bool:
    """Say whether `install` would add hooks to some agent on this machine."""
    return any(_MODULE not in read_text(path) for _, path in _settings_files())


def _settings_files() -> Iterator[tuple[str, str]]:
    """Yield each agent on this machine that has hooks, with the path of its settings."""
    for agent, hooks in registry.HOOKS.items():
        folder = registry.folders(agent)[0]
        if os.path.isdir(folder):
            yield agent, os.path.join(folder, hooks.settings_file)


def _for_each_agent(change: Callable[[str, str], str | None]) -> list[str]:
    lines = []
    for agent, path in _settings_files():
        try:
            outcome = change(agent, path)
        except (OSError, ValueError, RecursionError) as error:
            outcome = f"left {path} alone: {getattr(error, 'strerror', None) or error}"
        if outcome:
            lines.append(f"{agent}: {outcome}")
    return lines


def _install(agent: str, path: str) -> str:
    hooks, data = registry.HOOKS[agent], _read(path)
    current = _parse(data)
    ours = {event: _entry(agent, phase, tools) for event, (phase, tools) in hooks.events.items()}
    if all(entry in current.get("hooks", {}).get(event, []) for event, entry in ours.items()):
        return f"hooks are already in {path}"
    settings = _without_ours(current)
    if settings == current:  # otherwise an earlier install has made the backup
        remove_file(_backup_path(agent))
        if data is not None:
            captures.write_private(_backup_path(agent), data)
    for event, entry in ours.items():
        settings.setdefault("hooks", {}).setdefault(event, []).append(entry)
    if hooks.layout != "nested":
        settings = _VERSION | settings
    _write(path, _render(settings))
    return f"added hooks to {path}; {hooks.advice}" if hooks.advice else f"added hooks to {path}"


def _uninstall(agent: str, path: str) -> str | None:
    data, backup = _read(path), _read(_backup_path(agent))
    if not data or _MODULE.encode() not in data:
        remove_file(_backup_path(agent))
        return None
    settings = _without_ours(_parse(data))
    user_changed_them = _comparable(settings) != _comparable(_parse(backup))
    if user_changed_them:
        _write(path, _render(settings))
    elif backup is not None:
        _write(path, backup)
    else:
        os.remove(os.path.realpath(path))
        is_in_subfolder = os.path.dirname(registry.HOOKS[agent].settings_file)
        if is_in_subfolder:
            with contextlib.suppress(OSError):  # it holds other files
                os.rmdir(os.path.dirname(path))
    remove_file(_backup_path(agent))
    return f"removed hooks from {path}"


def _entry(agent: str, phase: str, tools: str | None) -> Settings:
    """Make what goes into the list of one hook event."""
    hooks = registry.HOOKS[agent]
    words = [sys.executable, "-E", "-P", "-c", f"from {_MODULE} import main; main()", agent, phase]
    # The shell, not Python, must succeed in silence: our environment may be gone by then.
    posix = f"{shlex.join(words)} >/dev/null 2>&1 || true"
    quoted = " ".join("'" + word.replace("'", "''") + "'" for word in words)
    powershell = f"try {{ & {quoted} *> $null }} catch {{}}; exit 0"
    if hooks.layout == "both shells":
        return {"type": "command", "bash": posix, "powershell": powershell}
    command = powershell if os.name == "nt" and not hooks.uses_bash_on_windows else posix
    matcher = {"matcher": tools} if tools else {}
    if hooks.layout == "flat":
        return {**matcher, "command": command}
    return {**matcher, "hooks": [{"type": "command", "command": command}]}


def _without_ours(settings: Settings) -> Settings:
    """Copy settings without our commands, or the lists and objects that held nothing else."""
    hooks = settings.get("hooks")
    if not hooks:
        return dict(settings)
    kept = {}
    for event, entries in hooks.items():
        others = _others_entries(entries)
        if others or others == entries:
            kept[event] = others
    if kept:
        return settings | {"hooks": kept}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _others_entries(entries: Any) -> Any:
    if not isinstance(entries, list):
        return entries
    kept = []
    for entry in entries:
        if _MODULE not in str(entry):
            kept.append(entry)
        elif isinstance(entry, dict) and (others := _others_entries(entry.get("hooks"))):
            kept.append(entry | {"hooks": others})
    return kept


def _comparable(settings: Settings) -> Settings:
    """Leave out the differences that installing and removing our hooks can make."""
    hooks = {event: value for event, value in settings.get("hooks", {}).items() if value != []}
    return _VERSION | settings | {"hooks": hooks}


def _parse(data: bytes | None) -> Settings:
    if not data or not data.strip():
        return {}
    try:
        settings = json.loads(data)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not plain JSON ({error.msg})") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("it and its `hooks` must be JSON objects")
    for event, entries in settings.get("hooks", {}).items():
        is_used_by_us = any(event in hooks.events for hooks in registry.HOOKS.values())
        if is_used_by_us and not isinstance(entries, list):
            raise ValueError(f"`hooks.{event}` must be a list")
    return settings


def _render(settings: Settings) -> bytes:
    return json.dumps(settings, indent=2, ensure_ascii=False).encode() + b"\n"


def _read(path: str) -> bytes | None:
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        return file.read()


def _write(path: str, data: bytes) -> None:
    """Replace a file in one step, as a running agent may read it. Links and modes are kept."""
    path = os.path.realpath(path)
    mode = os.stat(path).st_mode if os.path.exists(path) else 0o600
    if not mode & 0o200:
        raise ValueError("it is read-only")
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        captures.write_private(temporary, data)
        os.chmod(temporary, mode & 0o777)
        os.replace(temporary, path)
    finally:
        remove_file(temporary)


def _backup_path(agent: str) -> str:
    return os.path.join(os.path.dirname(captures.folder()), "settings", f"{agent}.json")
