"""Keeps what a run prints from acting as a workflow command, for `--github` and `--github-log`.

GitHub's runner reads both stdout and stderr. It obeys a line that starts with `::` after any white space, and `##[`
anywhere in a line. A suite's own Python, and any program that it starts, can write to those streams without going
through a report. So the descriptors themselves are led through a filter process:

    stdout, stderr    --> pipes --> the filter puts a space into each command --> the real stdout and stderr
    pylit's commands  --> a pipe of their own --> the filter passes them on   --> the real stdout
"""

import atexit
import os
import re
import select
import signal
import sys
from functools import cache
from typing import NoReturn

_STDOUT, _STDERR = 1, 2
_END_OF_COMMANDS = b"\0"  # the pipe's end would not do, since a forked process may still hold it open
_READ_SIZE = 1 << 20  # enough to empty a pipe in one read

# The runner trims Unicode's spaces and may compare by locale. So any byte that is not printable ASCII is assumed to be
# invisible to it, even in the middle of `::`.
_INVISIBLE = rb"[^ -~\r\n]*+"
_LINE_START = rb"(?<![^\r\n])"
_INDENT = rb"[^!-~\r\n]*+"  # spaces and invisible bytes
# Each of these matches up to the place where the space goes.
_COLON_COMMAND = _LINE_START + _INDENT + rb":(?=" + _INVISIBLE + rb":)"
_HASH_COMMAND = rb"#" + _INVISIBLE + rb"#(?=" + _INVISIBLE + rb"\[)"
_COMMAND = re.compile(_COLON_COMMAND + rb"|" + _HASH_COMMAND)


def defuse_commands(lines: bytes) -> bytes:
    """Turns `::error` into `: :error`, and `##[error]` into `## [error]`. It must be given whole lines."""
    return _COMMAND.sub(rb"\g<0> ", lines)


class GuardedLog:
    """Forks the filter, and sends this process's stdout and stderr through it until the process exits."""

    def __init__(self) -> None:
        _flush_streams()
        command_reader, self._command_writer = os.pipe()
        stdout_reader, stdout_writer = os.pipe()
        streams = [_FilteredStream(stdout_reader, _STDOUT)]
        if os.path.sameopenfile(_STDOUT, _STDERR):  # one pipe keeps the lines of the two in order
            stderr_writer = stdout_writer
        else:
            stderr_reader, stderr_writer = os.pipe()
            streams.append(_FilteredStream(stderr_reader, _STDERR))
        stream_writers = {stdout_writer, stderr_writer}

        self._filter_pid = os.fork()
        if self._filter_pid == 0:
            for fd in (self._command_writer, *stream_writers):
                os.close(fd)
            _run_filter(command_reader, streams)

        os.dup2(stdout_writer, _STDOUT)
        os.dup2(stderr_writer, _STDERR)
        for fd in (command_reader, *stream_writers, *(stream.reader for stream in streams)):
            os.close(fd)
        atexit.register(self._close)

    def print_command(self, line: str) -> None:
        """Prints a real workflow command, after all that was printed before."""
        _flush_streams()
        _write_all(self._command_writer, line.encode() + b"\n")

    def _close(self) -> None:
        try:
            _flush_streams()
            _write_all(self._command_writer, _END_OF_COMMANDS)
        except OSError:  # the log's reader has gone, and the filter with it
            pass
        os.waitpid(self._filter_pid, 0)


@cache
def guarded_log() -> GuardedLog:
    """Returns this process's one `GuardedLog`. The first call starts it."""
    return GuardedLog()


class _FilteredStream:
    """stdout or stderr, inside the filter. Only whole lines go out, so that two pieces cannot join into a command."""

    def __init__(self, reader: int, target: int) -> None:
        self.reader = reader
        self._target = target
        self._partial_line = bytearray()

    def forward(self) -> bool:
        """Passes on the lines that have arrived, and returns whether the stream is still open."""
        data = os.read(self.reader, _READ_SIZE)
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            _write_all(self._target, defuse_commands(bytes(self._partial_line) + lines + newline))
            self._partial_line.clear()
        self._partial_line += rest
        return bool(data)

    def finish(self) -> None:
        if self._partial_line:
            _write_all(self._target, defuse_commands(bytes(self._partial_line)) + b"\n")


def _run_filter(command_reader: int, streams: list[_FilteredStream]) -> NoReturn:
    """The filter process. It ignores the signals that stop a run, since the run still prints its summary after one."""
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        _forward_until_end(command_reader, streams)
        for stream in streams:
            stream.finish()
    finally:
        os._exit(0)


def _forward_until_end(command_reader: int, streams: list[_FilteredStream]) -> None:
    open_streams = {stream.reader: stream for stream in streams}
    partial_command = b""
    has_ended = False
    while not has_ended:
        ready, _, _ = select.select([command_reader, *open_streams], [], [])
        commands = b""
        if command_reader in ready:
            commands = os.read(command_reader, _READ_SIZE)
            has_ended = not commands or commands.endswith(_END_OF_COMMANDS)

        # Whatever was printed before those commands is in the streams' pipes by now, and must go out first.
        ready, _, _ = select.select(list(open_streams), [], [], 0)
        for reader in ready:
            if not open_streams[reader].forward():
                del open_streams[reader]

        lines, newline, partial_command = (partial_command + commands).rpartition(b"\n")
        _write_all(_STDOUT, lines + newline)


def _flush_streams() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def _write_all(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            written = os.write(fd, rest)
            rest = rest[written:]
        except BlockingIOError:  # the descriptor was inherited in non-blocking mode
            select.select([], [fd], [])
