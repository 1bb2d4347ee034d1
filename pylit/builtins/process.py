"""Runs a builtin in a process of its own, on the real stdin, stdout and stderr.

`shell/pipeline.py` calls `run_builtin` in a child that it has forked. The programs that `programs.py` writes start at
`main`. A suite may start those thousands of times, so nothing here imports a slow module unless something goes wrong.
"""

from __future__ import annotations

import os
import sys

from pylit.builtins import load
from pylit.builtins.call import Call
from pylit.builtins.call_log import CallLog
from pylit.system.files import write_all
from pylit.system.spool import SpoolError

TYPE_CHECKING = False  # `typing` would double a program's start-up
if TYPE_CHECKING:
    from collections.abc import Mapping

SIGINT, SIGABRT, SIGPIPE = 2, 6, 13  # the same on Linux and macOS; `signal` is slow to import
_READ_SIZE = 1 << 16


def main(name: str) -> None:
    """Runs the builtin of that name as this program, and exits."""
    env = _original_environment()
    try:
        status = run_builtin(name, sys.argv[1:], os.getcwd(), env, CallLog.from_environment(env), scratch=None)
    except KeyboardInterrupt:
        status = -SIGINT
    except FileNotFoundError:
        write_all(2, f"{name}: the working directory no longer exists\n".encode())
        status = -SIGABRT
    os._exit(exit_code_or_die(status))


def run_builtin(name: str, args: list[str], cwd: str, env: Mapping[str, str], log: CallLog, scratch: str | None) -> int:
    """Returns the builtin's exit code, or minus the signal that the process should die of."""
    call = Call(
        args,
        cwd,
        env,
        read=lambda: os.read(0, _READ_SIZE),
        write=lambda data: write_all(1, data),
        write_error=lambda data: write_all(2, data),
        log=log,
    )
    call.scratch = scratch
    call.color = os.isatty(2) and not env.get("NO_COLOR")
    try:
        return load(name)(call)
    except BrokenPipeError:
        return -SIGPIPE
    except OSError as error:
        return call.fail(f"{name}: {error}")
    except Exception as error:  # with an exit code, `not FileCheck` would turn a bug in pylit into a pass
        return call.fail(describe_fault(name, error), -SIGABRT)


def describe_fault(name: str, error: Exception) -> str:
    """Returns the message for an exception that a builtin raised."""
    if isinstance(error, SpoolError | MemoryError):
        cause = str(error) or "it ran out of memory"
        return f"{name} was given too much: {cause}. Cut the output down first, with grep, head or tail."
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"pylit's own {name} broke at {place} with {type(error).__name__}: {error}. Please report this."


def exit_code_or_die(status: int) -> int:
    """Returns a status that is an exit code. For a negative status, it kills this process with that signal."""
    if status >= 0:
        return status
    import resource
    import signal

    number = -status
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)
    return 128 + number  # the signal did not end the process, so report it as a shell would


def _original_environment() -> dict[str, str]:
    """Returns the environment that this program was started with.

    In the C locale, Python sets LC_CTYPE=C.UTF-8 as it starts. The command that `not` runs must not inherit that.
    """
    env = dict(os.environ)
    if env.get("LC_CTYPE") != "C.UTF-8" or sys.platform != "linux":
        return env
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = file.read().split(b"\0")
    except OSError:
        return env
    del env["LC_CTYPE"]
    for entry in entries:
        if entry.startswith(b"LC_CTYPE="):
            env["LC_CTYPE"] = os.fsdecode(entry.removeprefix(b"LC_CTYPE="))
    return env
