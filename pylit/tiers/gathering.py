"""Gathers the evidence for `pylit promote`, and runs tests to get what is missing.

Results come from three places: the history, the `--evidence` files that other machines made, and runs made here and
now. `promotion.py` calls `EvidenceGatherer.gather`, and gets a `LaneReport` for each test on each lane of its
destination. `evidence.py` has the rules for which results count.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from pylit.history import past_results
from pylit.history.past_results import PastResult, PastResults
from pylit.history.recorder import add_run, day_of
from pylit.model.errors import PylitError
from pylit.model.events import Event, Record, RunEnded, TestEnded
from pylit.model.options import Pace
from pylit.model.outcome import EXCLUDED
from pylit.model.project import Lane, Project
from pylit.model.protocols import Notes
from pylit.model.setup import Setup
from pylit.model.test import Test
from pylit.report import result_file
from pylit.suite import lanes
from pylit.system.terminal import printable
from pylit.tiers import policy
from pylit.tiers.evidence import (
    Criteria,
    LaneEvidence,
    LaneStatus,
    counts_as_failure,
    evidence_on_lane,
    why_latest_is_ignored,
)
from pylit.tiers.inventory import Inventory, TieredTest
from pylit.tiers.moves import Move
from pylit.tiers.present_setups import present_setups
from pylit.tiers.promotion_progress import RunProgress

# A test's content hash may change once: the first build of a directory may leave a file that `make clean` spares.
# The pass before that change does not count, so the test may need one more run.
_ALLOWED_CONTENT_CHANGES = 1
_TICK = 1e-6  # seconds between two times that have been set back


class InterruptedRunError(Exception):
    """A signal, such as Ctrl-C's, ended a run of tests."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


class LaneReport(NamedTuple):
    """The evidence for one test on one lane, and the facts that explain why there is no more."""

    evidence: LaneEvidence
    why_not_run: str = ""  # set if the lane cannot run here, or if the test is skipped or not found on it
    is_skipped: bool = False  # a `[[skip]]` covers the test
    new_failure: Record | None = None  # from a run that this command made
    content_keeps_changing: bool = False  # running the test changes its content hash, so its passes never add up
    latest_ignored_because: str | None = None  # about the latest result from before this command


class _LaneProbe(NamedTuple):
    """What came of running a lane's `version`. It has nothing to do with the `probes` of pylit.toml."""

    toolchain: str | None  # None if the lane cannot run here, and no `--evidence` file tells its toolchain
    why_not_runnable: str = ""


class Running(NamedTuple):
    """How `pylit promote` runs tests."""

    allowed: bool = True  # False under --no-run and --force
    workers: int | None = None  # None is one for each core
    verbose: bool = False


class EvidenceGatherer:
    """Holds the results that one `pylit promote` knows of."""

    def __init__(
        self, inventory: Inventory, evidence_runs: Sequence[RunEnded], today: date, notes: Notes, running: Running
    ) -> None:
        self._inventory = inventory
        self._harness = inventory.harness
        self._project = inventory.project
        self._notes = notes
        self._running = running
        self._oldest_day = policy.oldest_evidence_day(today, self._project.timebox)
        self._evidence_runs = [run for run in evidence_runs if run.info.executed]

        self._probes: dict[str, _LaneProbe] = {}  # by lane
        self._earlier_results: PastResults = {}  # from the history and the `--evidence` files
        self._new_results: PastResults = {}  # from this command's runs
        self._last_round: dict[tuple[str, str], list[Record]] = {}  # by file and lane, with a record for each case
        self._content_hashes: dict[str, list[str]] = {}  # by file: at the start, and after each round
        self._setups: dict[tuple[str, str], dict[str, Setup]] = {}  # by file and lane, from before any test ran

    def gather(self, moves: Sequence[Move]) -> dict[str, list[LaneReport]]:
        """Returns, by the test's file, a report on each lane of its destination.

        The tests run in rounds. Each goes on running on a lane until it has enough passes there, or fails.
        """
        test_ids = (move.test.id for move in moves)
        self._earlier_results = past_results.stored(self._project.state_dir, test_ids, self._notes)
        for run in self._evidence_runs:
            _add_results(self._earlier_results, run)
        self._content_hashes = {move.test.file: [self._content_hash(move.test)] for move in moves}

        wanted = [(move.test, lane) for move in moves for lane in self._project.lanes_of(move.destination)]
        for test, lane in wanted:
            runs_here = not self._probe(lane).why_not_runnable
            self._setups[test.file, lane.name] = present_setups(self._inventory, test, lane, runs_here)
        if self._running.allowed:
            for _ in range(self._project.timebox.passes + _ALLOWED_CONTENT_CHANGES):
                pending = [(test, lane) for test, lane in wanted if self._needs_run(test, lane)]
                if not pending:
                    break
                self._run_round(pending)

        reports: dict[str, list[LaneReport]] = {move.test.file: [] for move in moves}
        for test, lane in wanted:
            reports[test.file].append(self._report(test, lane))
        return reports

    # Running.

    def runnable_lanes(self, move: Move) -> list[Lane]:
        """Returns the lanes of a move's destination on which this command may and can run tests."""
        if not self._running.allowed:
            return []
        return [lane for lane in self._project.lanes_of(move.destination) if not self._probe(lane).why_not_runnable]

    def run(self, files_and_lanes: list[tuple[str, Lane]], purpose: str) -> Sequence[Record]:
        """Runs each test file once on its lane, all in one run. Raises `InterruptedRunError` if a signal ends it.

        `purpose` ends the line that announces the run, as in "Running 3 tests for evidence".
        """
        tests: list[Test] = []
        for lane in self._project.lanes:
            files = [file for file, its_lane in files_and_lanes if its_lane.name == lane.name]
            if files:
                tests += self._harness.find(files, [lane.name])
        if not tests:
            return ()
        progress = RunProgress(purpose, every_result=self._running.verbose)
        events: list[Event] = []
        run = self._harness.run(tests, pace=Pace(workers=self._running.workers), consumers=[progress, events.append])
        if run.signal:
            raise InterruptedRunError(run.signal)
        run = run._replace(records=_with_whole_tests(run, events))
        _add_results(self._new_results, run)
        return run.records

    def _needs_run(self, test: TieredTest, lane: Lane) -> bool:
        report = self._report(test, lane)
        if report.why_not_run or report.new_failure:
            return False
        if report.evidence.status == LaneStatus.UNSUPPORTED:
            # The lane may have gained the missing feature since that result, so one new run has to confirm it.
            return (test.file, lane.name) not in self._last_round
        return report.evidence.status != LaneStatus.PASSED

    def _run_round(self, pending: list[tuple[TieredTest, Lane]]) -> None:
        for test, lane in pending:
            self._last_round[test.file, lane.name] = []  # it stays empty if the test is not found on that lane
        for record in self.run([(test.file, lane) for test, lane in pending], "for evidence"):
            self._last_round.setdefault((record.test.file, record.test.lane), []).append(record)

        tests = {test.file: test for test, _ in pending}
        for file, test in tests.items():
            self._content_hashes[file].append(self._content_hash(test))

    def _content_hash(self, test: TieredTest) -> str:
        return self._inventory.content_hash(test) or test.format.content_when_clean(test.first_case)

    # What is known so far.

    def _report(self, test: TieredTest, lane: Lane) -> LaneReport:
        lane_name = printable(lane.name)
        last_round = self._last_round.get((test.file, lane.name))
        skipped = []
        for record in last_round or ():
            if record.outcome.code == EXCLUDED:
                skipped.append(record)
            elif counts_as_failure(record.outcome.code.name):
                return _report_of_new_failure(record, lane)

        probe = self._probe(lane)
        if skipped:
            why_not_run = f"the test is {skipped[0].outcome.message}"
        elif last_round == []:
            why_not_run = "the test is not found under this lane"
        else:
            why_not_run = probe.why_not_runnable

        hashes = self._content_hashes[test.file]
        content_changes = len(set(hashes)) - 1
        setups = self._setups[test.file, lane.name]
        criteria = Criteria(hashes[-1], test.case_names, self._project.timebox.passes, self._oldest_day, setups)
        earlier = self._earlier_results.get(printable(test.id), [])
        new = self._new_results.get(printable(test.id), [])
        return LaneReport(
            evidence=self._evidence(lane, criteria, earlier, new),
            why_not_run=why_not_run,
            is_skipped=bool(skipped),
            content_keeps_changing=content_changes > _ALLOWED_CONTENT_CHANGES,
            latest_ignored_because=why_latest_is_ignored(earlier, criteria, lane_name, probe.toolchain),
        )

    def _evidence(
        self, lane: Lane, criteria: Criteria, earlier: list[PastResult], new: list[PastResult]
    ) -> LaneEvidence:
        """Returns the evidence on a lane from the earlier results and this command's.

        If a lane has no `version`, nothing shows that its tools are the same as before. So where it can run here, its
        earlier passes do not count. An earlier failure is still noted, since it forbids waiving the lane.
        """
        lane_name = printable(lane.name)
        probe = self._probe(lane)
        # This command's runs have the present setup, even if the test itself writes to one of the files in it.
        new = [result._replace(setup=criteria.setups.get(result.case, ())) for result in new]
        results = earlier + new if lane.version or probe.why_not_runnable else new
        evidence = evidence_on_lane(results, criteria, lane_name, probe.toolchain)
        if not lane.version and evidence.status == LaneStatus.TOO_FEW_PASSES and not evidence.last_failure:
            earlier_evidence = evidence_on_lane(earlier, criteria, lane_name, toolchain=None)
            return evidence._replace(last_failure=earlier_evidence.last_failure)
        return evidence

    def _probe(self, lane: Lane) -> _LaneProbe:
        if lane.name not in self._probes:
            lanes.warn_of_replaced_defaults(lane, self._notes)
            try:
                lanes.require_as_committed(self._project, lane)
                probe = _LaneProbe(printable(self._harness.toolchain(self._project, lane)))
            except PylitError as error:
                probe = _LaneProbe(self._toolchain_in_evidence_files(lane), why_not_runnable=error.cause)
            self._probes[lane.name] = probe
        return self._probes[lane.name]

    def _toolchain_in_evidence_files(self, lane: Lane) -> str | None:
        """Returns the lane's toolchain in the newest `--evidence` file that has the lane and is not too old."""
        with_lane = [run.info for run in self._evidence_runs if lane.name in run.info.toolchains]
        recent = [info for info in with_lane if day_of(info) >= self._oldest_day]
        if not recent:
            return None
        newest = max(recent, key=lambda info: info.start)
        return printable(newest.toolchains[lane.name])


def _with_whole_tests(run: RunEnded, events: Sequence[Event]) -> tuple[Record, ...]:
    """Returns a run's records as the history keeps them: each GoogleTest shard stands for the cases that it ran."""
    ended = [event.record for event in events if isinstance(event, TestEnded)]
    shards = [record for record in ended if any(attempt.parts for attempt in record.outcome.attempts)]
    others = [record for record in run.records if not record.test.whole or record.outcome.code == EXCLUDED]
    return (*shards, *others)


def _add_results(results: PastResults, run: RunEnded) -> None:
    for test_id, of_test in past_results.of_run(run).items():
        results.setdefault(test_id, []).extend(of_test)


def _report_of_new_failure(record: Record, lane: Lane) -> LaneReport:
    """Returns the report on a lane where the test has just failed, which outweighs any other result."""
    failure = PastResult(
        start=0,
        run="",
        repeat=0,
        case=record.test.case,
        lane=lane.name,
        code=record.outcome.code.name,
        content="",
        toolchain="",
        day="",  # so that the message gives no date
    )
    evidence = LaneEvidence(printable(lane.name), LaneStatus.FAILED, last_failure=failure)
    return LaneReport(evidence, new_failure=record)


# The files that `--evidence` names.


def read_evidence_files(paths: Sequence[str]) -> dict[str, RunEnded]:
    """Reads result files. Times in the future, from a clock that is ahead, are set back to just before now.

    Otherwise a pass would seem newer than a failure that comes after it. The times keep their order, across all the
    files: at noon, 12:10 in one file and 12:20 in another become two ticks and one tick before noon.
    """
    runs = {path: result_file.read(path) for path in paths}
    starts = {run.info.start for run in runs.values()}
    starts.update(record.outcome.start for run in runs.values() for record in run.records)
    now = time.time()
    latest_first = sorted((start for start in starts if start > now), reverse=True)
    set_back = {start: now - ticks * _TICK for ticks, start in enumerate(latest_first, 1)}
    return {path: _with_starts(run, set_back) for path, run in runs.items()}


def _with_starts(run: RunEnded, new_starts: dict[float, float]) -> RunEnded:
    records = []
    for record in run.records:
        start = new_starts.get(record.outcome.start, record.outcome.start)
        records.append(record._replace(outcome=record.outcome._replace(start=start)))
    info = run.info._replace(start=new_starts.get(run.info.start, run.info.start))
    return run._replace(info=info, records=tuple(records))


def accept_evidence_file(path: str, run: RunEnded, project: Project, today: date, notes: Notes, keep: bool) -> None:
    """Warns if a file's results cannot count. With `keep`, it adds them to the history for later commands."""
    if not run.info.executed:
        notes.warning(f"{path} is from a run with --no-execute, and proves nothing")
    elif day_of(run.info) < policy.oldest_evidence_day(today, project.timebox):
        notes.warning(
            f"{path} is from {day_of(run.info)}, and passes count for only {project.timebox.evidence_age} days"
        )
    if keep:
        add_run(project.state_dir, run, notes)
