"""A command that runs on a pseudo-terminal, and the transcript of what it shows there."""

import os
import re
import select
import signal
import sys
import termios
from collections.abc import Callable, Mapping

import pexpect

_ESCAPE = rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-Z\\^-~])"
_UNFINISHED = rb"(?:\r{1,8}|\x1b(?:\[[0-?]{0,64}[ -/]{0,8}|\][^\a\x1b]{0,256}\x1b?|[ -/]{0,8}))\Z"
LONGEST_LINE = 4095 if sys.platform == "linux" else 1023
_GLANCE = 0.1  # seconds between looks at whether the command is still there


class Terminal:
    """`show` gets the output as it comes, with `\\n` line ends, and with `plain` without escape sequences."""

    def __init__(
        self, argv: list[str], env: Mapping[str, str], size: tuple[int, int], plain: bool, show: Callable[[bytes], None]
    ) -> None:
        self._show = show
        self._plain = plain
        self._held = b""  # the start of a line end or an escape sequence
        self.ended = False
        self._child: pexpect.spawn[bytes] = pexpect.spawn(
            argv[0], argv[1:], env=env, dimensions=(size[1], size[0]), use_poll=True, preexec_fn=_prepare_child
        )
        os.set_blocking(self._child.child_fd, False)

    def listen(self, seconds: float) -> bool:
        """Waits a little, and no longer than that, for output. Says whether any came."""
        try:
            data = self._child.read_nonblocking(1 << 16, min(max(seconds, 0), _GLANCE))
        except (pexpect.TIMEOUT, BlockingIOError):
            return False
        except pexpect.EOF:
            data, self.ended = b"", True
        text = self._held + data
        unfinished = None if self.ended else re.search(_UNFINISHED, text[-300:])
        self._held = unfinished[0] if unfinished else b""
        text = text[: len(text) - len(self._held)]
        self._show(re.sub(rb"(?<!\r)\r++\n", b"\n", re.sub(_ESCAPE, b"", text) if self._plain else text))
        return bool(data)

    def would_cut(self, line: bytes) -> bool:
        """Whether the terminal gathers whole lines just now, and has no room for this one."""
        return len(line) > LONGEST_LINE and bool(termios.tcgetattr(self._child.child_fd)[3] & termios.ICANON)

    def type(self, keys: bytes) -> bytes:
        """Types what the terminal has room for, and returns the rest."""
        try:
            if select.select([], [self._child.child_fd], [], 0)[1]:
                return keys[os.write(self._child.child_fd, keys) :]
        except BlockingIOError:
            pass
        except OSError:  # the command has gone
            return b""
        return keys

    def wait(self) -> int:
        """The exit code, or minus the signal."""
        self._child.wait()
        return -self._child.signalstatus if self._child.signalstatus else self._child.exitstatus or 0

    def kill(self) -> None:
        """Ends the command and its process group, and waits for it."""
        assert self._child.pid
        try:
            os.killpg(self._child.pid, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass
        self._child.wait()


def _prepare_child() -> None:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
        signal.signal(number, signal.SIG_DFL)
    modes = termios.tcgetattr(0)
    modes[3] &= ~termios.ECHOCTL  # or macOS would put each ^D in the transcript
    termios.tcsetattr(0, termios.TCSANOW, modes)
