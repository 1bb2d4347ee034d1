"""Groups the failures of a run by their causes. Every report of the causes starts from `group_by_cause`."""

from collections import Counter
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from pylit.causes import cause_of
from pylit.model.cause import Cause, Status
from pylit.model.events import Record

_STATUSES: tuple[Status, ...] = ("new", "flaky", "known", "unknown")  # the most pressing first


class CauseGroup(NamedTuple):
    cause: Cause
    failures: list[Record]  # one for each test on each lane; the most telling comes first

    @property
    def summary(self) -> str:
        """If every failure has the same words, as in "unknown target 'gfx940'", they say more than the summary."""
        headlines = {cause_of(test, outcome).headline for test, outcome, _ in self.failures}
        return self.cause.headline if len(headlines) == 1 else self.cause.summary

    @property
    def example(self) -> Record:
        """The failure to show in full."""
        return self.failures[0]

    @property
    def blocks(self) -> bool:
        return any(record.blocks for record in self.failures)

    @property
    def lanes(self) -> list[str]:
        return sorted({record.test.lane for record in self.failures})

    @property
    def news(self) -> str:
        """Returns "new" if every failure is, "3 new, 1 known" for a mix, and "" if no test has a past."""
        counts = Counter(record.outcome.novelty.status for record in self.failures)
        if counts.keys() == {"unknown"}:
            return ""
        if len(counts) == 1:
            return next(iter(counts))
        return ", ".join(f"{counts[status]} {status}" for status in _STATUSES if counts[status])


def group_by_cause(records: Iterable[Record]) -> list[CauseGroup]:
    """Returns the causes of the failures among the records, the largest first.

    Under --repeat, a test that fails many times with one cause counts once.
    """
    failures = sorted((record for record in records if record.outcome.code.is_failure), key=_rank)
    causes: dict[str, Cause] = {}
    members: dict[str, dict[tuple[str, str], Record]] = {}
    for record in failures:
        cause = cause_of(record.test, record.outcome)
        causes.setdefault(cause.id, cause)
        members.setdefault(cause.id, {}).setdefault((record.test.plain_name, record.test.lane), record)
    groups = [CauseGroup(cause, list(members[cause.id].values())) for cause in causes.values()]
    return sorted(
        groups, key=lambda group: (-len(group.failures), not group.blocks, group.example.test.name, group.cause.id)
    )


def in_turn(groups: Iterable[CauseGroup]) -> list[tuple[CauseGroup, Record]]:
    """Returns the failures for a report that has room for only some: one of each cause, then a second of each, ..."""
    rounds = zip_longest(*([(group, record) for record in group.failures] for group in groups))
    return [failure for one_of_each in rounds for failure in one_of_each if failure]


def _rank(record: Record) -> tuple[object, ...]:
    test, outcome, _ = record
    is_unexplained = outcome.explanation == ""  # the last run keeps the explanation of only one
    check = outcome.failed_check
    lacks_hint = not (check and check.hints)
    return (
        is_unexplained,
        not record.blocks,
        _STATUSES.index(outcome.novelty.status),
        lacks_hint,
        test.plain_name,
        test.lane,
    )
