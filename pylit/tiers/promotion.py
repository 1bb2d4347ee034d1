"""Promoting tests: judging each, moving those that may go, and trying them where the rules differ."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from pylit.model.events import Record
from pylit.tiers import journal, policy
from pylit.tiers.moves import BlockedError, Move, Planner, check_arrival
from pylit.tiers.plan import Plan
from pylit.tiers.policy import Leave
from pylit.tiers.proof import Finding, Prover
from pylit.tiers.references import differing_rules
from pylit.tiers.roster import Roster
from pylit.tiers.timebox import Box


class Candidate:
    """One test that is to go up, and what became of it."""

    def __init__(self, move: Move, box: Box | None, rules: list[tuple[str, str]], decision: policy.Decision) -> None:
        self.move = move
        self.box = box  # the one that it has now
        self.rules = rules  # the files that differ between the two tiers
        self.decision = decision
        self.findings: list[Finding] = []
        self.blocked: BlockedError | None = None
        self.trial: list[Record] = []  # what it gave at its destination, if that was not a pass

    @property
    def qualifies(self) -> bool:
        return self.decision.granted and self.blocked is None


class _TrialFailedError(Exception):
    """Undoes a move."""


class Promotion:
    """`together` is all the tests or none; otherwise those that qualify go."""

    def __init__(self, roster: Roster, prover: Prover, leave: Leave, together: bool) -> None:
        self._roster = roster
        self._project = roster.project
        self._planner = Planner(roster)
        self._prover = prover
        self._leave = leave
        self._together = together
        self.candidates: list[Candidate] = []

    def judge(self, moves: Sequence[tuple[Move, Box | None]], today: date) -> None:
        """Nothing runs for a test that could not move whatever its results."""
        for move, box in moves:
            rules = differing_rules(self._project, move.member, move.to)
            by_date = policy.decide(box, (), today, self._leave._replace(force=True))
            self.candidates.append(Candidate(move, box, rules, by_date._replace(unproven=False)))
        self.plan()
        hopeful = self.going()
        findings = self._prover.gather([candidate.move for candidate in hopeful])
        for candidate in hopeful:
            candidate.findings = findings[candidate.move.member.file]
            evidence = [finding.evidence for finding in candidate.findings]
            candidate.decision = policy.decide(candidate.box, evidence, today, self._leave)
            if candidate.qualifies and self._needs_trial(candidate) and not self._prover.runnable_lanes(candidate.move):
                hint = "Promote it where one of its lanes can run, and without --no-run; or use --force."
                candidate.blocked = BlockedError(candidate.move, "it has to pass there, and was not run", hint)

    def going(self) -> list[Candidate]:
        qualified = [candidate for candidate in self.candidates if candidate.qualifies]
        return [] if self._together and len(qualified) < len(self.candidates) else qualified

    def plan(self) -> Plan:
        while True:
            try:
                return self._planner.plan([candidate.move for candidate in self.going()])
            except BlockedError as error:
                self._block(error)

    def carry_out(self) -> Plan:
        """Moves the tests, again without each one that turns out not to work at its destination."""
        while (plan := self.plan()).steps:
            try:
                with journal.applying(self._project, plan):
                    check_arrival(self._roster, [candidate.move for candidate in self.going()])
                    self._try()
                break
            except BlockedError as error:
                self._block(error)
            except _TrialFailedError:
                continue
        return plan

    def _try(self) -> None:
        tried = [candidate for candidate in self.going() if self._needs_trial(candidate)]
        failed = self._prover.trial([c.move for c in tried], {c.move.member.file: c.findings for c in tried})
        for candidate in tried:
            if candidate.move.member.file in failed:
                candidate.trial = failed[candidate.move.member.file]
                hint = "The move is undone. Bring the two tiers' rules together, or make the test work under both."
                candidate.blocked = BlockedError(candidate.move, "it does not pass there", hint)
        if failed:
            raise _TrialFailedError

    def _needs_trial(self, candidate: Candidate) -> bool:
        return bool(candidate.rules) and not self._leave.force

    def _block(self, error: BlockedError) -> None:
        next(candidate for candidate in self.candidates if candidate.move is error.move).blocked = error
