"""Carries out `pylit promote`: it decides which tests may go up, and moves those.

The command gives `Promotion.judge` a `Candidate` for each test, and then calls `carry_out`. A candidate has to clear
four checks, of which the cheap ones come first:

    1. Its time box is due.
    2. Its files can move (`moves.py`).
    3. It has the evidence (`gathering.py` and `policy.decide`).
    4. Once moved, it is found as a test. It then passes a trial run there, on each lane that can run here.

What happened is left on each candidate, and `promotion_messages.py` puts it into words.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from pylit.model.events import Record
from pylit.model.outcome import EXCLUDED, PASS
from pylit.system.terminal import printable
from pylit.tiers import journal, policy
from pylit.tiers.evidence import counts_as_failure
from pylit.tiers.file_changes import ChangeSet
from pylit.tiers.gathering import EvidenceGatherer, LaneReport
from pylit.tiers.inventory import Inventory
from pylit.tiers.moves import CannotMoveError, Move, MoveBuilder, lost_after_move
from pylit.tiers.policy import Overrides, PromotionDecision
from pylit.tiers.references import RuleFiles, differing_rules
from pylit.tiers.timebox import Timebox


class Candidate:
    """One test that is to be promoted, and what became of it."""

    def __init__(self, move: Move, box: Timebox | None) -> None:
        self.move = move
        self.box = box  # the time box that it has now

        # `Promotion` fills these in.
        self.differing_rules: list[RuleFiles] = []
        self.reports: list[LaneReport] = []
        self.decision = PromotionDecision(granted=False)  # by its due date and its evidence
        self.move_error: CannotMoveError | None = None  # why it cannot move, whatever the decision
        self.passed_trial = False
        self.failed_trial: list[Record] = []  # the results at its destination that stopped it

    @property
    def qualifies(self) -> bool:
        return self.decision.granted and self.move_error is None


class _LastCheckFailedError(Exception):
    """Raised inside `journal.applying`, so that the moves are undone."""


class Promotion:
    """One `pylit promote`. With `all_or_none`, a candidate that does not qualify holds back all the others."""

    def __init__(
        self, inventory: Inventory, gatherer: EvidenceGatherer, overrides: Overrides, all_or_none: bool
    ) -> None:
        self._inventory = inventory
        self._project = inventory.project
        self._builder = MoveBuilder(inventory)
        self._gatherer = gatherer
        self._overrides = overrides
        self._all_or_none = all_or_none
        self.candidates: list[Candidate] = []

    def accepted(self) -> list[Candidate]:
        """Returns the candidates that are to move, as far as is known by now."""
        qualified = [candidate for candidate in self.candidates if candidate.qualifies]
        if self._all_or_none and len(qualified) < len(self.candidates):
            return []
        return qualified

    def _accepted_moves(self) -> list[Move]:
        return [candidate.move for candidate in self.accepted()]

    def judge(self, candidates: Sequence[Candidate], today: date) -> None:
        """Makes the first three checks. No test is run that could not move whatever its results were."""
        self.candidates = list(candidates)
        for candidate in candidates:
            move = candidate.move
            candidate.differing_rules = differing_rules(self._project, move.test, move.destination)
            too_early = policy.is_too_early(candidate.box, today, self._overrides)
            candidate.decision = PromotionDecision(granted=not too_early, too_early=too_early)

        self.changes()  # only to refuse those whose files cannot move

        remaining = self.accepted()
        reports = self._gatherer.gather([candidate.move for candidate in remaining])
        for candidate in remaining:
            move = candidate.move
            candidate.reports = reports[move.test.file]
            evidence = [report.evidence for report in candidate.reports]
            candidate.decision = policy.decide(candidate.box, evidence, today, self._overrides)
            if candidate.qualifies and self._rests_on_trial(candidate) and not self._gatherer.runnable_lanes(move):
                hint = "Promote it without --no-run, on a machine where one of its lanes can run. Or use --force."
                candidate.move_error = CannotMoveError(move, "it has to pass there, and was not run", hint)

    def changes(self) -> ChangeSet:
        """Returns the changes that move the accepted candidates. Any whose files cannot move is refused on the way."""
        while True:
            changes, refusals = self._builder.try_moves(self._accepted_moves())
            if not refusals:
                return changes
            self._refuse(refusals)

    def carry_out(self) -> ChangeSet:
        """Moves the accepted candidates, and returns the changes that it made.

        If some fail the last check, all the moves are undone and then made again without those.
        """
        while True:
            changes = self.changes()
            if not changes.operations:
                return changes
            try:
                with journal.applying(self._project, changes):
                    if refusals := list(lost_after_move(self._inventory, self._accepted_moves())):
                        self._refuse(refusals)
                        raise _LastCheckFailedError
                    self._run_trials()
                return changes
            except _LastCheckFailedError:
                continue

    def _refuse(self, refusals: Sequence[CannotMoveError]) -> None:
        by_file = {candidate.move.test.file: candidate for candidate in self.candidates}
        for refusal in refusals:
            candidate = by_file[refusal.move.test.file]
            candidate.move_error = candidate.move_error or refusal

    # The trial run at the destination.

    def _rests_on_trial(self, candidate: Candidate) -> bool:
        """Whether the two tiers have other rules, so that passes in the old one are not enough even under --no-run."""
        return bool(candidate.differing_rules) and not self._overrides.force

    def _run_trials(self) -> None:
        """Runs each moved test once on every lane that can run here, and raises if any is refused."""
        on_trial = {candidate.move.new_path(self._project): candidate for candidate in self.accepted()}
        files_and_lanes = []
        for file, candidate in on_trial.items():
            files_and_lanes += [(file, lane) for lane in self._gatherer.runnable_lanes(candidate.move)]

        records_by_file: dict[str, list[Record]] = {}
        for record in self._gatherer.run(files_and_lanes, "at the destination"):
            records_by_file.setdefault(record.test.file, []).append(record)
        for file, candidate in on_trial.items():
            self._judge_trial(candidate, records_by_file.get(file, []))
        if any(candidate.move_error for candidate in on_trial.values()):
            raise _LastCheckFailedError

    def _judge_trial(self, candidate: Candidate, records: list[Record]) -> None:
        """Refuses a test that fails at its destination, or in which a case that has passed before no longer does.

        The second rule catches a case that has become UNSUPPORTED there, or is skipped, or is no longer found.
        """
        lanes = {printable(lane.name) for lane in self._gatherer.runnable_lanes(candidate.move)}
        evidence = [report.evidence for report in candidate.reports if report.evidence.lane in lanes]
        passed_before = {(on_lane.lane, case) for on_lane in evidence for case in on_lane.passed_cases}
        passed_now = {_lane_and_case(record) for record in records if record.outcome.code == PASS}
        lost = passed_before - passed_now
        bad = [record for record in records if _is_failure(record) or _lane_and_case(record) in lost]
        lacks_a_pass = self._rests_on_trial(candidate) and not passed_now

        if not (bad or lost or lacks_a_pass):
            candidate.passed_trial = bool(passed_now)
            return
        candidate.failed_trial = bad or (records if lacks_a_pass else [])
        if candidate.differing_rules:
            hint = "The move is undone. Make the two tiers' rules the same, or make the test work under both."
        else:
            hint = "The move is undone. The test may be flaky, or need something that its earlier passes had."
        candidate.move_error = CannotMoveError(candidate.move, "it does not pass there", hint)


def _lane_and_case(record: Record) -> tuple[str, str]:
    return printable(record.test.lane), printable(record.test.name_in_file)


def _is_failure(record: Record) -> bool:
    return record.outcome.code != EXCLUDED and counts_as_failure(record.outcome.code.name)
