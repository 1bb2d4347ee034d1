"""Sorts results into a few kinds, for readers that know nothing of lit's codes or of tiers.

CTest, pytest, the HTML page and GitHub's job summary all report by kind. FAIL, TIMEOUT and XPASS, for example, are
each `FAILED` in a tier that blocks, and `EXCUSED` in one that does not.
"""

from collections import Counter
from enum import IntEnum

from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FIXED, FLAKYPASS, PASS, SKIPPED, XFAIL


class Kind(IntEnum):
    """The worst kind is the smallest, so `min` finds it. The names, in lower case, are the HTML page's CSS classes."""

    FAILED = 0
    UNRUN = 1  # the run was cut short before it
    EXCUSED = 2  # a failure that does not block
    FLAKY = 3
    PASSED = 4
    EXPECTED = 5  # XFAIL
    SKIPPED = 6  # unsupported or left out


LABELS = {
    Kind.FAILED: "failed",
    Kind.UNRUN: "never ran",
    Kind.EXCUSED: "failed, not blocking",
    Kind.FLAKY: "passed on retry",
    Kind.PASSED: "passed",
    Kind.EXPECTED: "failed as expected",
    Kind.SKIPPED: "skipped",
}
_KIND_BY_CODE = {
    SKIPPED: Kind.UNRUN,
    FLAKYPASS: Kind.FLAKY,
    PASS: Kind.PASSED,
    FIXED: Kind.PASSED,
    XFAIL: Kind.EXPECTED,
}


def kind_of(record: Record) -> Kind:
    """A suite's own code that is not a failure counts as a skip, since nothing says that the test ran."""
    if record.outcome.code.is_failure:
        return Kind.FAILED if record.test.blocking else Kind.EXCUSED
    return _KIND_BY_CODE.get(record.outcome.code, Kind.SKIPPED)


def headline(run: RunEnded) -> str:
    """Returns the run's verdict in a few words, such as "2 failed". Passes under --no-execute do not count."""
    counts = Counter(map(kind_of, run.records))
    if counts[Kind.FAILED]:
        return f"{counts[Kind.FAILED]:,} failed"
    if not run.ok:
        return "incomplete"
    passed = counts[Kind.PASSED] + counts[Kind.FLAKY] if run.info.executed else 0
    if counts[Kind.EXCUSED]:
        excused = f"{counts[Kind.EXCUSED]:,} failed without blocking"
        return f"{passed:,} passed, {excused}" if passed else excused
    if passed or counts[Kind.EXPECTED]:
        return f"{passed:,} passed"
    return "no test ran"
