"""Lay out an agent's fixture in the sealed home, and read it as the index would."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from agent_git.sources import registry
from agent_git.sources.protocol import Scope

FIXTURES = Path(__file__).parent.parent / "fixtures"


def fixture_of(agent):
    """Return the agent's first recorded case, or else its written fixture."""
    recorded = sorted(FIXTURES.glob(f"cases/{agent}-*"))
    return (recorded[0] if recorded else FIXTURES / "logs" / agent) / "home"


class Machine:
    def __init__(self, agent, home):
        self.agent, self.home = agent, home
        self.source = registry.load(agent)
        self.repo = (home.parent / "repo").resolve()
        self.repo.mkdir(exist_ok=True)
        self.scope = Scope((str(self.repo),))
        self.cursors = {}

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
        for log in map(str, self.logs()):
            cursor = json.loads(self.cursors.get(log, "{}"))
            found += self.source.read(log, cursor, self.scope)
            self.cursors[log] = json.dumps(cursor)
        return [each for each in found if not kinds or isinstance(each, kinds)]

    def reread(self, *kinds):
        self.cursors.clear()
        return self.read(*kinds)

    def path(self, name):
        return str(self.repo / name)
