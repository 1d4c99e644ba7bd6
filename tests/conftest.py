import os
import sys

import pytest

from tests.released import Released, build_wheels
from tests.scratch import Scratch
from tests.sharing.team import Team

KEPT = ("PATH", "TMPDIR", "SYSTEMROOT", "PYTEST_CURRENT_TEST", "SSL_CERT_FILE")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Seal every test: a fresh home, and none of the developer's git, XDG or agent settings."""
    folder = tmp_path / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name not in KEPT and not name.startswith("PIP_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    (folder / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n"
        "[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def plain_repo(tmp_path, home):
    """A repository with no commits, where we are not installed."""
    return Scratch.create(tmp_path / "repo", home)


@pytest.fixture
def repo(plain_repo):
    """A repository with no commits, and our hooks."""
    plain_repo.agent("install")
    return plain_repo


@pytest.fixture
def quiet_repo(plain_repo):
    """Installed, but with hooks off, which is quicker. Readers catch up from the reflog."""
    plain_repo.agent("install")
    plain_repo.git("config", "core.hooksPath", os.devnull)
    return plain_repo


@pytest.fixture
def team(tmp_path, home):
    return Team(tmp_path, home)


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    return build_wheels(tmp_path_factory.mktemp("wheels"))


@pytest.fixture
def released(tmp_path, home, wheels, monkeypatch):
    """Until `released.upgrade()`, `git agent` is the first release."""
    return Released(tmp_path / "environment", wheels, monkeypatch)
