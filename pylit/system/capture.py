"""Keeps what a command prints, in bounded memory however much that is, and runs single programs.

The internal shell gives each stream of each command a `Capture`. `run_program` is for the formats that start one
program at a time, such as make or a GoogleTest binary.
"""

import os
from collections.abc import Mapping, Sequence

from pylit.model.context import Launcher
from pylit.model.errors import TimedOut
from pylit.model.outcome import Command
from pylit.system.lookup import find_executable
from pylit.system.pipes import Pipes, Sink

# How many bytes are kept from each end of a stream.
KEEP = 1 << 19
KEEP_SHOWN = KEEP // 4  # for a command in a RUN line, whose output only a report shows
KEEP_OBSERVED = KEEP * 8  # for the same, when its output is to be compared with that of another run

# The exit codes that a shell gives for a program that never ran.
NOT_FOUND = 127
NOT_STARTED = 126

GAP_LINE = rb"\n\[\.\.\. (\d[\d,]{0,25}) bytes left out, CRC-32 \w{8} \.\.\.\]\n"  # as `Capture.value` writes it
_LINGER = 0.1  # seconds to wait for more output from a child that the program has left behind


class Capture:
    """Keeps the first and the last `keep` bytes of a stream.

    A line with a length and a checksum replaces the middle, so two outputs that differ only there still differ.
    """

    __slots__ = ("_checksum", "_dropped", "_head", "_keep", "_tail")

    def __init__(self, keep: int = KEEP) -> None:
        self._keep = keep
        self._head = b""  # empty until something has to be dropped; up to then the tail holds everything
        self._tail = bytearray()
        self._dropped = 0
        self._checksum = 0  # of the bytes that were dropped

    def write(self, data: bytes) -> None:
        self._tail += data
        if len(self._tail) > 4 * self._keep:  # the slack saves moving the tail on every write
            self._drop_middle()

    def value(self) -> bytes:
        if not self._head and len(self._tail) <= 2 * self._keep:
            return bytes(self._tail)
        self._drop_middle()
        gap = f"\n[... {self._dropped:,} bytes left out, CRC-32 {self._checksum:08x} ...]\n"
        return self._head + gap.encode() + self._tail

    def _drop_middle(self) -> None:
        from zlib import crc32

        if not self._head:
            self._head = bytes(self._tail[: self._keep])
            del self._tail[: self._keep]
        self._checksum = crc32(memoryview(self._tail)[: -self._keep], self._checksum)
        self._dropped += len(self._tail) - self._keep
        del self._tail[: -self._keep]


def clip(data: bytes, keep: int = KEEP) -> bytes:
    """Returns what a `Capture` would keep of the data."""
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

    head, middle, tail = printed[:KEEP_SHOWN], printed[KEEP_SHOWN:-KEEP_SHOWN], printed[-KEEP_SHOWN:]
    left_out = len(middle)
    if earlier_gap := re.search(GAP_LINE, middle):  # count the bytes that this line stands for, and not the line
        left_out += int(earlier_gap[1].replace(b",", b""))
        left_out -= len(earlier_gap[0])
    return head + f"\n[... {left_out:,} bytes left out ...]\n".encode() + tail


def run_program(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    launcher: Launcher,
    merge_stderr: bool = False,
    keep: int = KEEP,
) -> Command:
    """Runs a program with no input, keeping `keep` bytes from each end of what it prints.

    The status is `NOT_FOUND` or `NOT_STARTED` if it never ran. If the test's time runs out, the program is ended and
    the command is marked `timed_out`.
    """
    stdout = Capture(keep)
    stderr = Capture(keep)
    write_error = stdout.write if merge_stderr else stderr.write
    command = stream_program(argv, cwd, env, launcher, stdout.write, write_error)
    return command._replace(stdout=stdout.value(), stderr=stderr.value())


def stream_program(
    argv: Sequence[str], cwd: str, env: Mapping[str, str], launcher: Launcher, stdout: Sink, stderr: Sink
) -> Command:
    """Runs a program as `run_program` does, but hands its output to the sinks as it comes, and keeps none."""
    command = Command(tuple(argv), 0, cwd=cwd)
    program = find_executable(argv[0], cwd, env)
    if program is None:
        stderr(os.fsencode(f"{argv[0]}: command not found\n"))
        return command._replace(status=NOT_FOUND, started=False)
    pipes = Pipes(launcher)
    pid = 0
    try:
        stdout_fd = pipes.capture(stdout)
        stderr_fd = stdout_fd if stderr == stdout else pipes.capture(stderr)  # one pipe keeps merged output in order
        try:
            pid = launcher.spawn(program, argv, cwd, env, (pipes.open_null(), stdout_fd, stderr_fd))
        except (OSError, ValueError) as error:
            stderr(os.fsencode(f"{why_not_started(error, program, cwd)}\n"))
            return command._replace(status=NOT_STARTED, started=False)
        pipes.close(stdout_fd)
        pipes.close(stderr_fd)
        status = pipes.wait(pid)
        pipes.finish(_LINGER)
        return command._replace(status=status)
    except TimedOut:
        launcher.end()
        pipes.finish(0)
        if not pid:
            return command._replace(status=NOT_STARTED, timed_out=True)
        return command._replace(status=launcher.wait(pid) or 0, timed_out=True)
    finally:
        pipes.close_all()


def why_not_started(error: OSError | ValueError, program: str, cwd: str) -> str:
    """Returns the message for a program that could not be started.

    The system's own would often mislead: "No such file" may be about the working directory, or a script's interpreter.
    """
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
