"""Runs the stages of one pipeline, all at the same time, once the executor has prepared them.

A builtin is cheapest inside the worker, but the worker has only one thread. So it takes one unbroken run of builtins,
the last in the pipeline, and calls them one after another. Each leaves its output in a buffer, a `Spool`, for the next.
Every other stage is a process, and those are started first:

    echo a | tool | FileCheck checks | tee log

Here `tool` and `tee` are programs, FileCheck runs in the worker, and `echo` is forked. All the processes of a pipeline
share one process group.
"""

import os
from collections.abc import Callable
from functools import partial

from pylit.builtins import load
from pylit.builtins.call import Call
from pylit.builtins.call_log import CallLog
from pylit.builtins.process import SIGABRT, SIGPIPE, describe_fault, exit_code_or_die, run_builtin
from pylit.model.context import Context
from pylit.model.errors import CommandError, PylitError
from pylit.shell.endless import mark_endless
from pylit.shell.redirects import ERRORS, INPUT, OUTPUT, Streams
from pylit.shell.stage import Stage
from pylit.system.capture import why_not_started
from pylit.system.files import write_all
from pylit.system.lingering import CHILD_ADVICE, CHILD_HOLDS_PIPE, LINGER
from pylit.system.pipes import CHUNK, Inlet, Link, Pipes, Sink
from pylit.system.spool import Spool


class PipelineRun:
    __slots__ = ("_context", "_group", "_log", "_pipes", "_stages", "_umask")

    def __init__(self, stages: list[Stage], pipes: Pipes, context: Context, umask: int | None, log: CallLog) -> None:
        self._stages = stages
        self._pipes = pipes
        self._context = context
        self._umask = umask
        self._log = log
        self._group = 0  # the pid of the first process, once there is one

    def run(self, ends_test: bool) -> None:
        """Returns when every stage has its status. `ends_test` says that no pipeline comes after this one."""
        stages = self._stages
        if len(stages) > 1:
            mark_endless(stages[:-1])
        first, end = self._stages_for_worker()
        into_worker = None  # the reading end of the pipe from the stage before
        out_of_worker = None  # the writing end of the pipe to the stage after
        if first > 0:
            into_worker = self._start_processes(0, first, source=None)
        if end < len(stages):
            source = None
            if OUTPUT in stages[end - 1].streams:
                source, out_of_worker = self._pipes.pipe()
            self._start_processes(end, len(stages), source)
        if first < end:
            self._run_in_worker(first, end, into_worker, out_of_worker)
        if self._group:
            self._wait_for_processes(ends_test)
            self._require_verdicts()

    def _stages_for_worker(self) -> tuple[int, int]:
        """Returns `first` and `end` such that `stages[first:end]` run in the worker. It may be empty."""
        stages = self._stages
        end = len(stages)
        while end > 0 and not self._can_run_in_worker(stages[end - 1]):
            end -= 1
        if end == 0:
            return len(stages), len(stages)
        first = end - 1
        while first > 0 and self._can_run_in_worker(stages[first - 1]):
            # In `yes | cat | FileCheck`, the `cat` never ends. It must stream as a process, and not fill a spool.
            if stages[first - 1].builtin == "cat" and first > 1:
                break
            first -= 1
        return first, end

    def _can_run_in_worker(self, stage: Stage) -> bool:
        if not stage.builtin or stage.forked:
            return False
        if self._umask is not None and stage.builtin == "split-file":  # it makes files, and a umask is per process
            return False
        # In the worker, a path such as /dev/stdin or /dev/fd/0 would name the worker's own descriptor.
        text = " ".join(stage.argv)
        return "/dev/std" not in text and "/fd/" not in text

    # The stages that are processes.

    def _start_processes(self, first: int, end: int, source: int | None) -> int | None:
        """Starts `stages[first:end]`. `source` is the pipe that the first of them reads from, if there is one.

        Returns the pipe from which the next stage can read, if there is one.
        """
        pipes = self._pipes
        for index in range(first, end):
            stage = self._stages[index]
            stdin, stdout, stderr = stage.streams
            next_source = None
            if stdin == INPUT:
                stdin = pipes.open_null() if source is None else source
            if stdout == OUTPUT or stderr == OUTPUT:
                if index == len(self._stages) - 1:
                    output = pipes.capture(stage.stdout.write)
                else:
                    next_source, output = pipes.pipe()
                stdout = output if stdout == OUTPUT else stdout
                stderr = output if stderr == OUTPUT else stderr
            if stdout == ERRORS or stderr == ERRORS:
                errors = pipes.capture(stage.stderr.write)
                stdout = errors if stdout == ERRORS else stdout
                stderr = errors if stderr == ERRORS else stderr
            stage.pid = self._start_process(stage, (stdin, stdout, stderr))
            self._group = pipes.lingering.group = self._group or stage.pid
            # The child has its own copies now. `source` stays open, to take whatever this stage leaves unread.
            for fd in (stage.streams[0], stdout, stderr):
                pipes.close(fd)
            if source is not None:
                writer = self._stages[index - 1]
                pipes.watch(stage.pid, Link(source, writer.pid, writer.discard))
            source = next_source
        return source

    def _start_process(self, stage: Stage, fds: Streams) -> int:
        launcher = self._context.launcher
        try:
            if stage.program:
                return launcher.spawn(
                    stage.program, stage.argv, stage.cwd, stage.env, fds, self._group, self._umask, stage.limits
                )
            load(stage.builtin)  # before the fork, so that the worker imports it once for all its children
            return launcher.fork(partial(self._run_forked_builtin, stage, fds), fds, self._group)
        except (OSError, ValueError) as error:
            raise CommandError(why_not_started(error, stage.program or stage.builtin, stage.cwd)) from None

    def _run_forked_builtin(self, stage: Stage, fds: Streams) -> int:
        """Runs in the child, and returns its exit code."""
        for standard_fd, fd in enumerate(fds):
            os.dup2(fd, standard_fd)
        for fd in set(fds):
            os.close(fd)
        os.chdir(stage.cwd)
        if self._umask is not None:
            os.umask(self._umask)
        if stage.builtin == "not" and stage.limits:  # they are meant for the program that it starts
            from resource import setrlimit

            for kind, value in stage.limits:
                setrlimit(kind, (value, value))
        status = run_builtin(stage.builtin, stage.argv[1:], stage.cwd, stage.env, self._log, self._context.scratch)
        return exit_code_or_die(status)

    def _wait_for_processes(self, ends_test: bool) -> None:
        for stage in reversed(self._stages):
            if stage.pid:
                stage.status = self._pipes.wait(stage.pid)
        if ends_test:  # no check is left to see what a background child does
            self._pipes.finish(LINGER)
        else:  # after `tool > file`, the next line may check the file, to which such a child is still writing
            self._pipes.read_to_end()

    def _require_verdicts(self) -> None:
        """Raises `PylitError` if a status is not the command's own. No `not`, `||` or XFAIL can make a pass of that."""
        if self._pipes.lingering.gave_up:
            raise PylitError(CHILD_HOLDS_PIPE, hint=f"{CHILD_ADVICE} With --timeout, pylit waits up to that limit.")
        for stage in self._stages:
            if stage.cut_off and not stage.is_endless:
                cause = f"{stage.planned.program} was cut off: it went on printing long after its reader had ended"
                raise PylitError(cause, hint="Make it stop by itself, or send its output to a file.")
            if stage.builtin and stage.status == -SIGABRT:  # a forked builtin aborts if it meets an exception
                raise PylitError(f"{stage.builtin} could give no verdict")

    # The stages that run in the worker.

    def _run_in_worker(self, first: int, end: int, into_worker: int | None, out_of_worker: int | None) -> None:
        stages, pipes = self._stages, self._pipes
        inlet = None if into_worker is None else Inlet(pipes, into_worker, stages[first - 1].pid)
        read: Callable[[], bytes] = inlet.read if inlet else _no_input
        spools = []
        try:
            for stage in stages[first : end - 1]:
                spool = Spool(self._context.scratch)
                spools.append(spool)
                self._call_builtin(stage, read, spool.write, output_is_reported=False)
                spool.rewind()
                read = spool.read
            last = stages[end - 1]
            if out_of_worker is None:
                self._call_builtin(last, read, last.stdout.write, output_is_reported=True)
            else:
                os.set_blocking(out_of_worker, False)
                self._call_builtin(last, read, partial(pipes.write, out_of_worker), output_is_reported=False)
                pipes.close(out_of_worker)
        finally:
            if inlet:
                stages[first].input_tail = inlet.recent
            for spool in spools:
                spool.close()
        if inlet:
            inlet.drain_rest(stages[first - 1].discard)

    def _call_builtin(self, stage: Stage, read: Callable[[], bytes], output: Sink, output_is_reported: bool) -> None:
        """Runs a builtin, and sets its status. `read` and `output` are its INPUT and OUTPUT in the pipeline."""
        stdin, stdout, stderr = stage.streams
        if stdin != INPUT:
            read = partial(os.read, stdin, CHUNK)
        write = output if stdout == OUTPUT else _sink_for(stdout, stage, output)
        write_error = stage.stderr.write if stderr == ERRORS else _sink_for(stderr, stage, output)
        call = Call(stage.argv[1:], stage.cwd, stage.env, read, write, write_error, self._log)
        call.scratch = self._context.scratch
        call.stdout_is_reported = output_is_reported and stdout == OUTPUT
        call.stderr_is_reported = stderr == ERRORS or (output_is_reported and stderr == OUTPUT)
        try:
            stage.status = load(stage.builtin)(call)
        except BrokenPipeError:
            stage.status = -SIGPIPE
        except OSError as error:
            stage.stderr.write(os.fsencode(f"{stage.builtin}: {error}\n"))
            stage.status = 1
        except Exception as error:  # a bug in a builtin must cost one test, and not the worker
            raise PylitError(describe_fault(stage.builtin, error)) from None
        if self._group:  # a redirect may lead to a FIFO, and a process may be waiting for that to close
            for fd in stage.streams:
                self._pipes.close(fd)


def _sink_for(stream: int, stage: Stage, output: Sink) -> Sink:
    """Returns the function with which a builtin writes to a stream that has been redirected."""
    if stream == OUTPUT:
        return output
    if stream == ERRORS:
        return stage.stderr.write
    return partial(write_all, stream)


def _no_input() -> bytes:
    return b""
