"""The part of `lit.util` that runs programs. A timeout needs no psutil."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from pylit.compat.api.util import to_bytes, to_string
from pylit.system import process_table

__all__ = [
    *("ExecuteCommandTimeoutException", "executeCommand", "kUseCloseFDs", "runCommandCached"),
    *("killProcessAndChildren", "killProcessAndChildrenIsSupported"),
]

kUseCloseFDs = True


class ExecuteCommandTimeoutException(Exception):
    def __init__(self, msg: str, out: str, err: str, exitCode: int) -> None:
        super().__init__(msg)
        self.msg = msg
        self.out = out
        self.err = err
        self.exitCode = exitCode


def executeCommand(
    command: str | Sequence[str],
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: str | bytes | None = None,
    timeout: float | None = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    """The program's output, its errors and its exit code."""
    pipe = subprocess.PIPE
    errors = subprocess.STDOUT if redirect_stderr else pipe
    process = subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=errors)
    try:
        out, err = process.communicate(to_bytes(input or ""), timeout or None)
    except subprocess.TimeoutExpired as late:
        out, err = late.stdout or b"", late.stderr or b""
        message = f"Reached timeout of {timeout} seconds"
        raise ExecuteCommandTimeoutException(message, to_string(out), to_string(err), -signal.SIGKILL) from None
    finally:
        if process.poll() is None:
            killProcessAndChildren(process.pid)
        process.__exit__(None, None, None)
    return to_string(out), to_string(err or ""), process.returncode


def killProcessAndChildren(pid: int) -> None:
    table, victims = process_table.living(), [pid]
    for victim in victims:
        victims += (process.pid for process in table if process.parent == victim)
        try:
            os.kill(victim, signal.SIGKILL)
        except ProcessLookupError:
            pass


def killProcessAndChildrenIsSupported() -> tuple[bool, str]:
    return True, ""


def runCommandCached(lit_config: Any, cmd: str | Sequence[str], allow_failure: bool, **kwargs: Any) -> Any:
    return lit_config.run_command_cached(cmd, allow_failure, **kwargs)
