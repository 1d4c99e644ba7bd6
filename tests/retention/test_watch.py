"""The watcher, as a real process with real signals."""

import json
import os
import select
import shutil
import signal
import subprocess
import time
from datetime import datetime

import pytest

from tests.scratch import function

pty = pytest.importorskip("pty")


@pytest.fixture
def start(live):
    started = []

    def watcher(*options, terminal=None):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal or subprocess.PIPE)
        env = os.environ | {"TERM": "xterm"}
        command = ["git-agent", "watch", *options]
        started.append(subprocess.Popen(command, cwd=live.path, bufsize=0, env=env, **streams))
        assert terminal or b"watching" in line(started[-1].stderr)
        return started[-1]

    yield watcher
    for process in started:
        process.kill()
        process.communicate()


def line(stream):
    assert select.select([stream], [], [], 20)[0]
    return stream.readline()


def test_two_watchers_find_a_new_folder_and_check_once_on_time(live, start, checks):
    watchers = [start("--json", "--delay", "2") for _ in range(2)]
    live.clock.now = time.time() - 1
    live.claude.write("a.py", function("a"))
    for watcher in watchers:
        written, check = (json.loads(line(watcher.stdout)) for _ in range(2))
        times = [datetime.fromisoformat(check[key]) for key in ("written_at", "checked_at")]
        assert written["lines_by_agent"] == 3
        assert 1.99 <= (times[1] - times[0]).total_seconds() < 5
    assert checks() == [("a.py", "15min_check", 3, 3)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reads_the_logs_once_more_and_runs_every_check(live, start, checks, number):
    watcher = start()
    live.claude.write("a.py", function("a"))
    watcher.send_signal(number)
    assert watcher.wait(20) == 0
    assert b"kept 3 of 3 (shutdown)" in watcher.stdout.read()
    assert checks() == [("a.py", "shutdown", 3, 3)]


def test_a_check_outlives_a_killed_watcher_and_q_quits_the_table(live, start, checks):
    watcher = start()
    live.claude.write("[red]a.py", function("a"))
    assert b"wrote 3 lines" in line(watcher.stdout)
    watcher.kill()
    assert checks() == []
    ours, theirs = pty.openpty()
    watcher, shown = start(terminal=theirs), b""
    for awaited, key in ((b"Press q", b"q"), (b"(quit)", b"")):
        while awaited not in shown:
            assert select.select([ours], [], [], 20)[0]
            shown += os.read(ours, 4096)
        os.write(ours, key)
    assert watcher.wait(20) == 0
    os.close(ours)
    os.close(theirs)
    assert b"[red]a.py" in shown
    assert checks() == [("[red]a.py", "quit", 3, 3)]


def test_the_delay_holds_for_a_write_that_another_process_meets_first(live, start, checks):
    watcher = start("--delay", "0")
    watcher.send_signal(signal.SIGSTOP)
    live.claude.write("a.py", function("a"))
    assert checks() == [("a.py", "15min_check", 3, 3)]
    watcher.kill()
    watcher.wait()
    live.claude.write("b.py", function("b"))
    assert len(checks()) == 1


def test_a_folder_that_is_deleted_and_made_again_is_still_watched(live, start):
    live.claude.prompt("Begin")
    watcher = start()
    for name in "abc":
        time.sleep(1)
        if name == "b":
            shutil.rmtree(live.home / ".claude")
        live.claude.write(f"{name}.py", function(name))
        assert f"{name}.py".encode() in line(watcher.stdout)


@pytest.mark.parametrize("words", [["events", "extra"], ["watch", "--", "x"], ["watch", "--delay"]])
def test_a_stray_word_is_a_usage_error(plain_repo, words):
    assert plain_repo.run("git-agent", *words, check=False).returncode == 2
