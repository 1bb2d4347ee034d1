"""How long each step took on each side, and whether the difference is more than noise."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from pylit.model.events import Record
from pylit.model.outcome import Step

FEWEST = 3  # runs on each side, without which there is no telling a change from noise
_SPREADS = 3.0
_SHARE, _SECONDS = 0.05, 0.005  # a change is at least this much of the median, and at least this long


class Times(NamedTuple):
    runs: Sequence[float]

    @property
    def median(self) -> float:
        return median(self.runs)

    @property
    def spread(self) -> float:
        """The median distance from the median, scaled like a standard deviation. One slow run does not move it."""
        middle = self.median
        return 1.4826 * median(abs(seconds - middle) for seconds in self.runs)

    @property
    def usual(self) -> Sequence[float]:
        """In order, without the slowest fifth: noise only ever adds time."""
        return sorted(self.runs)[: len(self.runs) - len(self.runs) // 5]


class StepTimes(NamedTuple):
    line: int | None
    text: str
    first: Times
    second: Times

    @property
    def change(self) -> str | None:
        """What the second side is, if it is clearly "slower" or "faster"."""
        if min(len(self.first.runs), len(self.second.runs)) < FEWEST:
            return None
        fast, slow = sorted((self.first, self.second), key=lambda times: times.median)
        noise = max(_SPREADS * max(fast.spread, slow.spread), _SHARE * fast.median, _SECONDS)
        if slow.median - fast.median <= noise or fast.usual[-1] >= slow.usual[0]:
            return None
        return "slower" if slow is self.second else "faster"


def step_times(first: Sequence[Record], second: Sequence[Record]) -> list[StepTimes]:
    """For each step that ran to a good end on both sides. One that failed may have stopped early."""
    sides = _by_step(first), _by_step(second)
    return [
        StepTimes(
            steps[0].line, steps[0].text.strip(), *(Times([step.elapsed for step in side[key]]) for side in sides)
        )
        for key, steps in sides[0].items()
        if key in sides[1]
    ]


def _by_step(records: Sequence[Record]) -> dict[int, list[Step]]:
    steps: dict[int, list[Step]] = {}
    for record in records:
        for index, step in enumerate(record.outcome.steps):
            if step.ok:
                steps.setdefault(index, []).append(step)
    return steps
