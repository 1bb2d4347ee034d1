"""Keeping all that a run prints from acting as a workflow command.

GitHub's runner reads both streams. It obeys a line that starts with `::` after any white space, and `##[` anywhere in
a line. A suite's own Python, and any program that it starts, can write to those streams without going through a
report. So the descriptors themselves lead to a filter process, and the real commands reach it by a pipe of their own.
"""

import atexit
import os
import re
import select
import signal
import sys
from functools import cache
from typing import NoReturn

# The runner trims Unicode's spaces and may compare by locale, so what is not visible ASCII counts as nothing here.
_UNSEEN = rb"[^ -~\r\n]*+"
_COMMAND = re.compile(rb"(?<![^\r\n])[^!-~\r\n]*+:(?=%b:)|#%b#(?=%b\[)" % (_UNSEEN, _UNSEEN, _UNSEEN))
_END = b"\0"
_PIPEFUL = 1 << 20


def defused(data: bytes) -> bytes:
    """Whole lines, with a space put into each `::` and `##[` that would start a command."""
    return _COMMAND.sub(rb"\g<0> ", data)


class GuardedLog:
    """Takes over this process's stdout and stderr until it exits."""

    def __init__(self) -> None:
        _flush()
        commands, self._commands = os.pipe()
        pipes = {1: os.pipe()} if os.path.sameopenfile(1, 2) else {1: os.pipe(), 2: os.pipe()}
        self._filter = os.fork()
        if self._filter == 0:
            for fd in (self._commands, *(writer for _, writer in pipes.values())):
                os.close(fd)
            _serve(commands, {reader: _Stream(reader, target) for target, (reader, _) in pipes.items()})
        for target in (1, 2):
            os.dup2(pipes.get(target, pipes[1])[1], target)
        for fd in (commands, *(fd for pipe in pipes.values() for fd in pipe)):
            os.close(fd)
        atexit.register(self._close)

    def command(self, line: str) -> None:
        """Prints a workflow command, after all that was printed before."""
        _flush()
        _write(self._commands, line.encode() + b"\n")

    def _close(self) -> None:
        try:
            _flush()
            _write(self._commands, _END)
        except OSError:  # the log's reader has gone, and the filter with it
            pass
        os.waitpid(self._filter, 0)


@cache
def guarded_log() -> GuardedLog:
    return GuardedLog()


class _Stream:
    """Only whole lines go out, so that no two pieces can join to make a command."""

    def __init__(self, source: int, target: int) -> None:
        self._source = source
        self._target = target
        self._held = bytearray()

    def pump(self) -> bool:
        """Passes on what has come, and says whether the stream is still open."""
        data = os.read(self._source, _PIPEFUL)
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            _write(self._target, defused(bytes(self._held) + lines + newline))
            self._held.clear()
        self._held += rest
        return bool(data)

    def finish(self) -> None:
        if self._held:
            _write(self._target, defused(bytes(self._held)) + b"\n")


def _serve(commands: int, streams: dict[int, _Stream]) -> NoReturn:
    """The filter's life. It outlasts a signal, since the run still prints its summary then."""
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        live, held, ended = list(streams), b"", False
        while not ended:
            asked = commands in select.select([commands, *live], [], [])[0]
            data = os.read(commands, _PIPEFUL) if asked else b""
            for fd in select.select(live, [], [], 0)[0]:  # what was printed before that command is here by now
                if not streams[fd].pump():
                    live.remove(fd)
            ended = asked and (not data or data.endswith(_END))
            lines, newline, held = (held + data).rpartition(b"\n")
            _write(1, lines + newline)
        for stream in streams.values():
            stream.finish()
    finally:
        os._exit(0)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def _write(fd: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            select.select([], [fd], [])
