"""The Python API, beside the commands that are built on it."""

import json
import os
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from agent_git import Listener, Repository, UserError, to_json
from agent_git.store.nodes import Nodes
from tests.scratch import Scratch, function

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def write_cart(repo):
    repo.commit("Start")
    repo.claude.prompt("Write the cart")
    repo.claude.write("cart.py", function("cart"))
    repo.append("cart.py", function("mine", 2))
    repo.commit("Add a cart")


@pytest.fixture
def repo(quiet_repo):
    write_cart(quiet_repo)
    return quiet_repo


def kinds(blame):
    return [line.kind for line in blame.lines]


def test_the_manuals_examples_print_what_they_should(team):
    ann = team.member("ann", share=True)
    write_cart(ann)
    ann.git("push", "-q")
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    first, second, third, fourth = (ann.run(sys.executable, "-c", code) for code in examples)
    assert first.stdout.splitlines()[2:] == [
        "3 ai anthropic/claude-opus-4-6",
        "4 human None",
        "5 human None",
        "3 of 6 lines are an agent's",
    ]
    rule, stats, error = second.stdout.splitlines()
    assert (rule, error) == ("as written Write the cart", "no such file: missing.py")
    assert json.loads(stats)["by_path"]["cart.py"]["ai"] == 3
    assert third.stdout == "['human', 'ai', 'ai', 'ai', 'human', 'human']\n"
    assert fourth.stdout == "2 lines were a person's\n1 note sent to origin\n"
    assert not any(done.stderr for done in (first, second, third, fourth))


def test_the_manual_names_every_method():
    ours = {"overview", "export_lines", "git_dir", "name", "has_commit"}
    names = {name for name in vars(Repository) if not name.startswith("_")} - ours
    assert {name for name in names if not re.search(rf"[`.]{name}\b", MANUAL.read_text())} == set()


def as_attributes(value, result):
    """Read each key of the JSON as an attribute, or as a key where the result has a dictionary."""
    if isinstance(value, list):
        return [as_attributes(*pair) for pair in zip(value, result, strict=True)]
    if not isinstance(value, dict):
        return result
    get = result.get if isinstance(result, dict) else lambda key: getattr(result, key)
    return {key: as_attributes(member, get(key)) for key, member in value.items()}


@pytest.mark.parametrize(
    ("words", "ask"),
    [
        ("blame cart.py", lambda api: api.blame("cart.py")),
        ("why cart.py:2", lambda api: api.why("cart.py", 2)),
        ("show", lambda api: api.show()),
        ("stats --by author HEAD~1..", lambda api: api.stats("HEAD~1..", by=["author"])),
        ("retention --by model", lambda api: api.retention(by="model")),
        ("timeline cart.py", lambda api: api.timeline(Path("cart.py"))),
        ("transcript list", lambda api: api.transcript()),
        ("transcript view sess", lambda api: api.transcript_view("sess")),
        ("transcript search cart", lambda api: api.transcript_search("cart")),
        ("status", lambda api: api.status()),
    ],
)
def test_a_results_attributes_are_the_commands_json(repo, words, ask):
    printed = repo.json(*words.split())
    result = ask(Repository(repo.path))
    assert as_attributes(printed, result) == printed == json.loads(to_json(result))
    assert (result.behind, result.partial, result.warnings) == (False, False, [])


def test_reports_exports_and_events(repo):
    api = Repository(repo.path)
    (file,) = api.report("HEAD~1..HEAD").files
    assert (file.path, file.added.human, file.ai_ranges) == ("cart.py", 2, [(1, 3)])
    rows = [(row.repository, row.kind, row.lines, row.status) for row in api.export().rows]
    assert rows == [("repo", "ai", 3, "live"), ("repo", "human", 2, "live")]
    (record,) = api.export_agent_trace().rows
    assert json.loads(record)["files"][0]["path"] == "cart.py"
    (sums,) = api.events().sums
    assert (sums.lines_written, sums.writes_committed) == (3, 1)


def test_one_object_sees_new_commits_logs_notes_and_settings(repo, tmp_path):
    with Repository(repo.path) as api:
        assert api.stats().added.ai == 3
        repo.claude.append("cart.py", function("later", 2))
        assert kinds(api.blame("cart.py"))[5:] == ["ai", "ai"]
        repo.commit()
        assert api.sync().found.added.ai == 2 and api.sync().written == []
        repo.run("git", "agent", "mark", "human", "cart.py:1")
        assert api.stats().added.ai == 4
        repo.write(".gitattributes", "cart.py -agent-git\n")
        assert api.stats().added.ai == 0
        host = Scratch.create(tmp_path / "host.git", repo.home, "--bare")
        with pytest.raises(UserError, match="no such remote"):
            api.push()
        repo.git("remote", "add", "origin", str(host.path))
        repo.git("push", "-q", "origin", "main")
        assert len(api.push().sent[0].commits) == 3
        (repo.path / ".git/agent-git/index.db").unlink()
        assert api.unmark("cart.py:1").files[0].after.ai == 1


def test_paths_count_from_the_given_folder_wherever_the_program_is(repo, tmp_path, monkeypatch):
    repo.claude.write("src/deep.py", function("deep"))
    repo.commit()
    other = Scratch.create(tmp_path / "other", repo.home)
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))  # as inside another's hook
    for given in ("repo/src", "repo/src/deep.py"):
        monkeypatch.chdir(tmp_path)
        api = Repository(given)
        monkeypatch.chdir(other.path)
        assert api.root == str(repo.path)
        assert api.blame("deep.py").path == "src/deep.py"
        assert api.blame(repo.path / "cart.py").path == "cart.py"
        assert (api.stats(paths=".").added.total, api.stats().added.total) == (3, 8)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda api: Repository("nowhere"), "no such folder"),
        (lambda api: Repository(os.environ["HOME"]), "not a git repository"),
        (lambda api: api.blame("cart.py", rev="--all"), "bad revision"),
        (lambda api: api.blame("../cart.py"), "outside the repository"),
        (lambda api: api.why("cart.py", 0), "counted from 1"),
        (lambda api: api.why("cart.py", 9), "has only 5 lines"),
        (lambda api: api.stats("--output=x"), "bad revision|option"),
        (lambda api: api.stats(by="colour"), "not 'colour'"),
        (lambda api: api.mark("robot", "cart.py"), "not 'robot'"),
    ],
)
def test_a_mistake_is_a_user_error(repo, ask, cause, capfd):
    with pytest.raises(UserError, match=cause):
        ask(Repository(repo.path))
    assert capfd.readouterr() == ("", "")


def test_threads_share_an_object_and_calls_leave_nothing_open(repo):
    api, process = Repository(repo.path, wait=None), psutil.Process()
    api.blame("cart.py")
    before = process.num_fds(), process.children()
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: kinds(api.blame("cart.py")), range(8)))
    assert answers == [["ai"] * 3 + ["human"] * 2] * 8
    for failing in (lambda: api.blame("missing.py"), lambda: api.stats("missing")):
        with pytest.raises(UserError):
            failing()
    api.export()
    assert (process.num_fds(), process.children()) == before


def test_a_listener_hears_of_progress(repo):
    class Recording(Listener):
        def track(self, items, label, total=None):
            labels.append(label)
            return iter(items)

    labels = []
    Repository(repo.path, listener=Recording()).backfill()
    assert "Attributing commits" in labels


def test_only_corruption_discards_the_index(repo, monkeypatch):
    api, index = Repository(repo.path), repo.path / ".git/agent-git/index.db"
    api.stats()
    with monkeypatch.context() as patch, index.open("rb") as original:
        patch.setattr(Nodes, "followed", lambda self, _: self._db.column("SELECT slip FROM nodes"))
        with pytest.raises(sqlite3.OperationalError, match="slip"):
            api.stats()
        assert os.path.samestat(os.fstat(original.fileno()), index.stat())
    index.write_bytes(b"not a database" * 100)
    assert api.stats().added.ai == 3


def test_importing_the_package_loads_nothing_else():
    code = "import sys; known = {*sys.modules}; import agent_git; print(*{*sys.modules} - known)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "agent_git\n"


def test_the_wheel_has_its_types(wheels):
    import zipfile

    assert "agent_git/py.typed" in zipfile.ZipFile(wheels[1]).namelist()
