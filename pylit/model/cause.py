"""Why a test failed, and whether that is news. `causes/` finds the first, and `history/novelty.py` the second."""

from typing import Literal, NamedTuple

LAST_RUN = "last-run.json"  # in the state directory; see `report/last_run.py`

CauseKind = Literal["check", "tool", "crash", "timeout", "other"]
Status = Literal["new", "known", "flaky", "unknown"]


class Cause(NamedTuple):
    """The first thing that went wrong in a test. Failures have the same cause if these have the same `id`."""

    id: str  # a digest of the kind and the summary, and so the same in any run and on any machine
    kind: CauseKind
    summary: str  # one line, without what is particular to the test: "unknown target '...'"
    headline: str  # one line, for this test alone: "unknown target 'gfx940'"


class Novelty(NamedTuple):
    """How a failure stands to a baseline, or else to the test's history."""

    status: Status = "unknown"
    changes: tuple[str, ...] = ()  # for a new failure, what has changed since the test last passed, in words
    excused: bool = False  # it would block, but the baseline has it too
