"""Pairs the tests of two sides, and decides for each whether its verdict and its output are the same on both.

A test's output is its transcript: all that went into each FileCheck, and all that its RUN lines printed. An outcome has
a digest of that, and has the transcript itself only if the run was asked to keep it. A `Method` can narrow what counts
to a part of the transcript.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import Literal, NamedTuple

from pylit.authoring.compare.functions import Body, FunctionComparison, bodies_in, compare_functions, text_of
from pylit.authoring.compare.noise import Noise
from pylit.authoring.compare.timing import StepTimes, step_times
from pylit.model.events import Record
from pylit.model.outcome import FIXED, FLAKYPASS, NOT_RUN, PASS, TIMEOUT, UNRESOLVED, UNSUPPORTED, Outcome
from pylit.model.test import Test
from pylit.system.wording import counted

Agreement = Literal["identical", "different", "not_compared"]
AGREEMENTS: tuple[Agreement, ...] = ("identical", "different", "not_compared")

_DID_NOT_FINISH = (UNSUPPORTED, UNRESOLVED, TIMEOUT)


class Side(NamedTuple):
    """The results from one lane or one result file. Under --repeat, a test has several records."""

    name: str
    records: Sequence[Record]


class Method(NamedTuple):
    """What counts in a test's text."""

    noise_of: Callable[[Test], Noise]  # it depends on the test's project
    by_function: bool


class Comparison(NamedTuple):
    """How one test compares. Each pair has the first side's value, and then the second's."""

    id: str
    agreement: Agreement
    reason: str
    verdicts: tuple[str, str]  # "" for a side on which it did not run
    transcripts: tuple[str, str] | None = None  # only if they differ, and were kept
    times: Sequence[StepTimes] = ()
    functions: Sequence[FunctionComparison] = ()
    lacks_text: bool = False  # the outputs differ, but only their digests were kept


class _Output(NamedTuple):
    """What counts of one run's text. Only one of these is set."""

    digest: str = ""  # if the text was not kept
    text: str = ""
    bodies: tuple[Body, ...] = ()


class _Runs(NamedTuple):
    """The runs of one test on one side."""

    side: str
    verdict: str
    outputs: Sequence[_Output]  # without repeats


def compare(first: Side, second: Side, method: Method) -> list[Comparison]:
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
        comparisons.append(_compare_test(name, first_runs, second_runs, method))
    return comparisons


def _lane_count(side: Side) -> int:
    return len({record.test.lane for record in side.records})


def _ambiguous_ids(side: Side) -> set[str]:
    distinct_tests = {(record.test.id, record.test.plain_name) for record in side.records}
    counts = Counter(test_id for test_id, _ in distinct_tests)
    return {test_id for test_id, count in counts.items() if count > 1}


def _actual_runs(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record.outcome.code not in NOT_RUN]


def _compare_test(name: str, first: Side, second: Side, method: Method) -> Comparison:
    """From here on, a side holds the runs of only one test."""
    verdicts = _verdict(first), _verdict(second)
    if absent := [side.name for side in (first, second) if not side.records]:
        return Comparison(name, "not_compared", f"it did not run on {' or '.join(absent)}", verdicts)
    noise = method.noise_of(first.records[0].test)
    outcomes = [record.outcome for side in (first, second) for record in side.records]
    has_texts = all(outcome.transcript or not outcome.digest for outcome in outcomes)
    by_digest = {outcome.digest: outcome for outcome in outcomes}
    outputs = {
        digest: _output_of(outcome, noise, method.by_function) if has_texts else _Output(digest)
        for digest, outcome in by_digest.items()
    }
    old_runs, new_runs = (
        _Runs(side.name, _verdict(side), list(dict.fromkeys(outputs[each.outcome.digest] for each in side.records)))
        for side in (first, second)
    )
    # If repeats vary, the first two that differ are shown.
    pairs = list(product(old_runs.outputs, new_runs.outputs))
    old, new = next(((old, new) for old, new in pairs if old != new), pairs[0])
    functions = compare_functions(old.bodies, new.bodies, noise)

    judgement = _judge_runs(old_runs, new_runs, first.records)
    if judgement is None:
        judgement = _judge_functions(functions) if method.by_function else _judge_texts(old, new, outcomes)
    agreement, reason = judgement
    if agreement == "identical" and outcomes[0].code.is_failure:
        reason = "; ".join(filter(None, [reason, f"it is {verdicts[0]} on both"]))
    if agreement == "not_compared":
        functions = [function for function in functions if function.agreement == "one_side"]
    return Comparison(
        name,
        agreement,
        reason,
        verdicts,
        transcripts=(old.text, new.text) if agreement == "different" and old.text != new.text else None,
        times=step_times(first.records, second.records),
        functions=functions,
        lacks_text=old.digest != new.digest,
    )


def _output_of(outcome: Outcome, noise: Noise, by_function: bool) -> _Output:
    transcript = outcome.transcript or ""
    if by_function:
        return _Output(bodies=bodies_in(transcript, noise))
    return _Output(text=transcript if noise.is_empty else noise.removed_from(transcript))


def _verdict(side: Side) -> str:
    """Returns the codes of all the runs, as in "FAIL and PASS". A pass after a retry or an update counts as PASS."""
    codes = [record.outcome.code for record in side.records]
    names = {PASS.name if code in (FLAKYPASS, FIXED) else code.name for code in codes}
    return " and ".join(sorted(names))


def _judge_runs(first: _Runs, second: _Runs, first_records: Sequence[Record]) -> tuple[Agreement, str] | None:
    """Returns the agreement and the reason for it, or None if that is up to one output from each side."""
    if first.verdict != second.verdict:
        return "different", f"{first.verdict} on {first.side}, {second.verdict} on {second.side}"
    if any(record.outcome.code in _DID_NOT_FINISH for record in first_records):
        return "not_compared", f"it is {first.verdict} on both"
    varying = [runs.side for runs in (first, second) if len(runs.outputs) > 1]
    if len(varying) == 2:
        return "not_compared", "its output changes from run to run on both"
    if varying:
        return "different", f"its output changes from run to run on {varying[0]}"
    return None


def _judge_texts(old: _Output, new: _Output, outcomes: Sequence[Outcome]) -> tuple[Agreement, str]:
    if old != new:
        return "different", "the output differs"
    if old.text or old.digest:
        return "identical", ""
    had_text = any(outcome.digest for outcome in outcomes)
    return "not_compared", "all of its text is ignored" if had_text else "no text of it was seen"


def _judge_functions(functions: Sequence[FunctionComparison]) -> tuple[Agreement, str]:
    counts = Counter(function.agreement for function in functions)
    on_both = counted(counts["identical"] + counts["different"], "function")
    if counts["different"]:
        return "different", f"the code differs in {counts['different']} of {on_both}"
    if counts["identical"]:
        texts = (text_of(old) for function in functions for old, new in function.pairs if new)
        return ("identical", on_both) if any(texts) else ("not_compared", "all of its code is ignored")
    return "not_compared", "no function is on both sides" if functions else "no function was found in its text"
