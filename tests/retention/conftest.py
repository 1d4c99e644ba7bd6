import json
import os
import time

import pytest


@pytest.fixture
def live(repo):
    """Installed two hours ago, with a clock that stands a minute before the present."""
    os.utime(repo.path / ".git/agent-git/installed", (time.time() - 7200,) * 2)
    repo.clock.now = int(time.time()) - 60
    return repo


@pytest.fixture
def events(plain_repo):
    return lambda: [json.loads(row) for row in plain_repo.agent("events", "--json").splitlines()]


@pytest.fixture
def checks(events):
    keys = "path", "source", "lines_retained", "total_lines_checked"
    return lambda: [tuple(event[key] for key in keys) for event in events() if event["source"]]
