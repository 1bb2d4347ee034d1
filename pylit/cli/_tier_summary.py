"""Reads the tiers and time boxes of a run's projects, for `--html` and `--github`.

This is the bridge from `tiers/` to `report/`, which may not import it. The result is a `TierSummary`.
"""

import os

from pylit.model.errors import PylitError
from pylit.model.events import RunEnded
from pylit.model.project import Project
from pylit.report.notes import StderrNotes
from pylit.report.tier_summary import ExtensionSummary, PassStreak, TierSummary, TimeboxSummary
from pylit.session import Session
from pylit.system import clock
from pylit.system.files import shown
from pylit.tiers import policy
from pylit.tiers.evidence import LaneStatus
from pylit.tiers.inventory import Inventory, find_project
from pylit.tiers.status import BoxedTest, TierStatus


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
                self._summary = self._summarise(_projects_with_tiers(run, self._session))
            except (PylitError, OSError) as error:
                self._summary = TierSummary(problems=(f"The time boxes cannot be shown. {error}",))
        return self._summary

    def _summarise(self, projects: list[Project]) -> TierSummary:
        today = clock.today()
        statuses = [
            TierStatus(inventory, inventory.project.root, today, self._session.notes)
            for inventory in _inventories(projects, self._session)
        ]
        boxes = [_timebox(boxed, status.project) for status in statuses for boxed in status.boxed_tests]
        blocking_by_tier = {tier.name: tier.blocking for project in projects for tier in project.tiers}
        return TierSummary(
            today=today.isoformat(),
            tiers=tuple(blocking_by_tier.items()),
            boxes=tuple(sorted(boxes, key=lambda box: box.due)),
            problems=tuple(str(problem.error) for status in statuses for problem in status.problems),
        )


def _projects_with_tiers(run: RunEnded, session: Session) -> list[Project]:
    """A test that was read from a result file has no project, so its project is looked up by its directory."""
    test_by_folder = {os.path.dirname(test.file): test for test, _, _ in run.records if test.tier}
    projects = [test.suite.project or session.project(folder) for folder, test in test_by_folder.items()]
    by_root = {project.root: project for project in projects if project.tiers}
    return list(by_root.values())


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
