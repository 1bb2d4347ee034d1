"""The jobs that wait, in order, held back only by the limits of their groups."""

from collections import Counter, deque
from collections.abc import Sequence

Limits = tuple[tuple[str, int], ...]


class Queue:
    def __init__(self, limits: Sequence[Limits]) -> None:
        self.limited = any(limits)
        self._limits = limits
        self._fresh = deque(range(len(limits)))
        self._parked: dict[tuple[str, int], deque[int]] = {}  # by the limit that stopped them
        self._active: Counter[str] = Counter()

    def take(self, most: int) -> list[int]:
        """Up to that many jobs that may start now."""
        if not self.limited:
            return [self._fresh.popleft() for _ in range(min(most, len(self._fresh)))]
        taken: list[int] = []
        while len(taken) < most and (job := self._next()) is not None:
            if full := next(filter(self._is_full, self._limits[job]), None):
                self._parked.setdefault(full, deque()).append(job)
            else:
                self._active.update(group for group, _ in self._limits[job])
                taken.append(job)
        return taken

    def done(self, job: int) -> None:
        for group, _ in self._limits[job]:
            self._active[group] -= 1

    def _is_full(self, limit: tuple[str, int]) -> bool:
        return self._active[limit[0]] >= max(limit[1], 1)

    def _next(self) -> int | None:
        for limit, jobs in self._parked.items():
            if not self._is_full(limit):
                if len(jobs) == 1:
                    del self._parked[limit]
                return jobs.popleft()
        return self._fresh.popleft() if self._fresh else None
