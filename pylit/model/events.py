"""The one stream of events that a run emits and every report consumes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pylit.model.outcome import SKIPPED, Outcome
from pylit.model.test import Test


class Record(NamedTuple):
    """One result of one test."""

    test: Test
    outcome: Outcome
    repeat: int = 0  # which of `--repeat`, from 0

    @property
    def blocks(self) -> bool:
        """Whether this keeps the run from succeeding."""
        return self.test.blocking and (self.outcome.code.is_failure or self.outcome.code == SKIPPED)


class RunInfo(NamedTuple):
    id: str
    start: float  # seconds since the epoch
    toolchains: Mapping[str, str] = {}  # for each lane of the run: its `version` output, or "" if it has none
    project_lanes: tuple[str, ...] = ()  # every lane of the project, run or not
    shard: tuple[int, int] | None = None
    executed: bool = True  # False under --no-execute, whose passes prove nothing
    day: str = ""  # in ISO 8601, if PYLIT_TODAY set it; evidence ages from this day, or else from `start`
    flags: tuple[str, ...] = ()  # what a command needs, besides a path and a lane, to run a test in the same way
    shard_pool: str = ""  # a digest of the ids that the shards were cut from


class RunStarted(NamedTuple):
    info: RunInfo
    selected: int
    discovered: int
    workers: int


class TestEnded(NamedTuple):
    record: Record
    rerun: bool = False  # this replaces the result of a failure that was run again


class TestSlow(NamedTuple):
    test: Test
    seconds: float


class Waiting(NamedTuple):
    """The results so far are all out, and these tests are running. A good time to draw and to flush."""

    running: tuple[Test, ...]


class RunEnded(NamedTuple):
    """The whole run, as a result file holds it too."""

    info: RunInfo
    records: tuple[Record, ...]  # of every test that was found, run or not
    elapsed: float
    cut_short: str = ""  # why, if it was
    signal: int = 0  # the one that stopped it
    notices: tuple[str, ...] = ()  # lines for the end of the summary

    @property
    def ok(self) -> bool:
        return not self.cut_short and not any(record.blocks for record in self.records)


Event = RunStarted | TestEnded | TestSlow | Waiting | RunEnded
Consumer = Callable[[Event], None]
