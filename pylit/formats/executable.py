"""A test that is a program, and passes if it exits with 0."""

import time
from collections.abc import Sequence
from shlex import join

from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED, Attempt, Step
from pylit.model.protocols import Context
from pylit.model.test import Test, Variant
from pylit.system.capture import NOT_FOUND, NOT_STARTED, run_program


class Executable:
    """A `Format`. The program starts in `cwd`."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd

    def cases(self, test: Test) -> Sequence[Variant]:
        return ()

    def run(self, test: Test, context: Context) -> Attempt:
        if context.options.no_execute:
            return Attempt(PASS)
        start = time.monotonic()
        command = run_program([*context.options.valgrind, test.file], self._cwd, context.env, context.launcher)
        code = TIMEOUT if command.timed_out else FAIL if command.status else PASS
        if command.status in (NOT_FOUND, NOT_STARTED) and command.stderr.startswith(b"cannot start "):
            code = UNRESOLVED
        return Attempt(code, (Step(join(command.argv), code == PASS, time.monotonic() - start, commands=(command,)),))
