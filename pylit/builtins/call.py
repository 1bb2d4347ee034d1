"""All that a builtin may touch: its arguments, directory, environment and streams, as values."""

from __future__ import annotations

import os

from pylit.system.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    # The fields of a `CheckCall`, which is not imported here.
    CheckFields = tuple[tuple[str, ...], str, str | None, bytes, int, int | None, str, str]

WHOLE_INPUT = 1 << 30  # the most that a builtin which needs all its input at once will take


class Call:
    """One call of a builtin."""

    __slots__ = ("args", "color", "cwd", "env", "on_check", "read", "reported", "scratch", "write", "write_error")

    def __init__(
        self,
        args: list[str],
        cwd: str,
        env: Mapping[str, str],
        read: Callable[[], bytes],
        write: Callable[[bytes], object],
        write_error: Callable[[bytes], object],
        on_check: Callable[[CheckFields], object],
    ) -> None:
        self.args = args  # without the command's name
        self.cwd = cwd
        self.env = env
        self.read = read  # gives the next piece of input, or nothing at its end
        self.write = write
        self.write_error = write_error
        self.on_check = on_check
        self.scratch: str | None = None  # where large input waits
        self.color = False  # stderr is a terminal
        self.reported = (False, False)  # whether stdout and stderr go straight to the failure report

    def path(self, name: str) -> str:
        return os.path.join(self.cwd, name)

    def read_all(self) -> bytes:
        first = self.read()
        if not first or not (piece := self.read()):
            return first
        spool = Spool(self.scratch, WHOLE_INPUT)
        try:
            spool.write(first)
            while piece:
                spool.write(piece)
                piece = self.read()
            return spool.take()
        finally:
            spool.close()

    def fail(self, message: str, status: int = 1) -> int:
        """Prints the message on stderr, and returns the status."""
        self.write_error(os.fsencode(message + "\n"))
        return status


def write_all(fd: int, data: bytes) -> None:
    written = os.write(fd, data)
    while written < len(data):
        written += os.write(fd, memoryview(data)[written:])
