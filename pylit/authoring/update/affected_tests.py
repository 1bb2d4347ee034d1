"""What an edit does to what was not asked for: a blocking test's other lanes and cases, and tests that share a file."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.authoring.update.proposal import Proposal, Revision, fails
from pylit.authoring.update.trial import Trial, key_of
from pylit.model.errors import PylitError
from pylit.model.project import Lane, Project
from pylit.model.test import Test
from pylit.script.scan import read_text
from pylit.shell.plan_queries import named_files, placed_commands
from pylit.system.files import is_within


class Breakage(NamedTuple):
    test: Test  # as it was asked for
    lane: str
    case: str = ""
    certain: bool = True  # or else the lane cannot run here
    beside: Sequence[Test] = ()  # the tests for whose sake a file that it shares was edited


def breakages(trial: Trial, asked: Sequence[Test], proposal: Proposal) -> list[Breakage]:
    edited = {test.file: test for revision in proposal.revisions for test in revision.tests if test.blocking}
    tried = {key_of(test) for test in asked}
    beside: dict[str, Sequence[Test]] = {}
    for revision in proposal.revisions:
        for test in _sharers(trial, revision):
            if test.file not in edited:
                edited[test.file], beside[test.file] = test, revision.tests
    found: list[Breakage] = []
    others: list[Test] = []
    for test in edited.values():
        project = test.suite.project or trial.harness.project(test.file)
        for lane in _lanes(project, test):
            if (test.file, "", lane.name) in tried:
                continue
            try:
                trial.harness.toolchain(project, lane)
                others += trial.harness.find([test.rerun.path], [lane.name] if lane.declared else [])
            except PylitError:
                found.append(Breakage(test, lane.name, certain=False))
    others = [test for test in others if key_of(test) not in tried and test.file in edited]
    failing = [record.test for record in trial.run(others, proposal.drafts) if fails(record)] if others else []
    broken = [record.test for record in trial.run(failing, {}) if not fails(record)] if failing else []
    found += [Breakage(edited[test.file], test.lane, test.case) for test in broken]
    return [breakage._replace(beside=beside.get(breakage.test.file, ())) for breakage in found]


def _sharers(trial: Trial, revision: Revision) -> list[Test]:
    """Returns the suite's blocking tests that read the edited file, unless that is the file of one test."""
    owners = [os.path.realpath(test.file) for test in revision.tests]
    if not owners or is_within(revision.file, *owners):
        return []
    suite = revision.tests[0].suite
    tests = trial.harness.find([suite.entry or suite.source_root])
    return [test for test in tests if test.blocking and _reads(test, revision.file)]


def _reads(test: Test, file: str) -> bool:
    name = os.path.basename(file)
    try:
        plans = list(test.format.possible_plans(test))
    except PylitError:
        return False
    commands = [
        placed for plan in plans for placed in placed_commands([*plan.steps, *(plan.inner_steps or ())], plan.cwd)
    ]
    if any(os.path.realpath(path) == file for path in named_files(commands).read):
        return True
    # A driver such as make, or the suite's own format, may read a file that the plan does not show.
    shows_all = all(plan.complete and plan.inner_steps is None for plan in plans)
    return not shows_all and os.fsencode(name) in read_text(test.format.main_file(test))


def _lanes(project: Project, test: Test) -> Sequence[Lane]:
    tier = next((tier for tier in project.tiers if tier.name == test.tier), None)
    return project.lanes_of(tier) if tier else project.lanes
