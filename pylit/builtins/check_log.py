"""How a FileCheck that runs as a program, under bash, make or `sh -c`, tells the worker of its calls.

It appends a record for each call to the file that an environment variable names. Unless the run observes its tests,
only failures are written, so a passing test makes no file.
"""

import marshal
import os
import time
from typing import Any

from pylit.builtins.process import CHECK_LOG, FAILURES_ONLY
from pylit.model.options import RunOptions
from pylit.model.outcome import CheckCall
from pylit.model.protocols import Context
from pylit.system.capture import clip

_VERSION = 1
_OBSERVED, _WHOLE = ".observed", ".whole"
_KEEP = {FAILURES_ONLY: 32 << 10, _OBSERVED: 4 << 20, _WHOLE: 1 << 40}  # bytes from each end of an input


class CheckLog:
    __slots__ = ("env", "path")

    def __init__(self, context: Context) -> None:
        self.path = f"{context.scratch}/checks-{os.urandom(8).hex()}{_kind(context.options)}"
        self.env = {CHECK_LOG: self.path}  # to add to the test's environment

    def collect(self, since: float = 0.0) -> tuple[CheckCall, ...]:
        """The calls that were logged since the last collection, and after that `time.monotonic()`."""
        calls = []
        try:
            with open(self.path, "rb") as file:
                os.unlink(self.path)
                while True:
                    version, when, fields = marshal.load(file)
                    if version == _VERSION and when >= since:
                        calls.append(CheckCall(*fields))
        except (OSError, EOFError, ValueError, TypeError):  # no log, its end, or a record that a kill cut short
            return tuple(calls)


def kept(fields: tuple[object, ...], options: RunOptions) -> CheckCall:
    """A call as a result holds it."""
    return _clipped(fields, _kind(options))


def append(path: str, fields: tuple[object, ...]) -> None:
    """Logs one call. A log that cannot be written costs the report its detail, and never changes a verdict."""
    import fcntl

    record = marshal.dumps((_VERSION, time.monotonic(), tuple(_clipped(fields, os.path.splitext(path)[1]))))
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb") as file:
            os.fchmod(file.fileno(), 0o600)  # whatever the test's umask
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(record)
    except OSError:
        pass


def _kind(options: RunOptions) -> str:
    return _WHOLE if options.keep_checks else _OBSERVED if options.observe else FAILURES_ONLY


def _clipped(fields: tuple[Any, ...], kind: str) -> CheckCall:
    call = CheckCall(*fields)
    return call._replace(input=clip(call.input, _KEEP.get(kind, _KEEP[FAILURES_ONLY])))
