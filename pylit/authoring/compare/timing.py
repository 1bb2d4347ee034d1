"""Compares how long each step of a test took on the two sides, and decides whether the difference is more than noise.

A step is a RUN line or a make target. It has several times on each side if the tests ran under --repeat.
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import median
from typing import Literal, NamedTuple

from pylit.model.events import Record
from pylit.model.outcome import Step

_MIN_RUNS = 3  # on each side; with fewer, a change cannot be told from noise
# A change in the median has to be larger than each of these three.
_MIN_CHANGE_IN_SPREADS = 3.0
_MIN_CHANGE_AS_FRACTION = 0.05
_MIN_CHANGE_IN_SECONDS = 0.005
# For a normal distribution, this turns the median absolute deviation into the standard deviation.
_DEVIATION_SCALE = 1.4826


class Times(NamedTuple):
    """The seconds that one step took in each run on one side."""

    runs: Sequence[float]

    @property
    def median(self) -> float:
        return median(self.runs)

    @property
    def spread(self) -> float:
        """The median distance from the median, scaled like a standard deviation. One slow run does not move it."""
        middle = self.median
        return _DEVIATION_SCALE * median(abs(seconds - middle) for seconds in self.runs)

    @property
    def without_outliers(self) -> Sequence[float]:
        """The runs without the slowest fifth. No fast run is dropped, since noise only ever adds time."""
        count = len(self.runs)
        return sorted(self.runs)[: count - count // 5]


class StepTimes(NamedTuple):
    line: int | None
    text: str
    first: Times
    second: Times

    @property
    def has_enough_runs(self) -> bool:
        return min(len(self.first.runs), len(self.second.runs)) >= _MIN_RUNS

    @property
    def change(self) -> Literal["slower", "faster"] | None:
        """How the second side compares with the first, or None if there is no clear difference."""
        if not self.has_enough_runs:
            return None
        fast, slow = sorted((self.first, self.second), key=lambda times: times.median)
        noise = max(
            _MIN_CHANGE_IN_SPREADS * max(fast.spread, slow.spread),
            _MIN_CHANGE_AS_FRACTION * fast.median,
            _MIN_CHANGE_IN_SECONDS,
        )
        times_overlap = max(fast.without_outliers) >= min(slow.without_outliers)
        if slow.median - fast.median <= noise or times_overlap:
            return None
        return "slower" if slow is self.second else "faster"


def step_times(first: Sequence[Record], second: Sequence[Record]) -> list[StepTimes]:
    """Returns the times of each step that passed on both sides, given the runs of one test on each."""
    on_second = _passed_steps(second)
    found = []
    for index, first_runs in _passed_steps(first).items():
        if second_runs := on_second.get(index):
            step = first_runs[0]
            found.append(StepTimes(step.line, step.text.strip(), _times_of(first_runs), _times_of(second_runs)))
    return found


def _passed_steps(records: Sequence[Record]) -> dict[int, list[Step]]:
    """Returns the runs of each step, by its index. One that failed is left out, since it may have stopped early."""
    runs = defaultdict(list)
    for record in records:
        for index, step in enumerate(record.outcome.steps):
            if step.ok:
                runs[index].append(step)
    return runs


def _times_of(runs: Sequence[Step]) -> Times:
    return Times([step.elapsed for step in runs])
