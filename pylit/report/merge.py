"""Joins the runs of a CI matrix into one run, and finds the shards and lanes that never reported.

`cli/merge.py` reads the runs from result files, and passes the joined run to the usual reports.
"""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pylit.causes import cause_of
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import EXCLUDED, PASS, SKIPPED, XPASS, Outcome

_ID_LENGTH = 32
_MOST_SHARDS_NAMED = 20


class _Sharding(NamedTuple):
    """One way to cut one set of tests into shards. A run that was not sharded is shard 1 of 1."""

    shards: int
    pool: str  # `RunInfo.shard_pool`, which identifies the set of tests


def merged(runs: Sequence[RunEnded], required_lanes: Collection[str]) -> RunEnded:
    """Returns the joined run. It counts as cut short if a shard or a lane is missing.

    A run that is given twice counts once.
    """
    runs = list({run.info.id: run for run in runs}.values())
    infos = [run.info for run in runs]
    toolchains: dict[str, set[str]] = {}
    for info in infos:
        for lane, toolchain in info.toolchains.items():
            toolchains.setdefault(lane, set()).add(toolchain)
    mixed_lanes = sorted(lane for lane, seen in toolchains.items() if len(seen) > 1)

    missing = [part for lane in sorted({*toolchains, *required_lanes}) for part in _missing_parts(lane, infos)]
    stopped_early = dict.fromkeys(run.cut_short for run in runs if run.cut_short)
    notices = [f"Lane {lane} ran with more than one toolchain: its results are no evidence." for lane in mixed_lanes]
    records = tuple(_merged_records(runs, mixed_lanes, show_lane=len(toolchains) > 1))
    if not all(info.executed for info in infos) and any(record.outcome.code == SKIPPED for record in records):
        notices.append("A file is from a run under --no-execute: its passes count as skipped.")
    return RunEnded(
        info=_merged_info(infos, toolchains),
        records=records,
        elapsed=sum(run.elapsed for run in runs),
        cut_short="; ".join([*missing, *stopped_early]),
        notices=tuple(notices),
    )


def _merged_info(infos: Sequence[RunInfo], toolchains: dict[str, set[str]]) -> RunInfo:
    """The id comes from the ids of the parts, so merging the same files again gives the same run."""
    ids = " ".join(sorted(info.id for info in infos))
    commits = {info.commit for info in infos}
    return RunInfo(
        id=hashlib.sha256(ids.encode()).hexdigest()[:_ID_LENGTH],
        start=min(info.start for info in infos),
        day=min((info.day for info in infos if info.day), default=""),
        toolchains={lane: " | ".join(sorted(seen)) for lane, seen in toolchains.items()},
        project_lanes=tuple(dict.fromkeys(lane for info in infos for lane in info.project_lanes)),
        executed=any(info.executed for info in infos),  # `_unexecuted_records` leaves the others no pass
        commit=commits.pop() if len(commits) == 1 else "",
    )


def _merged_records(runs: Sequence[RunEnded], mixed_lanes: Collection[str], show_lane: bool) -> Iterator[Record]:
    """Yields every result. An EXCLUDED test appears once, and only if no other run has a result for it."""
    records = [record for run in runs if run.info.executed for record in run.records]
    records += _unexecuted_records(runs, executed=records)
    reported = {(test.plain_name, test.lane) for test, outcome, _ in records if outcome.code != EXCLUDED}
    for test, outcome, repeat in records:
        if outcome.code == EXCLUDED:
            key = (test.plain_name, test.lane)
            if key in reported:
                continue
            reported.add(key)
        if outcome.code.is_failure:
            outcome = outcome._replace(cause=cause_of(test, outcome))  # a file from before causes has none
        if test.lane in mixed_lanes:
            outcome = outcome._replace(content="")  # a result with no content hash never counts towards a promotion
        yield Record(test._replace(show_lane=show_lane), outcome, repeat)


def _unexecuted_records(runs: Sequence[RunEnded], executed: Sequence[Record]) -> list[Record]:
    """Returns the records of the runs under --no-execute, but for the tests that another run has a result for.

    Such a run calls a test passed without running it. Here that test is SKIPPED, so it blocks if its tier does.
    """
    have_result = {(test.plain_name, test.lane) for test, outcome, _ in executed if outcome.code != EXCLUDED}
    records = []
    for test, outcome, repeat in (record for run in runs if not run.info.executed for record in run.records):
        if outcome.code in (PASS, XPASS):
            outcome = Outcome(SKIPPED, message="It never ran: its result is from a run under --no-execute.")
        is_superseded = (test.plain_name, test.lane) in have_result and not outcome.code.is_failure
        if not is_superseded:
            records.append(Record(test, outcome._replace(content=""), repeat))  # with no hash, it is no evidence
    return records


def _missing_parts(lane: str, infos: Sequence[RunInfo]) -> Iterator[str]:
    """Yields a phrase for each shard that a lane lacks, or one for the whole lane.

    Each set of tests must be complete by itself: shard 2 of another suite, or under another filter, does not stand in
    for a missing shard 2.
    """
    reported: dict[_Sharding, set[int]] = {}
    for info in infos:
        if lane in info.toolchains and info.executed:
            index, shards = info.shard or (1, 1)
            reported.setdefault(_Sharding(shards, info.shard_pool), set()).add(index)
    if not reported:
        yield f"lane {lane} never reported a test that ran"
    pools_by_shard_count = Counter(sharding.shards for sharding in reported)
    for (shards, _), present in sorted(reported.items()):
        why = " (the files hold shards of different sets of tests)" if pools_by_shard_count[shards] > 1 else ""
        missing = (index for index in range(1, shards + 1) if index not in present)
        for index in islice(missing, _MOST_SHARDS_NAMED):
            yield f"shard {index} of {shards} never reported on lane {lane}{why}"
