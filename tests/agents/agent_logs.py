"""Write agents' logs, or lay out their fixtures, and read them as the index would."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from agent_git.agents import registry
from agent_git.agents.protocol import Scope
from agent_git.findings import Edit, PossibleEdit, Skip

FIXTURES = Path(__file__).parent.parent / "fixtures"
CASES = FIXTURES / "cases"
TIME = "2027-01-02T10:00:00.000Z"


def fixture_of(agent):
    """Return the agent's first recorded case, or else its written fixture."""
    recorded = sorted(FIXTURES.glob(f"cases/{agent}-*"))
    return (recorded[0] if recorded else FIXTURES / "logs" / agent) / "home"


class Machine:
    def __init__(self, agent, home, repo=None):
        self.agent, self.home = agent, home
        self.source = registry.load(agent)
        self.repo = repo or (home.parent / "repo").resolve()
        if not repo:
            self.repo.mkdir(exist_ok=True)
        self.scope = Scope((str(self.repo),))
        self.tails = {}

    def fill(self, text):
        repo = str(self.repo)
        values = {
            "REPO": repo,
            "HOME": str(self.home),
            "REPO_SHA256": hashlib.sha256(repo.encode()).hexdigest(),
            "REPO_SLUG": re.sub(r"[^A-Za-z0-9]", "-", repo),
            "REPO_PI": repo.lstrip("/").replace("/", "-"),
            "REPO_CURSOR": repo.lstrip("/").replace("/", "-"),
        }
        return re.sub(r"@([A-Z_0-9]+)@", lambda found: values.get(found[1], found[0]), text)

    def install(self, fixture=None):
        fixture = fixture or fixture_of(self.agent)
        for path in filter(Path.is_file, fixture.rglob("*")):
            self.write(str(path.relative_to(fixture)), path.read_text("utf-8"))
        return self

    def write(self, name, content):
        """Write text, or a list of rows as JSON Lines. `x.sql` becomes the database `x`."""
        if not isinstance(content, str):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = self.home / self.fill(name).removesuffix(".sql")
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".sql"):
            self.sql(path, self.fill(content))
        else:
            path.write_bytes(self.fill(content).encode())
        return path

    def sql(self, path, script):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(f"pragma synchronous = off; {script}")

    def logs(self):
        return [Path(log) for log in self.source.logs(self.scope)]

    def read(self, *kinds):
        """Return what is new, of the given types or of all."""
        found = []
        for log in self.logs():
            tail = self.tails.setdefault(log, Tail(self.source, log, self.repo))
            found += tail.resume(self.scope)
        return [each for each in found if not kinds or isinstance(each, kinds)]

    def reread(self, *kinds):
        self.tails.clear()
        return self.read(*kinds)

    def path(self, name):
        return str(self.repo / name)


def unpack(case, home, repo):
    """Copy a recorded case's logs into a home folder, as if its agent had worked in `repo`."""
    agent = next(name for name in registry.AGENTS if case.startswith(name))
    Machine(agent, home, Path(repo)).install(CASES / case / "home")


def append(log, *rows):
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as file:
        for row in rows:
            file.write(row if isinstance(row, bytes) else json.dumps(row).encode() + b"\n")


class Tail:
    """Follows one log, with a bookmark that passes through JSON between reads."""

    def __init__(self, source, log, repo):
        self.source, self.log, self.scope, self.bookmark = source, log, Scope((str(repo),)), {}

    def read(self, *rows):
        append(self.log, *rows)
        return self.resume(self.scope)

    def resume(self, scope):
        found = list(self.source.read(str(self.log), self.bookmark, scope))
        self.bookmark = json.loads(json.dumps(self.bookmark))
        return found


def edits(found):
    return [each for each in found if isinstance(each, Edit)]


def touches(found):
    return [(each.paths, each.pending) for each in found if isinstance(each, PossibleEdit)]


def skips(found):
    return [each for each in found if isinstance(each, Skip)]


def mutate(value, dice):
    """Replace one part of a JSON value with something unexpected."""
    if isinstance(value, dict | list) and value and dice.random() < 0.85:
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutate(value[key], dice)
        return value
    return dice.choice([None, True, -1, 1e400, 10**30, "", "\ud800", "a\0b", [], {}, [[]], {"": 1}])
