"""Writes the lines about time boxes that end the summary of a run. `notices.py` calls it if the run had any.

A test gets a line if it is due, or if it passes on every lane already:

    smoke-dev/a.c is due (back in smoke by 2027-03-19): pylit promote smoke-dev/a.c
    smoke-dev/b.c passes on every lane already, ahead of 2027-04-16: pylit promote smoke-dev/b.c --early

These are only hints. They ask for one pass on each lane, where a promotion asks for more.
"""

from __future__ import annotations

from datetime import date

from pylit.history import past_results
from pylit.history.past_results import PastResult, PastResults
from pylit.inputs.setup import lane_digest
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
from pylit.tiers.evidence import Criteria, LaneStatus, counts_as_failure, evidence_on_lane, latest_on_lane
from pylit.tiers.inventory import argument_for
from pylit.tiers.policy import BoxState
from pylit.tiers.timebox import Timebox

_MAX_REMINDERS = 10  # `pylit status` has them all
_RESULTS_READ_PER_LANE = 10


def reminders(run: RunEnded, boxed_tests: list[list[Record]], notes: Notes) -> list[str]:
    """Returns the lines. Each item of `boxed_tests` holds all the run's records for one test that has a time box."""
    try:
        today = clock.today()
    except PylitError as error:
        return [str(error)]
    this_run = past_results.of_run(run)
    histories = _read_histories(run, boxed_tests, notes)

    errors = []
    lines = []
    for records in boxed_tests:
        test = records[0].test
        project = test.suite.project
        try:
            box = timebox.read(test.file)
        except PylitError as error:
            errors.append(f"A time box cannot be read. {error}")
            continue
        if box is None or project is None:
            continue

        # The history speaks only for the lanes that were not in this run.
        test_id = printable(test.base_id)
        history = histories.get(project.root, {}).get(test_id, [])
        results = [result for result in history if result.lane not in run.info.toolchains] + this_run.get(test_id, [])
        passes = not _has_failure(records) and _passes_on_every_lane(project, records, box, results, today)
        fails = any(record.outcome.code.is_failure for record in records)
        line = _reminder(test, box, policy.box_state(box, today, project.timebox), passes, fails)
        if line:
            lines.append(line)
    return errors + _shortened(lines)


def _reminder(test: Test, box: Timebox, state: BoxState, passes_on_every_lane: bool, fails: bool) -> str | None:
    path = shown(test.file)
    command = f"pylit promote {argument_for(test)}"
    if state != BoxState.WAITING and fails:
        return (
            f"{path} is {state} (back in {box.origin} by {box.due_date}), but fails: pylit status {argument_for(test)}"
        )
    if state != BoxState.WAITING:
        and_passes = ", and passes on every lane" if passes_on_every_lane else ""
        return f"{path} is {state} (back in {box.origin} by {box.due_date}){and_passes}: {command}"
    if passes_on_every_lane:
        return f"{path} passes on every lane already, ahead of {box.due_date}: {command} --early"
    return None


def _shortened(lines: list[str]) -> list[str]:
    if len(lines) <= _MAX_REMINDERS:
        return lines
    kept = lines[: _MAX_REMINDERS - 1]
    return [*kept, f"{len(lines) - len(kept)} more time boxes need a look: pylit status"]


def _has_failure(records: list[Record]) -> bool:
    return any(counts_as_failure(record.outcome.code.name) for record in records if record.outcome.code != EXCLUDED)


def _read_histories(run: RunEnded, boxed_tests: list[list[Record]], notes: Notes) -> dict[str, PastResults]:
    """Returns past results by project root, only for the tests that did not fail and have a lane outside this run."""
    projects: dict[str, Project] = {}
    test_ids: dict[str, list[str]] = {}
    for records in boxed_tests:
        test = records[0].test
        project = test.suite.project
        if project is None or _has_failure(records):
            continue
        if any(lane.name not in run.info.toolchains for lane in project.lanes):
            projects.setdefault(project.root, project)
            test_ids.setdefault(project.root, []).append(test.base_id)
    return {
        root: past_results.stored(project.state_dir, test_ids[root], notes, most=_RESULTS_READ_PER_LANE)
        for root, project in projects.items()
    }


def _passes_on_every_lane(
    project: Project, records: list[Record], box: Timebox, results: list[PastResult], today: date
) -> bool:
    """Whether a test last passed on each lane of its original tier that supports it, and there is such a lane."""
    origin = next((tier for tier in project.tiers if tier.name == box.origin), None)
    if origin is None:
        return False
    criteria = Criteria(
        content_hash=max(record.outcome.content for record in records),  # a record that did not run has ""
        cases=sorted({printable(record.test.case) for record in records}),
        passes=1,
        oldest_day=policy.oldest_evidence_day(today, project.timebox),
    )
    # A hint is not worth planning the test on each lane, so only the parts of the setup that need no plan are compared.
    setup_in_this_run = max(record.outcome.setup for record in records)
    shared_parts = [(name, digest) for name, digest in setup_in_this_run if name in ("rules", "suite")]
    statuses = set()
    for lane in project.lanes_of(origin):
        # A hint is not worth running the lane's `version`, so its latest result says which toolchain it has.
        latest = latest_on_lane(results, lane.name)
        toolchain = latest.toolchain if latest else None
        committed_lane = project.as_committed().lane(lane.name) or lane
        setups = dict.fromkeys(criteria.cases, (("lane", lane_digest(committed_lane)), *shared_parts))
        statuses.add(evidence_on_lane(results, criteria._replace(setups=setups), lane.name, toolchain).status)
    statuses.discard(LaneStatus.UNSUPPORTED)
    return statuses == {LaneStatus.PASSED}
