"""Writes the lines that end a run in which a test that is switched off has passed. Each says how to switch it on:

    Of the tests that are switched off, 2 of 3 passed. To switch them on:
      slow/a.c: take it out of the [[skip]] at pylit.toml:12
      wide.c: delete `UNSUPPORTED: true` (line 1) and TIMEBOX: (line 9)

Such a test ran because of --run-skipped, because its `[[skip]]` has ended, or because `XFAIL:` lets it run anyway.
"""

from __future__ import annotations

from collections.abc import Iterator

from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import EXCLUDED, PASS, UNSUPPORTED, XFAIL, XPASS
from pylit.model.test import Test
from pylit.script import directives
from pylit.script.eligibility import conditions_that_hold
from pylit.script.markers import content_of, read_markers
from pylit.suite import skips
from pylit.system.files import shown
from pylit.system.terminal import one_line

_NONE_RAN = "--run-skipped added no test. It adds those that have a [[skip]], or an UNSUPPORTED: with a TIMEBOX:."


def advice(run: RunEnded, asked_for: bool) -> list[str]:
    """`asked_for` is whether the run had --run-skipped. Without it, there are lines only if a test passes."""
    if not run.info.executed:
        return []
    by_test: dict[str, list[Record]] = {}
    for record in run.records:
        if record.outcome.code not in (EXCLUDED, UNSUPPORTED) and _is_switched_off(record):
            by_test.setdefault(_name(record.test), []).append(record)
    for record in run.records:  # an XFAIL: may still be needed on another lane, or in another case
        if record.outcome.code == XFAIL and not record.test.switched_off and _name(record.test) in by_test:
            by_test[_name(record.test)].append(record)

    passing = []
    partly_passing = []
    for name, records in sorted(by_test.items()):
        if all(map(_passed, records)):
            passing.append(f"  {name}: {'; '.join(_steps(records))}")
        elif where := _where_it_passes(records):
            partly_passing.append(f"{name} is switched off, and passes only for {where}")

    tally = f"Of the tests that are switched off, {len(passing)} of {len(by_test)} passed."
    lines = []
    if passing:
        lines = [f"{tally} To switch {'it' if len(passing) == 1 else 'them'} on:", *passing]
        if other_lanes := [lane for lane in run.info.project_lanes if lane not in run.info.toolchains]:
            lines.append(f"First try the lanes that were not in this run: {', '.join(other_lanes)}.")
    elif asked_for:
        lines = [tally if by_test else _NONE_RAN]
    return [one_line(line) for line in lines + partly_passing]


def _name(test: Test) -> str:
    """A part, such as a case of a GoogleTest program, has no file of its own."""
    return test.id if test.whole else shown(test.file)


def _is_switched_off(record: Record) -> bool:
    test = record.test
    if test.switched_off or (test.whole and skips.covering(test)):
        return True
    has_own_xfail = record.outcome.code == XPASS and test.xfail is None
    return has_own_xfail and bool(read_markers(content_of(test.file), test.file).markers)


def _passed(record: Record) -> bool:
    """A pass on a retry is no reason to switch a test on."""
    return record.outcome.code in (PASS, XPASS)


def _where_it_passes(records: list[Record]) -> str:
    """Returns the cases and lanes on which every repeat passed, as in `[gpu=gfx90a] @next`."""

    def label(test: Test) -> str:
        return f"{test.case} @{test.lane}".strip() if test.show_lane else test.case

    failing = {label(record.test) for record in records if not _passed(record)}
    return ", ".join(sorted({label(record.test) for record in records} - failing))


def _steps(records: list[Record]) -> Iterator[str]:
    covering = {skip: None for record in records for skip in skips.covering(record.test)}
    for skip in covering:
        names_only_this_test = skip.tests == (records[0].test.base_id,)
        yield f"{'delete' if names_only_this_test else 'take it out of'} the [[skip]] at {skips.place(skip)}"
    if deletions := _lines_to_delete(records):
        yield f"delete {' and '.join(deletions)}"


def _lines_to_delete(records: list[Record]) -> list[str]:
    file = records[0].test.file
    if not records[0].test.format.has_directives(records[0].test):
        return []
    data = content_of(file)
    conditions: list[directives.ScriptDirective] = []
    try:
        script = directives.parse(data, file, need_run=False)
        for test, outcome, _ in records:
            if test.unsupported is False:
                conditions += conditions_that_hold(script, directives.UNSUPPORTED, test)
            if outcome.code == XPASS:
                conditions += conditions_that_hold(script, directives.XFAIL, test)
    except PylitError:  # it has been edited since it ran
        return []

    conditions = list(dict.fromkeys(conditions))
    deletions = [f"`{each.keyword} {each.text}` (line {each.line})" for each in conditions]
    switches = [each for key in (directives.XFAIL, directives.UNSUPPORTED) for each in script.conditions.get(key, ())]
    if conditions and len(conditions) == len(switches):  # the markers would have nothing left to time
        deletions += [f"TIMEBOX: (line {marker.line})" for marker in read_markers(data, file).markers]
    return deletions
