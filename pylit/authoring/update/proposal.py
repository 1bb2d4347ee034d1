"""Finds the edits that make failing tests pass, without changing any file.

A test stops at its first failure, so one run shows only one of the edits that it needs. The search therefore goes in
rounds: run the tests, make a draft of each file on which one failed, and run the tests that read those files again.

    round 1    RUN line 1 fails                    draft A accepts its output
    round 2    line 1 passes on A, line 2 fails    draft B accepts the output of both
    round 3    the test passes on B                B is proposed

Each draft is made afresh from the original file and all the observations so far. `writing` then makes the edits.
A file whose checks are generated gets its first draft from `generating`, and any later draft is made from that one.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from filecheck.generate import Request
from filecheck.update import Caution, Choice, NoEdit
from pylit.authoring.update.check_calls import Observation, OutcomeReader
from pylit.authoring.update.drafting import Draft, make_draft
from pylit.authoring.update.generating import GeneratedFile, Generation, generate_files, regenerate_files
from pylit.authoring.update.trial import Trial, TrialKey, has_failed, key_of, name_of
from pylit.model.events import Record
from pylit.model.test import Test
from pylit.system.files import read_bytes, shown

_CLOCK_LAG = 0.02  # seconds by which the time of a new file may trail the clock


class FileEdit(NamedTuple):
    file: str
    old: bytes
    new: bytes
    choices: Sequence[Choice]
    tests: Sequence[Test]  # the tests that read the file, and pass with the new text
    cautions: Sequence[Caution] = ()


class Proposal(NamedTuple):
    edits: list[FileEdit]
    failing: list[Test]  # the tests that failed before any edit
    refusals: dict[str, str]  # why a test still fails, by the test's file
    generated: Collection[str] = ()  # the files whose checks were generated, even if that changed nothing

    @property
    def drafts(self) -> dict[str, bytes]:
        return {edit.file: edit.new for edit in self.edits}


def propose(trial: Trial, tests: Sequence[Test], widen: bool, request: Request | None = None) -> Proposal:
    """Returns the edits for those tests. A test is mended for all its lanes and cases, or is left as it is.

    With a `request`, the checks are generated.
    """
    return _EditSearch(trial, tests, widen).run(request)


class _CallKey(NamedTuple):
    """Identifies one call of FileCheck or diff from one round to the next."""

    test: TrialKey
    place: tuple[int, int]  # see `Observation.place`


class _EditSearch:
    """Holds what the rounds have shown so far.

    Two kinds of path are keys here. A test's file identifies the test with all its lanes and cases. An expectation file
    is one that may be edited. They are often one file, but several tests may share an expectation file.
    """

    def __init__(self, trial: Trial, tests: Sequence[Test], widen: bool) -> None:
        self._trial = trial
        self._tests = tests
        self._widen = widen
        self._reader = OutcomeReader(trial.file_of, time.time() - _CLOCK_LAG)
        self._position = {key_of(test): index for index, test in enumerate(tests)}
        self._failed_at_first: set[TrialKey] = set()
        # By a test's file:
        self._refused_tests: dict[str, str] = {}  # why it is not mended
        # By an expectation file:
        self._observations: dict[str, dict[_CallKey, Observation]] = defaultdict(dict)
        self._originals: dict[str, bytes] = {}
        self._generated: dict[str, GeneratedFile] = {}
        self._drafts: dict[str, Draft] = {}
        self._refused_files: dict[str, str] = {}  # why it is not edited

    def run(self, request: Request | None) -> Proposal:
        records = self._first_round(request)
        while True:
            files_to_draft = self._learn_from(records)
            changed_files = self._redraft(files_to_draft)
            tests = self._unrefused_readers(changed_files)
            if not tests:
                return self._proposal()
            records = self._try_drafts(tests)

    def _first_round(self, request: Request | None) -> list[Record]:
        if request is not None:
            return self._start_from(generate_files(self._trial, self._reader, self._tests, request), records=[])
        records = self._trial.run(self._tests, drafts={})
        self._failed_at_first = {key_of(record.test) for record in records if has_failed(record)}
        if self._widen:  # generating keeps no old value
            return records
        records.sort(key=lambda record: self._position.get(key_of(record.test), 0))
        return self._start_from(regenerate_files(self._trial, self._reader, records), records)

    def _try_drafts(self, tests: Sequence[Test]) -> list[Record]:
        texts = {file: draft.text for file, draft in self._drafts.items()}
        return self._trial.run(tests, texts, with_pipefail=self._failed_at_first) if tests else []

    def _start_from(self, generation: Generation, records: Sequence[Record]) -> list[Record]:
        """Takes the generated texts as drafts. Returns the `records`, with new ones for the tests that read those."""
        self._refused_tests |= generation.refusals
        self._generated = generation.files
        for file, (old, draft, observations) in generation.files.items():
            self._observations[file] = {_CallKey(key_of(each.test), each.place): each for each in observations}
            if draft.text != old:
                self._originals[file] = old
                self._drafts[file] = draft
        tests = self._unrefused_readers(self._drafts)
        superseded = {key_of(test) for test in tests}
        return [record for record in records if key_of(record.test) not in superseded] + self._try_drafts(tests)

    def _proposal(self) -> Proposal:
        edits = [
            FileEdit(
                file, self._originals[file], draft.text, draft.choices, self._unrefused_readers([file]), draft.cautions
            )
            for file, draft in sorted(self._drafts.items())
        ]
        failing = [test for test in self._tests if key_of(test) in self._failed_at_first]
        return Proposal(edits, failing, self._refused_tests, self._generated.keys())

    def _unrefused_readers(self, files: Iterable[str]) -> list[Test]:
        """Returns the tests that were seen to read any of those files, and that may yet pass."""
        readers = {call.test for file in files for call in self._observations[file]}
        return [test for test in self._tests if key_of(test) in readers and test.file not in self._refused_tests]

    def _learn_from(self, records: Iterable[Record]) -> set[str]:
        """Keeps the observations of a round. Returns the files on which a test failed, which need a new draft."""
        files = set()
        for record in records:
            test = record.test
            for observation in self._reader.accepted(record):
                call = _CallKey(key_of(test), observation.place)
                self._observations[observation.target.file].setdefault(call, observation)
            if not has_failed(record):
                continue
            try:
                culprit = self._reader.culprit(record)
                self._add_failure(culprit)
            except NoEdit as refusal:
                self._refused_tests.setdefault(test.file, f"{name_of(test)}: {refusal}")
            else:
                files.add(culprit.target.file)
        return files

    def _add_failure(self, observation: Observation) -> None:
        """Raises `NoEdit` if the same call got another text before, as with `took 12 ms` and then `took 15 ms`."""
        calls = self._observations[observation.target.file]
        call = _CallKey(key_of(observation.test), observation.place)
        earlier = calls.get(call)
        calls[call] = observation
        if earlier and earlier.input != observation.input:
            difference = _first_difference(earlier.input, observation.input)
            raise NoEdit(f"its output changes from run to run ({difference}): write an expression for what varies")

    def _redraft(self, files: set[str]) -> set[str]:
        """Makes a new draft of each file. Returns the files whose drafts have changed or have been withdrawn."""
        before = dict(self._drafts)
        self._spread_refusals()
        for file in sorted(files - self._refused_files.keys()):
            try:
                self._drafts[file] = self._next_draft(file)
            except NoEdit as refusal:
                place = f"{shown(file)}:{refusal.line}" if refusal.line else shown(file)
                self._refused_files[file] = f"{place}: {refusal}"
        self._spread_refusals()
        return {file for file in {*before, *self._drafts} if before.get(file) != self._drafts.get(file)}

    def _next_draft(self, file: str) -> Draft:
        """Raises `NoEdit` if there is none, or if it is the very text on which a test has just failed."""
        original = self._originals.setdefault(file, read_bytes(file))
        calls = self._observations[file]
        # Tests end in any order. Sorting keeps the order of the values in `{{288|320}}` the same in every run.
        in_order = sorted(calls, key=lambda call: (self._position.get(call.test, 0), call.place))
        base = self._generated[file].draft.text if file in self._generated else original
        draft = make_draft(base, [calls[call] for call in in_order], self._widen)
        last_tried = self._drafts[file].text if file in self._drafts else original
        if draft.text == last_tried:
            raise NoEdit("the test fails on this file with the edit too")
        return draft

    def _spread_refusals(self) -> None:
        """Withdraws the drafts that would leave a test half mended, or that would break one.

        Say that a.c fails on `common.txt` and then crashes, and that b.c fails on `common.txt` and on `b.txt`.
        a.c is refused, so `common.txt` stays as it is. Then b.c cannot pass either, so `b.txt` stays too.
        """
        files_that_failed = {key.file for key in self._failed_at_first}
        while True:
            count_before = len(self._refused_files) + len(self._refused_tests)
            for file, calls in self._observations.items():
                for observation in calls.values():
                    test_file = observation.test.file
                    needs_the_edit = observation.failed or (file in self._generated and file in self._drafts)
                    passed_without_the_edit = file in self._drafts and test_file not in files_that_failed
                    if test_file in self._refused_tests and (needs_the_edit or passed_without_the_edit):
                        self._refused_files.setdefault(file, self._refused_tests[test_file])
                    if file in self._refused_files and needs_the_edit:
                        self._refused_tests.setdefault(test_file, self._refused_files[file])
            if len(self._refused_files) + len(self._refused_tests) == count_before:
                break
        for file in self._refused_files:
            self._drafts.pop(file, None)


def _first_difference(one: bytes, other: bytes) -> str:
    pairs = zip_longest(one.splitlines(), other.splitlines(), fillvalue=b"")
    lines = next((pair for pair in pairs if pair[0] != pair[1]), (b"", b""))
    return ", then ".join(f"'{line.strip()[:60].decode(errors='replace')}'" for line in lines)
