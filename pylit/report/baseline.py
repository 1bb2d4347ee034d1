"""Judges failures against `--baseline FILE`. One that the file has too, with the same cause, is known.

A known failure does not block. Any other failure is new. A test is still found in the file after a move between tiers.
"""

from pylit.causes import cause_of
from pylit.history.novelty import changes_since
from pylit.history.past_results import of_record
from pylit.model.cause import Novelty
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import FLAKYPASS, PASS, Outcome
from pylit.model.test import Test
from pylit.report import result_file
from pylit.system.terminal import printable


class Baseline:
    def __init__(self, path: str) -> None:
        """Raises `PylitError` if the file cannot be read."""
        try:
            run = result_file.read(path)
        except PylitError as error:
            hint = "A baseline is a file that `pylit -o FILE` wrote. Give one, or leave --baseline out."
            raise PylitError(f"the baseline {error.cause}", error.file, error.line, hint) from None
        self._info = run.info
        self._suites = {record.test.suite.name for record in run.records}
        self._results: dict[tuple[str, str], list[Record]] = {}
        for record in run.records:
            self._results.setdefault(_key(record.test), []).append(record)

    def judge(self, record: Record, info: RunInfo) -> Record:
        """Returns the record with its novelty. `info` is that of the record's own run."""
        test, outcome, _ = record
        if not outcome.code.is_failure:
            return record
        would_block = test.blocking or outcome.novelty.excused  # a result file may have met another baseline
        earlier = self._results_of(test)
        if any(_fails_alike(before, record) for before in earlier):
            return _judged(record, Novelty("known", excused=would_block), blocking=False)
        passes = [before for before in earlier if before.outcome.code in (PASS, FLAKYPASS) and self._info.executed]
        changes = changes_since(of_record(passes[-1], self._info), of_record(record, info), test) if passes else ()
        return _judged(record, Novelty("new", changes), blocking=would_block)

    def judge_run(self, run: RunEnded) -> RunEnded:
        return run._replace(records=tuple(self.judge(record, run.info) for record in run.records))

    def _results_of(self, test: Test) -> list[Record]:
        """Two suites or two tiers may each have a test of one id, so the closest in name is taken.

        A suite with no `name` is named after its directory, which may be another in the baseline's checkout.
        """
        results = self._results.get(_key(test), [])
        if not results and test.tier and (test.whole or test.inside_file):
            # In an older file, a GoogleTest case has its path as its id, and a shard has its program's id.
            former = [(printable(name), test.lane) for name in (test.path, test.file_id)]
            results = [each for key in former for each in self._results.get(key, ()) if each.test.path == test.path]
        suite = printable(test.suite.name)
        if suite in self._suites:
            results = [record for record in results if record.test.suite.name == suite]
        return [record for record in results if record.test.tier == test.tier] or results


def _judged(record: Record, novelty: Novelty, blocking: bool) -> Record:
    test, outcome, repeat = record
    return Record(test._replace(blocking=blocking), outcome._replace(novelty=novelty), repeat)


def _key(test: Test) -> tuple[str, str]:
    return printable(test.id), test.lane


def _fails_alike(before: Record, now: Record) -> bool:
    if not before.outcome.code.is_failure:
        return False
    old, new = cause_of(before.test, before.outcome), cause_of(now.test, now.outcome)
    if before.outcome.cause:
        return old.id == new.id
    # In a file from before causes, `old` is only a reading of the explanation. That is sure of a crash and of an error.
    if (old.kind == "crash") != (new.kind == "crash") or (old.kind == new.kind == "tool" and old.id != new.id):
        return False
    return _place_of_failure(before.outcome) == _place_of_failure(now.outcome)


def _place_of_failure(outcome: Outcome) -> tuple[object, ...]:
    """Returns how the test ended, at which step, and with which error of FileCheck's."""
    check = outcome.failed_check
    return outcome.code.name, len(outcome.steps), printable(check.message) if check else ""
