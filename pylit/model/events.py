"""The events of a run. The scheduler makes them, and hands each to every `Consumer`: the reports and the history.

`RunStarted` comes first and `RunEnded` last. In between there is a `TestEnded` for each test that ran, mixed with
`TestSlow` and `Waiting`.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pylit.model.outcome import SKIPPED, Outcome
from pylit.model.test import Test


class Record(NamedTuple):
    """A test, with the outcome of one run of it."""

    test: Test
    outcome: Outcome
    repeat: int = 0  # which run of the test this is under --repeat, from 0

    @property
    def blocks(self) -> bool:
        """Whether this record makes the run fail. A test that the run never reached does so too."""
        return self.test.blocking and (self.outcome.code.is_failure or self.outcome.code == SKIPPED)


class RunInfo(NamedTuple):
    """What is known of a run before any test starts."""

    id: str
    start: float  # seconds since the epoch
    toolchains: Mapping[str, str] = {}  # for each lane of the run: its `version` output, or "" if it has none
    project_lanes: tuple[str, ...] = ()  # every lane of the project, run or not
    shard: tuple[int, int] | None = None  # which shard this run is, from 1, and of how many
    executed: bool = True  # False under --no-execute, whose passes prove nothing
    day: str = ""  # the value of PYLIT_TODAY, if that is set; the run then counts as made on that day
    flags: tuple[str, ...] = ()  # what a command needs, besides a path and a lane, to run a test in the same way
    shard_pool: str = ""  # a digest of the ids of all the shards' tests; shards can be merged only if it is the same
    commit: str = ""  # the git commit that is checked out where the tests are, if there is one


class RunStarted(NamedTuple):
    info: RunInfo
    selected: int  # how many tests will run, counting each repeat
    discovered: int  # `selected`, plus the tests that were found but left out
    workers: int


class TestEnded(NamedTuple):
    record: Record
    rerun: bool = False  # the test failed earlier and was run again; this record replaces the earlier one


class TestSlow(NamedTuple):
    """A test has been running for that long, and has not ended."""

    test: Test
    seconds: float


class Waiting(NamedTuple):
    """Every outcome so far has been sent, and these tests are running. It is a good time to redraw and to flush."""

    running: tuple[Test, ...]


class RunEnded(NamedTuple):
    """The whole run. A result file holds the same, and is read back as one of these."""

    info: RunInfo
    records: tuple[Record, ...]  # of every test that was found, run or not
    elapsed: float
    cut_short: str = ""  # why the run stopped early, if it did
    signal: int = 0  # the signal that stopped it, if one did
    notices: tuple[str, ...] = ()  # lines for the end of the summary

    @property
    def ok(self) -> bool:
        return not self.cut_short and not any(record.blocks for record in self.records)


Event = RunStarted | TestEnded | TestSlow | Waiting | RunEnded
Consumer = Callable[[Event], None]
Judge = Callable[[Record, RunInfo], Record]  # given a failure, returns it with its novelty and whether it blocks
