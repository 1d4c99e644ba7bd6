"""Write logs, and read them as the index does."""

import json
import re
from pathlib import Path

from agent_git.model import Edit, Skip, Touch
from agent_git.sources.protocol import Scope

CASES = Path(__file__).parent.parent / "fixtures" / "cases"
TIME = "2027-01-02T10:00:00.000Z"


def unpack(case, home, repo):
    """Copy a recorded case's logs into a home folder, as if its agent had worked in `repo`."""
    slug = re.sub("[^A-Za-z0-9]", "-", str(repo))
    recorded = CASES / case / "home"
    for file in recorded.rglob("*.jsonl"):
        target = home / str(file.relative_to(recorded)).replace("@REPO_SLUG@", slug)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.read_bytes().replace(b"@REPO@", bytes(repo)))


def append(log, *rows):
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as file:
        for row in rows:
            file.write(row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n")


class Tail:
    """Follows one log, with a cursor that passes through JSON between reads."""

    def __init__(self, source, log, repo):
        self.source, self.log, self.scope, self.cursor = source, log, Scope((str(repo),)), {}

    def read(self, *rows):
        append(self.log, *rows)
        found = list(self.source.read(str(self.log), self.cursor, self.scope))
        self.cursor = json.loads(json.dumps(self.cursor))
        return found


def edits(found):
    return [each for each in found if isinstance(each, Edit)]


def touches(found):
    return [(each.paths, each.pending) for each in found if isinstance(each, Touch)]


def skips(found):
    return [each for each in found if isinstance(each, Skip)]


def mutate(value, dice):
    """Replace one part of a JSON value with something unexpected."""
    if isinstance(value, dict | list) and value and dice.random() < 0.85:
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutate(value[key], dice)
        return value
    return dice.choice([None, True, -1, 1e400, 10**30, "", "\ud800", "a\0b", [], {}, [[]], {"": 1}])
