"""Runs a command on a pseudo-terminal, for `with-tty`: types keys at it, and passes on what it prints."""

import os
import re
import select
import signal
import sys
import termios
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pexpect

LONGEST_LINE = 4095 if sys.platform == "linux" else 1023  # a terminal drops the bytes of a typed line beyond this
_POLL_SECONDS = 0.1  # between checks that the command is still running
_READ_SIZE = 1 << 16
_LOCAL_MODES = 3  # the index of `lflag` in what `termios.tcgetattr` returns

_ESCAPE_SEQUENCE = (
    rb"\x1b\[[0-?]*[ -/]*[@-~]"  # a control sequence, such as a colour
    rb"|\x1b\][^\a\x1b]*(?:\a|\x1b\\)"  # an operating system command, such as a window title
    rb"|\x1b[ -/]*[0-Z\\^-~]"  # any other
)
_LINE_END = rb"(?<!\r)\r++\n"
# The first part of a line end or of an escape sequence, at the end of what has been read so far.
_INCOMPLETE_END = rb"(?:\r{1,8}|\x1b(?:\[[0-?]{0,64}[ -/]{0,8}|\][^\a\x1b]{0,256}\x1b?|[ -/]{0,8}))\Z"
_LONGEST_INCOMPLETE_END = 300


class TerminalSize(NamedTuple):
    columns: int
    rows: int


class PseudoTerminal:
    """A running command. `on_output` gets its output with `\\n` line ends, and if `plain` without escape sequences."""

    def __init__(
        self,
        argv: list[str],
        env: Mapping[str, str],
        size: TerminalSize,
        plain: bool,
        on_output: Callable[[bytes], None],
    ) -> None:
        self.ended = False  # whether the output has reached its end
        self._on_output = on_output
        self._plain = plain
        self._incomplete_end = b""  # held back until the rest of it arrives
        self._child: pexpect.spawn[bytes] = pexpect.spawn(
            argv[0], argv[1:], env=env, dimensions=(size.rows, size.columns), use_poll=True, preexec_fn=_prepare_child
        )
        os.set_blocking(self._child.child_fd, False)

    def read(self, seconds: float) -> bool:
        """Passes on the next output, and returns whether there was any. It waits at most that long, and often less."""
        timeout = min(max(seconds, 0), _POLL_SECONDS)
        try:
            data = self._child.read_nonblocking(_READ_SIZE, timeout)
        except (pexpect.TIMEOUT, BlockingIOError):
            return False
        except pexpect.EOF:
            data = self._read_leftover()
            self.ended = not data
        text = self._incomplete_end + data
        self._incomplete_end = b""
        if not self.ended and (incomplete := re.search(_INCOMPLETE_END, text[-_LONGEST_INCOMPLETE_END:])):
            self._incomplete_end = incomplete[0]
            text = text.removesuffix(incomplete[0])
        if self._plain:
            text = re.sub(_ESCAPE_SEQUENCE, b"", text)
        self._on_output(re.sub(_LINE_END, b"\n", text))
        return bool(data)

    def _read_leftover(self) -> bytes:
        """pexpect reports the end without another read if the command writes and exits just after a wait timed out."""
        try:
            return os.read(self._child.child_fd, _READ_SIZE)
        except OSError:  # nothing is left
            return b""

    def would_truncate(self, line: bytes) -> bool:
        """Whether the line is too long to type. There is no limit while the command reads key by key."""
        if len(line) <= LONGEST_LINE:
            return False
        return bool(termios.tcgetattr(self._child.child_fd)[_LOCAL_MODES] & termios.ICANON)

    def type(self, keys: bytes) -> bytes:
        """Types as many keys as the terminal has room for, and returns the rest."""
        fd = self._child.child_fd
        try:
            _, writable, _ = select.select([], [fd], [], 0)
            typed = os.write(fd, keys) if writable else 0
        except BlockingIOError:
            return keys
        except OSError:  # the command has gone
            return b""
        return keys[typed:]

    def wait(self) -> int:
        """Returns the command's exit code, or minus the signal that killed it."""
        self._child.wait()
        if self._child.signalstatus:
            return -self._child.signalstatus
        return self._child.exitstatus or 0

    def kill(self) -> None:
        """Ends the command and its process group, and waits for it."""
        assert self._child.pid
        try:
            os.killpg(self._child.pid, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass
        self._child.wait()


def _prepare_child() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that
        signal.signal(number, signal.SIG_DFL)
    modes = termios.tcgetattr(0)
    modes[_LOCAL_MODES] &= ~termios.ECHOCTL  # or macOS would echo each Ctrl-D as ^D
    termios.tcsetattr(0, termios.TCSANOW, modes)
