"""Runs one shell command outside any test, and leaves nothing of it running."""

import os
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from tempfile import TemporaryFile


def ask_shell(command: str, cwd: str, env: Mapping[str, str], seconds: float) -> tuple[int, bytes]:
    """Its status and all that it printed. Raises `subprocess.TimeoutExpired`."""
    with TemporaryFile() as output:  # a pipe would stay open for as long as any child that the command leaves behind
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
