"""A run that is interrupted, killed or cut short."""

import json
import os
import signal
import xml.etree.ElementTree as ET

import pexpect
import pytest

from tests.run.watching import alive, pid_in, sleeper, started
from tests.support import BIN, environment, pylit, run, verdicts, wait_until, write


def codes(path):
    return {entry["path"]: entry["code"] for entry in json.loads(path.read_text())["tests"]}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_every_process_and_marks_what_did_not_run(tmp_path, number):
    write(tmp_path, {"a.t": "RUN: true", "b.t": sleeper("b", 'trap "" TERM INT; '), "c.t": "RUN: touch ran"})
    with started(tmp_path, ".", "-j1", "-o", "r.json", "--xunit-xml-output", "r.xml") as process:
        child = pid_in(tmp_path / "b.pid")
        process.send_signal(number)
        out, err = process.communicate(timeout=30)
    assert process.returncode == 128 + number
    assert not alive(child)
    assert not (tmp_path / "ran").exists()
    assert codes(tmp_path / "r.json") == {"a.t": "PASS", "b.t": "SKIPPED", "c.t": "SKIPPED"}
    assert ET.parse(tmp_path / "r.xml").find("testsuite").get("skipped") == "2"
    assert f"interrupted by {number.name}" in out
    assert err == ""


def test_a_signal_stops_a_builtin_that_is_waiting(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    write(tmp_path, {"a.t": "RUN: touch begun\nRUN: FileCheck %s --input-file fifo\nCHECK: x"})
    with started(tmp_path, "a.t") as process:
        wait_until((tmp_path / "begun").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130


def test_workers_end_their_tests_when_pylit_is_killed(tmp_path):
    daemon = "RUN: sh -c 'setsid sleep 600 >/dev/null 2>&1 & echo $! > daemon.pid'\n"
    write(tmp_path, {"a.t": sleeper("a", 'trap "" TERM; '), "b.t": daemon + sleeper("b"), "tmp/.keep": ""})
    with started(tmp_path, ".", "-j2", env={"TMPDIR": str(tmp_path / "tmp")}) as process:
        children = [pid_in(tmp_path / f"{name}.pid") for name in ("a", "b", "daemon")]
        process.kill()
        process.communicate(timeout=30)  # the workers hold its output open until they have gone
    assert not any(map(alive, children))
    assert os.listdir(tmp_path / "tmp") == [".keep"]


def test_a_stopped_run_gives_its_tests_less_grace_than_a_timeout_does(tmp_path):
    script = """
        #!/bin/sh
        trap 'sleep 1.85; touch outlived' TERM
        echo $$ > a.new; mv a.new a.pid
        while :; do sleep 0.05; done
    """
    write(tmp_path, {"stubborn": script, "a.t": "RUN: ./stubborn"})
    with started(tmp_path, ".") as process:
        pid_in(tmp_path / "a.pid")
        process.kill()
        process.communicate(timeout=30)
    assert not (tmp_path / "outlived").exists()


def test_a_signal_before_the_first_test_ends_what_was_started(tmp_path):
    probe = "echo $$ > v.new; mv v.new v.pid; exec sleep 600"
    write(tmp_path, {"pylit.toml": f'[lane.a]\nversion = "{probe}"', "a.t": "RUN: true"})
    with started(tmp_path, ".") as process:
        child = pid_in(tmp_path / "v.pid")
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert not alive(child)


def test_a_terminal_that_hangs_up_costs_no_report(tmp_path):
    write(tmp_path, {"a.t": sleeper("a")})
    child = pexpect.spawn(str(BIN / "pylit"), [".", "-o", "r.json"], cwd=tmp_path, env=environment(TERM="xterm"))
    child.expect("0/1")
    pid_in(tmp_path / "a.pid")
    child.ptyproc.fileobj.close()
    assert child.wait() == 128 + signal.SIGHUP
    assert codes(tmp_path / "r.json") == {"a.t": "SKIPPED"}


def test_max_time_stops_the_running_test_and_fails_the_run(tmp_path):
    write(tmp_path, {"a.t": sleeper("a"), "b.t": "RUN: false"})
    done = pylit(tmp_path, ".", "-j1", "--max-time", "2", "--ignore-fail", "-o", "r.json")
    assert done.returncode == 1
    assert codes(tmp_path / "r.json") == {"a.t": "SKIPPED", "b.t": "SKIPPED"}
    assert not alive(pid_in(tmp_path / "a.pid"))


@pytest.mark.parametrize("workers", [1, 4])
def test_max_failures_is_exact(tmp_path, workers):
    write(tmp_path, {f"{n:02}.t": f"RUN: touch {n}.ran && false" for n in range(30)})
    done = pylit(tmp_path, ".", f"-j{workers}", "--max-failures", "3", "-o", "r.json")
    assert done.returncode == 1
    assert sorted(codes(tmp_path / "r.json").values()) == ["FAIL"] * 3 + ["SKIPPED"] * 27
    assert len(list(tmp_path.glob("*.ran"))) <= 2 + workers


def test_the_last_failure_allowed_cuts_nothing_short_if_it_is_the_last_test(tmp_path):
    done = pylit(write(tmp_path, {"a.t": "RUN: false"}), ".", "--max-failures", "1", "--ignore-fail")
    assert done.returncode == 0
    assert "cut short" not in done.stdout


def test_a_reader_that_goes_away_ends_the_run_quietly(tmp_path):
    write(tmp_path, {f"{n}.t": "RUN: sleep 0.2" for n in range(200)})
    script = f'"{BIN}/pylit" . -j1 -o r.json | head -n 1; exit "${{PIPESTATUS[0]}}"'
    done = run(["bash", "-c", script], tmp_path)
    assert (done.returncode, done.stderr) == (141, "")
    assert "SKIPPED" in codes(tmp_path / "r.json").values()


def test_a_run_with_no_standard_streams_still_gives_its_verdict(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c 'echo x' | FileCheck %s\nCHECK: x"})
    assert run(["sh", "-c", f'"{BIN}/pylit" . -o r.json <&- >&- 2>&-'], tmp_path).returncode == 0
    assert codes(tmp_path / "r.json") == {"a.t": "PASS"}


def test_a_slow_test_is_announced_while_it_runs(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c 'until [ -e go ]; do sleep 0.05; done'"})
    with started(tmp_path, ".", "--slow-after", "0.2") as process:
        assert "Testing" in process.stdout.readline()
        assert ":: a.t has run for 0.2 s" in process.stdout.readline()
        (tmp_path / "go").touch()
        assert verdicts(process.stdout.read()) == {"a.t": "PASS"}
