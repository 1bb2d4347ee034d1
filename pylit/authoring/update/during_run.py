"""Carries out `--update-tests`, which updates the tests that fail in an ordinary run.

`cli/run.py` puts an `Updating` between the scheduler and the reports. It holds back the event of each failed test.
When the run is over it updates those tests, and then passes their events on, as FIXED where the test now passes.
"""

import os
import sys
from collections.abc import Mapping, Sequence

from pylit.authoring.diffs import print_lines
from pylit.authoring.update.affected_tests import find_breakages
from pylit.authoring.update.messages import describe_update
from pylit.authoring.update.proposal import Proposal, propose
from pylit.authoring.update.trial import Interrupted, Trial, TrialKey, key_of
from pylit.authoring.update.writing import write_edits
from pylit.model.errors import PylitError
from pylit.model.events import Consumer, Event, Record, RunEnded, TestEnded, Waiting
from pylit.model.outcome import FAIL, FIXED, NOT_RUN, Outcome
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.system.terminal import Palette, printable


class Updating:
    """A `Consumer` that passes events on to the others. Call `finish` once the run has ended."""

    def __init__(self, trial: Trial, consumers: Sequence[Consumer], notes: Notes) -> None:
        self._trial = trial
        self._consumers = consumers
        self._notes = notes
        self._held_back: list[TestEnded] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, TestEnded) and (event.record.outcome.code == FAIL or event.rerun):
            self._held_back.append(event)  # a rerun has to come after the failure that it repeats
        elif not isinstance(event, RunEnded):
            self._pass_on(event)

    def finish(self, run: RunEnded) -> RunEnded:
        """Updates the failed tests, sends the remaining events, and returns the run with its final verdicts."""
        self._pass_on(Waiting(()))  # no test is running any more
        _print_suite_updates(run)
        fixed: dict[TrialKey, Outcome] = {}
        try:
            if self._held_back and not run.signal:
                with self._trial:
                    fixed = self._update(run)
        except Interrupted as stop:
            run = run._replace(signal=stop.signal, cut_short="interrupted while updating the tests")
        except PylitError as error:
            self._notes.error(str(error))

        for event in self._held_back:
            self._pass_on(event._replace(record=_final_record(event.record, fixed)))
        run = run._replace(records=tuple(_final_record(record, fixed) for record in run.records))
        self._pass_on(run)
        return run

    def _update(self, run: RunEnded) -> dict[TrialKey, Outcome]:
        """Writes and prints the edits. Returns the new outcome of each test that they mend."""
        ran = [record.test for record in run.records if record.outcome.code not in NOT_RUN]
        tests = list({key_of(test): test for test in ran}.values())  # once each, even under --repeat
        proposal = self._propose(tests)
        breakages = find_breakages(self._trial, tests, proposal)
        proposal, passing = write_edits(self._trial, proposal, self._notes)
        print_lines(describe_update(proposal, breakages, Palette(sys.stdout), written=True))
        had_failed = {key_of(test) for test in proposal.failing}
        return {key_of(record.test): record.outcome for record in passing if key_of(record.test) in had_failed}

    def _propose(self, tests: Sequence[Test]) -> Proposal:
        """Runs only the failed tests again, unless they need an edit of a file that a passing test may read too."""
        failed_files = {event.record.test.file for event in self._held_back}
        failed_tests = [test for test in tests if test.file in failed_files]
        proposal = propose(self._trial, failed_tests, widen=False)
        failed_paths = {os.path.realpath(file) for file in failed_files}
        for edit in proposal.edits:
            belongs_to_a_failed_test = edit.file in failed_paths or os.path.dirname(edit.file) in failed_paths
            if not belongs_to_a_failed_test:
                return propose(self._trial, tests, widen=False)
        return proposal

    def _pass_on(self, event: Event) -> None:
        for consumer in self._consumers:
            consumer(event)


def _print_suite_updates(run: RunEnded) -> None:
    """Prints what the suite's own `test_updaters` said of the tests that they fixed during the run."""
    messages = [record.outcome.attempts[-1].message for record in run.records if record.outcome.code == FIXED]
    print_lines(printable(message) + "\n" for message in messages if message)


def _final_record(record: Record, fixed: Mapping[TrialKey, Outcome]) -> Record:
    new_outcome = fixed.get(key_of(record.test))
    if record.outcome.code != FAIL or new_outcome is None:
        return record
    return record._replace(outcome=new_outcome._replace(code=FIXED))
