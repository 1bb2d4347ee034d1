"""The values that travel between pylit's own process, the Dask workers and their hosts.

A `RunSetup` goes to each worker once. After that, each `BatchRequest` is answered with a `BatchReport`. They are
pickled as they are, which is safe because `workers.py` first checks that both ends have the same version of pylit.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.options import Request
from pylit.model.project import Lane, Project
from pylit.model.test import Part, Test
from pylit.run.flat_outcome import FlatOutcome

# Workers publish progress as Dask events. The scheduler never forgets a topic, so all runs share this one.
PROGRESS_TOPIC = "pylit"
BATCH_SECONDS = 0.5  # after this long, a batch starts no more tests and gives the rest back

LaneKey = tuple[str, str]  # a project's root, and the lane's name


class TestKey(NamedTuple):
    """Identifies a test on every machine. A `Test` itself cannot be sent: a lit configuration may not pickle."""

    exec_root: str
    path: str
    case: str
    lane: str

    @classmethod
    def of(cls, test: Test) -> "TestKey":
        return cls(test.suite.exec_root, test.path, test.case, test.lane)


class RunSetup(NamedTuple):
    """What a host needs to find the same tests as the user's pylit did, and to run them as it would."""

    request: Request
    cwd: str
    env: Mapping[str, str]
    umask: int
    # `Test.xfail`, `unsupported` and `parts`, where set.
    expectations: Mapping[TestKey, tuple[bool | None, bool | None, tuple[Part, ...]]]


class ProjectLane(NamedTuple):
    """A lane and its project. The lane's `version` command runs in the project's root."""

    project: Project
    lane: Lane

    @classmethod
    def of(cls, project: Project | None, lane_name: str) -> "ProjectLane":
        """Looks the lane up, and leaves out the parts of the project that a host does not need."""
        project = project or Project("", "")
        lane = next((lane for lane in project.lanes if lane.name == lane_name), Lane(lane_name))
        return cls(Project(project.root, project.name, project.file), lane)

    @property
    def key(self) -> LaneKey:
        return self.project.root, self.lane.name


class BatchRequest(NamedTuple):
    """Asks a worker to run some tests of one lane, in order. With no tests, it asks only for the lane's toolchain."""

    project_lane: ProjectLane
    toolchain: str = ""  # the toolchain that the results will be recorded under; a worker with another one refuses
    tests: tuple[tuple[int, TestKey], ...] = ()  # each with its job number


class BatchReport(NamedTuple):
    """How far a batch has got. A test that is neither finished nor running was not started, and will not be."""

    finished: tuple[tuple[int, FlatOutcome], ...] = ()  # each with its job number
    running: int | None = None  # a job number
    toolchain: str = ""  # what the lane's `version` printed on the worker
    lost: str = ""  # if the worker or its host died, how; the tests can be tried again
    error: PylitError | None = None  # why this worker can run nothing; it ends the run


def lane_key(test: Test) -> LaneKey:
    project = test.suite.project
    root = project.root if project else ""
    return root, test.lane


def lanes_of(tests: Iterable[Test]) -> list[ProjectLane]:
    """Returns the lanes that the tests run under, each one once."""
    one_test_per_lane = {lane_key(test): test for test in tests}
    return [ProjectLane.of(test.suite.project, test.lane) for test in one_test_per_lane.values()]
