import pytest

from agent_git.cli.main import run
from tests.scratch import Claude, function


def test_a_companion_by_default(plain_repo):
    repo = plain_repo
    repo.claude.prompt("A private wish")
    repo.claude.write("a.py", function("alpha"))
    commit = repo.commit()
    assert "Would write a.py.agent.md" in repo.agent("annotate", "--dry-run", "a.py")
    assert not repo.git("status", "--porcelain")
    repo.agent("annotate", "a.py")
    page = repo.read("a.py.agent.md")
    assert f"| {commit[:8]} | ai | `claude-code` |" in page
    assert "| 1-3 |" in page
    assert "wish" not in page
    assert repo.git("status", "--porcelain") == "?? a.py.agent.md"
    repo.commit()
    assert repo.agent("annotate", "a.py", "a.py.agent.md") == "a.py.agent.md is up to date.\n"


def test_comments_leave_the_code_as_it_was(plain_repo):
    repo, body = plain_repo, "#!/usr/bin/env python3\n" + function("alpha")
    sources = {"tool": body, "dos.py": body.replace("\n", "\r\n"), "open.py": body.rstrip()}
    for name, text in sources.items():
        repo.claude.write(name, text)
    Claude(repo, "session-2", "evil*/model-->").write("a.css", ".alpha { colour: crimson }\n")
    repo.commit()
    repo.agent("annotate", "--comments", "a.css", *sources)
    for name, text in sources.items():
        assert repo.read(name).startswith(text)
        assert "session-1, lines 1-4" in repo.read(name)
        compile(repo.read(name), name, "exec")
    assert "\n" not in repo.read("dos.py").replace("\r\n", "")
    assert all(line.count("*/") == 1 for line in repo.read("a.css").splitlines()[2:])
    for _ in range(2):
        assert repo.agent("annotate", "--comments", "a.css", *sources).count("up to date") == 4
        repo.commit()

    repo.claude.append("tool", function("beta"))
    repo.agent("annotate", "--comments", "tool")
    assert repo.read("tool").startswith(body + function("beta") + "\n# Agent history")
    assert "lines 5-7" in repo.read("tool")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("data.json", "{}\n", "no safe way"),
        ("page.php", "<?php echo 1; ?>\n", "no safe way"),
        ("a.rb", "puts DATA.read\n__END__\n", "no safe way"),
        ("b.py", b"\0", "not a text file"),
        ("c.py", "# Agent history (written by git agent annotate)\nx = 1\n", "has been edited"),
    ],
)
def test_one_refusal_writes_nothing(plain_repo, monkeypatch, capsys, name, content, cause):
    plain_repo.claude.write("a.py", function("alpha"))
    plain_repo.write(name, content)
    monkeypatch.chdir(plain_repo.path)
    assert run(["annotate", "--comments", "a.py", name]) == 1
    assert cause in capsys.readouterr().err
    assert plain_repo.read("a.py") == function("alpha")


def test_other_files_are_never_overwritten(plain_repo, monkeypatch):
    for name in ("a.py", "b.py", "a.py.agent.md"):
        plain_repo.write(name, "mine\n")
    (plain_repo.path / "b.py.agent.md").symlink_to("../outside")
    monkeypatch.chdir(plain_repo.path)
    assert run(["annotate", "a.py"]) == run(["annotate", "b.py"]) == 1
    assert plain_repo.read("a.py.agent.md") == "mine\n"
    assert not (plain_repo.path.parent / "outside").exists()
