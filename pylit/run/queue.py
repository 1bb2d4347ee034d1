"""The scheduler's queue: jobs start in order, except that one waits while a group that it is in is full.

With a group `gpu` of one, the jobs  gpu-1, gpu-2, cpu-1  start as gpu-1 and cpu-1, and gpu-2 when gpu-1 is done.
"""

from collections import Counter, deque
from collections.abc import Mapping

from pylit.model.test import Limits


class Queue:
    def __init__(self, limits: Mapping[int, Limits]) -> None:
        """`limits` has each job, in order, with its groups."""
        self.has_limits = any(limits.values())
        self._limits = limits
        self._untried = deque(limits)
        self._waiting: dict[tuple[str, int], deque[int]] = {}  # by the limit that stopped them
        self._running: Counter[str] = Counter()  # by group

    def take(self, most: int) -> list[int]:
        """Returns up to that many jobs that may start now."""
        if not self.has_limits:
            return [self._untried.popleft() for _ in range(min(most, len(self._untried)))]
        taken: list[int] = []
        while len(taken) < most and (job := self._next()) is not None:
            if full := next(filter(self._is_full, self._limits[job]), None):
                self._waiting.setdefault(full, deque()).append(job)
            else:
                self._running.update(group for group, _ in self._limits[job])
                taken.append(job)
        return taken

    def done(self, job: int) -> None:
        for group, _ in self._limits[job]:
            self._running[group] -= 1

    def _is_full(self, limit: tuple[str, int]) -> bool:
        group, most = limit
        return self._running[group] >= max(most, 1)

    def _next(self) -> int | None:
        for limit, jobs in self._waiting.items():
            if not self._is_full(limit):
                if len(jobs) == 1:
                    del self._waiting[limit]
                return jobs.popleft()
        return self._untried.popleft() if self._untried else None
