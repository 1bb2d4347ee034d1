"""Moves bytes between the worker and a pipeline's processes, on one thread and without deadlock.

The shell makes one `Pipes` for each pipeline. A process blocks when its output pipe is full. So whenever the worker
waits, for input, for room to write or for an exit, it goes on emptying every pipe that it captures. There are three
kinds of pipe:

    process -> sink                 captured output; see `Pipes.capture`
    process -> builtin              the worker reads it on demand; see `Inlet`
    anything -> process             the worker only watches it; see `Link`

A command may exit and leave a background child that holds its pipe open, as in `sh -c 'sleep 600 &' | cat`.
`lingering.py` says how long it is waited for.
"""

import os
import select
from collections.abc import Callable
from time import monotonic

from pylit.model.context import Launcher
from pylit.system.lingering import Lingering, linger_deadline

CHUNK = 1 << 16  # bytes to read at a time
_LARGEST_PIPE = 1 << 20  # one read of this many bytes empties any pipe
_RECENT_BYTES = 4096

# In seconds.
_POLL_SECONDS = 0.05  # between checks on whether a process has ended
_SHORT_POLL_SECONDS = 0.001  # the same, when it is likely to end at once

# A function that receives what is read from a pipe. It may raise BrokenPipeError to have the pipe closed.
Sink = Callable[[bytes], object]


class Link:
    """A pipe that a process reads. The worker keeps the reading end open too, to take over when that process exits."""

    __slots__ = ("fd", "surplus", "writer")

    def __init__(self, fd: int, writer: int, surplus: Sink) -> None:
        self.fd = fd  # the reading end
        self.writer = writer  # the pid of the process that writes, or 0 if the worker does
        self.surplus = surplus  # receives whatever the reader leaves unread


class Pipes:
    """Owns and polls the descriptors of one pipeline. The caller must call `close_all`, whatever happens."""

    __slots__ = ("_links", "_next_check", "_poller", "_sinks", "launcher", "lingering", "owned")

    def __init__(self, launcher: Launcher) -> None:
        self.launcher = launcher
        self.lingering = Lingering(launcher)
        self.owned: set[int] = set()  # the descriptors that are still to be closed
        self._poller = select.poll()
        self._sinks: dict[int, Sink] = {}  # by the descriptor that is emptied into each
        self._links: dict[int, Link] = {}  # by the pid of the reader
        self._next_check = 0.0  # when to look at the links again

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self.owned.update(ends)
        return ends

    def open(self, path: str, flags: int) -> int:
        fd = os.open(path, flags, 0o666)
        self.owned.add(fd)
        return fd

    def open_null(self) -> int:
        """Returns a descriptor that reads as empty."""
        return self.open(os.devnull, os.O_RDONLY)

    def close(self, fd: int) -> None:
        """Closes a descriptor, unless it is closed already or belongs to someone else."""
        if fd in self.owned:
            self.owned.remove(fd)
            os.close(fd)

    def close_all(self) -> None:
        while self.owned:
            os.close(self.owned.pop())

    def capture(self, sink: Sink) -> int:
        """Makes a pipe that empties into the sink, and returns its writing end."""
        reading, writing = self.pipe()
        self.drain(reading, sink)
        return writing

    def drain(self, fd: int, sink: Sink) -> None:
        """From now on, empties the descriptor into the sink whenever the worker waits."""
        self._sinks[fd] = sink
        self._poller.register(fd, select.POLLIN)

    def watch(self, reader: int, link: Link) -> None:
        """Watches the pipe that process `reader` reads, so that neither end blocks for ever once the other has gone."""
        self._links[reader] = link

    def ready(self, fd: int, event: int, seconds: float) -> bool:
        """Polls once, for at most `seconds`, and returns whether that descriptor had the event."""
        self._poller.register(fd, event)
        try:
            return self._pump(seconds)
        finally:
            self._poller.unregister(fd)

    def write(self, fd: int, data: bytes) -> None:
        """Writes all the data to a non-blocking pipe, and empties the captured pipes while it waits for room."""
        rest = memoryview(data)
        while rest:
            try:
                written = os.write(fd, rest)
                rest = rest[written:]
            except BlockingIOError:
                self.ready(fd, select.POLLOUT, _POLL_SECONDS)

    def wait(self, pid: int) -> int:
        """Waits for a process, and returns its exit code, or minus the number of the signal that killed it."""
        if self._sinks and not self._links:
            self._pump(_SHORT_POLL_SECONDS)  # most often the last pipe closes now, and a plain wait will do
        may_block = not self._sinks and not self._links
        status = self.launcher.wait(pid, may_block)
        if status is None:
            status = self._pump_until_exit(pid)
        link = self._links.pop(pid, None)
        if link:
            self.drain(link.fd, link.surplus)
        return status

    def finish(self, linger: float) -> None:
        """Reads what is left in the pipes. A background child that still holds one gets `linger` seconds."""
        if self._sinks:
            self._pump(0, _LARGEST_PIPE)
        if self._sinks:
            deadline = linger_deadline(linger)
            while self._sinks and (left := deadline - monotonic()) > 0:
                self._pump(left)

    def read_to_end(self) -> None:
        """Reads until every pipe has closed, however late a background child closes it."""
        if self._sinks:
            self._pump(0, _LARGEST_PIPE)
        while self._sinks and not self.lingering.gave_up:
            self.lingering.notice()
            self._pump(_POLL_SECONDS)

    def _pump_until_exit(self, pid: int) -> int:
        """Empties the pipes until the process has ended, and returns its status."""
        exit_fd = self._watch_exit(pid)
        pause = _SHORT_POLL_SECONDS if exit_fd is None else _POLL_SECONDS
        status = None
        while status is None:
            open_pipes = len(self._sinks)
            has_exited = self._pump(pause)
            if exit_fd is None:
                # The best sign of an exit is then a pipe that closes. Until one does, look less and less often.
                pipe_closed = len(self._sinks) < open_pipes
                pause = _SHORT_POLL_SECONDS if pipe_closed else min(pause * 1.25, _POLL_SECONDS)
            nothing_to_pump = not self._sinks and not self._links
            status = self.launcher.wait(pid, has_exited or nothing_to_pump)
        if exit_fd is not None:
            self._poller.unregister(exit_fd)
            self.close(exit_fd)
        return status

    def _watch_exit(self, pid: int) -> int | None:
        """Starts polling a descriptor that becomes readable when the process ends. Only Linux has one."""
        try:
            exit_fd = os.pidfd_open(pid)
        except (AttributeError, OSError):
            return None
        self.owned.add(exit_fd)
        self._poller.register(exit_fd, select.POLLIN)
        return exit_fd

    def _pump(self, seconds: float, size: int = CHUNK) -> bool:
        """Polls once, and passes what has come to the sinks. Returns whether a descriptor without a sink is ready."""
        other_is_ready = False
        for fd, event in self._poller.poll(seconds * 1000):
            sink = self._sinks.get(fd)
            if sink is None:
                other_is_ready = True
                continue
            at_end = event == select.POLLHUP  # with no POLLIN beside it, nothing is left to read
            if at_end or not _deliver(os.read(fd, size), sink):
                self._poller.unregister(fd)
                del self._sinks[fd]
                self.close(fd)
        if self._links:
            now = monotonic()
            if now >= self._next_check:
                self._next_check = now + _POLL_SECONDS / 2
                self._check_links()
        return other_is_ready

    def _check_links(self) -> None:
        """Unblocks the process at one end of a link if the process at the other end has gone."""
        for reader, link in list(self._links.items()):
            if self._has_ended(reader):
                # The writer would block on the full pipe, so the worker reads in the reader's place.
                del self._links[reader]
                self.drain(link.fd, link.surplus)
            elif link.writer and self._has_ended(link.writer) and _has_writer(link.fd):
                self.lingering.notice()

    def _has_ended(self, pid: int) -> bool:
        return self.launcher.wait(pid, block=False) is not None


def _has_writer(fd: int) -> bool:
    """Whether any process still has the pipe's writing end open."""
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return not any(event & select.POLLHUP for _, event in poller.poll(0))


def _deliver(data: bytes, sink: Sink) -> bool:
    """Passes what was read to the sink, and returns whether the pipe should stay open."""
    if not data:
        return False
    try:
        sink(data)
    except BrokenPipeError:
        return False
    return True


class Inlet:
    """A pipe from a process to a builtin, as in `opt | FileCheck`. The worker itself reads it."""

    __slots__ = ("_ended", "_fd", "_next_check", "_pipes", "_writer", "recent")

    def __init__(self, pipes: Pipes, fd: int, writer: int) -> None:
        self._pipes = pipes
        self._fd = fd
        self._writer = writer  # a pid
        self._next_check = monotonic() + _POLL_SECONDS
        self._ended = False
        self.recent = b""  # the last bytes that were read, to show if the test fails

    def read(self) -> bytes:
        """Returns the next bytes, or b"" at the end: when the pipe closes, or the pipeline has given up on it."""
        while not self._ended and not self._pipes.lingering.gave_up:
            self._check_writer()
            if self._pipes.ready(self._fd, select.POLLIN, _POLL_SECONDS):
                data = os.read(self._fd, CHUNK)
                self._ended = not data
                self.recent = (self.recent + data[-_RECENT_BYTES:])[-_RECENT_BYTES:]
                return data
        return b""

    def drain_rest(self, sink: Sink) -> None:
        """Hands whatever has not been read to the sink."""
        if not self._ended:
            self._pipes.drain(self._fd, sink)

    def _check_writer(self) -> None:
        now = monotonic()
        if now >= self._next_check:
            self._next_check = now + _POLL_SECONDS
            has_exited = self._pipes.launcher.wait(self._writer, block=False) is not None
            if has_exited and _has_writer(self._fd):
                self._pipes.lingering.notice()
