"""What the scheduler needs from a back end. A job is an index into the list of tests that the back end was given."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pylit.model.outcome import Outcome
from pylit.model.test import Test

Finished = list[tuple[int, Outcome]]


class Backend(Protocol):
    @property
    def workers(self) -> int:
        """How many tests can run at once."""

    @property
    def backlog(self) -> int:
        """How many jobs it takes ahead of time, so that no worker waits for a round trip."""

    def submit(self, jobs: Sequence[int]) -> None:
        """Queues jobs, to start in this order. Each gets exactly one result, whatever becomes of its worker."""

    def poll(self, seconds: float) -> Finished:
        """The results that have come in, waiting at most that long for the first."""

    def running(self) -> Sequence[int]: ...

    def close(self) -> Finished:
        """Ends every test and worker, and gives the results that came in before that."""


# Given the tests, and how many workers are wanted.
OpenBackend = Callable[[Sequence[Test], int], Backend]


class Machines(NamedTuple):
    """Where a run takes place. Without `-j`, it starts with that many workers and may grow to the most."""

    open: OpenBackend
    workers: int
    most: int
