"""Finds edits that make failing tests pass, in rounds, since a test stops at its first failure."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from filecheck.update import Choice, NoEdit
from pylit.authoring.update.check_calls import Observation, OutcomeReader
from pylit.authoring.update.drafting import Draft, draft
from pylit.authoring.update.trial import Key, Trial, key_of
from pylit.model.events import Record
from pylit.model.outcome import SKIPPED
from pylit.model.test import Test
from pylit.system.files import read_bytes, shown

_CLOCK_LAG = 0.02  # seconds by which a file's time may trail the clock


class Revision(NamedTuple):
    file: str
    old: bytes
    new: bytes
    choices: Sequence[Choice]
    tests: Sequence[Test]  # that read it, and pass with it


class Proposal(NamedTuple):
    revisions: list[Revision]
    failing: list[Test]  # as things stood
    refusals: dict[str, str]  # for the file of each test that stays failing: why

    @property
    def drafts(self) -> dict[str, bytes]:
        return {revision.file: revision.new for revision in self.revisions}


def propose(trial: Trial, tests: Sequence[Test], widen: bool) -> Proposal:
    """A test's file is mended for all its lanes and cases, or not at all."""
    return _Rounds(trial, tests, widen).run()


def fails(record: Record) -> bool:
    return record.outcome.code.is_failure or record.outcome.code == SKIPPED


class _Rounds:
    def __init__(self, trial: Trial, tests: Sequence[Test], widen: bool) -> None:
        self.trial = trial
        self.tests = tests
        self.widen = widen
        self.reader = OutcomeReader(trial.file_of, time.time() - _CLOCK_LAG)
        self.observations: dict[
            str, dict[tuple[Key, tuple[int, int]], Observation]
        ] = {}  # by the file that would change
        self.originals: dict[str, bytes] = {}
        self.drafts: dict[str, Draft] = {}
        self.frozen: dict[str, str] = {}  # why a file stays as it is
        self.refusals: dict[str, str] = {}
        self.failing: set[Key] = set()

    def run(self) -> Proposal:
        records = self.trial.run(self.tests, {})
        self.failing = {key_of(record.test) for record in records if fails(record)}
        while changed := self._redraft({file for record in records if (file := self._absorb(record))}):
            again = [test for test in self._readers(changed) if self._stands(test)]
            texts = {file: made.text for file, made in self.drafts.items()}
            records = self.trial.run(again, texts, self.failing) if again else []
        revisions = [
            Revision(file, self.originals[file], text, choices, [t for t in self._readers([file]) if self._stands(t)])
            for file, (text, choices) in sorted(self.drafts.items())
        ]
        return Proposal(revisions, [test for test in self.tests if key_of(test) in self.failing], self.refusals)

    def _stands(self, test: Test) -> bool:
        return test.file not in self.refusals

    def _readers(self, files: Iterable[str]) -> list[Test]:
        keys = {key for file in files for key, _ in self.observations[file]}
        return [test for test in self.tests if key_of(test) in keys]

    def _absorb(self, record: Record) -> str | None:
        """Keeps what a run has shown. Gives the file that needs a new draft, if one does."""
        test = record.test
        for observation in self.reader.accepted(record):
            self.observations.setdefault(observation.target.file, {}).setdefault(
                (key_of(test), observation.place), observation
            )
        if not fails(record):
            return None
        try:
            culprit = self.reader.culprit(record)
            known = self.observations.setdefault(culprit.target.file, {})
            earlier = known.get((key_of(test), culprit.place))
            known[key_of(test), culprit.place] = culprit
            if earlier and earlier.input != culprit.input:
                raise NoEdit("its output changes from run to run: write an expression for what varies")
        except NoEdit as refusal:
            self.refusals.setdefault(test.file, f"{shown(test.file)}{_which(test)}: {refusal}")
            return None
        return culprit.target.file

    def _redraft(self, files: set[str]) -> set[str]:
        """Gives the files whose drafts have changed, or are withdrawn."""
        before = dict(self.drafts)
        self._freeze()
        order = {key_of(test): index for index, test in enumerate(self.tests)}
        for file in sorted(files - self.frozen.keys()):
            known = self.observations[file]
            observations = [known[key] for key in sorted(known, key=lambda key: (order.get(key[0], 0), key[1]))]
            try:
                self.drafts[file] = draft(self.originals.setdefault(file, read_bytes(file)), observations, self.widen)
                if self.drafts[file].text == (before[file].text if file in before else self.originals[file]):
                    raise NoEdit("the test fails on this file with the edit too")
            except NoEdit as refusal:
                self.frozen[file] = f"{shown(file)}{f':{refusal.line}' if refusal.line else ''}: {refusal}"
        self._freeze()
        return {file for file in {*before, *self.drafts} if before.get(file) != self.drafts.get(file)}

    def _freeze(self) -> None:
        """A test that stays failing keeps its files as they are, and so does every test that needed one of those."""
        count, failed = -1, {key[0] for key in self.failing}
        while count != (count := len(self.frozen) + len(self.refusals)):
            for file, known in self.observations.items():
                for observation in known.values():
                    test = observation.test.file
                    broken = file in self.drafts and test not in failed
                    if test in self.refusals and (observation.failed or broken):
                        self.frozen.setdefault(file, self.refusals[test])
                    if file in self.frozen and observation.failed:
                        self.refusals.setdefault(test, self.frozen[file])
        for file in self.frozen:
            self.drafts.pop(file, None)


def _which(test: Test) -> str:
    return test.case + (f" on {test.lane}" if test.own_lane else "")
