"""The internal shell: runs parsed lines one after another, and keeps what it takes to describe each."""

import os
from time import monotonic

from pylit.builtins.check_log import CheckLog, kept
from pylit.builtins.state import CommandError, ShellState
from pylit.model.errors import PylitError, Stopped, TimedOut
from pylit.model.outcome import CheckCall, Command
from pylit.model.protocols import Context
from pylit.model.test import Test
from pylit.shell import alone
from pylit.shell.expansion import matches, read_files, require_files
from pylit.shell.nodes import Glob, Line, Pipeline, SimpleCommand
from pylit.shell.pipeline import PipelineRun
from pylit.shell.prefixes import take_prefixes
from pylit.shell.redirects import open_streams
from pylit.shell.resolve import resolve
from pylit.shell.stage import Stage
from pylit.system.capture import KEEP
from pylit.system.pipes import Pipes


class Shell:
    """One attempt at one test."""

    __slots__ = ("_checks", "_context", "_home", "_log", "_pipefail", "began", "stages", "state")

    def __init__(self, test: Test, context: Context) -> None:
        self._context = context
        self._pipefail = test.settings.pipefail
        self._log = CheckLog(context)
        self._home = test.exec_dir
        self.state = ShellState(self._home, {**context.env, "LIT_CURRENT_TESTCASE": test.plain_name, **self._log.env})
        self.stages: list[Stage] = []  # of the present line, as are the two below
        self._checks: list[tuple[object, ...]] = []
        self.began = 0.0

    def run(self, text: str, line: Line) -> int:
        """The line's status. Raises `CommandError`, `PylitError` or `TimedOut`, with its processes ended."""
        self.stages, self._checks, self.began = [], [], monotonic()
        if len(line) > 1 and any(joiner == "&" for joiner, _ in line):
            raise PylitError("the internal shell cannot run a command in the background")
        if "%{readfile:" in text:
            require_files(text, self.state.cwd)
        status = 0
        for joiner, pipeline in line:
            if joiner == ";" or (joiner == "&&") == (status == 0):
                status = self._run_pipeline(pipeline)
        return status

    def commands(self) -> tuple[Command, ...]:
        """Those of the present line that ran."""
        return tuple(stage.command() for stage in self.stages if stage.status is not None or stage.timed_out)

    def checks(self) -> tuple[CheckCall, ...]:
        """The present line's calls of FileCheck."""
        own = (kept(fields, self._context.options) for fields in self._checks)
        return (*self._log.collect(self.began), *own)

    def _run_pipeline(self, pipeline: Pipeline) -> int:
        pipes = Pipes(self._context.launcher)
        stages: list[Stage] = []
        try:
            for command in pipeline:
                stage = self._prepare(command, len(pipeline) > 1, pipes)
                stages.append(stage)
            if stage.status is None:
                PipelineRun(stages, pipes, self._context, self.state.umask, self._log.path, self._checks).run()
        except Stopped:
            raise  # the worker ends the processes, with less grace than a timeout gives
        except BaseException as error:
            self._abandon(stages, pipes, isinstance(error, TimedOut))
            raise
        finally:
            self.stages += stages
            pipes.close_all()
        status = stage.verdict()
        if self._pipefail:
            for stage in reversed(stages[:-1]):
                status = status or stage.verdict()
        return status

    def _prepare(self, command: SimpleCommand, piped: bool, pipes: Pipes) -> Stage:
        """A stage that is ready to start. A builtin that stands alone has already run."""
        state = self.state
        stage = Stage(read_files(command.words, state.cwd), state.cwd, state.env, self._keep())
        try:
            take_prefixes(stage)
            if stage.words and isinstance(name := stage.words[0], Glob):
                stage.words = [matches(name, state.cwd)[0], *stage.words[1:]]
            if stage.words and stage.words[0] in alone.NAMES and not (piped and stage.words[0] == "echo"):
                if piped:
                    raise CommandError(f"the builtin '{stage.words[0]}' cannot be part of a pipeline")
                alone.run_alone(stage, command.redirects, state, pipes)
                return stage
            if command.redirects:
                stage.streams, stage.errors_file = open_streams(command.redirects, state.cwd, pipes)
            resolve(stage, state, self._context)
            if stage.builtin and state.cwd != self._home and not os.path.isdir(state.cwd):
                raise CommandError(f"cannot run {stage.builtin}: the working directory {state.cwd} does not exist")
        except CommandError:
            stage.negations, stage.status = (), 127
            self.stages.append(stage)
            raise
        return stage

    def _keep(self) -> int:
        return 8 * KEEP if self._context.options.observe else KEEP // 4

    def _abandon(self, stages: list[Stage], pipes: Pipes, timed_out: bool) -> None:
        """Ends a pipeline that cannot go on, and keeps what it has printed."""
        launcher = self._context.launcher
        for stage in stages:
            if stage.pid and stage.status is None:
                stage.status = launcher.wait(stage.pid, False)
            stage.timed_out = timed_out and stage.status is None
        running = [stage for stage in stages if stage.pid and stage.status is None]
        if running or timed_out:
            launcher.end()
        pipes.finish(0)
        if timed_out:
            for stage in running:
                stage.status = launcher.wait(stage.pid)
