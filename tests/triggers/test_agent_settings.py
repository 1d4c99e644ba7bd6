import json
import os
import subprocess
import sys

import pytest

from agent_git.install import agent_settings

THEIRS = (
    b'{ "env": {"A": "\xc3\xa9"},\r\n\t"hooks": {"SessionEnd": [{"hooks": []}], "PreToolUse": []}}'
)


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.fixture
def settings(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_bytes(THEIRS)
    return home / ".claude/settings.json"


def test_absent_agents_get_nothing(home):
    before = files(home)
    assert "found none" in agent_settings.install()[0]
    assert agent_settings.uninstall() == []
    assert files(home) == before


def test_install_twice_then_uninstall_restores_every_byte(home, settings):
    for name in (".codex", ".gemini", ".copilot", ".cursor"):
        (home / name).mkdir()
    before = files(home)
    assert ["added hooks" in line for line in agent_settings.install()] == [True] * 5
    assert json.loads(settings.read_bytes())["env"] == {"A": "é"}
    installed = files(home)
    assert all("already" in line for line in agent_settings.install())
    assert files(home) == installed
    assert len(agent_settings.uninstall()) == 5
    assert files(home) == before


def test_later_changes_survive_uninstall(settings):
    agent_settings.install()
    changed = json.loads(settings.read_bytes()) | {"model": "opus"}
    changed["hooks"]["PreToolUse"][0]["hooks"].append({"command": "mine"})
    settings.write_text(json.dumps(changed))
    agent_settings.uninstall()
    left = json.loads(settings.read_bytes())
    assert left["model"] == "opus" and "agent_git" not in str(left)
    assert left["hooks"]["PreToolUse"][0]["hooks"] == [{"command": "mine"}]


@pytest.mark.parametrize("text", ["// hi\n{}", "[]", '{"hooks": {"PreToolUse": 1}}', "[" * 99_999])
def test_unreadable_settings_are_left_alone(settings, text):
    settings.write_text(text)
    assert f"left {settings} alone" in agent_settings.install()[0]
    assert settings.read_text() == text


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_a_link_and_its_mode_are_kept(home, settings):
    target = settings.rename(home / "dotfile")
    target.chmod(0o640)
    settings.symlink_to(target)
    agent_settings.install()
    assert settings.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert b"agent_hook" in target.read_bytes()


def test_a_moved_environment_is_silent_and_then_replaced(settings, monkeypatch):
    with monkeypatch.context() as moved:
        moved.setattr(sys, "executable", "/no such/python")
        agent_settings.install()
    command = json.loads(settings.read_bytes())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    done = subprocess.run(["sh", "-c", command], input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    agent_settings.install()
    assert b"no such" not in settings.read_bytes()
    agent_settings.uninstall()
    assert settings.read_bytes() == THEIRS
