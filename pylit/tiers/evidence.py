"""Works out from past results whether a test has passed often enough on a lane to be promoted.

`promote`, `status` and the summary of a run each call `evidence_on_lane`, and `policy.decide` then judges all the lanes
together. Nothing here reads a file or the clock. With three passes required, and the oldest result first:

    FAIL PASS PASS PASS    passed
    PASS PASS FAIL PASS    too few passes: 1 of 3
    PASS PASS PASS FAIL    failed
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from pylit.history.past_results import PastResult
from pylit.model.outcome import PASS, UNSUPPORTED
from pylit.model.setup import PARTS, Setup, changed_parts


class Criteria(NamedTuple):
    """Which results count for one test, and how many it needs."""

    content_hash: str  # the test's present one; "" if it is not known, and then no result counts
    cases: Sequence[str]  # each needs its own passes; a test with no cases has the one name ""
    passes: int
    oldest_day: str  # the first day whose results count, in ISO 8601
    setups: Mapping[str, Setup] = {}  # each case's present one on the lane, as far as it can be told here

    def changed_parts(self, result: PastResult) -> list[str]:
        """Returns the parts of the setup that are not as they were for that result."""
        return changed_parts(result.setup, self.setups.get(result.case, ()))


class LaneStatus(StrEnum):
    """The values are those of `standing` in `pylit status --json`."""

    PASSED = "passed"  # the test has all the passes that it needs
    TOO_FEW_PASSES = "short"
    FAILED = "failed"  # its latest result is a failure
    UNSUPPORTED = "unsupported"


class LaneEvidence(NamedTuple):
    """What the results on one lane say of one test."""

    lane: str
    status: LaneStatus
    passes_in_a_row: int = 0  # for the case that has the fewest
    last_failure: PastResult | None = None  # among the last `Criteria.passes` results, however old they are
    passed_cases: tuple[str, ...] = ()  # if the status is PASSED, the cases that are not unsupported
    lacks_setup: bool = False  # one of the passes was stored without a setup, so it may be from another

    def summary(self, passes_needed: int) -> str:
        """Returns a few words such as `2 of 3 passes` or `failed (TIMEOUT on 2027-03-19)`."""
        if self.status == LaneStatus.UNSUPPORTED:
            return "unsupported"
        text = "failed" if self.status == LaneStatus.FAILED else f"{self.passes_in_a_row} of {passes_needed} passes"
        failure = self.last_failure
        if failure is None or self.passes_in_a_row:
            return text
        details = [failure.code]
        if failure.case:
            details.append(failure.case)
        if failure.day:
            details.append(f"on {failure.day}")
        return f"{text} ({' '.join(details)})"


class IgnoredBecause(StrEnum):
    """Why a result does not count. Each value ends a sentence for the user."""

    CONTENT_CHANGED = "the test or one of its inputs has changed since"
    TOO_OLD = "it is older than [timebox] evidence_age"
    TOOLCHAIN_UNKNOWN = "no --evidence file says which toolchain the lane has now"
    TOOLCHAIN_CHANGED = "the lane's `version` printed something else at that time"
    SETUP_CHANGED = "its setup was not the present one"


def counts_as_failure(code: str) -> bool:
    """Whether a verdict counts against a promotion. XFAIL and FLAKYPASS do, though they fail no run."""
    return code not in (PASS.name, UNSUPPORTED.name)


def evidence_on_lane(
    results: Iterable[PastResult], criteria: Criteria, lane: str, toolchain: str | None
) -> LaneEvidence:
    """Returns what a test's results, given in any order, say of it on a lane that now has that toolchain.

    If the toolchain is not known, no pass counts, and a failure under any toolchain and setup does.
    """
    relevant = [result for result in results if result.lane == lane and result.content == criteria.content_hash]
    if toolchain is not None:
        relevant = [result for result in relevant if _is_same_toolchain(result.toolchain, toolchain)]
        relevant = [result for result in relevant if not criteria.changed_parts(result)]
    relevant = _in_order_without_duplicates(relevant) if criteria.content_hash else []

    by_case = {}
    for name in criteria.cases:
        results_of_case = [result for result in relevant if result.case == name]
        by_case[name] = _evidence_for_case(results_of_case, criteria, lane)
    cases = by_case.values()

    # The lane is as good as its worst supported case.
    last_failure = max((case.last_failure for case in cases if case.last_failure), default=None)
    supported = [case for case in cases if case.status != LaneStatus.UNSUPPORTED]
    statuses = {case.status for case in supported}
    if LaneStatus.FAILED in statuses:
        return LaneEvidence(lane, LaneStatus.FAILED, 0, last_failure)
    if toolchain is None or not cases:
        return LaneEvidence(lane, LaneStatus.TOO_FEW_PASSES, 0, last_failure)
    if not supported:
        return LaneEvidence(lane, LaneStatus.UNSUPPORTED)
    passes_in_a_row = min(case.passes_in_a_row for case in supported)
    if LaneStatus.TOO_FEW_PASSES in statuses:
        return LaneEvidence(lane, LaneStatus.TOO_FEW_PASSES, passes_in_a_row, last_failure)
    passed_cases = tuple(name for name, case in by_case.items() if case.status == LaneStatus.PASSED)
    lacks_setup = any(case.lacks_setup for case in supported)
    return LaneEvidence(lane, LaneStatus.PASSED, passes_in_a_row, last_failure, passed_cases, lacks_setup)


def _is_same_toolchain(one: str, other: str) -> bool:
    """`clang --version` also says where it is installed, which differs between two machines with the same compiler."""
    folder = r"(?m)^InstalledDir: .*|(?<=^Configuration file: ).*/"
    return one == other or re.sub(folder, "", one) == re.sub(folder, "", other)


def _evidence_for_case(oldest_first: list[PastResult], criteria: Criteria, lane: str) -> LaneEvidence:
    newest_first = oldest_first[::-1][: criteria.passes]
    last_failure = next((result for result in newest_first if counts_as_failure(result.code)), None)

    passes_in_a_row = 0
    for result in newest_first:
        if result.code != PASS.name or result.day < criteria.oldest_day:
            break
        passes_in_a_row += 1

    latest = newest_first[0] if newest_first else None
    if latest is None or latest.day < criteria.oldest_day:
        status = LaneStatus.TOO_FEW_PASSES
    elif counts_as_failure(latest.code):
        status = LaneStatus.FAILED
    elif latest.code == UNSUPPORTED.name and not last_failure:
        status = LaneStatus.UNSUPPORTED
    elif passes_in_a_row == criteria.passes:
        status = LaneStatus.PASSED
    else:
        status = LaneStatus.TOO_FEW_PASSES
    lacks_setup = any(not result.setup for result in newest_first[:passes_in_a_row])
    return LaneEvidence(lane, status, passes_in_a_row, last_failure, lacks_setup=lacks_setup)


def _in_order_without_duplicates(results: Iterable[PastResult]) -> list[PastResult]:
    """Returns the results oldest first, so that one pass does not count as three.

    The same result may come from the history, from its run's result file, and from any number of merged files. Its
    run's id does not tell the copies, since `pylit merge` gives one new id to all that it joins. Nor does its start
    alone, which is set back if its machine's clock was ahead. But the time that it took is measured in nanoseconds and
    never changed. So two results are the same if they agree in either, and the earliest copy is kept. A failure is
    never dropped.
    """
    seen: set[tuple[object, ...]] = set()
    kept = []
    failures_first = sorted(set(results), key=lambda result: (not counts_as_failure(result.code), result))
    for result in failures_first:
        marks = {(result.case, result.repeat, "started", result.start)}
        if result.seconds:
            marks.add((result.case, result.repeat, "took", result.seconds))
        if counts_as_failure(result.code) or seen.isdisjoint(marks):
            kept.append(result)
        seen |= marks
    return sorted(kept)


def latest_on_lane(results: Iterable[PastResult], lane: str) -> PastResult | None:
    return max((result for result in results if result.lane == lane), default=None)


def why_latest_is_ignored(
    results: Iterable[PastResult], criteria: Criteria, lane: str, toolchain: str | None
) -> str | None:
    """Returns why the latest result on a lane does not count. Returns None if it does count, or if there is none."""
    latest = latest_on_lane(results, lane)
    if latest is None:
        return None
    if latest.content != criteria.content_hash:
        return IgnoredBecause.CONTENT_CHANGED
    if latest.day < criteria.oldest_day:
        return IgnoredBecause.TOO_OLD
    if toolchain is None:
        return IgnoredBecause.TOOLCHAIN_UNKNOWN
    if not _is_same_toolchain(latest.toolchain, toolchain):
        return IgnoredBecause.TOOLCHAIN_CHANGED
    if changed := criteria.changed_parts(latest):
        parts = "; ".join(PARTS.get(name, "what cannot be read now") for name in changed)
        return f"{IgnoredBecause.SETUP_CHANGED}. What differs: {parts}"
    return None
