"""`--time-tests`: the slowest tests, and how the times of all are spread."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pylit.model.events import Record
from pylit.system.terminal import one_line

_RULE = "-" * 74
_BAR_WIDTH = 40
_MOST_ROWS = 20
_STEPS = [factor * 10.0**power for power in range(-3, 8) for factor in (1, 2, 5)]


def slowest_and_histogram(records: Sequence[Record], most: int) -> Iterator[str]:
    times = sorted(((outcome.elapsed, test.name) for test, outcome, _ in records if outcome.elapsed), reverse=True)
    if not times:
        return
    slowest = times[: most or None]
    yield from (f"Slowest Tests ({len(slowest)} of {len(times)}):", _RULE)
    yield from (f"{seconds:.2f}s: {one_line(name)}" for seconds, name in slowest)
    yield from ("", f"Test Times ({len(times)}):", _RULE)
    step = next(step for step in _STEPS if times[0][0] < step * _MOST_ROWS)
    rows = Counter(int(seconds / step) for seconds, _ in times)
    for row in range(max(rows), -1, -1):
        bar = "*" * round(_BAR_WIDTH * rows[row] / len(times))
        yield f"[{row * step:8.3f}s,{(row + 1) * step:8.3f}s) :: [{bar:{_BAR_WIDTH}}] :: [{rows[row]}/{len(times)}]"
    yield _RULE
