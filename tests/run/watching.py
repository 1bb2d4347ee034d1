"""Starting pylit in the background, and watching the processes of its tests."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support import BIN, environment, wait_until


def sleeper(name, before=""):
    """A RUN line whose process writes its pid to the file `name.pid`, and then sleeps."""
    return f"RUN: sh -c '{before}echo $$ > {name}.new; mv {name}.new {name}.pid; exec sleep 600'\n"


def pid_in(path):
    wait_until(Path(path).exists)
    return int(Path(path).read_text())


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


@contextmanager
def started(cwd, *args, env=None):
    process = subprocess.Popen(
        [BIN / "pylit", *args],
        cwd=cwd,
        env=environment(**(env or {})),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        yield process
    finally:
        process.kill()
        process.communicate()
