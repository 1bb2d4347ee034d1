"""The two sides of a comparison, from two lanes or two result files, and which test is which on each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError, did_you_mean
from pylit.model.events import Record, RunEnded
from pylit.model.test import Test


class Side(NamedTuple):
    name: str
    records: Sequence[Record]


class Pair(NamedTuple):
    """A test's results on each side, one for each repeat."""

    id: str
    first: list[Record]
    second: list[Record]


def interleaved(tests: Sequence[Test], lanes: Sequence[str], repeat: int) -> list[Test]:
    """Each test on one lane and at once on the other, with the lanes swapped in every other round.

    Neither lane then gains by a warm cache, or by a machine that speeds up or slows down.
    """
    by_test: dict[tuple[str, str, str], list[Test]] = {}
    for test in sorted(tests, key=lambda test: lanes.index(test.lane)):
        by_test.setdefault((test.file, test.path, test.case), []).append(test)
    return [test for turn in range(repeat) for both in by_test.values() for test in both[:: -1 if turn % 2 else 1]]


def on_lane(run: RunEnded, lane: str, file: str | None = None) -> Side:
    records = [record for record in run.records if record.test.lane == lane]
    if file and not records:
        known = sorted({record.test.lane for record in run.records})
        hint = did_you_mean(lane, known) or f"Its lanes are: {', '.join(known)}."
        raise PylitError(f"has no result on the lane '{lane}'", file, hint=hint)
    return Side(lane, records)


def pairs(first: Side, second: Side) -> list[Pair]:
    """A test goes by its id, which survives a move between tiers, and by more only where that is not enough."""
    sides = first.records, second.records
    by_lane = any(len({record.test.lane for record in records}) > 1 for records in sides)
    shared = {name for records in sides for name in _shared_ids(record.test for record in records)}
    found: dict[str, Pair] = {}
    for index, records in enumerate(sides):
        for record in records:
            test = record.test
            name = (test.plain_name if test.id in shared else test.id) + (f" @{test.lane}" if by_lane else "")
            pair = found.setdefault(name, Pair(name, [], []))
            (pair.first, pair.second)[index].append(record)
    return [found[name] for name in sorted(found)]


def _shared_ids(tests: Iterable[Test]) -> list[str]:
    counts = Counter(name for name, _ in {(test.id, test.plain_name) for test in tests})
    return [name for name, count in counts.items() if count > 1]
