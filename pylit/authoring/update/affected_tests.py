"""Finds the blocking tests that a proposed edit would break, among those that the user did not ask to update.

There are two kinds:

- Another lane or case of an edited test. `pylit update a.c --lane navi` may write a value that only navi prints.
- Another test that reads an edited file. `a.c` and `b.c` may both run `FileCheck %S/Inputs/common.txt`.

These are run on the drafts. `messages` prints a warning for each that breaks, and the edit goes ahead all the same.
"""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from pylit.authoring.update.proposal import FileEdit, Proposal
from pylit.authoring.update.trial import Trial, TrialKey, has_failed, key_of
from pylit.model.errors import PylitError
from pylit.model.plan import Plan
from pylit.model.project import Lane, Project
from pylit.model.protocols import Harness
from pylit.model.test import Test
from pylit.script.scan import read_text
from pylit.shell.plan_queries import named_files, placed_commands
from pylit.system.files import is_within


class Breakage(NamedTuple):
    """A lane and case on which a test passes now, but not with the edit."""

    test: Test  # stands for the file; its own lane is the one that was updated, and not the one that breaks
    lane: str
    case: str
    certain: bool  # False if the lane cannot run here, so that it only may break
    edited_for: Sequence[Test]  # if the test only shares the edited file, the tests for which the file was edited


class _TestAtRisk(NamedTuple):
    test: Test
    edited_for: Sequence[Test] = ()


def find_breakages(trial: Trial, updated: Sequence[Test], proposal: Proposal) -> list[Breakage]:
    """`updated` are the tests that the proposal was made for. They are not run again."""
    at_risk = _tests_at_risk(trial.harness, proposal)
    already_run = {key_of(test) for test in updated}
    breakages = []
    candidates: list[Test] = []
    for test, edited_for in at_risk.values():
        found, unavailable_lanes = _on_other_lanes(trial.harness, test, already_run)
        candidates += [each for each in found if key_of(each) not in already_run and each.file in at_risk]
        breakages += [Breakage(test, lane, "", certain=False, edited_for=edited_for) for lane in unavailable_lanes]
    for broken in _broken_by(proposal, candidates, trial):
        test, edited_for = at_risk[broken.file]
        breakages.append(Breakage(test, broken.lane, broken.case, certain=True, edited_for=edited_for))
    return breakages


def _tests_at_risk(harness: Harness, proposal: Proposal) -> dict[str, _TestAtRisk]:
    """Returns the blocking tests that read an edited file, one for each test file."""
    at_risk = {test.file: _TestAtRisk(test) for edit in proposal.edits for test in edit.tests if test.blocking}
    for edit in proposal.edits:
        for test in _blocking_readers(harness, edit):
            at_risk.setdefault(test.file, _TestAtRisk(test, edited_for=edit.tests))
    return at_risk


def _on_other_lanes(harness: Harness, test: Test, already_run: Collection[TrialKey]) -> tuple[list[Test], list[str]]:
    """Returns the test's cases on each lane that it must pass on, and the names of the lanes that cannot run here."""
    project = test.suite.project or harness.project(test.file)
    found: list[Test] = []
    unavailable_lanes = []
    for lane in _required_lanes(project, test):
        if TrialKey(test.file, case="", lane=lane.name) in already_run:
            continue
        try:
            harness.toolchain(project, lane)  # raises if the lane's tools are missing
            found += harness.find([test.rerun.path], [lane.name] if lane.declared else [])
        except PylitError:
            unavailable_lanes.append(lane.name)
    return found, unavailable_lanes


def _required_lanes(project: Project, test: Test) -> Sequence[Lane]:
    for tier in project.tiers:
        if tier.name == test.tier:
            return project.lanes_of(tier)
    return project.lanes


def _broken_by(proposal: Proposal, tests: Sequence[Test], trial: Trial) -> list[Test]:
    """Returns the tests that fail with the edits and pass without them."""
    if not tests:
        return []
    failing = [record.test for record in trial.run(tests, proposal.drafts) if has_failed(record)]
    if not failing:
        return []
    return [record.test for record in trial.run(failing, drafts={}) if not has_failed(record)]


def _blocking_readers(harness: Harness, edit: FileEdit) -> list[Test]:
    """Returns the suite's blocking tests that read the edited file. A test's own file is taken not to be shared."""
    test_paths = [os.path.realpath(test.file) for test in edit.tests]
    if not test_paths or is_within(edit.file, *test_paths):
        return []
    suite = edit.tests[0].suite
    whole_suite = harness.find([suite.entry or suite.source_root])
    return [test for test in whole_suite if test.blocking and _may_read(test, edit.file)]


def _may_read(test: Test, file: str) -> bool:
    try:
        plans = list(test.format.possible_plans(test))
    except PylitError:
        return False
    if file in _files_read(plans):
        return True
    # A driver such as make, or the suite's own format, may read a file that the plan does not show.
    if all(plan.complete and plan.inner_steps is None for plan in plans):
        return False
    name = os.fsencode(os.path.basename(file))
    return name in read_text(test.format.main_file(test))


def _files_read(plans: Sequence[Plan]) -> set[str]:
    commands = []
    for plan in plans:
        steps = [*plan.steps, *(plan.inner_steps or ())]
        commands += list(placed_commands(steps, plan.cwd))
    return {os.path.realpath(path) for path in named_files(commands).possibly_read}
