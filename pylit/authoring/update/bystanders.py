"""What an edit does to the lanes and cases of a blocking test that were not asked for."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.authoring.update.proposal import Proposal, fails
from pylit.authoring.update.trial import Trial, key_of
from pylit.model.errors import PylitError
from pylit.model.project import Lane, Project
from pylit.model.test import Test


class Breakage(NamedTuple):
    test: Test  # as it was asked for
    lane: str
    case: str = ""
    certain: bool = True  # or else the lane cannot run here


def breakages(trial: Trial, asked: Sequence[Test], proposal: Proposal) -> list[Breakage]:
    edited = {test.file: test for revision in proposal.revisions for test in revision.tests if test.blocking}
    tried = {key_of(test) for test in asked}
    found: list[Breakage] = []
    others: list[Test] = []
    for test in edited.values():
        project = test.suite.project or trial.harness.project(test.file)
        for lane in _lanes(project, test):
            if (test.file, "", lane.name) in tried:
                continue
            try:
                trial.harness.toolchain(project, lane)
                others += trial.harness.find([path_of(test)], [lane.name] if lane.declared else [])
            except PylitError:
                found.append(Breakage(test, lane.name, certain=False))
    others = [test for test in others if key_of(test) not in tried and test.file in edited]
    failing = [record.test for record in trial.run(others, proposal.drafts) if fails(record)] if others else []
    broken = [record.test for record in trial.run(failing, {}) if not fails(record)] if failing else []
    return found + [Breakage(edited[test.file], test.lane, test.case) for test in broken]


def path_of(test: Test) -> str:
    """What to type for a test."""
    return os.path.join(test.suite.entry, test.path) if test.suite.entry else test.file


def _lanes(project: Project, test: Test) -> Sequence[Lane]:
    tier = next((tier for tier in project.tiers if tier.name == test.tier), None)
    return project.lanes_of(tier) if tier else project.lanes
