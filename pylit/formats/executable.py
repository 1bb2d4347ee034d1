"""Runs a test that is a program, for lit's `ExecutableTest` format. It passes if it exits with 0."""

import shlex
import time

from pylit.model.context import Context
from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED, Attempt, Step
from pylit.model.test import Test
from pylit.system.capture import run_program


def run_executable(cwd: str, test: Test, context: Context) -> Attempt:
    if context.options.no_execute:
        return Attempt(PASS)
    start = time.monotonic()
    command = run_program([*context.options.valgrind, test.file], cwd, context.env, context.launcher)
    if command.timed_out:
        code = TIMEOUT
    elif not command.started:
        code = UNRESOLVED
    else:
        code = FAIL if command.status else PASS
    step = Step(shlex.join(command.argv), code == PASS, time.monotonic() - start, commands=(command,))
    return Attempt(code, (step,))
