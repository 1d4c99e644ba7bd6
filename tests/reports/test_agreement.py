"""Every view of one history gives the same numbers."""

import re
from collections import Counter
from pathlib import Path

import duckdb
import pytest

from agent_git.formats.agent_trace.hashes import content_hash
from agent_git.formats.peer_notes import claims
from agent_git.model import KINDS
from agent_git.query.export import Row
from tests.reports.readers import csv_rows, output, page, records, summary, text
from tests.scratch import Claude, function

DOC = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
DAY = 86400


def history(repo):
    """All four kinds, a merge, a line lost before it, a rename, losses and a revert."""
    repo.write("old.py", function("old", 4))
    repo.commit("Before the install")
    repo.agent("install")
    repo.claude.prompt("a private prompt")
    repo.claude.write("src/cart.py", function("cart", 6) + function("tax", 3))
    repo.claude.write("uv.lock", function("lock"))
    repo.replace("src/cart.py", "compute_cart(step=2)", "compute_cart(step=22)")
    repo.write("mine.py", function("mine", 5) + function("gone", 2))
    repo.commit()
    repo.git("switch", "-qc", "side")
    Claude(repo, model="claude-haiku-4-5").write("side.py", function("side") + function("draft"))
    repo.commit()
    repo.replace("side.py", function("draft"), "")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.clock.tick(3 * DAY)
    repo.replace("src/cart.py", function("tax"), "")
    repo.git("mv", "src/cart.py", "src/basket.py")
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "side")
    repo.clock.tick(10 * DAY)
    repo.git("rm", "-q", "side.py")
    repo.commit()
    repo.git("revert", "--no-edit", "HEAD")
    repo.replace("mine.py", function("gone", 2), "")
    repo.commit()
    repo.clock.tick(25 * DAY)
    repo.claude.append("mine.py", function("late", 2))
    Claude(repo, model="claude-haiku-4-5").append("old.py", function("later", 2))
    repo.commit()


def totals(rows):
    found = Counter()
    for row in rows:
        found[row["kind"]] += int(row.get("lines", 1))
    return found


def check_tree(repo, stats):
    names = ["mine.py", "old.py", "side.py", "src/basket.py"]
    blamed = [line for name in names for line in repo.json("blame", "HEAD", name)["lines"]]
    assert totals(blamed) == stats["tree"]
    assert totals(row for row in records(repo) if row["status"] == "live") == stats["tree"]
    assert {kind: int(summary(repo).row(kind)[0]) for kind in KINDS} == stats["tree"]
    shown = page(repo)
    assert shown.lines == [(line["kind"], line["text"]) for line in blamed]
    assert shown.row("Dev")[:4] == [str(stats["added"][kind]) for kind in KINDS]
    for model, counts in stats["by_model"].items():
        assert shown.row(model)[:2] == [str(counts["ai"]), str(counts["mixed"])]
    assert "private prompt" not in shown.text


def check_commits(repo, stats):
    shown = {
        (commit, file["path"], line["line"]): line
        for commit in repo.git("rev-list", "HEAD").split()
        for file in repo.json("show", commit)["files"]
        for line in file["lines"]
        if line["commit"] == commit and not line.get("carried")
    }
    counted = (line for (_, path, _), line in shown.items() if path != "uv.lock")
    assert totals(counted) == stats["added"]

    traced = {}
    for record in records(repo, "--format", "agent-trace"):
        commit = record["vcs"]["revision"]
        for file in record["files"]:
            code = repo.git("show", f"{commit}:{file['path']}").encode().split(b"\n")
            for conversation in file["conversations"]:
                for extent in conversation["ranges"]:
                    first, last = extent["start_line"], extent["end_line"]
                    assert extent["content_hash"] == content_hash(code[first - 1 : last])
                    for line in range(first, last + 1):
                        traced[commit, file["path"], line] = conversation["contributor"]["type"]
    assert traced == {at: line["kind"] for at, line in shown.items() if at in traced}
    assert {line["kind"] for at, line in shown.items() if at not in traced} <= {"unknown"}

    stream = text(repo, "export", "out", "--format", "git-ai")
    repo.git("fast-import", "--quiet", stdin=stream)
    repo.git("notes", "--ref=ai", "merge", "-s", "ours", "ai-export")
    read_back = {
        (commit, path, line): span.verdict[:4]
        for note, commit in map(str.split, repo.git("notes", "--ref=ai").splitlines())
        for path, spans in claims("refs/notes/ai", repo.git("show", note).encode()).items()
        for span in spans
        for line in range(span.start, span.end + 1)
    }
    keys = ("kind", "agent", "model", "conversation")
    assert read_back == {
        at: tuple(map(line.get, keys)) for at, line in shown.items() if line["kind"] == "ai"
    }


def check_documented_queries(repo, stats):
    (repo.home / "exports").mkdir()
    output(repo, "export", "exports/repo.parquet")
    share, survival = re.findall(r"```sql\n(.*?)```", DOC, re.DOTALL)
    with duckdb.connect() as database:
        database.execute("SET file_search_path = ?", [str(repo.home)])
        database.execute(re.search(r"\| DuckDB \| `(.*)`", DOC)[1])
        shares, curves = (database.execute(query).fetchall() for query in (share, survival))
    whole = sum(stats["added"].values())
    assert shares == [("repo", k, n, n / whole) for k, n in sorted(stats["added"].items())]
    expected = sorted(
        (group["kind"], age["days"], pytest.approx(age["survival"]), age["at_risk"])
        for group in repo.json("retention")["survival"]
        for age in group["ages"]
    )
    assert curves == expected
    by_agents = [row for row in curves if row[0] == "ai"]
    assert by_agents[0][2] > by_agents[1][2] > 0
    cells = [f"{s:.1%} {n}" if s else "too\xa0young" for _, _, s, n in by_agents]
    assert page(repo).row("ai")[1:] == cells


def test_blame_show_stats_report_and_export_agree(plain_repo):
    repo = plain_repo
    history(repo)
    stats = repo.json("stats")
    assert stats["added"] == {"ai": 18, "mixed": 1, "human": 7, "unknown": 4}
    rows = records(repo)
    assert totals(rows) == totals(csv_rows(repo)) == stats["added"]
    assert totals(row for row in rows if row["status"] == "unmerged") == {"ai": 3}
    for revisions in ("HEAD~5..HEAD", "side", "HEAD~2..HEAD~1"):
        assert totals(records(repo, revisions)) == +Counter(repo.json("stats", revisions)["added"])
    check_tree(repo, stats)
    check_commits(repo, stats)
    check_documented_queries(repo, stats)


def test_every_column_is_documented():
    table = DOC.partition("### The table")[2]
    assert tuple(re.findall(r"(?m)^\| `(\w+)` \|", table)) == Row._fields
