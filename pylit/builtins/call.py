"""What a builtin is given: a `Call` with its arguments, directory, environment and streams.

A builtin usually runs inside the worker, so it must use these and never the process's own directory, environment or
stdout. `read_options` parses the arguments of the builtins that take GNU-style options.
"""

from __future__ import annotations

import os

from pylit.system.spool import Spool

TYPE_CHECKING = False  # the programs import this module, and `typing` would double their start-up
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from pylit.builtins.call_log import CallLog

DRAFTS_VARIABLE = "PYLIT_DRAFTS"  # set while `pylit update` tries out edits; see `drafts.py`
MAX_INPUT = 1 << 30  # bytes, for a builtin that needs all of its input in memory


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
        self.read = read  # returns the next piece of stdin, or b"" at its end
        self.write = write
        self.write_error = write_error
        self.log = log
        self.scratch: str | None = None  # the directory in which large input is held; None is the system's
        self.color = False  # whether messages may be coloured
        # Whether the stream goes straight to the test's report. No command reads it then, so it can suit a person.
        self.stdout_is_reported = False
        self.stderr_is_reported = False

    def path(self, name: str) -> str:
        """Returns the path of a file that an argument names."""
        return os.path.join(self.cwd, name)

    def read_all(self) -> bytes:
        """Returns all of stdin. Raises `SpoolError` if there is more than `MAX_INPUT`."""
        first = self.read()
        piece = self.read() if first else b""
        if not piece:
            return first
        # A spool moves to disk as it grows, so `yes | FileCheck` reaches the limit without using up the memory.
        spool = Spool(self.scratch, MAX_INPUT)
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


class OptionError(Exception):
    """A builtin was given a bad option. The message is ready to print."""


def read_options(
    name: str, args: list[str], letters: str, long_names: tuple[str, ...] = ()
) -> tuple[dict[str, str], list[str]]:
    """Returns the options, each with its last value, and the operands. `letters` and `long_names` are as for `getopt`.

    Options may come after operands, and may be run together: `a -wU1 b` gives {"-w": "", "-U": "1"} and ["a", "b"].
    """
    if not any(arg.startswith("-") for arg in args):
        return {}, args
    from getopt import GetoptError, gnu_getopt

    try:
        options, operands = gnu_getopt(args, letters, list(long_names))
    except GetoptError as error:
        flags = [f"-{letter}" for letter in letters if letter != ":"]
        flags += [f"--{long_name}" for long_name in long_names]
        known = " ".join(flags)
        raise OptionError(
            f"{name}: {error}. The builtin, like lit's, takes only {known}; give a path to run the system's {name}."
        ) from None
    return dict(options), operands
