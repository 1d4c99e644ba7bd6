"""A case for each rule that `why` can name. So each matching pass has a test that needs it."""

import json
from typing import get_args

import pytest

from agent_git.model import Rule
from tests.scratch import function, lines

BASE, NEW = function("base"), function("agent", 4)
CASES = {}


def case(rule, kind):
    """The function makes uncommitted changes, and returns the line to ask about."""
    return lambda make: CASES.setdefault(rule, (kind, make))


@case("as written", "ai")
def _(repo):
    repo.claude.append("app.py", NEW)
    return "app.py:4"


@case("rewrapped", "ai")
def _(repo):
    repo.claude.append("app.py", "result = compute_total(first_item, second_item)\n")
    repo.replace("app.py", "(first_item, second_item)", "(\n    first_item, second_item\n)")
    return "app.py:5"


@case("remnant", "ai")
def _(repo):
    repo.claude.write("new.py", function("discarded", 8) + "retry_limit = compute_limit(3)\n")
    repo.write("new.py", "retry_limit = compute_limit(3)\n")
    return "new.py:1"


@case("moved", "ai")
def _(repo):
    repo.claude.append("app.py", NEW)
    repo.write("app.py", BASE)
    repo.write("other.py", NEW)
    return "other.py:2"


@case("repeated", "ai")
def _(repo):
    repo.write("app.c", lines("void first() {", "  prepare_first();", "}", "int last;"))
    repo.commit()
    added = lines("  again_first();", "}", "void second() {", "  prepare_second();")
    repo.claude.edit("app.c", "  prepare_first();\n", "  prepare_first();\n" + added)
    repo.replace("app.c", "int last;", "int other;")
    return "app.c:7"


@case("in place", "ai")
def _(repo):
    repo.claude.edit("app.py", "    base_value_1", "    ]\n    base_value_1")
    return "app.py:3"


@case("altered", "mixed")
def _(repo):
    repo.claude.append("app.py", NEW)
    repo.replace("app.py", "compute_agent(step=1)", "compute_agent(step=10)")
    return "app.py:6"


@case("correction", "mixed")
def _(repo):
    repo.agent("mark", "mixed", "app.py:1")
    return "app.py:1"


@case("replaced commit", "ai")
def _(repo):
    repo.claude.append("app.py", NEW)
    repo.commit()
    repo.git("commit", "--amend", "-m", "Amended")
    return "app.py:4"


@case("retyped", "human")
def _(repo):
    repo.claude.append("app.py", NEW)
    repo.commit()
    repo.write("app.py", BASE)
    repo.commit()
    repo.append("app.py", NEW)
    repo.commit()
    repo.agent("stats")
    repo.git("reset", "--soft", "HEAD~3")
    return "app.py:5"


@case("sidecar", "ai")
def _(repo):
    repo.append("app.py", NEW)
    conversation = {"contributor": {"type": "ai"}, "ranges": [{"start_line": 4, "end_line": 7}]}
    record = {"version": "0.1.0", "vcs": {"type": "git", "revision": repo.commit()}}
    record["files"] = [{"path": "app.py", "conversations": [conversation]}]
    repo.write(".agent-trace/traces.jsonl", json.dumps(record) + "\n")
    return "app.py:4"


@case("similar commit", "ai")
def _(repo):
    repo.append("app.py", NEW)
    repo.commit(GIT_AUTHOR_NAME="Copilot", GIT_AUTHOR_EMAIL=COPILOT)
    repo.agent("stats")
    repo.git("reset", "--soft", "HEAD~1")
    return "app.py:5"


@case("bot author", "ai")
def _(repo):
    repo.append("app.py", NEW)
    repo.commit(GIT_AUTHOR_NAME="Copilot", GIT_AUTHOR_EMAIL=COPILOT)
    return "app.py:4"


@case("shell command", "unknown")
def _(repo):
    repo.claude.shell("sed -i.bak s/compute/derive/ app.py; rm app.py.bak")
    return "app.py:2"


@case("no agent", "human")
def _(repo):
    repo.append("app.py", "mine = 1\n")
    return "app.py:4"


@case("note", "ai")
def _(repo):
    repo.claude.append("app.py", NEW)
    repo.commit()
    repo.agent("stats")
    repo.claude.log.unlink()
    (repo.path / ".git/agent-git/index.db").unlink()
    return "app.py:4"


COPILOT = "198982749+Copilot@users.noreply.github.com"


@pytest.mark.parametrize("rule", get_args(Rule))
def test_why_names_the_rule_before_and_after_the_commit(quiet_repo, rule):
    repo, (kind, make) = quiet_repo, CASES[rule]
    repo.write("app.py", BASE)
    repo.commit("Start")
    place = make(repo)
    for _ in range(2):
        why = repo.json("why", place)
        assert (why["kind"], why["rule"]) == (kind, rule)
        repo.commit("Last")
    assert f"{rule}: " in repo.agent("why", place)


def test_a_line_that_was_never_examined_has_no_rule(plain_repo):
    plain_repo.write("app.py", BASE)
    plain_repo.commit(GIT_AUTHOR_EMAIL="other@example.com")
    assert plain_repo.json("why", "app.py:1")["rule"] is None
