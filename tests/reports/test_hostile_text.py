"""Paths, names and code stay text in every format."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from pyarrow import parquet

from agent_git.formats.peer_notes import claims
from agent_git.listener import StderrListener
from agent_git.model import Verdict
from agent_git.notes import writer
from agent_git.text.words import safe
from agent_git.views.git_ai import git_ai_note
from tests.reports.readers import Page, csv_rows, output, page, records, summary, text
from tests.scratch import lines

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="such paths cannot exist")

PATHS = [
    "<img src=x onerror=alert(1)>/[link](x) **b** @team.py",
    "=1+1",
    ' -2;=3,"4"',
    "`a``|b\\|c`",
    "line\nbreak\x1b[31m\u202e.md",
    "---",
]
MODEL = '=cmd|"><script>alert(1)</script>\x1b]0;x\x07\ud800'
CODE = ["</code></pre><script>alert(1)</script>", "", "{{ 7 * 7 }} &amp; \x1b[2J\r\x0c <!--"]
AUTHOR = "@SUM(A1) &amp; *b*"


@pytest.fixture
def hostile(plain_repo):
    """The note is a stranger's, so its names have been through no check of ours."""
    for path in PATHS:
        plain_repo.write(path, lines(*CODE))
    commit = plain_repo.commit(GIT_AUTHOR_NAME=AUTHOR, GIT_AUTHOR_EMAIL="stranger@example.com")
    verdicts = dict.fromkeys(range(len(CODE)), Verdict("ai", "<i>+agent", "stand-in", "@id"))
    record = writer.record(commit, 0, dict.fromkeys(PATHS, verdicts))
    note = writer.serialise(record).decode().replace('"stand-in"', json.dumps(MODEL))
    plain_repo.git("notes", "--ref=agent-git", "add", "-F-", stdin=note)
    return plain_repo


def test_reports(hostile):
    model = safe(MODEL).encode(errors="backslashreplace").decode()
    markdown = summary(hostile)
    table = {"table", "thead", "tbody", "tr", "th", "td"}
    assert markdown.tags == {"h2", "h3", "p", "strong", "code", *table}
    assert markdown.row("<i>+agent") == [model, "18", "0"]
    for path in PATHS:
        assert markdown.row(safe(path)) == ["3", "0", "0", "0", "1-3", ""]

    html = page(hostile)
    assert not html.tags & {"script", "img", "a", "link", "iframe"}
    assert not html.attributes & {"src", "href", "onerror"}
    assert html.lines == [("ai", safe(line)) for line in CODE] * len(PATHS)
    assert html.row(model)[0] == html.row(AUTHOR)[0] == "18"
    assert all(safe(part) in html.text for path in PATHS for part in path.split("/"))
    for shown in (markdown, html):
        assert not set(shown.text) & set("\x1b\x07\r\u202e")


def test_exports(hostile):
    assert {row["path"] for row in records(hostile)} == set(PATHS)
    table = parquet.read_table(output(hostile, "export", "out.parquet"))
    assert set(table["path"].to_pylist()) == set(PATHS)
    rows = csv_rows(hostile)
    assert {row["path"].removeprefix("'") for row in rows} == set(map(safe, PATHS))
    assert not [c for row in rows for c in row.values() if c.lstrip().startswith(tuple("=+-@"))]
    (trace,) = records(hostile, "--format", "agent-trace")
    assert {file["path"] for file in trace["files"]} == set(PATHS)
    for form in ("jsonl", "csv", "agent-trace", "git-ai"):
        assert text(hostile, "export", "out", "--format", form).replace("\n", "").isprintable()


def test_no_path_forges_a_git_ai_claim(capsys):
    forged = "a\nvictim.py\n  0123456789abcdef 1-9"
    plain = [path for path in PATHS if path.isprintable() and "\\" not in path]
    verdicts = {path: {0: Verdict("ai")} for path in (*plain, forged, '"q"')}
    note = git_ai_note("c0ffee", verdicts, StderrListener())
    assert {path.strip() for path in claims("refs/notes/ai", note)} == {
        path.strip() for path in (*plain, '"q"')
    }
    assert safe(forged) in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_bytes_that_are_not_utf8(plain_repo):
    plain_repo.write(os.fsdecode(b"caf\xe9.txt"), b"na\xefve\n")
    plain_repo.commit()
    assert page(plain_repo).lines == [("unknown", "na\ufffdve")]
    assert summary(plain_repo).row(r"caf\udce9.txt")[3] == "1"
    table = parquet.read_table(output(plain_repo, "export", "out.parquet"))
    assert table["path"].to_pylist() == [csv_rows(plain_repo)[0]["path"]] == [r"caf\udce9.txt"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_page_and_obeys_its_policy(hostile, tmp_path):
    """An image and a script are planted at the end, to see the policy stop them."""
    file = output(hostile, "report", "out.html")
    planted = '<img src="planted.png"><script>document.body.remove()</script>'
    file.write_bytes(file.read_bytes() + planted.encode())
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom enable-logging=stderr"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), file.as_uri()]
    command.append(f"--user-data-dir={tmp_path / 'browser'}")
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=True)
    assert Page(done.stdout).lines == [("ai", safe(line)) for line in CODE] * len(PATHS)
    assert '<svg viewBox="0 0 560 280" class="chart"' in done.stdout
    refused = [line for line in done.stderr.splitlines() if "CONSOLE" in line]
    assert len(refused) == 2
    assert all("Content Security Policy" in line for line in refused)
    assert "planted.png" in "".join(refused)
