"""The back end on this machine: forked workers that take their jobs from one pipe."""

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
from pylit.run.worker_process import JOB, STOP_GRACE, Channels, Slot, serve
from pylit.run.workspace import Workspace
from pylit.shell import load_grammar
from pylit.system.processes import GRACE, describe_status

_PIPE_SIZE = 1 << 18
_OVERDUE = 2 * GRACE + 3  # a worker this far past its test's time limit cannot act on its own timer
_MOST_IDLE_DEATHS = 50

_open_pools: "set[Pool]" = set()  # under pytest there is one for each lane


class _Child:
    """The parent's side of one worker."""

    def __init__(self, pid: int, results: int, lifeline: int, slot: Slot) -> None:
        self.pid = pid
        self.results = results
        self.lifeline = lifeline
        self.slot = slot
        self.decoder = wire.Decoder()
        self.overdue = False


class Pool:
    """A `Backend`."""

    backlog = 2000  # within the smallest pipe, so that submitting never blocks

    def __init__(self, tests: Sequence[Test], workers: int, options: RunOptions) -> None:
        self.workers = workers
        self._tests = tests
        self._options = options
        _load_before_forking(tests, options)
        self._workspace = Workspace.create()
        self._job_reader, self._job_writer = os.pipe()
        self._unfinished: set[int] = set()
        self._children: dict[int, _Child] = {}
        self._poller = select.poll()
        self._idle_deaths = 0
        self._lost_a_worker = False
        self._closing = False
        self._flooded = False
        _open_pools.add(self)

    @property
    def scratch(self) -> str:
        """The run's directory. Every process of a test has its name in the environment."""
        return self._workspace.scratch

    def submit(self, jobs: Sequence[int]) -> None:
        self._unfinished.update(jobs)
        os.write(self._job_writer, b"".join(map(JOB.pack, jobs)))
        self._staff()

    def poll(self, seconds: float) -> Finished:
        # While plenty is queued, results are left to gather: waking for each would take a core from the tests.
        queued = len(self._unfinished) // self.workers - 1
        if queued > 0 and not self._flooded:
            time.sleep(min(seconds, 0.02, queued * 0.0002))
        finished = self._collect(seconds)
        for child in self._children.values():
            if 0 < child.slot.deadline < time.monotonic() - _OVERDUE:
                child.overdue = True
                os.kill(child.pid, signal.SIGKILL)
        self._staff()
        return finished

    def running(self) -> Sequence[int]:
        return [job for child in self._children.values() if (job := child.slot.job) in self._unfinished]

    def close(self) -> Finished:
        self._closing = True
        _open_pools.discard(self)
        for child in self._children.values():
            os.close(child.lifeline)
        finished: Finished = []
        deadline = time.monotonic() + STOP_GRACE + 1.5
        while self._children and time.monotonic() < deadline:
            finished += self._collect(0.1)
        for child in list(self._children.values()):
            self._bury(child)
        os.close(self._job_reader)
        os.close(self._job_writer)
        if self._lost_a_worker:  # a daemon that its test started is in no session that could be searched
            from pylit.system import process_table

            process_table.end(lambda: process_table.marked(self._workspace.scratch), STOP_GRACE)
        self._workspace.remove()
        return finished

    def _staff(self) -> None:
        if self._idle_deaths > _MOST_IDLE_DEATHS:
            raise PylitError("workers keep dying before they run a test", hint="Check the limits on memory and files.")
        while len(self._children) < min(self.workers, len(self._unfinished)):
            try:
                self._start_worker()
            except OSError as error:
                if not self._children:
                    hint = "Check the limits on processes, memory and files."
                    raise PylitError(f"cannot start a worker: {error.strerror}", hint=hint) from None
                self.workers = len(self._children)

    def _start_worker(self) -> None:
        (results, result_writer), (watched, lifeline), slot = os.pipe(), os.pipe(), Slot()
        _enlarge(results)
        sys.stdout.flush()
        sys.stderr.flush()
        pid = os.fork()
        if pid == 0:
            for fd in (results, lifeline, *(fd for pool in _open_pools for fd in pool._parent_descriptors())):
                os.close(fd)
            serve(self._tests, self._options, self._workspace, Channels(self._job_reader, result_writer, watched, slot))
        os.close(result_writer)
        os.close(watched)
        self._children[results] = _Child(pid, results, lifeline, slot)
        self._poller.register(results, select.POLLIN)

    def _parent_descriptors(self) -> list[int]:
        """Returns the pipe ends that no worker may inherit, or closing them in the parent would go unnoticed."""
        return [self._job_writer, *(fd for child in self._children.values() for fd in (child.results, child.lifeline))]

    def _collect(self, seconds: float) -> Finished:
        finished: Finished = []
        self._flooded = False
        for fd, _ in self._poller.poll(seconds * 1000):
            child = self._children[fd]
            data = os.read(fd, _PIPE_SIZE)
            self._flooded |= len(data) >= 1 << 15
            arrived = child.decoder.feed(data) if data else self._bury(child)
            self._unfinished.difference_update(job for job, _ in arrived)
            finished += arrived
        if finished:
            self._idle_deaths = 0
        return finished

    def _bury(self, child: _Child) -> Finished:
        """Clears up after a worker that has ended, and gives a result to the test that it was running."""
        del self._children[child.results]
        self._poller.unregister(child.results)
        os.close(child.results)
        os.kill(child.pid, signal.SIGKILL)  # does nothing to one that is already exiting
        status = os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
        job = child.slot.job
        if status != 0 or not self._closing:
            from pylit.system import process_table

            self._lost_a_worker = True
            process_table.end(lambda: process_table.family(child.pid), 0)
        if self._closing:
            return []
        os.close(child.lifeline)
        if job not in self._unfinished:
            self._idle_deaths += 1
            return []
        if child.overdue:
            message = "The test reached its time limit, and its worker had to be killed."
            return [(job, Outcome(TIMEOUT, message=message, start=time.time(), pid=child.pid, reason="time limit"))]
        message = (
            f"The worker died while it ran this test: {describe_status(status) if status else 'told to stop'}.\n"
            "  Run the test alone. If it happens again, it may be signalling its parent, or using up the memory."
        )
        return [(job, Outcome(UNRESOLVED, message=message, start=time.time(), pid=child.pid, reason="worker lost"))]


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
    except (AttributeError, OSError):
        pass
