"""What a result comes to for a tool that knows nothing of lit's codes or of tiers."""

from collections import Counter
from enum import IntEnum

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FIXED, FLAKYPASS, PASS, SKIPPED, XFAIL


class Kind(IntEnum):
    """The gravest first."""

    FAILED = 0
    UNRUN = 1  # the run was cut short before it
    EXCUSED = 2  # a failure that does not block
    FLAKY = 3
    PASSED = 4
    EXPECTED = 5  # XFAIL
    SKIPPED = 6  # unsupported or left out; also a suite's own code that is no failure, since it may not have run


_BY_CODE = {SKIPPED: Kind.UNRUN, FLAKYPASS: Kind.FLAKY, PASS: Kind.PASSED, FIXED: Kind.PASSED, XFAIL: Kind.EXPECTED}
LABELS = {
    Kind.FAILED: "failed",
    Kind.UNRUN: "never ran",
    Kind.EXCUSED: "failed, not blocking",
    Kind.FLAKY: "passed on retry",
    Kind.PASSED: "passed",
    Kind.EXPECTED: "failed as expected",
    Kind.SKIPPED: "skipped",
}


def kind_of(record: Record) -> Kind:
    if record.outcome.code.is_failure:
        return Kind.FAILED if record.test.blocking else Kind.EXCUSED
    return _BY_CODE.get(record.outcome.code, Kind.SKIPPED)


def headline(run: RunEnded) -> str:
    """The verdict in a few words. A run in which nothing passed is never said to have."""
    kinds = Counter(map(kind_of, run.records))
    if kinds[Kind.FAILED]:
        return f"{kinds[Kind.FAILED]:,} failed"
    if not run.ok:
        return "incomplete"
    passed = kinds[Kind.PASSED] + kinds[Kind.FLAKY] if run.info.executed else 0
    if passed or kinds[Kind.EXCUSED] or kinds[Kind.EXPECTED]:
        return f"{passed:,} passed" + f", {kinds[Kind.EXCUSED]:,} failed without blocking" * bool(kinds[Kind.EXCUSED])
    return "no test ran"
