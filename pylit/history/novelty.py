"""Tells from the history whether each failure of a run is news, and what has changed since a new one last passed.

    no earlier result on that lane                                  unknown
    it has both passed and failed this way, with nothing changed    flaky
    its latest result is a failure with the same cause              known
    anything else                                                   new

`report/baseline.py` decides instead if the run has a baseline, and words the changes with the same function.
"""

import os
from collections.abc import Sequence
from functools import cache

from pylit.history import past_results
from pylit.history.past_results import PastResult
from pylit.history.summary import TestHistory
from pylit.model.cause import Cause, Novelty
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import FIXED, FLAKYPASS, PASS
from pylit.model.protocols import Notes
from pylit.model.setup import PARTS, changed_parts
from pylit.model.test import Test
from pylit.system import git
from pylit.system.wording import counted, elided

_RESULTS_READ = 10  # for each test
_PASSES = (PASS.name, FLAKYPASS.name, FIXED.name)
_SHORT_COMMIT = 7  # digits
_NAMED_COMMITS = 3
_TEXT_ENDS = (50, 20)  # characters kept from each end of a toolchain's name or a commit's subject


def with_novelty(run: RunEnded, notes: Notes) -> RunEnded:
    """Returns the run with `Outcome.novelty` set for each failure that no baseline has judged."""
    keys = [_key(record.test) for record in run.records]
    unjudged = {key: record.test for key, record in zip(keys, run.records, strict=True) if _is_unjudged(record)}
    stored = past_results.latest(list(unjudged.values()), notes, _RESULTS_READ, but_for_run=run.info.id)
    earlier = dict(zip(unjudged, stored, strict=True))
    repeats: dict[tuple[str, str], list[Record]] = {}
    for key, record in zip(keys, run.records, strict=True):
        repeats.setdefault(key, []).append(record)

    @cache  # under --repeat, a test may fail a thousand times with one cause
    def novelty_of(key: tuple[str, str], cause: Cause | None) -> Novelty:
        this_run = [past_results.of_record(repeat, run.info) for repeat in repeats[key]]
        failure = next(result for result in this_run if cause and result.cause == cause.id)
        return _novelty(unjudged[key], failure, earlier[key], this_run)

    def judged(record: Record, key: tuple[str, str]) -> Record:
        has_past = _is_unjudged(record) and (earlier[key] or len(repeats[key]) > 1)
        if not has_past:
            return record
        novelty = novelty_of(key, record.outcome.cause)
        return Record(record.test, record.outcome._replace(novelty=novelty), record.repeat)

    return run._replace(records=tuple(map(judged, run.records, keys)))


def _key(test: Test) -> tuple[str, str]:
    return test.plain_name, test.lane


def _is_unjudged(record: Record) -> bool:
    return record.outcome.code.is_failure and record.outcome.novelty.status == "unknown"


def _novelty(test: Test, failure: PastResult, earlier: Sequence[PastResult], this_run: Sequence[PastResult]) -> Novelty:
    if _is_flaky(failure, [*earlier, *this_run]):
        return Novelty("flaky")
    if not earlier:
        return Novelty("unknown")
    latest = earlier[-1]
    from_before_causes = not latest.cause and latest.code == failure.code
    if latest.cause == failure.cause or from_before_causes:
        return Novelty("known")
    last_pass = next((result for result in reversed(earlier) if result.code in _PASSES), None)
    return Novelty("new", changes_since(last_pass, failure, test) if last_pass else ())


def _is_flaky(failure: PastResult, results: Sequence[PastResult]) -> bool:
    """The rule is that of `pylit history`, but only results like the present one count, and only within one commit.

    So a test that was flaky before a compiler bump can still have a new failure after it.
    """
    if not any(result.code in _PASSES for result in results):
        return False
    by_commit: dict[str, list[PastResult]] = {}
    for result in results:
        if (result.content, result.toolchain) == (failure.content, failure.toolchain):
            by_commit.setdefault(result.commit, []).append(result)
    for alike in by_commit.values():
        if any(result.cause == failure.cause for result in alike):
            history = TestHistory("", failure.case, failure.lane, "", keep=0)
            for result in alike:
                history.add_totals(result.code, 1, result.seconds)
                history.add_result(result)
            if history.flaky:
                return True
    return False


def changes_since(last_pass: PastResult, failure: PastResult, test: Test) -> tuple[str, ...]:
    """Returns what differs between two results of a test, in words. If nothing does, it says that."""
    changes = []
    setup_parts = [part for part in changed_parts(last_pass.setup, failure.setup) if part in PARTS]
    if _test_has_changed(last_pass, failure, test):
        changes.append("the test")
        setup_parts = [part for part in setup_parts if part != "commands"]  # an edit of a RUN line is not two changes
    if last_pass.toolchain != failure.toolchain:
        changes.append(f"the toolchain: {_difference(last_pass.toolchain, failure.toolchain)}")
    if setup_parts:
        changes.append(f"the setup: {', '.join(PARTS[part] for part in setup_parts)}")
    if last_pass.commit and failure.commit and last_pass.commit != failure.commit:
        changes.append(_commits(test.suite.source_root or os.curdir, last_pass.commit, failure.commit))
    return tuple(changes) or ("nothing that pylit keeps track of",)


def _test_has_changed(last_pass: PastResult, failure: PastResult, test: Test) -> bool:
    if last_pass.content and failure.content:
        return last_pass.content != failure.content
    try:  # outside the tiers, most results have no content hash
        return os.path.isfile(test.file) and last_pass.start < os.path.getmtime(test.file) < failure.start
    except OSError:
        return False


@cache
def _difference(old: str, new: str) -> str:
    """Returns the first line in which two outputs of `version` differ."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    old_line = next((line for line in old_lines if line not in new_lines), old_lines[0] if old_lines else "none")
    new_line = next((line for line in new_lines if line not in old_lines), new_lines[0] if new_lines else "none")
    return f"{elided(old_line, *_TEXT_ENDS)} -> {elided(new_line, *_TEXT_ENDS)}"


@cache
def _commits(folder: str, old: str, new: str) -> str:
    """A shallow clone may lack the commits between the two. They are then named only by their range."""
    span = f"{old[:_SHORT_COMMIT]}..{new[:_SHORT_COMMIT]}"
    subjects = git.subjects_between(folder, old, new)
    if not subjects:
        return f"the commits {span}"
    named = [f'"{elided(subject, *_TEXT_ENDS)}"' for subject in subjects[:_NAMED_COMMITS]]
    more = ", ..." if len(subjects) > _NAMED_COMMITS else ""
    return f"{counted(len(subjects), 'commit')}, {span}: {', '.join(named)}{more}"
