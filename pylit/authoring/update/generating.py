"""Makes the drafts of the files whose checks are generated: those that `--generate` asks for, and those with the note.

The generator needs the output of every RUN line on every lane at once, and a test stops at its first failure. So the
tests run here with a FileCheck that only reads its input. `proposal` then tries the drafts like any others.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from filecheck.generate import Checkout, Request, ShapesDiffer, generate, is_generated, regenerate
from filecheck.generate.languages import language_of
from filecheck.update import NoEdit, Sample, Update
from pylit.authoring.update.check_calls import Observation, OutcomeReader
from pylit.authoring.update.drafting import Draft, make_draft
from pylit.authoring.update.trial import Trial, has_failed, key_of, name_of
from pylit.builtins.file_check import ONLY_READ_VARIABLE
from pylit.model.events import Record
from pylit.model.test import Test
from pylit.system.files import read_bytes, shown

REMEDY = "\n  "  # in a refusal, this starts each line that says what to do
_DEMOTION_REASON = "its output differs between the lanes"


class GeneratedFile(NamedTuple):
    old: bytes
    draft: Draft  # its text is `old` if the file is up to date
    observations: Sequence[Observation]


class Generation(NamedTuple):
    files: dict[str, GeneratedFile]
    refusals: dict[str, str]  # by a test's file


def generate_files(trial: Trial, reader: OutcomeReader, tests: Sequence[Test], request: Request) -> Generation:
    """Generates the checks of every file that the tests give to FileCheck."""
    observations, refusals = _observe(reader, _only_reading(trial, tests))
    files = {}
    for file, of_file in observations.items():
        try:
            files[file] = _generated(file, of_file, request)
        except NoEdit as refusal:
            refusals = _refuse(file, of_file, refusal) | refusals
    return Generation(files, refusals)


def regenerate_files(trial: Trial, reader: OutcomeReader, records: Sequence[Record]) -> Generation:
    """Brings up to date the generated files that were read in these runs.

    A file that cannot be regenerated is left to the usual edits, which may mend it or will say why they cannot. But
    only the generator can say that the lanes differ in shape.
    """
    failed_files = {record.test.file for record in records if has_failed(record)}
    stale = {
        record.test.file for record in records if _reads_generated(reader, record, record.test.file in failed_files)
    }
    passed = [record for record in records if record.test.file in stale and not has_failed(record)]
    failed = [record.test for record in records if record.test.file in stale and has_failed(record)]
    position = {key_of(record.test): index for index, record in enumerate(records)}
    complete = sorted(passed + _only_reading(trial, failed), key=lambda record: position.get(key_of(record.test), 0))
    observations, _ = _observe(reader, complete)
    files = {}
    refusals: dict[str, str] = {}
    for file, of_file in observations.items():
        try:
            if any(_is_generated(each, by_llvm_too=True) for each in of_file):
                files[file] = _generated(file, of_file, request=None)
        except ShapesDiffer as refusal:
            refusals |= _refuse(file, of_file, refusal)
        except NoEdit:
            continue
    return Generation(files, refusals)


def _reads_generated(reader: OutcomeReader, record: Record, by_llvm_too: bool) -> bool:
    return any(_is_generated(observation, by_llvm_too) for observation in reader.checked(record))


def _is_generated(observation: Observation, by_llvm_too: bool) -> bool:
    text = read_bytes(observation.target.file)
    start, end = observation.target.span(text)
    return is_generated(text[start:end], by_llvm_too)


def _only_reading(trial: Trial, tests: Sequence[Test]) -> list[Record]:
    """Runs the tests with a FileCheck that accepts anything. Returns the records in the order of the tests."""
    if not tests:
        return []
    reading = [
        test._replace(settings=test.settings._replace(env={**test.settings.env, ONLY_READ_VARIABLE: "1"}))
        for test in tests
    ]
    records = {key_of(record.test): record for record in trial.run(reading, {}, set(map(key_of, tests)))}
    return [records[key_of(test)]._replace(test=test) for test in tests if key_of(test) in records]


def _observe(reader: OutcomeReader, records: Iterable[Record]) -> tuple[dict[str, list[Observation]], dict[str, str]]:
    """Returns what each check file was given, and why some tests give nothing. Their check files are left out."""
    observations: dict[str, list[Observation]] = defaultdict(list)
    refusals: dict[str, str] = {}
    for record in records:
        try:
            reader.refuse_bad_run(record)
        except NoEdit as refusal:
            refusals.setdefault(record.test.file, f"{name_of(record.test)}: {refusal}")
        for observation in reader.checked(record):
            observations[observation.target.file].append(observation)
    usable = {file: each for file, each in observations.items() if not any(one.test.file in refusals for one in each)}
    return usable, refusals


def _generated(file: str, observations: Sequence[Observation], request: Request | None) -> GeneratedFile:
    tests = [observation.test for observation in observations]
    directories = {each for test in tests for each in (test.suite.source_root, test.exec_dir, test.output_root)}

    def edit(text: bytes, samples: Sequence[Sample], _widen: bool) -> Update:
        """Is called for the whole file, or for each split-file part. A part's name may tell of another language."""
        path = samples[0].check_file
        checkout = Checkout(path if language_of(path).mark else file, sorted(directories))
        if request is not None:
            return generate(text, samples, request, checkout)
        return regenerate(text, samples, checkout) if is_generated(text) else Update(text, ())

    old = read_bytes(file)
    return GeneratedFile(old, make_draft(old, observations, widen=False, edit=edit), observations)


def _refuse(file: str, observations: Sequence[Observation], refusal: NoEdit) -> dict[str, str]:
    """Returns the refusal for each test that reads the file."""
    place = f"{shown(file)}:{refusal.line}" if refusal.line else shown(file)
    remedies = _remedies([each.test for each in observations]) if isinstance(refusal, ShapesDiffer) else []
    message = REMEDY.join([f"{place}: {refusal}", *remedies])
    return {observation.test.file: message for observation in observations}


def _remedies(tests: Sequence[Test]) -> list[str]:
    if len({test.lane for test in tests}) == 1:
        return ["Give each RUN line or case a prefix of its own too, as in --check-prefixes=CHECK,O2."]
    remedies = ['Give each lane a prefix of its own: a substitution "%prefix", and --check-prefixes=CHECK,%prefix.']
    if tests[0].tier:
        demote = shlex.join(["pylit", "demote", shown(tests[0].rerun.path), "--reason", _DEMOTION_REASON])
        remedies.append(f"Or generate for one --lane, and let the test wait in a lower tier: {demote}")
    else:
        remedies.append("Or generate for one --lane, and demote or skip the test on the others.")
    return remedies
