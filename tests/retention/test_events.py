"""Events and checks, with no watcher."""

import sqlite3
import stat
import threading
import time
from contextlib import closing
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from agent_git.agents import captures
from agent_git.cli.main import run
from agent_git.findings import Call
from tests.scratch import function, lines

FIXTURE = Path(__file__).parents[1] / "fixtures/events-format-1.sql"


def database(repo):
    return repo.path / ".git/agent-git/events.db"


def stored(repo, query):
    with closing(sqlite3.connect(database(repo))) as store:
        return store.execute(query).fetchall()


def test_each_write_counts_the_agents_lines_and_those_added_in_between(live, events):
    live.claude.write("a.py", function("a", 4))
    live.append("a.py", lines("mine = 1", "also_mine = 2"))
    live.claude.edit("a.py", "step=1", "step=100")
    live.claude.edit("a.py", "mine = 1\n", "mine = 1\nthird = 3\n", detail=False)
    counts = [(e["lines_by_agent"], e["lines_by_user"], e["source"]) for e in events()]
    assert counts == [(4, 0, None), (1, 2, None), (1, None, None)]
    assert stat.S_IMODE(database(live).stat().st_mode) == 0o600


def test_due_checks_run_once_and_survive_a_rebuild(live, checks):
    live.clock.now -= 850
    live.claude.write("a.py", function("a", 4) + function("b", 3) + "}\n")
    live.claude.write("gone.py", function("gone", 2))
    live.write("twin.py", function("twin", 3) + function("other", 5))
    live.claude.append("twin.py", function("twin", 3))
    live.clock.now += 800
    live.claude.write("young.py", function("young", 2))
    live.write("a.py", function("b", 3) + function("a", 3).replace("    ", "\t"))
    live.write("twin.py", function("twin", 3) + function("other", 5))
    (live.path / "gone.py").unlink()
    expected = [
        ("a.py", "15min_check", 6, 8),
        ("gone.py", "file_not_found", 0, 2),
        ("twin.py", "15min_check", 0, 3),
    ]
    assert checks() == expected
    (live.path / ".git/agent-git/index.db").unlink()
    assert checks() == expected
    live.git("add", "a.py")
    live.git("commit", "-qm", "Keep")
    text = live.agent("events")
    assert "6 of 13 (46.2%)" in text and "1 of 4 writes" in text and "Pending checks: 1" in text


def test_a_late_check_has_its_true_time_and_is_not_summed(live, events):
    live.clock.now -= 3600
    live.claude.write("a.py", function("a"))
    check = events()[1]
    assert abs(datetime.fromisoformat(check["checked_at"]).timestamp() - time.time()) < 30
    assert check["on_time"] is False
    assert "3 of 3" not in live.agent("events").split("lines written")[1]


def test_edits_from_before_the_install_get_no_check(live, events):
    live.clock.now -= 9000
    live.claude.write("a.py", function("a"))
    assert [event["source"] for event in events()] == [None]
    assert stored(live, "SELECT * FROM checks") == []


def test_an_overwrite_is_measured_on_the_file_just_before(live, checks):
    live.claude.write("a.py", function("a", 5))
    live.claude.edit("a.py", "step=3", "step=30")
    assert checks() == []
    live.replace("a.py", "step=0", "by_hand")
    live.claude.write("a.py", function("b"))
    live.claude.write("a.py", function("c"), detail=False)
    assert [check[1:] for check in checks()] == [
        ("agent_rewrite", 3, 5),
        ("agent_rewrite", 1, 1),
        ("agent_rewrite", None, 3),
    ]


def test_a_fragment_is_found_inside_its_line(live, checks):
    live.write("a.py", function("a", 5))
    live.clock.now -= 900
    live.claude.edit("a.py", "step=1)", "step=10)\n    extra = call(", detail=False)
    assert checks() == [("a.py", "15min_check", 2, 2)]


def test_the_end_of_a_conversation_runs_its_checks(live, checks):
    live.claude.write("a.py", function("a"))
    end = Call("claude-code", "session-1", "end", live.clock.tick())
    captures.append([captures.end_row(end, str(live.path))])
    assert checks() == [("a.py", "quit", 3, 3)]


def test_hooks_run_due_checks_except_under_pre_commit(live):
    live.clock.now -= 900
    live.claude.write("a.py", function("a"))
    live.commit(PRE_COMMIT="1")
    assert not database(live).exists()
    live.commit()
    assert stored(live, "SELECT source FROM events") == [(None,), ("15min_check",)]


def test_format_1_is_read_whole(live, events):
    with closing(sqlite3.connect(database(live))) as store:
        store.executescript(FIXTURE.read_text().replace("/project", str(live.path)))
    live.write("a.py", function("b", 2))
    keys = "lines_by_agent", "lines_by_user", "lines_retained", "total_lines_checked", "source"
    found = events()
    assert [tuple(event[key] for key in keys) for event in found] == [
        (4, 0, None, None, None),
        (3, 1, None, None, None),
        (None, None, 4, 4, "agent_rewrite"),
        (None, None, 2, 3, "15min_check"),
    ]
    assert {(e["conversation_id"], e["path"]) for e in found} == {("session-1", "a.py")}
    assert found[0]["written_at"] == "2026-03-01T00:00:11.000Z"


def test_a_damaged_file_is_named_and_kept(live, monkeypatch, capsys):
    database(live).write_bytes(b"not a database" * 99)
    monkeypatch.chdir(live.path)
    assert run(["events"]) == 1
    assert "events.db" in capsys.readouterr().err
    assert database(live).read_bytes() == b"not a database" * 99


@pytest.fixture
def receiver():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(server.status)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_metrics_are_sent_once_and_hold_nothing_private(live, events, receiver):
    live.clock.now -= 900
    live.claude.write("secret.py", function("secret"))
    live.git("config", "agent.otelEndpoint", f"http://127.0.0.1:{receiver.server_port}")
    receiver.status = 400
    events()
    receiver.status, receiver.bodies = 200, []
    events()
    events()
    [body] = receiver.bodies
    [resource] = ExportMetricsServiceRequest.FromString(body).resource_metrics
    sums = {m.name: m.sum.data_points[0].as_int for m in resource.scope_metrics[0].metrics}
    assert sums["agent_git.lines_by_agent"] == sums["agent_git.lines_retained"] == 3
    assert not any(word in body for word in (b"secret", b"session-1", bytes(live.path)))


@pytest.mark.parametrize("overwritten", [False, True])
def test_sorting_and_rewrapping_lose_nothing(live, checks, overwritten):
    imports = [f"import module_{n}" for n in range(20)]
    live.clock.now -= 900
    live.claude.write(
        "a.py", lines(*imports, "x = call(one, two)", "y = f(three,", "four)", "gone")
    )
    live.write(
        "a.py", lines(*imports[::-1], "x = call(", "one,", "two,", ")", "y = f(three, four)")
    )
    if overwritten:
        live.claude.write("a.py", function("other"))
    assert checks()[0][1:] == ("agent_rewrite" if overwritten else "15min_check", 23, 24)
