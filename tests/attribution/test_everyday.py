"""Between the edit and the commit. Hooks are off here: each reader catches up by itself."""

import os
import re

import pytest

from tests.scratch import Claude, Scratch, function, lines

BASE = function("base")


@pytest.fixture
def repo(quiet_repo):
    quiet_repo.write("app.py", BASE)
    quiet_repo.commit("Start")
    return quiet_repo


def added(repo, *revisions):
    return repo.json("stats", *revisions)["added"]


@pytest.mark.parametrize("detail", [True, False])
def test_only_lines_that_the_edit_changed_are_the_agents(repo, detail):
    repo.claude.edit("app.py", "compute_base(step=0)", "fetch(1)\n\n    again()", detail)
    repo.append("app.py", "mine = 1\n")
    assert repo.kinds("app.py") == "HAAAHH"
    repo.commit()
    assert repo.kinds("app.py") == "HAAAHH"


def test_stash_branch_switch_and_delay(repo):
    repo.claude.append("app.py", function("agent"))
    repo.git("stash")
    repo.git("switch", "-c", "other")
    repo.write("app.py", "# heading\n" + BASE)
    repo.commit()
    repo.clock.tick(21 * 86400)
    repo.git("stash", "pop")
    repo.commit()
    assert repo.kinds("app.py") == "HHHHAAA"


def test_one_edit_split_over_two_commits(repo):
    whole = BASE + function("one") + "\n" + function("two")
    repo.claude.write("app.py", whole)
    repo.write("app.py", BASE + function("one"))
    repo.commit()
    repo.write("app.py", whole)
    repo.commit()
    assert repo.kinds("app.py") == "HHHAAAAAAA"


def test_a_staged_line_that_the_agent_has_since_replaced(repo):
    repo.claude.append("app.py", "timeout_seconds = 30\n")
    repo.git("add", "-A")
    repo.claude.edit("app.py", "timeout_seconds = 30", "deadline = now() + 45")
    repo.git("commit", "-m", "First")
    assert repo.kinds("app.py", "HEAD") == "HHHA"
    repo.commit()
    assert repo.kinds("app.py") == "HHHA"


def test_work_from_before_git_init(tmp_path, home):
    repo = Scratch(tmp_path / "fresh", home)
    repo.claude.write("app.py", function("agent"))
    repo.git("init")
    repo.commit()
    assert repo.kinds("app.py") == "AAA"
    assert repo.git("for-each-ref", "refs/notes") == ""


@pytest.mark.parametrize("item", ['    "item",', '    "item {}",'])
def test_one_changed_line_in_a_repetitive_block(repo, item):
    block = ["items = [", *(item.format(n) for n in range(4)), "", *[item.format(9)] * 3, "]"]
    repo.claude.write("list.py", lines(*block))
    block[3] = '    "item two",'
    repo.write("list.py", lines(*block))
    repo.commit()
    assert repo.kinds("list.py") == "AAAMAAAAAA"


def test_a_line_retyped_after_it_was_committed_and_deleted(repo):
    repo.claude.append("app.py", "retry_limit = compute_limit(3)\n")
    repo.commit("Add")
    repo.git("commit", "--amend", "-m", "Add a limit")
    repo.write("app.py", BASE)
    repo.commit()
    repo.append("app.py", "retry_limit = compute_limit(3)\n")
    repo.commit()
    assert repo.kinds("app.py") == "HHHH"


def test_a_commit_that_is_in_the_history_twice(plain_repo):
    plain_repo.commit("Start")
    plain_repo.claude.write("new.py", function("agent"))
    first = plain_repo.commit("Add")
    (plain_repo.path / "new.py").unlink()
    plain_repo.commit("Drop")
    plain_repo.git("cherry-pick", first)
    assert plain_repo.kinds("new.py") == "AAA"


def test_a_line_retyped_after_the_agent_removed_it(repo):
    repo.claude.append("app.py", "retry_limit = compute_limit(3)\n")
    repo.claude.write("app.py", BASE)
    repo.append("app.py", "retry_limit = compute_limit(3)\n")
    repo.commit()
    assert repo.kinds("app.py") == "HHHH"


def test_a_discarded_file_leaves_nothing_to_the_persons_own(repo):
    def program(*body):
        return lines("#include <stdio.h>", "", "int main(void) {", *body, "  return 0;", "}")

    repo.claude.write("a.c", program(*(f"  agent_step_{n}(queue);" for n in range(6)), "  }"))
    repo.write("a.c", program('  puts("typed by hand");', "  if (x) {", "    cleanup();", "  }"))
    repo.commit()
    assert repo.kinds("a.c") == "H" * 9


@pytest.mark.parametrize("detail", [True, False])
def test_a_rewrite_keeps_a_persons_uncommitted_lines(repo, detail):
    repo.append("app.py", function("mine"))
    if not detail:
        repo.claude.read("app.py")
        repo.claude.edit("app.py", "def base_handler", "def renamed_handler", detail)
    text = function("agent") + function("mine") + repo.read("app.py").replace(function("mine"), "")
    repo.claude.write("app.py", text, detail)
    repo.commit()
    assert repo.kinds("app.py") == "AAAHHH" + ("HHH" if detail else "AHH")


WRITTEN = lines("def send(to,body):", "  return post('/mail',to=to,body=body)", "size = [1,2]")
FORMATTED = lines(
    *("def send(to, body):", "    return post(", '        "/mail",', "        to=to,"),
    *("        body=body,", "    )", "size = [1, 2,]"),
)


@pytest.mark.parametrize("committed_first", [False, True])
def test_a_formatter_neither_moves_nor_ends_credit(repo, committed_first):
    repo.claude.write("mail.py", WRITTEN)
    repo.append("mail.py", "mine = call('a','b')\n")
    if committed_first:
        repo.commit()
    repo.write("mail.py", FORMATTED + lines("mine = call(", '    "a", "b"', ")"))
    repo.commit()
    assert repo.kinds("mail.py") == "AAAAAAAHHH"
    repo.claude.write("mail.py", WRITTEN + "mine = call('a','b')\n")
    repo.commit()
    assert repo.kinds("mail.py") == "AAAH"
    assert sum(added(repo, "HEAD^!").values()) == 0


@pytest.mark.parametrize("committed_first", [False, True])
def test_a_formatter_spreads_braces_over_lines(repo, committed_first):
    repo.claude.write("a.ts", lines("function f(){", "run(x=>x*2)", "}", "type P={x:Low,y:High}"))
    if committed_first:
        repo.commit()
    wrapped = ("type P = {", "  x: Low;", "  y: High;", "}")
    repo.write("a.ts", lines("function f() {", "  run(", "    (x) => x * 2", "  );", "}", *wrapped))
    repo.commit()
    assert repo.kinds("a.ts") == "A" * 9


@pytest.mark.parametrize(
    ("committed", "kinds"),
    [
        (["a = 1", "b = 20", "c = 3"], "AMA"),
        (["a = 1", "mine", "b = 2", "c = 3"], "AHAA"),
        (["import x", "run(x)", "c = 3"], "HHH"),
    ],
)
def test_a_file_of_short_lines(repo, committed, kinds):
    repo.claude.write("short.py", lines("a = 1", "b = 2", "c = 3"))
    repo.write("short.py", lines(*committed))
    repo.commit()
    assert repo.kinds("short.py") == kinds


def test_one_similar_line_in_a_discarded_edits_place(repo):
    repo.claude.append("app.py", lines("def add(a, b):", "    result = a + b", "    return result"))
    repo.write("app.py", BASE + lines("def area(w):", "    product = w * w", "    return product"))
    repo.commit()
    assert repo.kinds("app.py") == "H" * 6


def test_similar_lines_where_another_branch_has_an_agents(repo):
    repo.git("switch", "-c", "feature")
    repo.claude.append("app.py", "retry_limit = 3\n")
    repo.commit("Theirs")
    repo.git("switch", "main")
    repo.append("app.py", "retry_delay = 3\n")
    repo.commit()
    assert repo.kinds("app.py") == "HHHH"


def test_a_retyped_line_stays_the_persons_through_a_squash(repo):
    repo.claude.write("new.py", function("agent", 4))
    repo.commit("Write")
    for length in (3, 4):
        repo.write("new.py", function("agent", length))
        repo.commit(f"Make it {length} lines")
    repo.git("reset", "--soft", "HEAD~3")
    repo.commit("Squashed")
    assert repo.kinds("new.py") == "AAAH"


def test_sorted_imports_keep_their_origin(repo):
    repo.claude.write("new.py", lines("import sys", "import os", "import json", "run()"))
    repo.commit()
    repo.write("new.py", lines("import json", "import os", "import sys", "run()"))
    repo.commit()
    assert repo.kinds("new.py") == "AAAA"


def test_an_edit_later_in_the_commits_own_second(repo):
    repo.write("new.py", function("same"))
    commit = repo.commit()
    second = int(repo.git("log", "-1", "--format=%ct"))
    os.utime(repo.path / ".git/objects" / commit[:2] / commit[2:], (second + 0.2,) * 2)
    repo.clock.now = second - 0.5
    repo.claude.write("new.py", function("same") + function("more"), detail=False)
    repo.clock.now = second + 9
    assert repo.kinds("new.py") == "HHHAAA"


def test_an_amend_within_the_same_second(repo):
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{repo.clock.now + 99} +0000")
    repo.write("new.py", function("mine"))
    repo.commit(**dates)
    assert repo.kinds("new.py") == "HHH"
    repo.claude.append("new.py", function("agent"))
    repo.commit("Work", "--amend", **dates)
    assert repo.kinds("new.py") == "HHHAAA"


def test_a_block_keeps_its_origin_whoever_moves_it(repo):
    repo.claude.append("app.py", "\n" + function("agent", 4))
    repo.commit()
    before = added(repo)
    repo.write("app.py", function("agent", 4) + "\n" + BASE)
    repo.commit()
    assert repo.kinds("app.py") == "AAAAAHHH"
    repo.claude.write("lib.py", BASE)
    repo.claude.write("app.py", function("agent", 4) + "\n")
    repo.commit()
    repo.git("mv", "app.py", "renamed.py")
    assert repo.kinds("renamed.py") == "AAAAA"
    repo.commit()
    assert (repo.kinds("renamed.py"), repo.kinds("lib.py")) == ("AAAAA", "HHH")
    assert added(repo) == before


def test_moves_before_the_commit(repo):
    repo.claude.write("draft.py", function("agent"))
    (repo.path / "draft.py").rename(repo.path / "final.py")
    repo.claude.append("app.py", function("kept") + function("moved"))
    repo.replace("app.py", function("moved"), function("mine"))
    repo.write("lib.py", function("moved"))
    repo.claude.edit("app.py", function("mine"), "")
    repo.claude.write("util.py", function("mine"))
    repo.commit()
    kinds = [repo.kinds(name) for name in ("final.py", "app.py", "lib.py", "util.py")]
    assert kinds == ["AAA", "HHHAAA", "AAA", "HHH"]


def test_the_same_text_in_another_file_is_no_evidence(repo):
    repo.claude.write("agents.py", function("same"))
    repo.write("mine.py", function("same"))
    repo.git("add", "mine.py")
    repo.git("commit", "-m", "Only mine")
    assert (repo.kinds("mine.py"), repo.kinds("agents.py")) == ("HHH", "AAA")


def test_a_sibling_repository_or_worktree_is_no_evidence(repo, tmp_path):
    sibling = Scratch.create(tmp_path / "repo-two", repo.home, clock=repo.clock)
    sibling.claude.write("new.py", function("agent"))
    repo.git("worktree", "add", str(tmp_path / "linked"))
    linked = Scratch(tmp_path / "linked", repo.home, repo.clock)
    linked.claude.write("other.py", function("other"))
    repo.write("new.py", function("agent"))
    repo.write("other.py", function("other"))
    repo.commit()
    linked.commit("Linked")
    assert repo.kinds("new.py") + repo.kinds("other.py") == "HHHHHH"
    assert linked.kinds("other.py") == "AAA"


def test_an_agent_in_a_parent_folder_edits_a_submodule(repo, tmp_path):
    library = Scratch.create(tmp_path / "library", repo.home, clock=repo.clock)
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "sub")
    agent = Claude(repo, cwd=tmp_path)
    agent.write("sub/lib.py", function("inner"))
    agent.append("app.py", function("outer"))
    inner = Scratch(repo.path / "sub", repo.home, repo.clock)
    inner.commit()
    repo.commit()
    assert (inner.kinds("lib.py"), repo.kinds("app.py")) == ("AAA", "HHHAAA")


def test_odd_bytes_and_names(repo):
    names = ["with space.py", 'quo"te.py', "[id].py", "-dash.py", "文件.py", "tab\t.py"]
    for number, name in enumerate(names):
        repo.claude.write(name, function(f"n{number}"))
    repo.claude.write("crlf.py", function("crlf"))
    repo.write("crlf.py", function("crlf").replace("\n", "\r\n") + "mine\r\n")
    text = "first = 'a\u2028b'\n\x0c\nsecond = 'c\x0bd'\n"
    repo.claude.write("legacy.py", text)
    repo.write("legacy.py", "# 注释\n".encode("gbk") + text.encode())
    repo.write("image.bin", b"\0\1\2\n" * 9)
    repo.commit()
    assert {repo.kinds(name) for name in names} == {"AAA"}
    assert (repo.kinds("crlf.py"), repo.kinds("legacy.py")) == ("AAAH", "HAAA")
    assert added(repo, "HEAD^!") == {"ai": 24, "mixed": 0, "human": 2, "unknown": 0}


def test_a_late_log_supersedes_the_note_and_a_deleted_one_weakens_nothing(repo):
    repo.claude.append("app.py", function("agent"))
    log = repo.claude.log.read_bytes()
    repo.claude.log.write_bytes(log[:-40])
    repo.commit()
    assert "A" not in repo.kinds("app.py")
    repo.claude.log.write_bytes(log)
    assert repo.kinds("app.py") == "HHHAAA"
    notes = repo.git("rev-parse", "refs/notes/agent-git")
    repo.claude.log.unlink()
    (repo.path / ".git/agent-git/index.db").unlink()
    repo.agent("backfill")
    assert repo.kinds("app.py") == "HHHAAA"
    assert repo.git("rev-parse", "refs/notes/agent-git") == notes


def test_shell_commands(repo):
    repo.claude.shell("sed -i.bak s/step=0/step=7/ app.py && rm app.py.bak")
    repo.claude.shell("ls; git status")
    repo.write("mine.py", function("mine"))
    repo.claude.shell(
        f"cat > new.py <<'EOF'\n{function('new')}EOF\ngit add -A; git commit -m Shell"
    )
    assert [repo.kinds(name) for name in ("app.py", "mine.py", "new.py")] == ["H?H", "HHH", "AAA"]
    repo.append("app.py", "later = 1\n")
    repo.commit()
    assert repo.kinds("app.py") == "H?HH"


def test_an_edit_after_the_commit_claims_nothing(repo):
    repo.write("new.py", function("same"))
    repo.commit()
    (repo.path / "new.py").unlink()
    repo.claude.write("new.py", function("same"))
    assert repo.kinds("new.py", "HEAD") == "HHH"


def test_generated_paths_stay_out_of_totals(repo):
    repo.write(".gitattributes", "gen/** linguist-generated\n*.snap -agent-git\n")
    for name in ("package-lock.json", "gen/api.py", "a.snap", "kept.py"):
        repo.claude.write(name, function(name[:3].replace(".", "")))
    repo.commit()
    assert added(repo, "HEAD^!") == {"ai": 3, "mixed": 0, "human": 2, "unknown": 0}


def test_each_line_keeps_its_conversation_and_model(repo):
    repo.claude.append("app.py", function("one"))
    Claude(repo, "session-2", "<synthetic>").append("app.py", function("two"))
    repo.commit()
    found = [(x["conversation"], x["model"]) for x in repo.json("blame", "app.py")["lines"]]
    assert found[2::3] == [
        (None, None),
        ("session-1", "anthropic/claude-opus-4-6"),
        ("session-2", "ai (model unspecified)"),
    ]


def test_two_conversations_number_their_calls_alike(repo):
    for name in ("one", "two"):
        agent = Claude(repo, name)
        agent.append("app.py", function(name))
        agent.log.write_text(re.sub(r"toolu_\d+", "call_0", agent.log.read_text()))
    repo.commit()
    assert repo.kinds("app.py") == "HHHAAAAAA"
    assert [edit["tool_use_id"] for edit in repo.json("timeline")["edits"]] == ["call_0"] * 2


def test_a_bot_author_counts_and_a_trailer_does_not(plain_repo):
    plain_repo.write("bot.py", function("bot"))
    author = "Copilot <198982749+Copilot@users.noreply.github.com>"
    plain_repo.commit("By a bot", f"--author={author}")
    plain_repo.write("pair.py", function("pair"))
    plain_repo.commit(f"Together\n\nCo-authored-by: {author}")
    assert (plain_repo.kinds("bot.py"), plain_repo.kinds("pair.py")) == ("AAA", "???")


def test_fetched_work_that_is_squashed_here_is_not_called_human(repo, tmp_path):
    mate = repo.clone(tmp_path / "mate", home=tmp_path / "mate-home")
    mate.write("theirs.py", function("theirs"))
    mate.commit("Theirs", "--author=Mate <mate@example.com>")
    repo.git("fetch", str(mate.path), "main:theirs")
    repo.git("merge", "--squash", "theirs")
    repo.append("theirs.py", "mine = 1\n")
    repo.commit()
    assert repo.kinds("theirs.py") == "???H"


def test_a_teammate_without_the_tool_moves_and_reformats(repo, tmp_path):
    repo.claude.write("mail.py", WRITTEN)
    repo.commit()
    repo.agent("stats")
    mate = repo.clone(tmp_path / "mate", home=tmp_path / "mate-home")
    mate.git("rm", "-q", "mail.py")
    mate.append("app.py", FORMATTED)
    mate.commit("Tidy", "--author=Mate <mate@example.com>")
    assert mate.kinds("app.py") == "HHHAAAAAAA"
