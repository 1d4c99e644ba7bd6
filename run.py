"""Set up .venv, then run the demo or the tests. Needs only Python 3.11 or later, and git.

python3 run.py demo [OPTION...]
python3 run.py test [PYTEST_OPTION...]
python3 run.py check                       formatting, lint, types and layers
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# import-linter has no module to run.
LAYERS = "from importlinter.cli import lint_imports_command as lint; lint(['--no-cache'])"
# task: what to install, and Python's arguments for each step
TASKS = {
    "demo": (".", [["-m", "agent_git", "demo"]]),
    "test": (".[dev]", [["-m", "pytest", "-n", "auto"]]),
    "check": (
        ".[dev]",
        [
            ["-m", "ruff", "check"],
            ["-m", "ruff", "format", "--check"],
            ["-m", "mypy"],
            ["-c", LAYERS],
        ],
    ),
}


def python(*args: str, cwd: "Path | None" = ROOT) -> None:
    if status := subprocess.run([PYTHON, "-P", *args], cwd=cwd).returncode:
        sys.exit(status)


def set_up(wanted: str) -> None:
    """Install once, and again when pyproject.toml changes or the checkout moves."""
    stamp = VENV / ("dev.stamp" if "dev" in wanted else "base.stamp")
    project = f"{ROOT}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {VENV} ...", file=sys.stderr, flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    python("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", wanted)
    stamp.write_bytes(project)


def main() -> None:
    task, *options = sys.argv[1:] or [""]
    if task not in TASKS or sys.version_info < (3, 11):
        sys.exit(__doc__)
    wanted, commands = TASKS[task]
    set_up(wanted)
    for command in commands:
        python(*command, *options, cwd=None if task == "demo" else ROOT)


if __name__ == "__main__":
    main()
