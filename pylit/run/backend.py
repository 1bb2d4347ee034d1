"""What the scheduler needs from a back end, which is the part that has workers: `pool.py` or `cluster/`.

A back end is opened with the list of all the run's tests. After that, a job is only an index into that list.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pylit.model.outcome import Outcome
from pylit.model.test import Test

# Jobs that have ended, each with its outcome.
Finished = list[tuple[int, Outcome]]


class Backend(Protocol):
    @property
    def workers(self) -> int:
        """How many tests can run at once."""

    @property
    def backlog(self) -> int:
        """How many unfinished jobs it can hold. With jobs in its queue, no worker has to wait for the scheduler."""

    def submit(self, jobs: Sequence[int]) -> None:
        """Queues jobs, to start in this order. Each gets exactly one outcome, even if its worker dies."""

    def poll(self, seconds: float) -> Finished:
        """Returns the jobs that have ended since the last call. It waits at most that long for the first."""

    def running(self) -> Sequence[int]: ...

    def close(self) -> Finished:
        """Ends every test and worker. Returns the jobs that had ended by themselves since the last `poll`."""


# Opens a back end, given the tests and the number of workers that are wanted.
OpenBackend = Callable[[Sequence[Test], int], Backend]


class Machines(NamedTuple):
    """Where a run takes place: on this machine, or on a cluster."""

    open: OpenBackend
    workers: int  # how many there are at the start
    most: int  # how many the run may use without `-j`; a cluster can grow while it runs
