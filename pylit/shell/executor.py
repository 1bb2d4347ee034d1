"""The internal shell: runs the steps of a plan one after another, and turns how they end into an attempt.

A step is one RUN line, which holds one or more pipelines. Each command of a pipeline becomes a `Stage`. This module
prepares the stages, with the help of `redirects` and `resolve`, and `pipeline` then runs them together.
"""

import os
from time import monotonic

from pylit.builtins.call_log import CallLog
from pylit.model.context import Context
from pylit.model.errors import CommandError, PylitError, Stopped, TimedOut
from pylit.model.outcome import FAIL, PASS, TIMEOUT, UNRESOLVED, Attempt, Step
from pylit.model.plan import Glob, Plan, PlannedCommand, PlannedStep
from pylit.model.test import Test
from pylit.shell import shell_builtins
from pylit.shell.expansion import matches, require_files, with_files_read
from pylit.shell.parser import READFILE_START
from pylit.shell.pipeline import PipelineRun
from pylit.shell.redirects import open_streams
from pylit.shell.resolve import resolve
from pylit.shell.shell_builtins import ShellState
from pylit.shell.stage import Stage
from pylit.system.capture import KEEP_OBSERVED, KEEP_SHOWN, NOT_FOUND
from pylit.system.pipes import Pipes


def run_internally(plan: Plan, test: Test, context: Context) -> Attempt:
    for planned in plan.steps:
        if planned.syntax_error:  # as in lit, no line runs unless all can be parsed
            return Attempt(UNRESOLVED, message=planned.syntax_error)
    shell = Shell(plan.cwd, test, context)
    steps: list[Step] = []  # those that passed
    code = FAIL  # if a step fails
    command_error = ""
    message = ""
    try:
        for planned in plan.steps:
            if shell.run(planned, is_last=planned is plan.steps[-1]) != 0:
                break
            steps.append(shell.describe(planned, ok=True))
        else:  # no step failed
            return Attempt(PASS, tuple(steps))
    except CommandError as error:
        command_error = str(error)
    except PylitError as error:
        code = UNRESOLVED
        message = str(PylitError(error.cause, test.file, planned.line, error.hint))
    except TimedOut:
        code = TIMEOUT
    from pylit.shell.hints import failure_note

    failed = shell.describe(planned, ok=False)  # `planned` is the step at which the loop stopped
    note = failure_note(command_error, shell.stages, plan.steps[: len(steps) + 1], test)
    return Attempt(code, (*steps, failed._replace(note=note)), message)


def refuse_background(step: PlannedStep) -> None:
    if len(step.pipelines) > 1 and any(pipeline.joiner == "&" for pipeline in step.pipelines):
        raise PylitError("the internal shell cannot run a command in the background")


class Shell:
    """The shell for one attempt at one test."""

    __slots__ = ("_began", "_context", "_first_cwd", "_log", "_pipefail", "stages", "state")

    def __init__(self, cwd: str, test: Test, context: Context) -> None:
        self._context = context
        self._pipefail = test.settings.pipefail
        self._log = CallLog.for_run(context.scratch, context.options.kept_calls)
        self._first_cwd = cwd
        self.state = ShellState(cwd, {**context.env, "LIT_CURRENT_TESTCASE": test.plain_name, **self._log.env})
        self._began = 0.0  # when the current step began
        self.stages: list[Stage] = []  # those of the current step

    def run(self, step: PlannedStep, is_last: bool) -> int:
        """Returns the step's status. Raises `CommandError`, `PylitError` or `TimedOut`, with its processes ended."""
        self.stages = []
        self._began = monotonic()
        refuse_background(step)
        reads_files = READFILE_START in step.protected_text  # it has a `%{readfile:NAME}`
        if reads_files:
            require_files(step.protected_text, self.state.cwd)
        status = 0
        for number, (joiner, commands) in enumerate(step.pipelines, 1):
            is_skipped = (joiner == "&&" and status != 0) or (joiner == "||" and status == 0)
            if not is_skipped:
                ends_test = is_last and number == len(step.pipelines)
                status = self._run_pipeline(commands, reads_files, ends_test)
        return status

    def describe(self, planned: PlannedStep, ok: bool) -> Step:
        """Returns how the step that has just run went, with as much detail as the run keeps."""
        options = self._context.options
        elapsed = monotonic() - self._began
        if ok and not (options.detail or options.observe):
            return Step(planned.text, ok, elapsed, planned.line)
        ran = [stage for stage in self.stages if stage.status is not None or stage.timed_out]
        step = Step(planned.text, ok, elapsed, planned.line, planned, tuple(stage.command() for stage in ran))
        if ok and not options.observe:
            return step
        checks, diffs = self._log.collect(since=self._began)
        return step._replace(checks=checks, diffs=diffs)

    def _run_pipeline(self, commands: list[PlannedCommand], reads_files: bool, ends_test: bool) -> int:
        pipes = Pipes(self._context.launcher)
        stages: list[Stage] = []
        try:
            for command in commands:
                if reads_files:
                    command = with_files_read(command, self.state.cwd)
                stages.append(self._prepare(command, len(commands) > 1, pipes))
            has_run = stages[-1].status is not None  # `_prepare` itself runs a builtin such as `cd`
            if not has_run:
                PipelineRun(stages, pipes, self._context, self.state.umask, self._log).run(ends_test)
        except Stopped:
            raise  # the worker ends the processes, with less grace than a timeout gives
        except BaseException as error:
            self._abandon(stages, pipes, timed_out=isinstance(error, TimedOut))
            raise
        finally:
            self.stages += stages
            pipes.close_all()
        # With pipefail, the status is that of the last command that failed.
        for stage in reversed(stages if self._pipefail else stages[-1:]):
            if status := stage.verdict():
                return status
        return 0

    def _prepare(self, command: PlannedCommand, piped: bool, pipes: Pipes) -> Stage:
        """Returns a stage that is ready to start. One of the shell's own builtins, such as `cd`, has already run."""
        state = self.state
        stage = Stage(command, state.cwd, state.env, KEEP_OBSERVED if self._context.options.observe else KEEP_SHOWN)
        try:
            if command.wrappers:
                stage.apply_wrappers()
            name = stage.words[0] if stage.words else ""
            if isinstance(name, Glob):
                stage.words = [matches(name, state.cwd)[0], *stage.words[1:]]
            if shell_builtins.is_called(stage, piped):
                shell_builtins.run(stage, state, pipes)
                return stage
            if command.redirects:
                stage.streams, stage.errors_file = open_streams(command.redirects, state.cwd, pipes)
            resolve(stage, state, self._context)
            # `cd` accepts a directory that does not exist. A program then fails to start, and so must a builtin.
            if stage.builtin and state.cwd != self._first_cwd and not os.path.isdir(state.cwd):
                raise CommandError(f"cannot run {stage.builtin}: the working directory {state.cwd} does not exist")
        except CommandError:
            stage.negations = ()  # `not` does not turn this into a pass
            stage.status = NOT_FOUND
            self.stages.append(stage)
            raise
        return stage

    def _abandon(self, stages: list[Stage], pipes: Pipes, timed_out: bool) -> None:
        """Ends a pipeline that cannot go on, and keeps what it has printed."""
        launcher = self._context.launcher
        if timed_out and pipes.lingering.is_overdue:
            stages[-1].waited_for_child = True
        for stage in stages:
            if stage.pid and stage.status is None:
                stage.status = launcher.wait(stage.pid, block=False)
            stage.timed_out = timed_out and stage.status is None
        running = [stage for stage in stages if stage.pid and stage.status is None]
        if running or timed_out:
            launcher.end()
        pipes.finish(linger=0)
        if timed_out:
            for stage in running:
                stage.status = launcher.wait(stage.pid)
