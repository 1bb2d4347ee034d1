"""Runs a builtin as a process of its own, on descriptors 0 to 2: a forked stage of a pipeline, or a program."""

from __future__ import annotations

import os
import sys

from pylit.builtins import load
from pylit.builtins.call import Call
from pylit.builtins.call_log import CallLog
from pylit.system.files import write_all
from pylit.system.spool import SpoolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SIGABRT, SIGPIPE = 6, 13  # on Linux and macOS; `signal` is slow to import


def run_builtin(name: str, args: list[str], cwd: str, env: Mapping[str, str], log: CallLog, scratch: str | None) -> int:
    """The builtin's exit code, or minus the signal of which it should die."""

    call = Call(
        args,
        cwd,
        env,
        lambda: os.read(0, 1 << 16),
        lambda data: write_all(1, data),
        lambda data: write_all(2, data),
        log,
    )
    call.scratch = scratch
    call.color = os.isatty(2) and not env.get("NO_COLOR")
    try:
        return load(name)(call)
    except BrokenPipeError:
        return -SIGPIPE
    except OSError as error:
        return call.fail(f"{name}: {error}")
    except Exception as error:  # dying keeps `not` from taking a fault for a verdict
        return call.fail(describe_fault(name, error), -SIGABRT)


def describe_fault(name: str, error: Exception) -> str:
    """Why a builtin could give no verdict."""
    if isinstance(error, SpoolError | MemoryError):
        cause = str(error) or "it ran out of memory"
        return f"{name} was given too much: {cause}. Cut the output down first, with grep, head or tail."
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"pylit's own {name} broke at {place} with {type(error).__name__}: {error}. Please report this."


def exit_as(status: int) -> int:
    """Dies of the signal if the status is minus one, and otherwise returns it."""
    if status < 0:
        import resource
        import signal

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status if status >= 0 else 128 - status


def main(name: str) -> None:
    """The whole of a program that `programs.install` wrote."""
    env = _given_environment()
    try:
        status = run_builtin(name, sys.argv[1:], os.getcwd(), env, CallLog.from_environment(env), None)
    except KeyboardInterrupt:
        status = -2
    except FileNotFoundError:
        write_all(2, f"{name}: the working directory no longer exists\n".encode())
        status = -SIGABRT
    os._exit(exit_as(status))


def _given_environment() -> dict[str, str]:
    """The environment before Python, finding itself in the C locale, set LC_CTYPE for its children too."""
    env = dict(os.environ)
    if env.get("LC_CTYPE") == "C.UTF-8" and sys.platform == "linux":
        try:
            with open("/proc/self/environ", "rb") as file:
                given = [entry for entry in file.read().split(b"\0") if entry.startswith(b"LC_CTYPE=")]
        except OSError:
            return env
        del env["LC_CTYPE"]
        env.update(("LC_CTYPE", os.fsdecode(entry.partition(b"=")[2])) for entry in given)
    return env
