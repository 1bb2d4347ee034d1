"""The shell stays correct when what it runs floods, hangs, leaks or breaks."""

import os
import sys

import pytest

from pylit import builtins
from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED
from tests.shell.support import both_shells
from tests.support import BIN, run, verdicts, write


@pytest.mark.parametrize(
    "line",
    [
        "yes | head -n 1 | count 1",
        "yes | cat | tr y n | head -n 1",
        "cat /dev/zero | head -c 1",
        "yes | cat | cat | head -n 1 | count 1",
        "yes | echo hello | FileCheck checks",
        "tr -dc a-z < /dev/urandom | head -c 8",
    ],
)
def test_an_endless_writer_ends_after_its_reader(shell, line):
    assert (shell(line).code, shell.leaked) == (PASS, [])


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("pylit.shell.stage.SURPLUS_BYTES", 1 << 20)
    monkeypatch.setattr("pylit.system.lingering.PATIENCE", 0.2)


@pytest.fixture
def short_linger(monkeypatch):
    monkeypatch.setattr("pylit.system.lingering.LINGER", 0.1)
    monkeypatch.setattr("pylit.shell.pipeline.LINGER", 0.1)


@pytest.mark.parametrize(
    "line",
    [
        "sh -c 'while echo y; do sleep 0.05; done' | head -n 1",
        "sh -c 'head -c 9000000 /dev/zero; exit 0' | true",
        "not sh -c 'yes; exit 1' | true",
        "yes | sh -c 'exec cat' | true || true",
        "./yes | true",
    ],
)
def test_a_writer_that_was_cut_off_gives_no_verdict(shell, tmp_path, impatient, line):
    write(tmp_path, {"yes": "#!/bin/sh\nexec seq 9000000\n"})
    (tmp_path / "yes").chmod(0o755)
    attempt = shell(line, seconds=0)
    assert attempt.code == UNRESOLVED and "was cut off" in attempt.message


@pytest.mark.parametrize(("status", "code"), [(0, PASS), (3, FAIL)])
def test_a_slow_writer_has_until_the_time_limit(shell, impatient, status, code):
    assert shell(f"sh -c 'for n in 1 2 3 4; do echo $n; sleep 0.15; done; exit {status}' | grep -q 1").code == code


@pytest.mark.parametrize(
    "lines",
    [
        ["LATE | FileCheck no-error"],
        ["LATE | tr a b | FileCheck no-error"],
        ["LATE | not grep error"],
        ["LATE > out", "FileCheck no-error < out"],
        ["LATE > out && not grep error out"],
    ],
)
def test_late_output_is_checked(shell, tmp_path, short_linger, lines):
    write(tmp_path, {"no-error": "CHECK: ok\nCHECK-NOT: error\n"})
    late = "sh -c 'echo ok; (sleep 0.5; echo error) &'"
    assert shell(*(line.replace("LATE", late) for line in lines)).code == FAIL


@pytest.mark.parametrize("rest", ["| FileCheck checks", "| sort", "> out; true"])
@pytest.mark.parametrize(("seconds", "code"), [(0, UNRESOLVED), (0.5, TIMEOUT)])
def test_output_that_may_still_come_is_no_pass(shell, impatient, rest, seconds, code):
    attempt = shell(f"sh -c 'echo hello; (sleep 300; echo error) &' {rest}", seconds=seconds)
    assert attempt.code == code and "still holds its output open" in attempt.message + attempt.steps[0].note


def test_a_child_of_the_last_command_is_only_a_leak(shell, short_linger):
    attempt = shell("sh -c '(sleep 300; echo unseen) &'")
    assert (attempt.code, shell.leaked) == (PASS, ["sh", "sleep"])


def test_sigpipe_that_the_shell_did_not_cause_is_a_failure(shell):
    assert shell("sh -c 'kill -PIPE $$' | true").code == FAIL


@pytest.mark.parametrize(
    "rest", ["", "| FileCheck checks", "| grep hello", "| cat | FileCheck checks", "| tr a b | cat | tr c d"]
)
def test_a_child_left_holding_a_pipe_does_not_hold_up_the_test(shell, rest):
    attempt = shell(f"sh -c 'sleep 300 & echo hello' {rest}", seconds=3)
    assert (attempt.code, shell.leaked) == (PASS, ["sleep"])


def test_nor_does_one_under_bash(shell):
    assert (shell("sleep 300 & true", bash=True).code, shell.leaked) == (PASS, ["sleep"])


def test_a_slow_reader_is_not_taken_for_a_leak(shell):
    attempt = shell("seq 2 | sh -c 'sleep 1; cat' | count 2", seconds=4)
    assert (attempt.code, shell.leaked) == (PASS, [])


def test_exits_are_noticed_where_the_system_does_not_announce_them(shell, monkeypatch):
    monkeypatch.delattr(os, "pidfd_open", raising=False)
    assert shell("yes | head -n 1 > a 2>&1", "seq 100000 | sort | tail -n 1 | count 1").code == PASS


@both_shells
def test_a_timeout_keeps_the_output_so_far(shell, bash):
    attempt = shell("true", "sh -c 'echo out; echo err >&2; sleep 300'", "true", bash=bash, seconds=1)
    [command] = attempt.steps[1].commands
    assert (attempt.code, len(attempt.steps), shell.leaked) == (TIMEOUT, 2, [])
    assert command.timed_out and command.stdout == b"out\n" and command.stderr.endswith(b"err\n")


def test_a_timeout_shows_what_a_builtin_had_read(shell):
    attempt = shell("sh -c 'echo so far; sleep 300' | FileCheck checks", seconds=1)
    assert attempt.code == TIMEOUT and "The input of FileCheck ends:\n  so far" in attempt.steps[0].note


@pytest.mark.parametrize("line", ["count 0 < /dev/zero", "cat fifo", "cat < fifo", "cat /dev/zero | sleep 300"])
def test_a_timeout_interrupts_a_builtin(shell, tmp_path, line):
    os.mkfifo(tmp_path / "fifo")
    assert (shell(line, seconds=0.2).code, shell.leaked) == (TIMEOUT, [])


@pytest.mark.parametrize("line", ["sleep 300 | ! count 1", "! count 1 | tr a b | cat"])
def test_a_builtin_that_raises_is_no_verdict_even_under_a_negation(shell, monkeypatch, line):
    monkeypatch.setitem(builtins._loaded, "count", lambda call: 1 // 0)
    attempt = shell(f"{line} || true")
    told = attempt.message + b"".join(command.stderr for command in attempt.steps[0].commands).decode()
    assert (attempt.code, shell.leaked) == (UNRESOLVED, []) and "ZeroDivisionError" in told


def test_input_beyond_the_limit_is_refused_with_advice(shell, monkeypatch):
    monkeypatch.setattr("pylit.builtins.call.MAX_INPUT", 20 << 20)
    attempt = shell("yes | not FileCheck checks")
    assert attempt.code == UNRESOLVED and "FileCheck was given too much: more than 20 MiB" in attempt.message


def test_input_that_spills_to_disk_arrives_whole(shell):
    lines = ["seq 3000000 > big", "echo hello >> big", "cat big | count 3000001", "cat big | diff big -"]
    assert shell(*lines).code == PASS


def test_a_command_that_cannot_start_ends_the_rest_of_its_pipeline(shell):
    assert (shell("sleep 300 | ./checks").code, shell.leaked) == (FAIL, [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
def test_one_and_a_half_gigabytes_pass_under_a_cap_of_one(tmp_path):
    flood = "head -c 1500000000 /dev/zero"
    tests = {
        "piped.test": f"RUN: {flood} | cat | wc -c | FileCheck %s\nCHECK: 1500000000\n",
        "counted.test": f"RUN: {flood} | cat | count 0\n",
        "printed.test": f"RUN: sh -c 'echo first; {flood}; echo; echo last; exit 1'\n",
    }
    done = run(["bash", "-c", 'ulimit -v 1000000; exec "$0" -j1 .', BIN / "pylit"], write(tmp_path, tests))
    assert verdicts(done.stdout) == {"piped.test": "PASS", "counted.test": "PASS", "printed.test": "FAIL"}
    assert "| first" in done.stdout and "| last" in done.stdout and len(done.stdout) < 1 << 20
