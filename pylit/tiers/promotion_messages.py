"""Puts into words what `pylit promote` decided for each test: the evidence on each lane, and what to do next.

The command calls this with each `Candidate` once `promotion.py` has finished. For example:

    Refused: smoke-dev/a.c stays in smoke-dev.
      lane field: 1 of 3 passes
        Without --no-run, promote runs what is missing.
      lane next: 3 of 3 passes
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator

from pylit.model.events import Record
from pylit.model.project import Project
from pylit.report.explain import Style, explain
from pylit.system.files import shown
from pylit.tiers.evidence import LaneStatus
from pylit.tiers.gathering import LaneReport
from pylit.tiers.policy import Overrides
from pylit.tiers.promotion import Candidate


class PromotionMessages:
    def __init__(self, project: Project, overrides: Overrides, dry_run: bool, verbose: bool) -> None:
        self._project = project
        self._passes_needed = project.timebox.passes
        self._overrides = overrides
        self._dry_run = dry_run
        self._style = Style(whole=verbose)

    def promoted(self, candidate: Candidate) -> Iterator[str]:
        """Yields the lines about a test that has moved, or that would in a dry run."""
        move = candidate.move
        verb = "Would promote" if self._dry_run else "Promoted"
        heading = f"{verb} {move.test.shown} to {shown(move.new_path(self._project))}."
        if move.new_box:
            heading += f" It keeps its time box until it is back in {move.new_box.origin}."
        yield heading
        for report in candidate.reports:
            yield f"  {self._lane_summary(candidate, report)}"
            if report.evidence.lacks_setup:
                yield "    This relies on a result that an earlier pylit stored with no setup, which may have changed."
        if candidate.differing_rules:
            yield f"  it {self._trial_result()} in {move.destination.name} too, whose rules differ"
        elif candidate.passed_trial:
            yield f"  it passes in {move.destination.name} too"

    def _trial_result(self) -> str:
        if self._overrides.force:
            return "was not tried"
        return "would have to pass" if self._dry_run else "passes"

    def refused(self, candidate: Candidate) -> Iterator[str]:
        """Yields the lines about a test that stays where it is."""
        test = candidate.move.test
        decision = candidate.decision
        yield f"Refused: {test.shown} stays in {test.tier.name}."

        if decision.too_early and candidate.box:
            about_force = ": --force stands only for the evidence" if self._overrides.force else ""
            due_date = candidate.box.due_date
            yield f"  Its time box is waiting until {due_date}. Add --early to promote it sooner{about_force}."

        for report in candidate.reports:
            yield f"  {self._lane_summary(candidate, report)}"
            if report.evidence.lane in decision.lanes_lacking_evidence:
                yield from _indented(self._why_lacking(report))
                yield from _indented(self._next_steps(candidate, report))
        if decision.no_lane_passed and not decision.lanes_lacking_evidence and not self._overrides.force:
            yield "  It has to pass on at least one lane. Promote it on a machine where it is supported."

        if candidate.move_error:
            yield f"  It {candidate.move_error.cause}."
            for rules in candidate.differing_rules:
                yield f"    {shown(rules.old)} and {shown(rules.new)} differ"
            for record in candidate.failed_trial:
                explanation = _explanation(record, self._style._replace(show_reruns=False))  # it has moved back
                yield from _indented([f"lane {record.test.lane}: {record.outcome.code.name}", explanation])
            yield f"  {candidate.move_error.hint}"
        elif decision.granted:
            yield "  Nothing is wrong with it, but the tests that are named together all move or none does."

    def tally(self, due: int, promoted: int) -> str:
        """Returns the last line of `promote --due`, such as `Of 5 due: 3 promoted, 2 refused.`"""
        verb = "would be promoted" if self._dry_run else "promoted"
        return f"Of {due} due: {promoted} {verb}, {due - promoted} refused."

    def commit_line(self, candidate: Candidate) -> str:
        """Returns a promoted test's line in the commit message, which records its evidence."""
        test = candidate.move.test
        lanes = "; ".join(self._lane_summary(candidate, report) for report in candidate.reports)
        return f"{test.id}, from {test.tier.name}: {lanes}"

    def _lane_summary(self, candidate: Candidate, report: LaneReport) -> str:
        evidence = report.evidence
        text = f"lane {evidence.lane}: {evidence.summary(self._passes_needed)}"
        if evidence.lane in candidate.decision.waived_lanes:
            return f"{text}, waived"
        if evidence.status == LaneStatus.UNSUPPORTED:
            return f"{text}, so not needed"
        if self._overrides.force and evidence.status != LaneStatus.PASSED:
            return f"{text}, forced without this evidence"
        return text

    def _why_lacking(self, report: LaneReport) -> Iterator[str]:
        """Yields the reasons why a lane has too little evidence."""
        if report.new_failure:
            yield _explanation(report.new_failure, self._style)
        elif report.why_not_run:
            yield report.why_not_run
        if report.latest_ignored_because and not report.content_keeps_changing:
            yield f"Its latest result there does not count: {report.latest_ignored_because}."
        failure = report.evidence.last_failure
        if failure and report.evidence.lane in self._overrides.waived_lanes:
            on_day = f" on {failure.day}" if failure.day else ""
            yield f"The lane cannot be waived, as the test has failed there: {failure.code}{on_day}."

    def _next_steps(self, candidate: Candidate, report: LaneReport) -> Iterator[str]:
        """Yields what the user can do to get the evidence that a lane lacks."""
        test = candidate.move.test
        lane_name = report.evidence.lane
        if report.new_failure and candidate.box:
            yield f'Fix the test or the lane, or give it time: pylit extend {test.argument} --for 4w --reason "..."'
        elif report.new_failure:
            yield "Fix the test or the lane."
        elif report.content_keeps_changing:
            yield f"Its content changes each time it runs. {test.format.changing_content_advice}"
        elif report.is_skipped:
            yield "Take it out of that [[skip]], so that it can run."
        elif report.why_not_run:
            lane_argument = shlex.quote(lane_name)
            command = f"pylit {test.argument} --lane {lane_argument} --repeat {self._passes_needed} -o results.json"
            yield f"Run `{command}` where it can run, and add --evidence results.json."
            if not report.evidence.last_failure:
                yield f'If nobody can run it, add --waive {lane_argument} --reason "...".'
        else:
            if not any(lane.version for lane in self._project.lanes if lane.name == lane_name):
                yield "The lane has no `version`, so earlier passes do not count."
            yield "Without --no-run, promote runs what is missing."


def _explanation(record: Record, style: Style) -> str:
    """Returns why a test did not pass. It is explained as a blocking test, since here its failure stops something."""
    as_blocking = record._replace(test=record.test._replace(blocking=True))
    return explain(as_blocking, style).rstrip() or record.outcome.code.label


def _indented(texts: Iterable[str]) -> list[str]:
    """Returns the lines of the texts, indented to stand under a lane's summary. Blank lines are left out."""
    return [f"    {line}" for text in texts for line in text.split("\n") if line]
