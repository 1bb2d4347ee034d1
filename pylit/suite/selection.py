"""Which of the tests that were found run, and in what order."""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.model.errors import PylitError
from pylit.model.events import Record
from pylit.model.options import Selection
from pylit.model.outcome import EXCLUDED, Outcome, Reason
from pylit.model.test import Test
from pylit.suite import skips

# For each test, how long its last run took and whether that failed.
LastRuns = Callable[[Sequence[Test]], Sequence[tuple[float, bool] | None]]


class Chosen(NamedTuple):
    tests: list[Test]
    excluded: list[Record]
    matched: bool  # False if the filters left nothing


def choose(found: Sequence[Test], selection: Selection, order: str, last_runs: LastRuns) -> Chosen:
    excluded: list[Record] = []

    def keep(tests: Sequence[Test], wanted: Sequence[object], reason: Reason) -> list[Test]:
        outcome = Outcome(EXCLUDED, reason=reason)
        excluded.extend(Record(test, outcome) for test, stays in zip(tests, wanted, strict=True) if not stays)
        return [test for test, stays in zip(tests, wanted, strict=True) if stays]

    tests = _with_expectations(found, selection)
    if selection.filter or selection.filter_out:
        tests = keep(tests, _pass_filters(tests, selection), "filtered")
    matched = bool(tests)
    if selection.shard:  # before anything that depends on this machine's history or on the date
        tests = keep(tests, _in_shard(tests, *selection.shard), "other shard")
    if selection.only_failed and tests:
        tests = keep(tests, [last and last[1] for last in last_runs(tests)], "passed last time")
        matched = bool(tests) or selection.shard is not None
    tests, skipped = without_skipped(tests)
    tests = _ordered(tests, order, last_runs)
    if selection.max_tests is not None:
        tests = keep(tests, [n < selection.max_tests for n in range(len(tests))], "over max tests")
    return Chosen(tests, excluded + skipped, matched)


def without_skipped(tests: Sequence[Test]) -> tuple[list[Test], list[Record]]:
    kept, skipped = [], []
    for test, why in map(skips.apply, tests):
        if why is None:
            kept.append(test)
        else:
            skipped.append(Record(test, Outcome(EXCLUDED, message=why, reason="skip entry")))
    return kept, skipped


def _with_expectations(tests: Sequence[Test], selection: Selection) -> list[Test]:
    lists = [set(names) for names in (selection.xfail, selection.xfail_not, selection.unsupported)]
    xfail, xfail_not, unsupported, unsupported_not = *lists, set(selection.unsupported_not)
    if not (selection.strict or xfail or xfail_not or unsupported or unsupported_not):
        return list(tests)

    def expect(test: Test) -> Test:
        names = {test.path, test.path + test.case, test.plain_name, test.name, f"{test.suite.name} :: {test.path}"}
        return test._replace(
            blocking=test.blocking or selection.strict,
            xfail=False if names & xfail_not else bool(names & xfail) or None,
            unsupported=False if names & unsupported_not else bool(names & unsupported) or None,
        )

    return [expect(test) for test in tests]


def _pass_filters(tests: Sequence[Test], selection: Selection) -> list[bool]:
    def matcher(flag: str, pattern: str) -> Callable[[Test], bool]:
        try:
            search = re.compile(pattern, re.IGNORECASE).search
        except (re.error, OverflowError, RecursionError) as error:
            cause = f"{flag} '{pattern}' is not a regular expression: {error}"
            raise PylitError(cause, hint="Write .* for any text, and put \\ before a literal ( [ + * or ?.") from None
        # `a[gpu=x]` typed as it is printed is meant as text; `\.c$` is meant for the name without its lane or case.
        return lambda test: bool(
            search(test.name)
            or search(test.plain_name)
            or (test.variant and (pattern in test.name or search(f"{test.suite.name} :: {test.path}")))
        )

    wanted = matcher("--filter", selection.filter or "")
    unwanted = matcher("--filter-out", selection.filter_out or "^$")
    return [wanted(test) and not unwanted(test) for test in tests]


def _in_shard(tests: Sequence[Test], which: int, count: int) -> list[bool]:
    """Deals the sorted ids out in turn. All the lanes of a test go to one shard."""
    keys = [(f"{test.suite.name} :: {test.id}", test.path) for test in tests]
    mine = set(sorted(set(keys))[which - 1 :: count])
    return [key in mine for key in keys]


def shard_pool(tests: Sequence[Test], excluded: Sequence[Record]) -> str:
    """A digest of the ids that were dealt out. Shards make a whole only if theirs are the same."""
    from hashlib import blake2b

    dealt = [*tests, *(record.test for record in excluded if record.outcome.reason != "filtered")]
    ids = sorted(test.id for test in {(test.suite.name, test.path, test.id): test for test in dealt}.values())
    return blake2b(b"\0".join(map(os.fsencode, ids)), digest_size=8).hexdigest()


def _ordered(tests: list[Test], order: str, last_runs: LastRuns) -> list[Test]:
    """Blocking tests first. In smart order the failed come next, and then the slow, so that no run ends on one."""
    if order == "random":
        import random

        random.shuffle(tests)
    else:
        tests.sort(key=lambda test: test.plain_name)
    if order == "smart" and len(tests) > 1:
        ranks = [(not last[1], -last[0]) if last else (True, 0.0) for last in last_runs(tests)]
        tests = [tests[n] for n in sorted(range(len(tests)), key=ranks.__getitem__)]
    return sorted(tests, key=lambda test: not test.blocking)
