"""Tests that hang, leak, flood or kill their worker."""

import json
import os
import resource
import signal
import sys

import pytest

from tests.run.watching import alive, pid_in, sleeper, started
from tests.support import pylit, verdicts, wait_until, write

OWN_FORMAT = """
    import os, signal, time, lit.formats, lit.Test
    class Format(lit.formats.ShTest):
        def execute(self, test, lit_config):
            if test.path_in_suite[-1] == "a.t":
                {}
            return lit.Test.Result(lit.Test.PASS)
    config.name, config.suffixes, config.test_format = "own", [".t"], Format()
"""


def test_a_timeout_sends_term_then_kill_and_keeps_the_output(tmp_path):
    script = """
        #!/bin/sh
        trap 'echo heard TERM' TERM
        echo so far
        sh -c 'trap "" TERM; echo $$ > child.pid; exec sleep 600' &
        while :; do sleep 0.05; done
    """
    write(tmp_path, {"stubborn": script, "a.t": "RUN: ./stubborn\nXFAIL: *", "b.t": "RUN: true"})
    done = pylit(tmp_path, ".", "--timeout", "1")
    assert done.returncode == 1
    assert verdicts(done.stdout) == {"a.t": "TIMEOUT", "b.t": "PASS"}
    assert "| so far" in done.stdout
    assert "| heard TERM" in done.stdout
    assert not alive(pid_in(tmp_path / "child.pid"))


def test_a_test_that_exits_0_on_term_has_still_timed_out(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c 'trap \"exit 0\" TERM; sleep 600 & wait'", "pylit.toml": 'timeout = "0.5s"'})
    assert verdicts(pylit(tmp_path, ".").stdout) == {"a.t": "TIMEOUT"}


def test_a_timeout_stops_a_builtin_and_the_worker_goes_on(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    files = {"a.t": "RUN: FileCheck %s --input-file fifo\nCHECK: x", "b.t": "RUN: cat /dev/zero | count 1"}
    done = pylit(write(tmp_path, {**files, "c.t": "RUN: true"}), "a.t", "b.t", "c.t", "-j1", "--timeout", "0.7")
    assert verdicts(done.stdout) == {"a.t": "TIMEOUT", "b.t": "TIMEOUT", "c.t": "PASS"}


def test_a_worker_that_cannot_hear_its_timer_is_killed(tmp_path):
    deaf = "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM]); time.sleep(600)"
    write(tmp_path, {"lit.cfg": OWN_FORMAT.format(deaf), "a.t": "", "b.t": ""})
    assert verdicts(pylit(tmp_path, ".", "-j1", "--timeout", "0.5").stdout) == {"a.t": "TIMEOUT", "b.t": "PASS"}


@pytest.mark.parametrize("start", ["sleep 600", "setsid sleep 600 >/dev/null 2>&1"])
def test_a_child_left_behind_is_ended_and_reported(tmp_path, start):
    write(tmp_path, {"a.t": f"RUN: sh -c '{start} & echo $! > child.pid'"})
    done = pylit(tmp_path, ".", "-o", "r.json")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.t": "PASS"})
    assert "Leak" in done.stdout
    assert "sleep" in done.stdout
    assert json.loads((tmp_path / "r.json").read_text())["tests"][0]["leaked"]
    assert not alive(pid_in(tmp_path / "child.pid"))


def test_a_server_started_on_one_line_lasts_until_the_test_ends(tmp_path):
    test = "RUN: sh -c 'sleep 600 >/dev/null 2>&1 & echo $! > pid'\nRUN: sh -c 'kill $(cat pid)'"
    done = pylit(write(tmp_path, {"a.t": test}), ".")
    assert verdicts(done.stdout) == {"a.t": "PASS"}
    assert "Leak" not in done.stdout


def test_a_dead_worker_costs_one_test(tmp_path):
    files = {f"{n}.t": "RUN: true" for n in range(10)}
    files["4.t"] = "RUN: sh -c 'echo $$ > child.pid; kill -KILL $PPID; exec sleep 600'"
    done = pylit(write(tmp_path, files), ".", "-j1")
    assert done.returncode == 1
    assert verdicts(done.stdout) == dict.fromkeys(files, "PASS") | {"4.t": "UNRESOLVED"}
    assert "SIGKILL" in done.stdout
    assert not alive(pid_in(tmp_path / "child.pid"))


def test_a_test_that_signals_its_own_group_spares_the_worker(tmp_path):
    done = pylit(write(tmp_path, {"a.t": "RUN: sh -c 'kill -TERM 0'"}), ".")
    assert verdicts(done.stdout) == {"a.t": "FAIL"}
    assert "SIGTERM" in done.stdout


@pytest.mark.parametrize("fault", ["raise KeyError('odd')", "raise SystemExit(0)", "os._exit(0)"])
def test_a_format_that_breaks_fails_one_test(tmp_path, fault):
    write(tmp_path, {"lit.cfg": OWN_FORMAT.format(fault), "a.t": "", "b.t": ""})
    done = pylit(tmp_path, ".", "-j1")
    assert (done.returncode, verdicts(done.stdout)) == (1, {"a.t": "UNRESOLVED", "b.t": "PASS"})


def test_an_endless_writer_ends_with_its_reader(tmp_path):
    done = pylit(write(tmp_path, {"a.t": "RUN: yes | head -n 1"}), ".", "--timeout", "60")
    assert verdicts(done.stdout)["a.t"] in ("PASS", "FAIL")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
def test_more_output_than_memory_shows_its_head_and_tail(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c 'echo first; yes 0123456789 | head -c 1500000000; echo; echo last; exit 1'"})
    done = pylit(tmp_path, ".", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)))
    assert verdicts(done.stdout) == {"a.t": "FAIL"}
    assert "| first\n" in done.stdout
    assert "| last\n" in done.stdout
    assert len(done.stdout.splitlines()) < 80


def test_two_runs_in_one_checkout_never_share_a_temporary_file(tmp_path):
    test = "RUN: sh -c 'mkdir %t.busy && touch begun && sleep 0.5 && rmdir %t.busy'"
    write(tmp_path, {"a.t": test})
    with started(tmp_path, ".", "--repeat", "2") as first:
        wait_until((tmp_path / "begun").exists)
        assert pylit(tmp_path, ".").returncode == 0
        assert first.wait(30) == 0


def test_two_runs_take_turns_though_one_reaches_the_checkout_through_a_link(tmp_path):
    write(tmp_path, {"real/a.t": "RUN: sh -c 'mkdir %t.busy && touch begun && sleep 1 && rmdir %t.busy'"})
    (tmp_path / "link").symlink_to("real")
    with started(tmp_path, "real") as first:
        wait_until((tmp_path / "real/begun").exists)
        assert pylit(tmp_path, "link").returncode == 0
        assert first.wait(30) == 0


def test_exit_codes_are_read_though_the_caller_ignores_sigchld(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "b.t": "RUN: false"})
    done = pylit(tmp_path, ".", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert (done.returncode, verdicts(done.stdout)) == (1, {"a.t": "PASS", "b.t": "FAIL"})


def test_the_results_outlive_the_current_directory(tmp_path):
    write(tmp_path, {"s/a.t": "RUN: rmdir ../here\nRUN: false"})
    (tmp_path / "here").mkdir()
    done = pylit(tmp_path / "here", tmp_path / "s", "-r", "-o", "../r.json")
    assert (done.returncode, verdicts(done.stdout)) == (1, {"a.t": "FAIL"})
    assert json.loads((tmp_path / "r.json").read_text())["tests"][0]["code"] == "FAIL"


def test_a_child_that_a_lanes_version_leaves_behind_is_ended_and_not_waited_for(tmp_path):
    write(tmp_path, {"pylit.toml": '[lane.a]\nversion = "sleep 600 & echo $! > v.pid"', "a.t": "RUN: true"})
    assert pylit(tmp_path, ".", timeout=60).returncode == 0
    wait_until(lambda: not alive(pid_in(tmp_path / "v.pid")))


def test_waiting_for_another_run_is_outside_the_timeout(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c '[ -e a.pid ] || { echo $$ > a.pid; sleep 2.5; }'"})
    with started(tmp_path, "."):
        wait_until((tmp_path / "a.pid").exists)
        assert verdicts(pylit(tmp_path, ".", "--timeout", "1").stdout) == {"a.t": "PASS"}


def test_a_lock_does_not_outlive_a_killed_run(tmp_path):
    write(tmp_path, {"a.t": sleeper("a", "[ -e a.pid ] && exit 0; ")})
    with started(tmp_path, "."):
        pid_in(tmp_path / "a.pid")
    assert pylit(tmp_path, ".").returncode == 0


def test_a_damaged_history_is_set_aside(tmp_path):
    write(tmp_path, {"a.t": "RUN: true", "b.t": "RUN: true"})
    pylit(tmp_path, ".")
    for database in (tmp_path / ".pylit").glob("*history*"):
        database.write_bytes(b"not a database" * 500)
    done = pylit(tmp_path, ".")
    assert done.returncode == 0
    assert "warning" in done.stderr
    assert pylit(tmp_path, ".").stderr == ""


def test_a_full_disk_costs_only_the_history(tmp_path):
    write(tmp_path, {"a.t": "RUN: true"})
    done = pylit(tmp_path, ".", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)))
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.t": "PASS"})
    assert "history" in done.stderr


def test_a_state_directory_that_cannot_be_made_costs_only_the_history(tmp_path):
    write(tmp_path, {"a.t": "RUN: echo x > %t && count 1 < %t", ".pylit": "a file is in the way"})
    done = pylit(tmp_path, ".")
    assert (done.returncode, verdicts(done.stdout)) == (0, {"a.t": "PASS"})


def test_a_result_file_holds_only_the_ends_of_a_flood(tmp_path):
    write(tmp_path, {"a.t": "RUN: sh -c 'echo first; yes | head -c 20000000; echo last; exit 1'"})
    pylit(tmp_path, "a.t", "-q", "-o", "r.json")
    (result,) = json.loads((tmp_path / "r.json").read_text())["tests"]
    assert len(result["output"]) < 2_000_000
    assert "| first\n" in result["output"]
    assert f"[... {20_000_011 - 2**18:,} bytes left out ...]" in result["output"]
    assert "| last\n" in result["output"]
