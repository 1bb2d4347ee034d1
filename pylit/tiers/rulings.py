"""The words for what became of a promotion: each lane's evidence, and the next step."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator

from pylit.model.events import Record
from pylit.model.project import Project
from pylit.report.explain import explain
from pylit.system.files import shown
from pylit.tiers.evidence import Standing
from pylit.tiers.promotion import Candidate
from pylit.tiers.proof import Finding


class Rulings:
    def __init__(self, project: Project, waived: Collection[str], force: bool, dry_run: bool) -> None:
        self._project = project
        self._passes = project.timebox.passes
        self._waived = waived
        self._force = force
        self._dry_run = dry_run

    def granted(self, candidate: Candidate) -> Iterator[str]:
        move = candidate.move
        box = f" It keeps its time box until it is back in {move.box.origin}." if move.box else ""
        verb = "Would promote" if self._dry_run else "Promoted"
        yield f"{verb} {move.member.shown} to {shown(move.target(self._project))}.{box}"
        yield from (f"  {self._lane(candidate, finding)}" for finding in candidate.findings)
        if candidate.rules:
            tried = "would have to pass" if self._dry_run else "passes"
            yield f"  it {'was not tried' if self._force else tried} in {move.to.name} too, whose rules differ"

    def refused(self, candidate: Candidate) -> Iterator[str]:
        move, decision = candidate.move, candidate.decision
        yield f"Refused: {move.member.shown} stays in {move.member.tier.name}."
        if decision.too_early and candidate.box:
            also = ": --force stands only for the evidence" if self._force else ""
            yield f"  Its time box is waiting until {candidate.box.end}. Add --early to promote it sooner{also}."
        for finding in candidate.findings:
            yield f"  {self._lane(candidate, finding)}"
            if finding.evidence.lane in decision.lacking:
                yield from _indented(self._next_step(candidate, finding))
        if decision.unproven and not decision.lacking and not self._force:
            yield "  It has to pass on one lane at least. Promote it on a machine where it is supported."
        if candidate.blocked:
            yield f"  It {candidate.blocked.cause}."
            yield from (f"    {shown(old)} and {shown(new)} differ" for old, new in candidate.rules)
            for record in candidate.trial:
                yield from _indented(f"lane {record.test.lane}: {record.outcome.code.name}\n{_why(record)}")
            yield f"  {candidate.blocked.hint}"
        elif decision.granted:
            yield "  Nothing is wrong with it, but the tests that are named together all move or none does."

    def grounds(self, candidate: Candidate) -> str:
        """For the commit message."""
        lanes = "; ".join(self._lane(candidate, finding) for finding in candidate.findings)
        return f"{candidate.move.member.id}, from {candidate.move.member.tier.name}: {lanes}"

    def _lane(self, candidate: Candidate, finding: Finding) -> str:
        evidence = finding.evidence
        text = f"lane {evidence.lane}: {evidence.in_brief(self._passes)}"
        if evidence.lane in candidate.decision.waived:
            return f"{text}, waived"
        if evidence.standing == Standing.UNSUPPORTED:
            return f"{text}, so not needed"
        return f"{text}, forced without this evidence" if self._force and evidence.standing != Standing.PASSED else text

    def _next_step(self, candidate: Candidate, finding: Finding) -> str:
        lane, setback = finding.evidence.lane, finding.evidence.setback
        path = candidate.move.member.argument
        lines = [_why(finding.failure)] if finding.failure else [finding.obstacle]
        if finding.discount and not finding.restless:
            lines.append(f"Its latest result there does not count: {finding.discount}.")
        if lane in self._waived and setback:
            lines.append(f"It cannot be waived, as it has a failure: {setback.code} {setback.day}".rstrip() + ".")
        if finding.failure:
            more_time = f', or give it time: pylit extend {path} --for 4w --reason "..."' if candidate.box else "."
            lines.append(f"Fix the test or the lane{more_time}")
        elif finding.restless:
            lines.append(
                f"Its content changes each time it runs. {candidate.move.member.format.changing_content_advice}"
            )
        elif finding.skipped:
            lines.append("Take it out of that [[skip]], so that it can run.")
        elif not finding.obstacle:
            if not any(each.version for each in self._project.lanes if each.name == lane):
                lines.append("The lane has no `version`, so earlier passes do not count.")
            lines.append("Without --no-run, promote runs what is missing.")
        else:
            run = f"pylit {path} --lane {shlex.quote(lane)} --repeat {self._passes} -o results.json"
            lines.append(f"Run `{run}` where it can run, and add --evidence results.json.")
            if not setback:
                lines.append(f'If nobody can run it, add --waive {shlex.quote(lane)} --reason "...".')
        return "\n".join(lines)


def _why(record: Record) -> str:
    """The failure blocks the promotion, whatever it would do to a run in the test's present tier."""
    return explain(record._replace(test=record.test._replace(blocking=True))).rstrip() or record.outcome.code.label


def _indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.split("\n") if line]
