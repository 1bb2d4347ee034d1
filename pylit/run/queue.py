"""The scheduler's queue: jobs start in order, except that one waits while a group that it is in is full.

A job is a number that stands for one run of one test. A *limit* is a group's name with how many of its jobs may run at
once. Say that jobs 0 and 1 have the limit `("gpu", 1)`, and job 2 has none. Then 0 and 2 start at once, and 1 starts
when 0 is done.
"""

from collections import Counter, deque
from collections.abc import Mapping

from pylit.model.test import Limits


class Queue:
    def __init__(self, limits: Mapping[int, Limits]) -> None:
        """`limits` has every job, in the order in which they should start, with the limits that apply to it."""
        self.has_limits = any(limits.values())
        self._limits = limits
        self._untried = deque(limits)  # the jobs that have not been looked at yet
        self._waiting: dict[tuple[str, int], deque[int]] = {}  # by the limit that stopped them
        self._running: Counter[str] = Counter()  # by group

    def take(self, most: int) -> list[int]:
        """Returns up to that many jobs that may start now."""
        if not self.has_limits:
            return [self._untried.popleft() for _ in range(min(most, len(self._untried)))]
        taken: list[int] = []
        while len(taken) < most and (job := self._next()) is not None:
            full_limit = next(filter(self._is_full, self._limits[job]), None)
            if full_limit:
                self._waiting.setdefault(full_limit, deque()).append(job)
            else:
                self._running.update(group for group, _ in self._limits[job])
                taken.append(job)
        return taken

    def done(self, job: int) -> None:
        for group, _ in self._limits[job]:
            self._running[group] -= 1

    def _is_full(self, limit: tuple[str, int]) -> bool:
        group, capacity = limit
        return self._running[group] >= max(capacity, 1)  # with a capacity of 0, its jobs would wait for ever

    def _next(self) -> int | None:
        """Removes and returns a waiting job whose group has room again, or else the next untried one."""
        for limit, jobs in self._waiting.items():
            if not self._is_full(limit):
                if len(jobs) == 1:
                    del self._waiting[limit]
                return jobs.popleft()
        return self._untried.popleft() if self._untried else None
