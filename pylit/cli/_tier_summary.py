"""Reads the tiers, time boxes and skips of a run's projects, for `--html` and `--github`.

This is the bridge from `tiers/` to `report/`, which may not import it. The result is a `TierSummary`.
"""

import os
from datetime import date

from pylit.model.errors import PylitError
from pylit.model.events import RunEnded
from pylit.model.project import Project
from pylit.model.skip import Skip
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.report.tier_summary import ExtensionSummary, PassStreak, SwitchedOffSummary, TierSummary, TimeboxSummary
from pylit.session import Session
from pylit.suite.skips import place
from pylit.system import clock
from pylit.system.files import shown
from pylit.tiers import policy
from pylit.tiers.evidence import LaneStatus
from pylit.tiers.inventory import Inventory, find_project
from pylit.tiers.policy import BoxState
from pylit.tiers.status import BoxedTest, TierStatus
from pylit.tiers.switched_off import MarkedTest, marked_tests


class TierSummariser:
    """Makes the summary on its first call, and gives every report the same one.

    A file that cannot be read becomes a line in the report. It never changes the run's verdict.
    """

    def __init__(self, session: Session) -> None:
        one_lane = session.request._replace(lanes=session.request.lanes[:1], all_lanes=False)
        self._session = Session(one_lane, StderrNotes("error"), session.projects)
        self._summary: TierSummary | None = None

    def __call__(self, run: RunEnded) -> TierSummary:
        if self._summary is None:
            try:
                self._summary = self._summarise(run)
            except (PylitError, OSError) as error:
                self._summary = TierSummary(problems=(f"The time boxes cannot be shown. {error}",))
        return self._summary

    def _summarise(self, run: RunEnded) -> TierSummary:
        today = clock.today()
        tests = _with_projects(run, self._session)
        all_projects = {test.suite.project.root: test.suite.project for test in tests if test.suite.project}
        projects = [project for project in all_projects.values() if project.tiers]
        statuses = [
            TierStatus(inventory, inventory.project.root, today, self._session.notes)
            for inventory in _inventories(projects, self._session)
        ]
        boxes = [_timebox(boxed, status.project) for status in statuses for boxed in status.boxed_tests]
        marked, bad_markers = marked_tests((test for test in tests if not test.tier), today)
        marked += [each for status in statuses for each in status.marked_tests]
        skips = [_skip(skip, today) for project in all_projects.values() for skip in project.skips]
        errors = [*(problem.error for status in statuses for problem in status.problems), *bad_markers]
        blocking_by_tier = {tier.name: tier.blocking for project in projects for tier in project.tiers}
        return TierSummary(
            today=today.isoformat(),
            tiers=tuple(blocking_by_tier.items()),
            boxes=tuple(sorted(boxes, key=lambda box: box.due)),
            problems=tuple(map(str, errors)),
            switched_off=tuple(sorted([*map(_marker, marked), *skips], key=lambda each: (not each.due, each.due))),
        )


def _with_projects(run: RunEnded, session: Session) -> list[Test]:
    """A test that was read from a result file has no project, so its project is looked up by its directory."""
    tests = []
    for test in {record.test.file: record.test for record in run.records}.values():
        if test.settings.format is None:
            project = session.projects.at(os.path.dirname(os.path.abspath(test.file)))
            test = test._replace(suite=test.suite._replace(project=project))
        tests.append(test)
    return tests


def _inventories(projects: list[Project], session: Session) -> list[Inventory]:
    """If the run's first path leads into a build tree, that tree is used for its own project and for no other."""
    if not projects:
        return []
    named_project, build = find_project(session, session.request.paths)
    inventories = []
    for project in projects:
        is_named = project.root == named_project.root
        inventories.append(Inventory(session, project, build if is_named else None))
    return inventories


def _timebox(boxed: BoxedTest, project: Project) -> TimeboxSummary:
    box, rules = boxed.box, project.timebox
    extensions = [ExtensionSummary(each.on.isoformat(), each.until.isoformat(), each.reason) for each in box.extensions]
    supported = [evidence for evidence in boxed.evidence if evidence.status != LaneStatus.UNSUPPORTED]
    return TimeboxSummary(
        file=shown(boxed.test.file),
        tier=boxed.test.tier.name,
        home=boxed.destination.name if boxed.destination else box.origin,
        state=str(boxed.state),
        since=box.since.isoformat(),
        due=box.due_date.isoformat(),
        overdue=policy.add_days(box.due_date, rules.grace).isoformat(),
        reason=box.reason,
        owner=box.owner or "",
        link=box.link or "",
        extensions=tuple(extensions),
        passes=tuple(PassStreak(evidence.lane, evidence.passes_in_a_row, rules.passes) for evidence in supported),
    )


def _marker(marked: MarkedTest) -> SwitchedOffSummary:
    return SwitchedOffSummary(
        kind=marked.keyword.rstrip(":"),
        tests=shown(marked.test.file),
        place=marked.place,
        state=str(marked.state),
        due=marked.marker.until.isoformat(),
        overdue=marked.overdue_on.isoformat(),
        reason=marked.marker.reason,
        owner=marked.marker.owner or "",
        link="",
    )


def _skip(skip: Skip, today: date) -> SwitchedOffSummary:
    """A skip has no grace: `status --check` fails from the day after its last."""
    return SwitchedOffSummary(
        kind="skip",
        tests=", ".join(skip.tests),
        place=place(skip),
        state=str(BoxState.WAITING if skip.holds_on(today) else BoxState.OVERDUE),
        due=skip.until.isoformat() if skip.until else "",
        overdue=policy.add_days(skip.until, 1).isoformat() if skip.until else "",
        reason=skip.reason,
        owner=skip.owner or "",
        link=skip.link or "",
    )
