"""The back end on this machine: a pool of forked workers.

This is the parent's side, and `worker_process.py` is the worker's. The workers inherit the list of tests when they are
forked, and then the two sides share four things:

    the job pipe       one for the pool; the parent writes job numbers, and whichever worker is free reads the next
    an outcome pipe    one for each worker; its end also tells the parent that the worker has died
    a lifeline         a pipe for each worker that carries nothing; the worker stops when it closes
    a `JobSlot`        shared memory for each worker, which shows the job that it is running

If a worker dies, its test gets an outcome that says so, and a new worker takes its place.
"""

import fcntl
import os
import select
import signal
import sys
import time
from collections.abc import Sequence

from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.outcome import TIMEOUT, UNRESOLVED, Outcome
from pylit.model.test import Test
from pylit.run import wire
from pylit.run.backend import Finished
from pylit.run.flat_outcome import rebuild
from pylit.run.worker import Workspace
from pylit.run.worker_process import JOB, STOP_GRACE, Channels, JobSlot, serve
from pylit.shell import load_grammar
from pylit.system.processes import GRACE, describe_status

_PIPE_SIZE = 1 << 18  # of an outcome pipe, where the system lets it be set
_LARGE_READ = 1 << 15  # after a read of this many bytes, a worker may soon be held up by a full pipe
_MAX_IDLE_DEATHS = 50  # in a row, of workers that had no test

# In seconds.
_KILL_AFTER_DEADLINE = 2 * GRACE + 3  # a worker this far past its test's time limit is stuck, and its timer is no use
_EXIT_TIMEOUT = STOP_GRACE + 1.5  # for the workers to end their tests and exit
_PAUSE_PER_JOB = 0.0002
_LONGEST_PAUSE = 0.02

_open_pools: "set[Pool]" = set()  # under pytest there is one for each lane


class _WorkerHandle:
    """What the parent holds of one worker."""

    def __init__(self, pid: int, outcome_pipe: int, lifeline: int, slot: JobSlot) -> None:
        self.pid = pid
        self.outcome_pipe = outcome_pipe
        self.lifeline = lifeline
        self.slot = slot
        self.decoder = wire.Decoder()
        self.killed_for_time = False


class Pool:
    """A `Backend`. It forks a worker only when there is a job for it."""

    backlog = 2000  # this many jobs fit in the smallest pipe, so `submit` never blocks

    def __init__(self, tests: Sequence[Test], workers: int, options: RunOptions) -> None:
        self.workers = workers
        self._tests = tests
        self._options = options
        _load_before_forking(tests, options)
        self._workspace = Workspace.create()
        self._job_reader, self._job_writer = os.pipe()
        self._unfinished: set[int] = set()
        self._handles: dict[int, _WorkerHandle] = {}  # by outcome pipe
        self._poller = select.poll()
        self._idle_deaths = 0
        self._has_lost_worker = False
        self._is_closing = False
        self._pipes_are_filling = False
        _open_pools.add(self)

    @property
    def scratch(self) -> str:
        """The run's temporary directory. Its name is in the environment of every process that a test starts."""
        return self._workspace.scratch

    def submit(self, jobs: Sequence[int]) -> None:
        self._unfinished.update(jobs)
        os.write(self._job_writer, b"".join(map(JOB.pack, jobs)))
        self._start_missing_workers()

    def poll(self, seconds: float) -> Finished:
        # While many jobs are queued, pause to let outcomes pile up. Waking for each would take a core from the tests.
        queued_per_worker = len(self._unfinished) // self.workers - 1
        if queued_per_worker > 0 and not self._pipes_are_filling:
            time.sleep(min(seconds, _LONGEST_PAUSE, queued_per_worker * _PAUSE_PER_JOB))
        finished = self._read_outcomes(seconds)
        self._kill_stuck_workers()
        self._start_missing_workers()
        return finished

    def running(self) -> Sequence[int]:
        last_jobs = [handle.slot.job for handle in self._handles.values()]
        return [job for job in last_jobs if job in self._unfinished]

    def close(self) -> Finished:
        self._is_closing = True
        _open_pools.discard(self)
        for handle in self._handles.values():
            os.close(handle.lifeline)
        finished: Finished = []
        deadline = time.monotonic() + _EXIT_TIMEOUT
        while self._handles and time.monotonic() < deadline:
            finished += self._read_outcomes(0.1)
        for handle in list(self._handles.values()):
            self._remove_worker(handle)
        os.close(self._job_reader)
        os.close(self._job_writer)
        if self._has_lost_worker:
            from pylit.system import process_table

            # A daemon that its test started has left the worker's session, so only its environment gives it away.
            process_table.end(lambda: process_table.with_in_environment(self._workspace.scratch), STOP_GRACE)
        self._workspace.remove()
        return finished

    # Starting workers.

    def _start_missing_workers(self) -> None:
        if self._idle_deaths > _MAX_IDLE_DEATHS:
            raise PylitError("workers keep dying before they run a test", hint="Check the limits on memory and files.")
        while len(self._handles) < min(self.workers, len(self._unfinished)):
            try:
                self._start_worker()
            except OSError as error:
                if not self._handles:
                    hint = "Check the limits on processes, memory and files."
                    raise PylitError(f"cannot start a worker: {error.strerror}", hint=hint) from None
                self.workers = len(self._handles)  # the run goes on with as many as the system allows

    def _start_worker(self) -> None:
        outcome_reader, outcome_writer = os.pipe()
        lifeline_reader, lifeline_writer = os.pipe()
        slot = JobSlot()
        _enlarge(outcome_reader)
        sys.stdout.flush()  # or the worker would print the buffered text again
        sys.stderr.flush()
        pid = os.fork()
        if pid == 0:
            os.close(outcome_reader)
            os.close(lifeline_writer)
            for pool in _open_pools:
                pool._close_inherited_pipes()
            channels = Channels(self._job_reader, outcome_writer, lifeline_reader, slot)
            serve(self._tests, self._options, self._workspace, channels)
        os.close(outcome_writer)
        os.close(lifeline_reader)
        self._handles[outcome_reader] = _WorkerHandle(pid, outcome_reader, lifeline_writer, slot)
        self._poller.register(outcome_reader, select.POLLIN)

    def _close_inherited_pipes(self) -> None:
        """Runs in a new worker. If it kept the parent's ends open, no other worker would see the parent close them."""
        os.close(self._job_writer)
        for handle in self._handles.values():
            os.close(handle.outcome_pipe)
            os.close(handle.lifeline)

    # Hearing from them, and losing them.

    def _read_outcomes(self, seconds: float) -> Finished:
        finished: Finished = []
        self._pipes_are_filling = False
        for fd, _ in self._poller.poll(seconds * 1000):
            handle = self._handles[fd]
            data = os.read(fd, _PIPE_SIZE)
            if len(data) >= _LARGE_READ:
                self._pipes_are_filling = True
            if data:
                arrived = [(job, rebuild(flat)) for job, flat in handle.decoder.feed(data)]
            else:
                arrived = self._remove_worker(handle)
            self._unfinished.difference_update(job for job, _ in arrived)
            finished += arrived
        if finished:
            self._idle_deaths = 0
        return finished

    def _kill_stuck_workers(self) -> None:
        for handle in self._handles.values():
            deadline = handle.slot.deadline
            if deadline and time.monotonic() > deadline + _KILL_AFTER_DEADLINE:
                handle.killed_for_time = True
                os.kill(handle.pid, signal.SIGKILL)

    def _remove_worker(self, handle: _WorkerHandle) -> Finished:
        """Ends a worker and what it has left running. Returns an outcome for its test, if it died during one."""
        del self._handles[handle.outcome_pipe]
        self._poller.unregister(handle.outcome_pipe)
        os.close(handle.outcome_pipe)
        os.kill(handle.pid, signal.SIGKILL)  # this does not change the status of one that is already exiting
        _, wait_status = os.waitpid(handle.pid, 0)
        status = os.waitstatus_to_exitcode(wait_status)
        stopped_as_asked = self._is_closing and status == 0
        if not stopped_as_asked:
            from pylit.system import process_table

            self._has_lost_worker = True
            process_table.end(lambda: process_table.family(handle.pid), 0)
        if self._is_closing:
            return []
        os.close(handle.lifeline)
        job = handle.slot.job
        if job not in self._unfinished:
            self._idle_deaths += 1
            return []
        return [(job, _outcome_of_lost_test(handle, status))]


def _outcome_of_lost_test(handle: _WorkerHandle, status: int) -> Outcome:
    if handle.killed_for_time:
        message = "The test reached its time limit, and its worker had to be killed."
        return Outcome(TIMEOUT, message=message, start=time.time(), pid=handle.pid, reason="time limit")
    ending = describe_status(status) if status else "told to stop"
    message = (
        f"The worker died while it ran this test: {ending}.\n"
        "  Run the test alone. If it happens again, it may be signalling its parent, or using up the memory."
    )
    return Outcome(UNRESOLVED, message=message, start=time.time(), pid=handle.pid, reason="worker lost")


def _load_before_forking(tests: Sequence[Test], options: RunOptions) -> None:
    """Loads the grammars here, so that the workers do not each read them, or each have lark compile them."""
    for test_format in {test.format for test in tests}:
        test_format.prepare()
    # Content hashes and transcripts look into lines with bash's grammar.
    if options.observe or options.fingerprint or any(test.tier for test in tests):
        load_grammar(bash=True)


def _enlarge(pipe: int) -> None:
    try:
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
    except (AttributeError, OSError):  # only Linux can, and only within the user's quota
        pass
