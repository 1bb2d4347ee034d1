"""Judges failures against `--baseline FILE`.

A failure that the file has too, at the same RUN line and check and with the same cause, is known, and does not block.
Any other failure is new. A test is still found in the file after a move between tiers.
"""

import os
import re

from pylit.causes import cause_of
from pylit.history.novelty import changes_since
from pylit.history.past_results import of_record
from pylit.model.cause import Novelty
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded, RunInfo
from pylit.model.outcome import FLAKYPASS, PASS, CheckCall, Outcome
from pylit.model.test import Test
from pylit.report import result_file
from pylit.report.excerpts import excerpts_of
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
            results = [record for record in results if _suite_directory(record.test) in _places_of_suite(test)]
        return [record for record in results if record.test.tier == test.tier] or results


def _judged(record: Record, novelty: Novelty, blocking: bool) -> Record:
    test, outcome, repeat = record
    return Record(test._replace(blocking=blocking), outcome._replace(novelty=novelty), repeat)


def _key(test: Test) -> tuple[str, str]:
    return printable(test.id), test.lane


def _suite_directory(test: Test) -> str:
    return printable(shown(test.file).removesuffix(test.path))


def _places_of_suite(test: Test) -> list[str]:
    """A file has paths from where pylit ran. That was most likely the same directory as now, or the project's top."""
    places = [_suite_directory(test)]
    if project := test.suite.project:
        from_top = os.path.relpath(test.file, project.root)
        places.append(printable(from_top.removesuffix(test.path)))
    return places


def _fails_alike(before: Record, now: Record) -> bool:
    old, new = before.outcome, now.outcome
    if before.test.tier != now.test.tier and old.content and new.content and old.content != new.content:
        return False  # it has not moved: it is another test of that name
    if old.code.name != new.code.name or not _is_same_step(old, new) or not _is_same_check(old, new):
        return False
    if old.cause:
        return old.cause.id == cause_of(now.test, new).id
    return _fails_as_explained(before, now)


def _fails_as_explained(before: Record, now: Record) -> bool:
    """For a file from before causes. Its explanation is sure of a crash and of an error, but not of a nearest miss."""
    from pylit.causes import stored

    old, new = cause_of(before.test, before.outcome), cause_of(now.test, now.outcome)
    if new.kind == "crash":
        return stored.is_same_crash(old, new)
    if new.kind == "tool" and new.headline.startswith("error: "):
        error = stored.first_error(before.test, before.outcome)
        return old.kind != "crash" and error is not None and error.id == new.id
    if old.kind == "crash" or (old.kind == "tool" and (new.kind == "tool" or before.outcome.failed_check)):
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
    b, R            a, r, b, R      the same: `r` may follow each of several builds, so the line before it tells
    a, r, b, R      b, r, a, R      another

    A capital is the line that failed.
    """
    if not before.failed_step and not now.failed_step:  # as in an unexpected pass
        return True
    old, new = _commands(before), _commands(now)
    if not old or not new or _is_unedited(before, now):
        return len(old) == len(new)
    # First by the last two lines, then by the last one, and then by the position.
    if new[-2:] in _pairs(old[:-1]):  # they passed before
        return old == new
    if old[-2:] == new[-2:] and old[-2:] not in _pairs(new[:-1]):
        return True
    if old[-1] == new[-1] and (set(old) <= set(new) or set(new) <= set(old)):
        return old.count(old[-1]) == new.count(new[-1])
    if new.count(new[-1]) <= old[:-1].count(new[-1]):  # it passed before
        return False
    old_total, new_total = before.attempts[-1].planned_steps, now.attempts[-1].planned_steps
    return len(old) == len(new) and (old_total == new_total or not old_total or not new_total)


def _commands(outcome: Outcome) -> list[str]:
    """Returns the steps that ran, the failed one last. Directories are left out, as they differ between checkouts."""
    return [_DIRECTORY.sub("", printable(step.text)) for step in outcome.steps]


def _pairs(commands: list[str]) -> list[list[str]]:
    return [commands[index : index + 2] for index in range(len(commands) - 1)]


def _is_same_check(before: Outcome, now: Outcome) -> bool:
    """Whether two failures of one RUN line are at one check. An edit moves the lines, so then their text tells.

    A later check is another too: it may be under another -LABEL, and have matched in the baseline.
    """
    old, new = before.failed_check, now.failed_check
    if not (old and old.line and new and new.line) or now.tool_leads:
        return True
    if _file_name(old) != _file_name(new):
        return False
    if _is_unedited(before, now):
        return old.line == new.line
    old_words, new_words = _words_of(old), _words_of(new)
    if old_words and new_words:
        return old_words == new_words
    return _hints_of(old) == _hints_of(new)


def _file_name(check: CheckCall) -> str:
    return os.path.basename(printable(check.check_file or ""))


def _words_of(check: CheckCall) -> list[str]:
    """Returns the words of the check that failed, or none if a result file has no excerpt with it."""
    checks, _ = excerpts_of(check) or ((), ())
    return next((line.text.split() for line in checks if line.number == check.line), [])


def _hints_of(check: CheckCall) -> list[str]:
    """These name the line of the input that nearly matched, which another check would hardly share."""
    return [printable(hint).replace(f"check line {check.line}", "") for hint in check.hints]


def _is_unedited(before: Outcome, now: Outcome) -> bool:
    return bool(before.content) and before.content == now.content
