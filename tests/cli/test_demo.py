import os
import re
import subprocess
from pathlib import Path

from agent_git.cli.spec import COMMANDS


def said(*command, **env):
    return subprocess.check_output(command, text=True, env=os.environ | env)


def test_the_demo_shows_every_kind_and_leaves_nothing(tmp_path):
    (tmp_path / "tmp").mkdir()
    before = sorted(tmp_path.rglob("*"))
    output = said("git-agent", "demo", TMPDIR=str(tmp_path / "tmp"))
    rows = set(re.findall(r"(?m)^\w{8} You \S+ (\w+) +([a-z]\S+)?", output))
    assert {("ai", "sonnet-4-5"), ("ai", "gpt-5"), ("mixed", "opus-4-6"), ("human", "")} <= rows
    assert re.findall(r"(?m)^\$ .*", output)[-1] == "$ git agent retention"
    assert sorted(tmp_path.rglob("*")) == before


def test_help_has_the_daily_commands_first():
    output = said("git", "agent", "-h")
    assert output.index("blame") < output.index("Set-up") < output.index("Reports")
    assert all(f" {name} " in output for name in COMMANDS)


def test_completion_as_the_manual_sets_it_up():
    manual = (Path(__file__).parents[2] / "docs" / "install.md").read_text()
    function = re.search(r"(?ms)^_git_agent\(\).*?^}", manual)[0]
    typed = 'words=(git agent blame --bl) cword=3; _git_agent; echo "${COMPREPLY[@]}"'
    assert said("bash", "-c", f"{function}\n{typed}") == "--blocks\n"
