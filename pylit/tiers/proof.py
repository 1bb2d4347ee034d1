"""Gathering the evidence for promotions: from the history, from result files, and by running what is missing."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from pylit.history import past_results
from pylit.history.past_results import PastResult
from pylit.history.recorder import day_of
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import EXCLUDED, PASS
from pylit.model.project import Lane
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.system.terminal import printable
from pylit.tiers import policy
from pylit.tiers.evidence import Demand, Discount, Evidence, Standing, discount, is_setback, weigh
from pylit.tiers.moves import Move
from pylit.tiers.roster import Member, Roster


class InterruptedRunError(Exception):
    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


class Finding(NamedTuple):
    """The evidence on one lane, and why there is no more."""

    evidence: Evidence
    obstacle: str = ""  # why the lane cannot run here, or the skip that covers the test
    skipped: bool = False
    failure: Record | None = None  # from a run of just now
    restless: bool = False  # the test's content changed each time that it ran
    discount: Discount | None = None  # why the lane's latest earlier result does not count


class Prover:
    def __init__(self, roster: Roster, files: Sequence[RunEnded], today: date, notes: Notes, may_run: bool) -> None:
        self._harness = roster.harness
        self._roster = roster
        self._project = roster.project
        self._notes = notes
        self._may_run = may_run
        self._oldest = policy.oldest_day(today, self._project.timebox)
        self._files = [run for run in files if run.info.executed]
        self._probed: dict[str, tuple[str | None, str]] = {}
        self._past: past_results.PastResults = {}
        self._fresh: past_results.PastResults = {}
        self._latest: dict[tuple[str, str], list[Record]] = {}  # by file and lane
        self._contents: dict[str, list[str]] = {}  # each that a test has had since the command began

    def gather(self, moves: Sequence[Move]) -> dict[str, list[Finding]]:
        """For each test's file, a finding on each lane of its destination. A lane runs until it passes or fails."""
        self._past = past_results.stored(self._project.state_dir, (move.member.id for move in moves), self._notes)
        for run in self._files:
            for name, found in past_results.of_run(run).items():
                self._past.setdefault(name, []).extend(found)
        self._contents = {move.member.file: [self._content(move.member)] for move in moves}
        pairs = [(move.member, lane) for move in moves for lane in self._project.lanes_of(move.to)]
        # The one round over is for a directory whose first build leaves a file that `make clean` spares.
        for _ in range(self._project.timebox.passes + 1 if self._may_run else 0):
            pending = [(member, lane) for member, lane in pairs if self._needs_run(member, lane)]
            if not pending:
                break
            self._run_round(pending)
        findings: dict[str, list[Finding]] = {move.member.file: [] for move in moves}
        for member, lane in pairs:
            findings[member.file].append(self._finding(member, lane))
        return findings

    def trial(self, moves: Sequence[Move], findings: dict[str, list[Finding]]) -> dict[str, list[Record]]:
        """Runs tests that have moved, where they are now. Gives the records that count against each one that fails."""
        targets = {move.target(self._project): move for move in moves}
        records = self._run([(file, lane) for file, move in targets.items() for lane in self.runnable_lanes(move)])
        failed = {}
        for file, move in targets.items():
            ran = [record for record in records if record.test.file == file and record.outcome.code != EXCLUDED]
            passed = {record.test.lane for record in ran if record.outcome.code == PASS}
            before = {f.evidence.lane for f in findings[move.member.file] if f.evidence.standing == Standing.PASSED}
            against = [r for r in ran if is_setback(r.outcome.code.name) or r.test.lane in before - passed]
            if against or not passed:
                failed[move.member.file] = against or ran
        return failed

    def runnable_lanes(self, move: Move) -> list[Lane]:
        return [lane for lane in self._project.lanes_of(move.to) if self._may_run and not self._probe(lane)[1]]

    def _needs_run(self, member: Member, lane: Lane) -> bool:
        finding = self._finding(member, lane)
        if finding.obstacle or finding.failure:
            return False
        if finding.evidence.standing == Standing.UNSUPPORTED:  # excusing a lane takes more than an old result
            return (member.file, lane.name) not in self._latest
        return finding.evidence.standing != Standing.PASSED

    def _finding(self, member: Member, lane: Lane) -> Finding:
        toolchain, obstacle = self._probe(lane)
        name, contents = printable(member.id), self._contents[member.file]
        known = self._fresh.get(name, [])
        if lane.version or obstacle:
            known = self._past.get(name, []) + known
        demand = Demand(contents[-1], member.cases, self._project.timebox.passes, self._oldest)
        evidence = weigh(known, demand, printable(lane.name), toolchain)
        if not lane.version and evidence.standing == Standing.SHORT and not evidence.setback:
            old = weigh(self._past.get(name, []), demand, evidence.lane, None)
            evidence = evidence._replace(setback=old.setback)  # old passes count for nothing, but a failure does
        latest = self._latest.get((member.file, lane.name))
        ran = [record for record in latest or () if record.outcome.code != EXCLUDED]
        if failure := next((record for record in ran if is_setback(record.outcome.code.name)), None):
            setback = PastResult(0, "", 0, failure.test.case, lane.name, failure.outcome.code.name, "", "", "")
            return Finding(Evidence(evidence.lane, Standing.FAILED, 0, setback), failure=failure)
        skipped = [record.outcome.message for record in latest or () if record.outcome.code == EXCLUDED]
        if skipped or latest == []:
            obstacle = f"the test is {skipped[0]}" if skipped else "the test is not found under this lane"
        why = discount(self._past.get(name, []), demand, evidence.lane, toolchain)
        return Finding(evidence, obstacle, bool(skipped), restless=len(set(contents)) > 2, discount=why)

    def _run_round(self, pending: list[tuple[Member, Lane]]) -> None:
        for member, lane in pending:
            self._latest[member.file, lane.name] = []
        for record in self._run([(member.file, lane) for member, lane in pending]):
            self._latest.setdefault((record.test.file, record.test.lane), []).append(record)
        for member in {member.file: member for member, _ in pending}.values():
            self._contents[member.file].append(self._content(member))

    def _run(self, pairs: list[tuple[str, Lane]]) -> Sequence[Record]:
        tests: list[Test] = []
        for lane in self._project.lanes:
            if files := [file for file, wanted in pairs if wanted.name == lane.name]:
                tests += self._harness.find(files, [lane.name] if lane.declared else [])
        if not tests:
            return ()
        run = self._harness.run(tests)
        if run.signal:
            raise InterruptedRunError(run.signal)
        for name, found in past_results.of_run(run).items():
            self._fresh.setdefault(name, []).extend(found)
        return run.records

    def _probe(self, lane: Lane) -> tuple[str | None, str]:
        """The lane's present toolchain, if it is known, and why the lane cannot run here, if it cannot."""
        if lane.name not in self._probed:
            try:
                self._probed[lane.name] = printable(self._harness.toolchain(self._project, lane)), ""
            except PylitError as error:
                runs = [run.info for run in self._files if lane.name in run.info.toolchains]
                newest = max(
                    (info for info in runs if day_of(info) >= self._oldest), key=lambda i: i.start, default=None
                )
                self._probed[lane.name] = newest and printable(newest.toolchains[lane.name]), error.cause
        return self._probed[lane.name]

    def _content(self, member: Member) -> str:
        return self._roster.content(member) or member.format.content_when_clean(member.test)
