"""What crosses between machines. Both ends have the same version of pylit, which is checked before any is sent."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.outcome import Outcome
from pylit.model.project import Lane, Project
from pylit.model.test import Test

TOPIC = "pylit"  # of Dask's events. The scheduler keeps a topic's last events for good, so all runs share this one.
BATCH_SECONDS = 0.5  # after this long a batch starts no more tests, and gives the rest back

LaneKey = tuple[str, str]  # a project's root, and the lane's name


class Ticket(NamedTuple):
    """What names a test on every machine."""

    exec_root: str
    path: str
    case: str
    lane: str

    @classmethod
    def of(cls, test: Test) -> "Ticket":
        return cls(test.suite.exec_root, test.path, test.case, test.lane)


class Plan(NamedTuple):
    """All that a host needs to find the caller's tests, and to run them as the caller would."""

    request: Request
    cwd: str
    env: Mapping[str, str]
    umask: int
    expectations: Mapping[Ticket, tuple[bool | None, bool | None]]  # `Test.xfail` and `unsupported`, where set


class Setting(NamedTuple):
    """A lane, and the project in whose root its `version` runs."""

    project: Project
    lane: Lane

    @classmethod
    def of(cls, project: Project | None, lane_name: str) -> "Setting":
        """Without the parts of the project that a host has no use for."""
        project = project or Project("", "")
        lane = next((lane for lane in project.lanes if lane.name == lane_name), Lane(lane_name))
        return cls(Project(project.root, project.name, project.file), lane)

    @property
    def key(self) -> LaneKey:
        return self.project.root, self.lane.name


class Order(NamedTuple):
    """A batch. One with no tests only asks for the toolchain."""

    setting: Setting
    toolchain: str = ""  # what the run's results will be credited to
    tests: tuple[tuple[int, Ticket], ...] = ()  # each with its job


class Report(NamedTuple):
    """What has come of an order so far. The tests that it does not name were not started, and will not be."""

    finished: tuple[tuple[int, Outcome], ...] = ()
    running: int | None = None
    toolchain: str = ""
    lost: str = ""  # how the order was broken off, if it was
    fault: PylitError | None = None  # why this worker can run nothing


def lane_key(test: Test) -> LaneKey:
    return test.suite.project.root if test.suite.project else "", test.lane


def settings_of(tests: Iterable[Test]) -> list[Setting]:
    """One for each lane of each project."""
    return [Setting.of(test.suite.project, test.lane) for test in {lane_key(test): test for test in tests}.values()]
