"""`--update-tests`: a run's failures are held back, updated at its end, and then reported as FIXED if they pass."""

import os
import sys
from collections.abc import Sequence

from pylit.authoring.diffs import emit
from pylit.authoring.update.account import account
from pylit.authoring.update.affected_tests import breakages
from pylit.authoring.update.proposal import propose
from pylit.authoring.update.trial import Interrupted, Key, Trial, key_of
from pylit.authoring.update.writing import write
from pylit.model.errors import PylitError
from pylit.model.events import Consumer, Event, Record, RunEnded, TestEnded, Waiting
from pylit.model.outcome import FAIL, FIXED, NOT_RUN, Outcome
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.system.terminal import Palette, printable


class Updating:
    """A `Consumer` that stands in front of the others. Call `finish` with the run."""

    def __init__(self, trial: Trial, consumers: Sequence[Consumer], notes: Notes) -> None:
        self._trial = trial
        self._consumers = consumers
        self._notes = notes
        self._held: list[TestEnded] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, TestEnded) and (event.record.outcome.code == FAIL or event.rerun):
            self._held.append(event)
        elif not isinstance(event, RunEnded):
            self._tell(event)

    def finish(self, run: RunEnded) -> RunEnded:
        fixed: dict[Key, Outcome] = {}
        self._tell(Waiting(()))
        by_the_suite = (record.outcome.attempts[-1] for record in run.records if record.outcome.code == FIXED)
        emit(printable(attempt.message) + "\n" for attempt in by_the_suite if attempt.message)
        try:
            if self._held and not run.signal:
                with self._trial:
                    fixed = self._update([record.test for record in run.records if record.outcome.code not in NOT_RUN])
        except Interrupted as stop:
            run = run._replace(signal=stop.signal, cut_short="interrupted while updating the tests")
        except PylitError as error:
            self._notes.error(str(error))

        def final(record: Record) -> Record:
            outcome = fixed.get(key_of(record.test)) if record.outcome.code == FAIL else None
            return record._replace(outcome=outcome._replace(code=FIXED)) if outcome else record

        for event in self._held:
            self._tell(event._replace(record=final(event.record)))
        run = run._replace(records=tuple(map(final, run.records)))
        self._tell(run)
        return run

    def _update(self, ran: Sequence[Test]) -> dict[Key, Outcome]:
        everything = [*{key_of(test): test for test in ran}.values()]
        failed = {event.record.test.file for event in self._held}
        proposal = propose(self._trial, [test for test in everything if test.file in failed], widen=False)
        own = {os.path.realpath(file) for file in failed}
        if any(own.isdisjoint((file, os.path.dirname(file))) for file in proposal.drafts):
            proposal = propose(self._trial, everything, widen=False)  # a test that passed may read that file too
        broken = breakages(self._trial, everything, proposal)
        proposal, proof = write(self._trial, proposal)
        emit(account(proposal, broken, True, Palette(sys.stdout)))
        mended = {key_of(test) for test in proposal.failing}
        return {key_of(record.test): record.outcome for record in proof if key_of(record.test) in mended}

    def _tell(self, event: Event) -> None:
        for consumer in self._consumers:
            consumer(event)
