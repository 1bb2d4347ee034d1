"""`executeShCmd` of `lit.TestRunner`: runs one tree from `shell_syntax.py` in pylit's internal shell.

The caller keeps a `ShellEnvironment` from one call to the next, so that a `cd` or an `export` lasts.
"""

import io
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn

from pylit.compat.api.current_test import CurrentTest, current_or_temporary, refuse_other_programs, with_tools_on_path
from pylit.compat.api.shell_syntax import Command, Pipeline, Seq, as_planned_commands
from pylit.compat.replacements import ALL, served
from pylit.model import outcome, plan
from pylit.model.errors import CommandError, TimedOut
from pylit.model.test import Settings, Suite, Test
from pylit.shell.executor import Shell
from pylit.shell.shell_builtins import ShellState
from pylit.shell.wrappers import read_env_arguments
from pylit.system.capture import NOT_FOUND

_NO_UMASK = -1


class InternalShellError(Exception):
    """Suites catch this around `executeShCmd`. As in lit 23, that function reports such a failure as 127 instead."""

    def __init__(self, command: object, message: str) -> None:
        super().__init__(message)
        self.command = command
        self.message = message


@served("lit.TestRunner.ShellCommandResult", fixed=ALL)
@dataclass
class ShellCommandResult:
    command: Command
    stdout: str
    stderr: str
    exitCode: int
    timeoutReached: bool
    outputFiles: Sequence[object] = ()


@served("lit.TestRunner.ShellEnvironment", fixed=f"{ALL} cwd dirStack env normalize_slashes ulimit umask")
class ShellEnvironment:
    def __init__(
        self, cwd: str, env: Mapping[str, str], umask: int = _NO_UMASK, normalize_slashes: bool = False
    ) -> None:
        """`normalize_slashes` matters only on Windows."""
        self.cwd = cwd
        self.env = dict(env)
        self.umask = umask
        self.dirStack: list[str] = []
        self._limits: tuple[tuple[int, int], ...] = ()

    def change_dir(self, newdir: str) -> None:
        self.cwd = os.path.realpath(os.path.join(self.cwd, newdir))

    def _copy_to(self, state: ShellState) -> None:
        state.pushed_dirs = tuple(self.dirStack)
        state.umask = None if self.umask == _NO_UMASK else self.umask
        state.limits = self._limits

    def _copy_from(self, state: ShellState, commands: Sequence[outcome.Command]) -> None:
        self.cwd = state.cwd
        self.dirStack = list(state.pushed_dirs)
        self.umask = _NO_UMASK if state.umask is None else state.umask
        self._limits = state.limits
        # The shell's variables are not copied whole, since some are pylit's own.
        for command in commands:
            if command.argv[0] == "export" and command.status == 0:
                changes, _ = read_env_arguments(command.argv[1:])
                for change in changes:
                    change.apply(self.env)


def executeShCmd(
    cmd: Seq | Pipeline, shenv: ShellEnvironment, results: list[ShellCommandResult], timeout: float = 0
) -> tuple[int, str | None]:
    """Returns the exit code, and a message if `timeout` seconds ran out. Adds each command that ran to `results`."""
    with current_or_temporary() as current:
        try:
            with _time_limit(timeout):
                return _run_node(cmd, shenv, results, current), None
        except CommandError as error:  # such as a program that is not found; no `||` catches it
            results[-1].stderr += str(error)
            return NOT_FOUND, None
        except InternalShellError as error:
            results.append(ShellCommandResult(Command(["&"], []), "", error.message, NOT_FOUND, False))
            return NOT_FOUND, None
        except _OwnTimeout:
            return -signal.SIGKILL, f"The time limit of {timeout} s ran out"


def _run_node(
    node: Seq | Pipeline, shenv: ShellEnvironment, results: list[ShellCommandResult], current: CurrentTest
) -> int:
    if isinstance(node, Pipeline):
        status = _run_pipeline(node, shenv, results, current)
        return int(not status) if node.negate else status
    if node.op == "&":
        raise InternalShellError(node, "the internal shell cannot run a command in the background")
    status = _run_node(node.lhs, shenv, results, current)
    is_settled = (node.op == "&&" and status != 0) or (node.op == "||" and status == 0)
    return status if is_settled else _run_node(node.rhs, shenv, results, current)


def _run_pipeline(
    pipeline: Pipeline, shenv: ShellEnvironment, results: list[ShellCommandResult], current: CurrentTest
) -> int:
    text = io.StringIO()
    pipeline.toShell(text)
    pipelines = [plan.Pipeline(";", as_planned_commands(pipeline.commands))]
    planned = plan.PlannedStep(text.getvalue(), None, pipelines, text.getvalue())

    context = current.context
    context = context._replace(
        options=context.options._replace(detail=True), env=with_tools_on_path(shenv.env, context)
    )
    refuse_other_programs(planned.commands, context.env)
    test = current.test or Test(Suite(""), "", "")
    shell = Shell(shenv.cwd, test._replace(settings=Settings(pipefail=pipeline.pipe_err)), context)
    shenv._copy_to(shell.state)
    status = NOT_FOUND
    try:
        status = shell.run(planned, is_last=False)
    finally:
        step = shell.describe(planned, ok=status == 0)
        shenv._copy_from(shell.state, step.commands)
        results += map(as_command_result, step.commands)
        current.attempts.append(outcome.Attempt(outcome.PASS if step.ok else outcome.FAIL, (step,)))
    return status


def as_command_result(command: outcome.Command) -> ShellCommandResult:
    stdout = command.stdout.decode(errors="replace")
    stderr = command.stderr.decode(errors="replace")
    return ShellCommandResult(Command(list(command.argv), []), stdout, stderr, command.status, command.timed_out)


class _OwnTimeout(TimedOut):
    """The time of one call has run out, and not that of the test. The shell ends its commands for either."""


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Borrows the timer from the worker, unless the test's own limit comes first."""
    test_seconds, interval = signal.getitimer(signal.ITIMER_REAL)
    if not seconds or 0 < test_seconds <= seconds:
        yield
        return

    def on_timer(_number: int, _frame: object) -> NoReturn:
        raise _OwnTimeout

    began = time.monotonic()
    worker_handler = signal.signal(signal.SIGALRM, on_timer)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, worker_handler)
        if test_seconds:
            seconds_left = test_seconds - (time.monotonic() - began)
            signal.setitimer(signal.ITIMER_REAL, max(seconds_left, 0.001), interval)  # 0 would switch it off
