"""A command outside any test leaves nothing running, however it or pylit ends."""

import os
import signal
import subprocess
import time

import pytest

from pylit.system.ask import ask, ask_shell
from tests.run.watching import alive, pid_in
from tests.support import BIN, environment, tool, write

DAEMON = "sleep 600 & echo $! > pid"


def test_the_answer_has_the_status_and_both_streams(tmp_path):
    assert ask(["sh", "-c", "echo a; echo b >&2; exit 3"], str(tmp_path), os.environ, None) == (3, b"a\n", b"b\n")


@pytest.mark.parametrize(("program", "error"), [("no-such-program", FileNotFoundError), ("./text", OSError)])
def test_a_program_that_cannot_start_raises(tmp_path, program, error):
    write(tmp_path, {"text": "words"})
    with pytest.raises(error):
        ask([program], str(tmp_path), os.environ, None)


def test_a_daemon_in_another_session_is_ended(tmp_path):
    tool("setsid", "util-linux")
    assert ask_shell(f"setsid {DAEMON}; sleep 0.1", str(tmp_path), os.environ, 60) == (0, b"")
    assert not alive(pid_in(tmp_path / "pid"))


def test_a_timeout_ends_a_child_that_ignores_sigterm(tmp_path):
    with pytest.raises(TimeoutError, match="timed out"):
        ask_shell(f"trap '' TERM; {DAEMON}; wait", str(tmp_path), os.environ, 0.5)
    assert not alive(pid_in(tmp_path / "pid"))


@pytest.mark.parametrize(
    ("version", "args"),
    [(f"{DAEMON}; wait", ["smoke-dev"]), ("true", ["promote", "smoke-dev/m", "--no-run", "--dry-run"])],
    ids=["version", "make clean"],
)
def test_nothing_outlives_a_killed_pylit(tmp_path, version, args):
    tool("make", "make")
    files = {
        "pylit.toml": f'[lane.a]\nversion = "{version}"',
        "smoke/a.t": "RUN: true",
        "smoke-dev/m/Makefile": b"TESTNAME = m\nclean:\n\tsleep 600 & echo $$! > ../../pid; wait\n",
    }
    command = [BIN / "pylit", *args]
    with subprocess.Popen(command, cwd=write(tmp_path, files), env=environment(), start_new_session=True) as pylit:
        child = pid_in(tmp_path / "pid")
        os.killpg(pylit.pid, signal.SIGKILL)
    deadline = time.monotonic() + 20
    while alive(child) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not alive(child)
