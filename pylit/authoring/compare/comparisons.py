"""Pairs the tests of two sides, and decides for each whether its verdict and its output are the same on both.

A test's output is its transcript: all that went into each FileCheck, and all that its RUN lines printed. An outcome has
a digest of that, which is what is compared. It has the transcript itself only if the run was asked to keep it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Literal, NamedTuple

from pylit.authoring.compare.timing import StepTimes, step_times
from pylit.model.events import Record
from pylit.model.outcome import FIXED, FLAKYPASS, NOT_RUN, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED

Agreement = Literal["identical", "different", "not_compared"]
AGREEMENTS: tuple[Agreement, ...] = ("identical", "different", "not_compared")

_DID_NOT_FINISH = (UNSUPPORTED, UNRESOLVED, TIMEOUT)


class Side(NamedTuple):
    """The results from one lane or one result file. Under --repeat, a test has several records."""

    name: str
    records: Sequence[Record]


class Comparison(NamedTuple):
    """How one test compares. Each pair has the first side's value, and then the second's."""

    id: str
    agreement: Agreement
    reason: str
    verdicts: tuple[str, str]  # "" for a side on which it did not run
    transcripts: tuple[str, str] | None = None  # only if they differ, and were kept
    times: Sequence[StepTimes] = ()


def compare(first: Side, second: Side) -> list[Comparison]:
    """Returns a comparison for each test that is on either side, in the order of their names.

    Tests are paired by id, which survives a move between tiers. More is added only where an id is not enough:

        hip/a.c                   the usual name
        hip/a.c @mi300            if a side has results from several lanes
        gpu :: smoke/hip/a.c      if two tests on one side have that id
    """
    has_several_lanes = _lane_count(first) > 1 or _lane_count(second) > 1
    ambiguous_ids = _ambiguous_ids(first) | _ambiguous_ids(second)

    def records_by_name(side: Side) -> dict[str, list[Record]]:
        found = defaultdict(list)
        for record in side.records:
            test = record.test
            name = test.plain_name if test.id in ambiguous_ids else test.id
            if has_several_lanes:
                name += f" @{test.lane}"
            found[name].append(record)
        return found

    on_first = records_by_name(first)
    on_second = records_by_name(second)
    comparisons = []
    for name in sorted({*on_first, *on_second}):
        first_runs = Side(first.name, _actual_runs(on_first[name]))
        second_runs = Side(second.name, _actual_runs(on_second[name]))
        comparisons.append(_compare_test(name, first_runs, second_runs))
    return comparisons


def _lane_count(side: Side) -> int:
    return len({record.test.lane for record in side.records})


def _ambiguous_ids(side: Side) -> set[str]:
    distinct_tests = {(record.test.id, record.test.plain_name) for record in side.records}
    counts = Counter(test_id for test_id, _ in distinct_tests)
    return {test_id for test_id, count in counts.items() if count > 1}


def _actual_runs(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.outcome.code not in NOT_RUN]


def _compare_test(name: str, first: Side, second: Side) -> Comparison:
    """From here on, a side holds the runs of only one test."""
    verdicts = _verdict(first), _verdict(second)
    if absent := [side.name for side in (first, second) if not side.records]:
        return Comparison(name, "not_compared", f"it did not run on {' or '.join(absent)}", verdicts)
    agreement, reason = _agreement(first, second)
    transcripts = _differing_transcripts(first, second) if agreement == "different" else None
    return Comparison(name, agreement, reason, verdicts, transcripts, step_times(first.records, second.records))


def _verdict(side: Side) -> str:
    """Returns the codes of all the runs, as in "FAIL and PASS". A pass after a retry or an update counts as PASS."""
    codes = [record.outcome.code for record in side.records]
    names = {PASS.name if code in (FLAKYPASS, FIXED) else code.name for code in codes}
    return " and ".join(sorted(names))


def _agreement(first: Side, second: Side) -> tuple[Agreement, str]:
    """Returns the agreement, and the reason for it."""
    verdict = _verdict(first)
    if verdict != _verdict(second):
        return "different", f"{verdict} on {first.name}, {_verdict(second)} on {second.name}"
    if any(record.outcome.code in _DID_NOT_FINISH for record in first.records):
        return "not_compared", f"it is {verdict} on both"
    varying = [side.name for side in (first, second) if len(_digests(side)) > 1]
    if len(varying) == 2:
        return "not_compared", "its output changes from run to run on both"
    if varying:
        return "different", f"its output changes from run to run on {varying[0]}"
    if _digests(first) != _digests(second):
        return "different", "the output differs"
    if _digests(first) == {""}:
        return "not_compared", "no text of it was seen"
    if first.records[0].outcome.code.is_failure:
        return "identical", f"it is {verdict} on both"
    return "identical", ""


def _digests(side: Side) -> set[str]:
    return {record.outcome.digest for record in side.records}


def _differing_transcripts(first: Side, second: Side) -> tuple[str, str] | None:
    """Returns a transcript from each side, from the first two runs that differ. Returns None if one was not kept."""
    for first_run, second_run in product(first.records, second.records):
        old, new = first_run.outcome, second_run.outcome
        if old.digest == new.digest:
            continue
        if any(outcome.digest and not outcome.transcript for outcome in (old, new)):
            return None
        return old.transcript or "", new.transcript or ""
    return None
