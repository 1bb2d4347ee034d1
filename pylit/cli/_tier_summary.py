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
from pylit.tiers.evidence import Standing
from pylit.tiers.roster import Roster, project_for
from pylit.tiers.survey import Boxed, Survey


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
        session, today = self._session, clock.today()
        first, build = project_for(session, session.request.paths) if projects else (None, None)
        rosters = [Roster(session, each, build if first and each.root == first.root else None) for each in projects]
        surveys = [Survey(roster, roster.project.root, today, session.notes) for roster in rosters]
        boxes = [_timebox(boxed, survey.project) for survey in surveys for boxed in survey.boxed]
        blocking_by_tier = {tier.name: tier.blocking for project in projects for tier in project.tiers}
        return TierSummary(
            today=today.isoformat(),
            tiers=tuple(blocking_by_tier.items()),
            boxes=tuple(sorted(boxes, key=lambda box: box.due)),
            problems=tuple(str(problem.error) for survey in surveys for problem in survey.problems),
        )


def _projects_with_tiers(run: RunEnded, session: Session) -> list[Project]:
    """A test that was read from a result file has no project, so its project is looked up by its directory."""
    test_by_folder = {os.path.dirname(test.file): test for test, _, _ in run.records if test.tier}
    projects = [test.suite.project or session.project(folder) for folder, test in test_by_folder.items()]
    by_root = {project.root: project for project in projects if project.tiers}
    return list(by_root.values())


def _timebox(boxed: Boxed, project: Project) -> TimeboxSummary:
    box, rules = boxed.box, project.timebox
    extensions = [ExtensionSummary(each.on.isoformat(), each.until.isoformat(), each.reason) for each in box.extensions]
    supported = [evidence for evidence in boxed.evidence if evidence.standing != Standing.UNSUPPORTED]
    return TimeboxSummary(
        file=shown(boxed.member.file),
        tier=boxed.member.tier.name,
        home=boxed.to.name if boxed.to else box.origin,
        state=str(boxed.state),
        since=box.since.isoformat(),
        due=box.end.isoformat(),
        overdue=policy.after(box.end, rules.grace).isoformat(),
        reason=box.reason,
        owner=box.owner or "",
        link=box.link or "",
        extensions=tuple(extensions),
        passes=tuple(PassStreak(evidence.lane, evidence.streak, rules.passes) for evidence in supported),
    )
