"""Logs that real agents wrote, with the commits that followed and a label for each line."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from tests.agents.agent_logs import Machine

CASES = sorted((Path(__file__).parent / "fixtures" / "cases").iterdir())
# S: an agent's shell command computed the line. ?: both wrote the same text.
ACCEPTED = {"A": "A", "H": "H?", "M": "MH?", "S": "A?", "?": "AMH?"}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_line_gets_its_label(quiet_repo, case):
    repo, steps = quiet_repo, json.loads((case / "case.json").read_bytes())["commits"]
    commits = []
    for number, step in enumerate(steps):
        repo.git("rm", "-rqf", "--ignore-unmatch", ".")
        shutil.copytree(case / "commits" / str(number), repo.path, dirs_exist_ok=True)
        date = f"{int(datetime.fromisoformat(step['date']).timestamp())} +0000"
        commits.append(repo.commit(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date))
    Machine("claude-code", repo.home).install(case / "home")
    for commit, step in zip(commits, steps, strict=True):
        for path, labels in step["labels"].items():
            kinds = repo.kinds(path, commit)
            assert all(k in ACCEPTED[x] for x, k in zip(labels, kinds, strict=True)), (path, kinds)
