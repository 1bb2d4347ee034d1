"""All that a builtin may touch: its arguments, directory, environment and streams, as values."""

from __future__ import annotations

import os

from pylit.system.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from pylit.builtins.call_log import CallLog

DRAFTS_VARIABLE = "PYLIT_DRAFTS"  # names the directory of the edits that `pylit update` is trying; see `drafts`
WHOLE_INPUT = 1 << 30  # the most that a builtin which needs all its input at once will take


class Call:
    """One call of a builtin."""

    __slots__ = (
        "args",
        "color",
        "cwd",
        "env",
        "log",
        "read",
        "scratch",
        "stderr_is_reported",
        "stdout_is_reported",
        "write",
        "write_error",
    )

    def __init__(
        self,
        args: list[str],
        cwd: str,
        env: Mapping[str, str],
        read: Callable[[], bytes],
        write: Callable[[bytes], object],
        write_error: Callable[[bytes], object],
        log: CallLog,
    ) -> None:
        self.args = args  # without the command's name
        self.cwd = cwd
        self.env = env
        self.read = read  # gives the next piece of input, or nothing at its end
        self.write = write
        self.write_error = write_error
        self.log = log
        self.scratch: str | None = None  # where large input waits
        self.color = False  # stderr is a terminal
        # A stream that goes straight to the failure report is read by a person, and by no other command.
        self.stdout_is_reported = False
        self.stderr_is_reported = False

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
