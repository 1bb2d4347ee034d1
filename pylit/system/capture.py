"""Runs one program and keeps its output, within a bound however much it prints."""

import os
from collections.abc import Mapping, Sequence

from pylit.model.context import Launcher
from pylit.model.errors import TimedOut
from pylit.model.outcome import Command
from pylit.system.lookup import find_executable
from pylit.system.pipes import Pipes, Sink

# How many bytes are kept from each end of a stream.
KEEP = 1 << 19
KEEP_SHOWN = KEEP // 4  # of a command in a RUN line, for the reports
KEEP_OBSERVED = KEEP * 8  # the same, where the output is compared with that of another run
_GAP = rb"\n\[\.\.\. (\d[\d,]{0,25}) bytes left out, CRC-32 \w{8} \.\.\.\]\n"  # as `Capture` writes it
_LAST_WORDS = 0.1  # seconds for which a child that a program left behind may go on printing
NOT_FOUND = 127
NOT_STARTED = 126


class Capture:
    """The head and the tail of a stream. A checksum stands for the middle, so two floods that differ stay different."""

    __slots__ = ("_checksum", "_dropped", "_head", "_keep", "_tail")

    def __init__(self, keep: int = KEEP) -> None:
        self._keep = keep
        self._head = b""
        self._tail = bytearray()
        self._dropped = 0
        self._checksum = 0

    def write(self, data: bytes) -> None:
        self._tail += data
        if len(self._tail) > 4 * self._keep:
            self._trim()

    def value(self) -> bytes:
        if not self._head and len(self._tail) <= 2 * self._keep:
            return bytes(self._tail)
        self._trim()
        gap = f"\n[... {self._dropped:,} bytes left out, CRC-32 {self._checksum:08x} ...]\n"
        return self._head + gap.encode() + self._tail

    def _trim(self) -> None:
        from zlib import crc32

        if not self._head:
            self._head = bytes(self._tail[: self._keep])
            del self._tail[: self._keep]
        self._checksum = crc32(memoryview(self._tail)[: -self._keep], self._checksum)
        self._dropped += len(self._tail) - self._keep
        del self._tail[: -self._keep]


def clip(data: bytes, keep: int = KEEP) -> bytes:
    """The data, without its middle if that is long."""
    if len(data) <= 2 * keep:
        return data
    capture = Capture(keep)
    for start in range(0, len(data), keep):
        capture.write(data[start : start + keep])
    return capture.value()


def shortened(printed: bytes) -> bytes:
    """Cuts output that was kept for a comparison down to the two ends that a report shows."""
    if len(printed) <= 4 * KEEP_SHOWN:
        return printed
    import re

    left_out = len(printed) - 2 * KEEP_SHOWN
    if earlier_gap := re.search(_GAP, printed[KEEP_SHOWN:-KEEP_SHOWN]):
        left_out += int(earlier_gap[1].replace(b",", b"")) - len(earlier_gap[0])
    return printed[:KEEP_SHOWN] + f"\n[... {left_out:,} bytes left out ...]\n".encode() + printed[-KEEP_SHOWN:]


def run_program(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    launcher: Launcher,
    merge_stderr: bool = False,
    keep: int = KEEP,
) -> Command:
    """Runs a program with no input, keeping `keep` bytes from each end of what it prints.

    The status is 127 if there is no such program, and 126 if it cannot start. `TimedOut` is caught, and ends it.
    """
    out, err = Capture(keep), Capture(keep)
    command = stream_program(argv, cwd, env, launcher, out.write, out.write if merge_stderr else err.write)
    return command._replace(stdout=out.value(), stderr=err.value())


def stream_program(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], launcher: Launcher, stdout: Sink, stderr: Sink
) -> Command:
    """As `run_program`, but the output is handed on as it comes, and is not kept."""
    command = Command(tuple(argv), 0, cwd=cwd)
    program = find_executable(argv[0], cwd, env)
    if program is None:
        stderr(os.fsencode(f"{argv[0]}: command not found\n"))
        return command._replace(status=NOT_FOUND, started=False)
    pipes = Pipes(launcher)
    pid = 0
    try:
        out = pipes.capture(stdout)
        err = out if stderr == stdout else pipes.capture(stderr)
        try:
            pid = launcher.spawn(program, argv, cwd, env, (pipes.nothing(), out, err))
        except (OSError, ValueError) as error:
            stderr(os.fsencode(f"{why_not_started(error, program, cwd)}\n"))
            return command._replace(status=NOT_STARTED, started=False)
        pipes.close(out)
        pipes.close(err)
        status = pipes.wait(pid)
        pipes.finish(_LAST_WORDS)
        return command._replace(status=status)
    except TimedOut:
        launcher.end()
        pipes.finish(0)
        status = (launcher.wait(pid) or 0) if pid else NOT_STARTED
        return command._replace(status=status, timed_out=True)
    finally:
        pipes.close_all()


def why_not_started(error: OSError | ValueError, program: str, cwd: str) -> str:
    """The cause in the user's terms: the system's own words mislead for a script or a missing directory."""
    import errno

    if not os.path.isdir(cwd):
        cause = f"the working directory {cwd} does not exist"
    elif not isinstance(error, OSError):
        cause = f"an argument or a variable cannot be passed to it ({error})"
    elif error.errno == errno.ENOEXEC:
        cause = "it is not a program for this machine; a script needs a first line such as #!/bin/sh"
    elif error.errno == errno.EACCES:
        cause = "it is not executable; chmod +x makes it so"
    elif error.errno == errno.ENOENT and os.path.exists(program):
        cause = "the interpreter that it names does not exist"
    else:
        cause = error.strerror or str(error)
    return f"cannot start {program}: {cause}"
