"""Surveying a run's tiers, for the reports that show time boxes."""

import os

from pylit.model.errors import PylitError
from pylit.model.events import RunEnded
from pylit.model.project import Project
from pylit.report.notes import StderrNotes
from pylit.report.outlook import Outlook, Timebox
from pylit.session import Session
from pylit.system import clock
from pylit.system.files import shown
from pylit.tiers import policy
from pylit.tiers.evidence import Standing
from pylit.tiers.roster import Roster, project_for
from pylit.tiers.survey import Boxed, Survey


class Surveyor:
    """A `LookOut` that surveys once. What it cannot read is a line in the report, and never changes a verdict."""

    def __init__(self, session: Session) -> None:
        one_lane = session.request._replace(lanes=session.request.lanes[:1], all_lanes=False)
        self._session = Session(one_lane, StderrNotes("error"), session.projects)
        self._outlook: Outlook | None = None

    def __call__(self, run: RunEnded) -> Outlook:
        if self._outlook is None:
            try:
                self._outlook = self._survey(_projects(run, self._session))
            except (PylitError, OSError) as error:
                self._outlook = Outlook(problems=(f"The time boxes cannot be shown. {error}",))
        return self._outlook

    def _survey(self, projects: list[Project]) -> Outlook:
        session, today = self._session, clock.today()
        first, build = project_for(session, session.request.paths) if projects else (None, None)
        rosters = [Roster(session, each, build if first and each.root == first.root else None) for each in projects]
        surveys = [Survey(roster, roster.project.root, today, session.notes) for roster in rosters]
        boxes = [_timebox(boxed, survey.project) for survey in surveys for boxed in survey.boxed]
        return Outlook(
            today.isoformat(),
            tuple({tier.name: tier.blocking for project in projects for tier in project.tiers}.items()),
            tuple(sorted(boxes, key=lambda box: box.due)),
            tuple(str(problem.error) for survey in surveys for problem in survey.problems),
        )


def _projects(run: RunEnded, session: Session) -> list[Project]:
    """Those with tiers. A result from a file names no project, so its test is looked for from here."""
    tests = {os.path.dirname(test.file): test for test, _, _ in run.records if test.tier}
    found = [test.suite.project or session.project(folder) for folder, test in tests.items()]
    return list({project.root: project for project in found if project.tiers}.values())


def _timebox(boxed: Boxed, project: Project) -> Timebox:
    box, rules = boxed.box, project.timebox
    return Timebox(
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
        extensions=tuple((each.on.isoformat(), each.until.isoformat(), each.reason) for each in box.extensions),
        passes=tuple((e.lane, e.streak, rules.passes) for e in boxed.evidence if e.standing != Standing.UNSUPPORTED),
    )
