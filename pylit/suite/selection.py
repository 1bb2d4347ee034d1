"""Decides which of the tests that discovery found will run, and in what order. The scheduler gets them next.

A test that is left out is not forgotten: it gets an EXCLUDED record with the reason, so that the reports count it.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.model.options import Selection
from pylit.model.outcome import EXCLUDED, UNSUPPORTED, Outcome, Reason
from pylit.model.test import Test

# How many seconds a test's last run took and whether it failed, or None if the history has no run of it.
LastRun = tuple[float, bool] | None
LastRuns = Callable[[Sequence[Test]], Sequence[LastRun]]


class Chosen(NamedTuple):
    tests: list[Test]
    excluded: list[Record]
    matched: bool  # False if the filters left no test, which is usually a mistake; an empty shard is not


def choose(
    found: Sequence[Test], selection: Selection, order: str, last_runs: LastRuns, run_skipped: bool = False
) -> Chosen:
    excluded: list[Record] = []

    def keep(tests: Sequence[Test], wanted: Sequence[bool], reason: Reason) -> list[Test]:
        """Returns the tests that are wanted, and excludes the others for that reason."""
        outcome = Outcome(EXCLUDED, reason=reason)
        kept = []
        for test, is_wanted in zip(tests, wanted, strict=True):
            if is_wanted:
                kept.append(test)
            else:
                excluded.append(Record(test, outcome))
        return kept

    tests = with_expectations(found, selection)
    if selection.filter or selection.filter_out:
        from pylit.suite.parts import narrow

        passes_filters = _filters(selection)
        tests = keep(tests, [passes_filters(test) for test in tests], "filtered")
        # `keep` records the parts that it leaves out.
        tests, _ = narrow(tests, lambda parts: (keep(parts, list(map(passes_filters, parts)), "filtered"), []))
    matched = bool(tests)
    # Every machine must cut the shards alike, so this comes before anything that depends on the history or the date.
    if selection.shard:
        tests = keep(tests, _in_shard(tests, *selection.shard), "other shard")
    if selection.only_failed and tests:
        tests = keep(tests, [_failed(last_run) for last_run in last_runs(tests)], "passed last time")
        matched = bool(tests) or selection.shard is not None
    tests, skipped = without_skipped(tests, run_skipped)
    if selection.xfail or selection.xfail_not or selection.unsupported:
        from pylit.suite.parts import narrow

        tests, unsupported = narrow(tests, lambda parts: _parts_with_expectations(parts, selection))
        excluded += unsupported
    tests = _ordered(tests, order, last_runs)
    if selection.max_tests is not None:
        tests = keep(tests, [index < selection.max_tests for index in range(len(tests))], "over max tests")
    return Chosen(tests, excluded + skipped, matched)


def without_skipped(tests: Sequence[Test], run_skipped: bool = False) -> tuple[list[Test], list[Record]]:
    """Applies the `[[skip]]` entries. Returns the tests to run, and a record for each one that is left out."""
    if not run_skipped and not any(test.suite.project and test.suite.project.skips for test in tests):
        return list(tests), []
    from pylit.suite import skips
    from pylit.suite.parts import narrow

    kept, skipped = skips.apply(tests, run_skipped)
    kept, skipped_parts = narrow(kept, lambda parts: skips.apply(parts, run_skipped))
    return kept, skipped + skipped_parts


def with_expectations(tests: Sequence[Test], selection: Selection) -> list[Test]:
    """Applies --strict, --xfail, --unsupported and their -not forms. A -not form wins if both name a test."""
    xfail = set(selection.xfail)
    xfail_not = set(selection.xfail_not)
    unsupported = set(selection.unsupported)
    unsupported_not = set(selection.unsupported_not)
    if not (selection.strict or xfail or xfail_not or unsupported or unsupported_not):
        return list(tests)

    def with_flags(test: Test) -> Test:
        names = {test.path, test.path + test.case, test.plain_name, test.name, _name_of_file(test)}
        return test._replace(
            blocking=test.blocking or selection.strict,
            xfail=_override(names, turn_on=xfail, turn_off=xfail_not),
            unsupported=_override(names, turn_on=unsupported, turn_off=unsupported_not),
        )

    return [with_flags(test) for test in tests]


def _parts_with_expectations(parts: list[Test], selection: Selection) -> tuple[list[Test], list[Record]]:
    flagged = with_expectations(parts, selection)
    outcome = Outcome(UNSUPPORTED, reason="unsupported flag")
    unsupported = [Record(part, outcome) for part in flagged if part.unsupported]
    return [part for part in flagged if not part.unsupported], unsupported


def _override(names: set[str], turn_on: set[str], turn_off: set[str]) -> bool | None:
    """Returns None if neither flag has one of the test's names, which leaves the matter to the test."""
    if names & turn_off:
        return False
    return True if names & turn_on else None


def _name_of_file(test: Test) -> str:
    """Returns the test's name without its case and its lane."""
    return f"{test.suite.name} :: {test.path}"


def _filters(selection: Selection) -> Callable[[Test], bool]:
    """--filter takes a test if it names one of its parts, and a part if it names its test."""
    from pylit.suite.parts import parts_of

    is_wanted = _name_matcher("--filter", selection.filter or "")
    is_unwanted = _name_matcher("--filter-out", selection.filter_out or "^$")

    def passes(test: Test) -> bool:
        if is_unwanted(test):
            return False
        return is_wanted(test) or any(map(is_wanted, [test.whole] if test.whole else parts_of(test)))

    return passes


def _name_matcher(flag: str, pattern: str) -> Callable[[Test], bool]:
    try:
        search = re.compile(pattern, re.IGNORECASE).search
    except (re.error, OverflowError, RecursionError) as error:
        cause = f"{flag} '{pattern}' is not a regular expression: {error}"
        raise PylitError(cause, hint="Write .* for any text, and put \\ before a literal ( [ + * or ?.") from None

    def matches(test: Test) -> bool:
        # The name is also tried without its lane and its case, so that `\.c$` matches `a.c[gpu=x] @next`.
        if search(test.name) or search(test.plain_name):
            return True
        if not test.variant:
            return False
        # Someone who pastes `a.c[gpu=x]` means those brackets as text, and not as a set of letters.
        return pattern in test.name or search(_name_of_file(test)) is not None

    return matches


def _in_shard(tests: Sequence[Test], number: int, count: int) -> list[bool]:
    """Deals the sorted ids out to the shards in turn, like cards. All the lanes of a test go to the same shard."""
    keys = [(f"{test.suite.name} :: {test.id}", test.path) for test in tests]
    own_keys = set(sorted(set(keys))[number - 1 :: count])
    return [key in own_keys for key in keys]


def shard_pool(tests: Sequence[Test], excluded: Sequence[Record]) -> str:
    """Returns a digest of the ids that the shards were cut from. Shards add up to one run only if theirs are equal."""
    from hashlib import blake2b

    left_out = [record.test for record in excluded if record.outcome.reason != "filtered"]
    dealt = [*tests, *(test.whole or test for test in left_out)]
    without_lanes = {(test.suite.name, test.path, test.id) for test in dealt}
    ids = sorted(test_id for _, _, test_id in without_lanes)
    return blake2b(b"\0".join(map(os.fsencode, ids)), digest_size=8).hexdigest()


def _ordered(tests: list[Test], order: str, last_runs: LastRuns) -> list[Test]:
    """Sorts the tests as --order says, and then puts those that block before those that do not."""
    if order == "random":
        import random

        random.shuffle(tests)
    else:
        tests.sort(key=lambda test: test.plain_name)
    if order == "smart" and len(tests) > 1:
        tests = _failed_and_slow_first(tests, last_runs(tests))
    return sorted(tests, key=lambda test: not test.blocking)


def _failed_and_slow_first(tests: list[Test], last_runs: Sequence[LastRun]) -> list[Test]:
    """Last time's failures come first, for quick news. Slow tests come next, so that the run does not end on one."""
    ranks = []
    for last_run in last_runs:
        seconds, failed = last_run or (0.0, False)
        ranks.append((not failed, -seconds))
    indexes = sorted(range(len(tests)), key=lambda index: ranks[index])
    return [tests[index] for index in indexes]


def _failed(last_run: LastRun) -> bool:
    _, failed = last_run or (0.0, False)
    return failed
