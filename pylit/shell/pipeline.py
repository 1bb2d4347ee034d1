"""Runs the stages of one pipeline, all at once.

The processes start first. The last builtin then runs in the worker, after any builtins that lead straight into it,
which write to a spool. Any other builtin is forked into the pipeline's process group.
"""

import os
from collections.abc import Callable
from functools import partial

from pylit.builtins import load
from pylit.builtins.call import Call
from pylit.builtins.call_log import CallLog
from pylit.builtins.process import SIGABRT, SIGPIPE, describe_fault, exit_as, run_builtin
from pylit.model.context import Context
from pylit.model.errors import CommandError, PylitError
from pylit.shell.redirects import ERRORS, INPUT, OUTPUT
from pylit.shell.stage import Stage
from pylit.system.capture import why_not_started
from pylit.system.files import write_all
from pylit.system.pipes import CHUNK, LINGER, Inlet, Link, Pipes, Sink
from pylit.system.spool import Spool


class PipelineRun:
    __slots__ = ("context", "group", "log", "pipes", "stages", "umask")

    def __init__(self, stages: list[Stage], pipes: Pipes, context: Context, umask: int | None, log: CallLog) -> None:
        self.stages = stages
        self.pipes = pipes
        self.context = context
        self.umask = umask
        self.log = log
        self.group = 0

    def run(self) -> None:
        """Returns when every stage has its status."""
        stages, pipes = self.stages, self.pipes
        first, end = self._worker_share()
        source = self._start(0, first, -1) if first else -1
        outlet = -1
        if end < len(stages):
            reading, outlet = pipes.pipe() if OUTPUT in stages[end - 1].streams else (-1, -1)
            self._start(end, len(stages), reading)
        if first < end:
            self._run_here(first, end, source, outlet)
        if self.group:
            self._wait()

    def _wait(self) -> None:
        for stage in reversed(self.stages):
            if stage.pid:
                stage.status = self.pipes.wait(stage.pid)
        self.pipes.finish(LINGER)
        for stage in self.stages:
            if stage.builtin and stage.status == -SIGABRT:
                raise PylitError(f"{stage.builtin} could give no verdict")

    def _worker_share(self) -> tuple[int, int]:
        """The range of stages that run in the worker; if none does, the empty range at the end."""
        stages = self.stages
        end = len(stages)
        while end and not self._fits_worker(stages[end - 1]):
            end -= 1
        if not end:
            return len(stages), len(stages)
        first = end - 1
        # A `cat` that passes a pipe on might never end, so it streams as a process and does not fill a spool.
        while first and self._fits_worker(before := stages[first - 1]):
            if before.builtin == "cat" and first > 1:
                break
            first -= 1
        return first, end

    def _fits_worker(self, stage: Stage) -> bool:
        """Not if it needs what belongs to a process: a umask, or descriptors that have names."""
        if not stage.builtin or stage.forked or (self.umask is not None and stage.builtin == "split-file"):
            return False
        text = " ".join(stage.argv)
        return "/dev/std" not in text and "/fd/" not in text

    def _start(self, first: int, end: int, source: int) -> int:
        """Starts those stages as processes. Takes and gives the end of a pipe to read from, or -1 for none."""
        pipes = self.pipes
        for index in range(first, end):
            stage = self.stages[index]
            stdin, stdout, stderr = stage.streams
            following = -1
            if stdin == INPUT:
                stdin = pipes.nothing() if source < 0 else source
            if stdout == OUTPUT or stderr == OUTPUT:
                last = index == len(self.stages) - 1
                following, output = (-1, pipes.capture(stage.stdout.write)) if last else pipes.pipe()
                stdout, stderr = output if stdout == OUTPUT else stdout, output if stderr == OUTPUT else stderr
            if stdout == ERRORS or stderr == ERRORS:
                errors = pipes.capture(stage.stderr.write)
                stdout, stderr = errors if stdout == ERRORS else stdout, errors if stderr == ERRORS else stderr
            stage.pid = self._launch(stage, (stdin, stdout, stderr))
            self.group = self.group or stage.pid
            for fd in (stage.streams[0], stdout, stderr):
                pipes.close(fd)
            if source >= 0:
                writer = self.stages[index - 1]
                pipes.watch(stage.pid, Link(source, writer.pid, self.group, writer.discard))
            source = following
        return source

    def _launch(self, stage: Stage, fds: tuple[int, int, int]) -> int:
        launcher = self.context.launcher
        try:
            if stage.program:
                return launcher.spawn(
                    stage.program, stage.argv, stage.cwd, stage.env, fds, self.group, self.umask, stage.limits
                )
            load(stage.builtin)  # once for the worker, and not once for each child
            return launcher.fork(partial(self._be_builtin, stage, fds), fds, self.group)
        except (OSError, ValueError) as error:
            raise CommandError(why_not_started(error, stage.program or stage.builtin, stage.cwd)) from None

    def _be_builtin(self, stage: Stage, fds: tuple[int, int, int]) -> int:
        """The whole life of a forked builtin."""
        for target, fd in enumerate(fds):
            os.dup2(fd, target)
        for fd in set(fds):
            os.close(fd)
        os.chdir(stage.cwd)
        if self.umask is not None:
            os.umask(self.umask)
        if stage.builtin == "not" and stage.limits:
            from resource import setrlimit

            for kind, value in stage.limits:
                setrlimit(kind, (value, value))
        return exit_as(run_builtin(stage.builtin, stage.argv[1:], stage.cwd, stage.env, self.log, self.context.scratch))

    def _run_here(self, first: int, end: int, source: int, outlet: int) -> None:
        stages, pipes = self.stages, self.pipes
        inlet = Inlet(pipes, source, stages[first - 1].pid) if source >= 0 else None
        read: Callable[[], bytes] = inlet.read if inlet else bytes
        spools = []
        try:
            for stage in stages[first : end - 1]:
                spools.append(spool := Spool(self.context.scratch))
                self._call(stage, read, spool.write, reported=False)
                spool.rewind()
                read = spool.read
            if outlet < 0:
                self._call(stages[end - 1], read, stages[end - 1].stdout.write, reported=True)
            else:
                os.set_blocking(outlet, False)
                self._call(stages[end - 1], read, partial(pipes.write, outlet), reported=False)
                pipes.close(outlet)
        finally:
            if inlet:
                stages[first].input_tail = inlet.recent
            for spool in spools:
                spool.close()
        if inlet:
            inlet.leave(stages[first - 1].discard)

    def _call(self, stage: Stage, read: Callable[[], bytes], output: Sink, reported: bool) -> None:
        stdin, stdout, stderr = stage.streams
        call = Call(
            stage.argv[1:],
            stage.cwd,
            stage.env,
            read if stdin == INPUT else partial(os.read, stdin, CHUNK),
            output if stdout == OUTPUT else stage.stderr.write if stdout == ERRORS else partial(write_all, stdout),
            output if stderr == OUTPUT else stage.stderr.write if stderr == ERRORS else partial(write_all, stderr),
            self.log,
        )
        call.scratch = self.context.scratch
        call.stdout_is_reported = reported and stdout == OUTPUT
        call.stderr_is_reported = stderr == ERRORS or (reported and stderr == OUTPUT)
        try:
            stage.status = load(stage.builtin)(call)
        except BrokenPipeError:
            stage.status = -SIGPIPE
        except OSError as error:
            stage.stderr.write(os.fsencode(f"{stage.builtin}: {error}\n"))
            stage.status = 1
        except Exception as error:  # whatever went wrong, it must cost one test and no more
            raise PylitError(describe_fault(stage.builtin, error)) from None
        if self.group:  # a process may be waiting for the end of a FIFO
            for fd in stage.streams:
                self.pipes.close(fd)
