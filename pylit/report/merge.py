"""Joining the runs of a CI matrix into one, and finding the parts that never reported."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import EXCLUDED


def merged(runs: Sequence[RunEnded], required_lanes: Collection[str]) -> RunEnded:
    """One run, which is cut short if a shard or a lane is missing. A run that is given twice counts once."""
    runs = list({run.info.id: run for run in runs}.values())
    toolchains: dict[str, set[str]] = {}
    for run in runs:
        for lane, toolchain in run.info.toolchains.items():
            toolchains.setdefault(lane, set()).add(toolchain)
    mixed = sorted(lane for lane, seen in toolchains.items() if len(seen) > 1)
    info = RunInfo(
        id=hashlib.sha256(" ".join(sorted(run.info.id for run in runs)).encode()).hexdigest()[:32],
        start=min(run.info.start for run in runs),
        day=min((run.info.day for run in runs if run.info.day), default=""),
        toolchains={lane: " | ".join(sorted(seen)) for lane, seen in toolchains.items()},
        project_lanes=tuple(dict.fromkeys(lane for run in runs for lane in run.info.project_lanes)),
        executed=all(run.info.executed for run in runs),
    )
    gaps = [gap for lane in sorted({*toolchains, *required_lanes}) for gap in _gaps(lane, runs)]
    reasons = [*gaps, *dict.fromkeys(run.cut_short for run in runs if run.cut_short)]
    return RunEnded(
        info,
        tuple(_records(runs, len(toolchains) > 1, mixed)),
        elapsed=sum(run.elapsed for run in runs),
        cut_short="; ".join(reasons),
        notices=tuple(f"Lane {lane} ran with more than one toolchain: its results are no evidence." for lane in mixed),
    )


def _records(runs: Sequence[RunEnded], show_lane: bool, mixed: Collection[str]) -> Iterator[Record]:
    """Every result. A test that was left out appears once, and only if no other run has it."""
    records = [record for run in runs for record in run.records]
    seen = {(test.plain_name, test.lane) for test, outcome, _ in records if outcome.code != EXCLUDED}
    for test, outcome, repeat in records:
        if outcome.code == EXCLUDED:
            if (test.plain_name, test.lane) in seen:
                continue
            seen.add((test.plain_name, test.lane))
        evidence = outcome._replace(content="") if test.lane in mixed else outcome
        yield Record(test._replace(show_lane=show_lane), evidence, repeat)


def _gaps(lane: str, runs: Sequence[RunEnded]) -> Iterator[str]:
    """Shards of another suite, or under another filter, do not stand in for those that are missing."""
    reported: dict[tuple[int, str], set[int]] = {}
    for info in (run.info for run in runs if lane in run.info.toolchains and run.info.executed):
        index, count = info.shard or (1, 1)
        reported.setdefault((count, info.shard_pool), set()).add(index)
    if not reported:
        yield f"lane {lane} never reported a test that ran"
    for (count, _), present in sorted(reported.items()):
        missing = (index for index in range(1, count + 1) if index not in present)
        rivals = sum(other == count for other, _ in reported) > 1
        why = " (the files hold shards of different sets of tests)" if rivals else ""
        yield from (f"shard {index} of {count} never reported on lane {lane}{why}" for index in islice(missing, 20))
