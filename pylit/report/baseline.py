"""Judges failures against `--baseline FILE`.

A failure that the file has too, at the same RUN line and with the same cause, is known, and does not block. Any other
failure is new. A test is still found in the file after a move between tiers.
"""

import re

from pylit.causes import cause_of
from pylit.history.novelty import changes_since
from pylit.history.past_results import of_record
from pylit.model.cause import Novelty
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import FLAKYPASS, PASS, Outcome
from pylit.model.test import Test
from pylit.report import result_file
from pylit.system.files import shown
from pylit.system.terminal import printable

_DIRECTORY = re.compile(r"""(?<![^\s'"=])[^\s'"=]*/""")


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
        for record in run.records if run.info.executed else ():  # under --no-execute, even an XPASS is made up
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
        passes = [before for before in earlier if before.outcome.code in (PASS, FLAKYPASS)]
        changes = changes_since(of_record(passes[-1], self._info), of_record(record, info), test) if passes else ()
        return _judged(record, Novelty("new", changes), blocking=would_block)

    def judge_run(self, run: RunEnded) -> RunEnded:
        return run._replace(records=tuple(self.judge(record, run.info) for record in run.records))

    def _results_of(self, test: Test) -> list[Record]:
        """Two suites or two tiers may each have a test of one id, so the closest in name is taken.

        A suite with no `name` is named after its directory, which may be another in the baseline's checkout. It is
        then known by its place in the checkout.
        """
        results = self._results.get(_key(test), [])
        if not results and test.tier and (test.whole or test.inside_file):
            # In an older file, a GoogleTest case has its path as its id, and a shard has its program's id.
            former = [(printable(name), test.lane) for name in (test.path, test.file_id)]
            results = [each for key in former for each in self._results.get(key, ()) if each.test.path == test.path]
        suite = printable(test.suite.name)
        if suite in self._suites:
            results = [record for record in results if record.test.suite.name == suite]
        else:
            results = [record for record in results if _suite_directory(record.test) == _suite_directory(test)]
        return [record for record in results if record.test.tier == test.tier] or results


def _judged(record: Record, novelty: Novelty, blocking: bool) -> Record:
    test, outcome, repeat = record
    return Record(test._replace(blocking=blocking), outcome._replace(novelty=novelty), repeat)


def _key(test: Test) -> tuple[str, str]:
    return printable(test.id), test.lane


def _suite_directory(test: Test) -> str:
    return printable(shown(test.file).removesuffix(test.path))


def _fails_alike(before: Record, now: Record) -> bool:
    if before.outcome.code.name != now.outcome.code.name or not _is_same_step(before.outcome, now.outcome):
        return False
    if _fails_at_earlier_check(before.outcome, now.outcome):
        return False
    old, new = cause_of(before.test, before.outcome), cause_of(now.test, now.outcome)
    if before.outcome.cause:
        return old.id == new.id
    # In a file from before causes, `old` is only a reading of the explanation. That is sure of a crash and of an error.
    if (old.kind == "crash") != (new.kind == "crash") or (old.kind == new.kind == "tool" and old.id != new.id):
        return False
    return _check_message(before.outcome) == _check_message(now.outcome)


def _check_message(outcome: Outcome) -> str:
    return printable(outcome.failed_check.message) if outcome.failed_check else ""


def _is_same_step(before: Outcome, now: Outcome) -> bool:
    """Whether two failures are at one RUN line. That line may have been edited, or others added or removed.

    before          now
    a, b, C         a, b, C2        the same: it was edited, or a substitution has changed
    a, b, C         a, x, b, C      the same: a line was added
    a, b, C         a, B, c         another
    a, b, C         a, b, X, c      another, though it is the third too
    """
    old, new = _commands(before), _commands(now)
    if not old or not new or _is_unedited(before, now):
        return len(old) == len(new)
    if old[-1] == new[-1] and (set(old) <= set(new) or set(new) <= set(old)):
        return old.count(old[-1]) == new.count(new[-1])  # `./a.out | FileCheck` may follow each of several builds
    if new.count(new[-1]) <= old[:-1].count(new[-1]):  # it passed before
        return False
    old_total, new_total = before.attempts[-1].planned_steps, now.attempts[-1].planned_steps
    return len(old) == len(new) and (old_total == new_total or not old_total or not new_total)


def _commands(outcome: Outcome) -> list[str]:
    """Returns the steps that ran, the failed one last. Directories are left out, as they differ between checkouts."""
    return [_DIRECTORY.sub("", printable(step.text)) for step in outcome.steps]


def _fails_at_earlier_check(before: Outcome, now: Outcome) -> bool:
    """A check that matched in the baseline is a new failure. Only in an unedited test do the line numbers show that."""
    old, new = before.failed_check, now.failed_check
    if not (old and old.line and new and new.line) or now.tool_leads:
        return False
    return _is_unedited(before, now) and new.line < old.line


def _is_unedited(before: Outcome, now: Outcome) -> bool:
    return bool(before.content) and before.content == now.content
