"""Runs one shell command that is not part of a test, such as a lane's `version`, and leaves nothing running."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from tempfile import TemporaryFile


def ask_shell(command: str, cwd: str, env: Mapping[str, str], seconds: float) -> tuple[int, bytes]:
    """Returns the command's exit status, and its stdout and stderr together. Raises `subprocess.TimeoutExpired`."""
    # A file and not a pipe: reading a pipe to its end would wait for any child that the command leaves behind.
    with TemporaryFile() as output:
        shell = subprocess.Popen(
            command,
            shell=True,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            status = shell.wait(seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(shell.pid, signal.SIGKILL)
            shell.wait()
        output.seek(0)
        return status, output.read()
