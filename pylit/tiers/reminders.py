"""The summary's lines for the time-boxed tests of a run."""

from __future__ import annotations

from datetime import date

from pylit.history import past_results
from pylit.history.past_results import PastResult
from pylit.model.errors import PylitError
from pylit.model.events import Record, RunEnded
from pylit.model.outcome import EXCLUDED
from pylit.model.project import Project
from pylit.model.protocols import Notes
from pylit.model.test import Test
from pylit.system import clock
from pylit.system.files import shown
from pylit.system.terminal import printable
from pylit.tiers import policy, timebox
from pylit.tiers.evidence import Demand, Standing, is_setback, weigh
from pylit.tiers.policy import State
from pylit.tiers.roster import argument_for
from pylit.tiers.timebox import Box

_MOST = 10  # lines about tests; `pylit status` has them all


def reminders(run: RunEnded, tests: list[list[Record]], notes: Notes) -> list[str]:
    """`tests` has the records of each test that has a time box."""
    try:
        today = clock.today()
    except PylitError as error:
        return [str(error)]
    fresh, past = past_results.of_run(run), _past(run, tests, notes)
    faults, lines = [], []
    for records in tests:
        test, project = records[0].test, records[0].test.suite.project
        try:
            box = timebox.read(test.file)
        except PylitError as error:
            faults.append(f"A time box cannot be read. {error}")
            continue
        if box and project:
            name = printable(test.base_id)
            # A lane of this run is judged by this run alone.
            known = [o for o in past.get((project.root, name), ()) if o.lane not in run.info.toolchains]
            passing = _all_well(records) and _passes_everywhere(records, box, known + fresh.get(name, []), today)
            lines += _line(test, box, project, today, passing)
    if len(lines) > _MOST:
        lines[_MOST - 1 :] = [f"{len(lines) - _MOST + 1} more time boxes need a look: pylit status"]
    return faults + lines


def _line(test: Test, box: Box, project: Project, today: date, passing: bool) -> list[str]:
    path, command = shown(test.file), f"pylit promote {argument_for(test)}"
    state = policy.state(box, today, project.timebox)
    if state != State.WAITING:
        also = ", and passes on every lane" if passing else ""
        return [f"{path} is {state} (back in {box.origin} by {box.end}){also}: {command}"]
    return [f"{path} passes on every lane already, ahead of {box.end}: {command} --early"] if passing else []


def _all_well(records: list[Record]) -> bool:
    return not any(is_setback(record.outcome.code.name) for record in records if record.outcome.code != EXCLUDED)


def _past(run: RunEnded, tests: list[list[Record]], notes: Notes) -> dict[tuple[str, str], list[PastResult]]:
    """The history, by project and test, of the tests for which a lane outside this run could decide."""
    wanted: dict[str, tuple[Project, list[str]]] = {}
    for records in filter(_all_well, tests):
        project = records[0].test.suite.project
        if project and any(lane.name not in run.info.toolchains for lane in project.lanes):
            wanted.setdefault(project.root, (project, []))[1].append(records[0].test.base_id)
    return {
        (root, name): found
        for root, (project, ids) in wanted.items()
        for name, found in past_results.stored(project.state_dir, ids, notes, most=10).items()
    }


def _passes_everywhere(records: list[Record], box: Box, known: list[PastResult], today: date) -> bool:
    project, content = records[0].test.suite.project, max(record.outcome.content for record in records)
    home = next((tier for tier in project.tiers if tier.name == box.origin), None) if project else None
    if project is None or home is None:
        return False
    cases = sorted({printable(record.test.case) for record in records})
    demand = Demand(content, cases, 1, policy.oldest_day(today, project.timebox))
    standings = set()
    for lane in project.lanes_of(home):
        latest = max((o for o in known if o.lane == lane.name), default=None)
        standings.add(weigh(known, demand, lane.name, latest.toolchain if latest else None).standing)
    return standings - {Standing.UNSUPPORTED} == {Standing.PASSED}
