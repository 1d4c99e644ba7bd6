"""PATH is whatever git takes for a pathspec, also for files that have gone."""

import pytest

from tests.scratch import function


@pytest.fixture
def repo(quiet_repo):
    for number, path in enumerate(["top.py", "src/a.py", "src/deep/b.py", "src/C.md", "lib"]):
        quiet_repo.claude.write(path, function(f"f{number}"))
    quiet_repo.commit()
    (quiet_repo.path / "lib").unlink()
    quiet_repo.claude.write("lib/d.py", function("d"))
    quiet_repo.commit()
    return quiet_repo


@pytest.mark.parametrize(
    ("pathspecs", "paths"),
    [
        (":(glob)src/*.py", "src/a.py"),
        (":(glob)**/*.py :(exclude,glob)src/**", "lib/d.py top.py"),
        (":(icase)SRC/c.md", "src/C.md"),
        (":(literal)*.py", ""),
        ("lib", "lib lib/d.py"),
        ("lib/", "lib/d.py"),
        (":!src :!lib", "top.py"),
    ],
)
def test_git_decides_what_matches(repo, pathspecs, paths):
    words = ["--", *pathspecs.split()]
    assert sorted(repo.json("stats", "--by", "path", *words)["by_path"]) == paths.split()
    assert sorted(edit["path"] for edit in repo.json("timeline", *words)["edits"]) == paths.split()
    totals = repo.json("retention", *words)["commits"][-1]
    assert totals["total_lines_checked"] == 3 * len(paths.split())


def test_unknown_magic_is_an_error(repo):
    done = repo.run("git", "agent", "stats", "--", ":(colour)src", check=False)
    assert done.returncode == 1 and "colour" in done.stderr


def test_asking_runs_no_hook_and_leaves_no_file(plain_repo):
    plain_repo.claude.write("a.py", function("a"))
    plain_repo.commit()
    plain_repo.git("config", "core.splitIndex", "true")
    plain_repo.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/ran\n")
    (plain_repo.path / ".git/hooks/post-index-change").chmod(0o755)
    assert plain_repo.json("stats", "--", "*.py")["added"]["ai"] == 3
    assert not [*plain_repo.path.glob(".git/sharedindex.*"), *plain_repo.path.glob(".git/ran")]
