"""An environment that has the first release installed, and can be upgraded in place."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

RELEASE = "569bb1a"
CHECKOUT = Path(__file__).parents[1]


def _run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)


def _wheel(source, folder):
    _run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=source)
    (wheel,) = folder.glob("*.whl")
    return wheel


def build_wheels(folder):
    """Return the wheels of the release and of this checkout."""
    git = ["git", "-c", "safe.directory=*", "archive", "-o", folder / "release.tar", RELEASE]
    if subprocess.run(git, cwd=CHECKOUT, capture_output=True).returncode:
        pytest.skip("this checkout lacks the released commit")
    (folder / "source").mkdir()
    _run("tar", "-xf", "../release.tar", cwd=folder / "source")
    return _wheel(folder / "source", folder / "old"), _wheel(CHECKOUT, folder / "new")


class Released:
    def __init__(self, folder, wheels, monkeypatch):
        self._python, (old, self._new) = folder / "bin/python", wheels
        venv.create(folder, symlinks=True)
        # Dependencies come from the tests' own environment, which spares a download.
        (packages,) = folder.glob("lib/*/site-packages")
        (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        self._install(old)
        monkeypatch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)

    def _install(self, wheel):
        options = ("--no-deps", "--no-index", "--no-compile", "--force-reinstall")
        _run(self._python, "-m", "pip", "install", *options, wheel)

    def upgrade(self):
        self._install(self._new)
