"""What an edit does to what was not asked for: a blocking test's other lanes and cases, and tests that share a file."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pylit.authoring.update.proposal import Proposal, Revision, fails
from pylit.authoring.update.trial import Trial, key_of
from pylit.model.errors import PylitError
from pylit.model.project import Lane, Project
from pylit.model.test import Test
from pylit.report.explain import rerun_path
from pylit.system.files import read_bytes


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
                others += trial.harness.find([rerun_path(test)], [lane.name] if lane.declared else [])
            except PylitError:
                found.append(Breakage(test, lane.name, certain=False))
    others = [test for test in others if key_of(test) not in tried and test.file in edited]
    failing = [record.test for record in trial.run(others, proposal.drafts) if fails(record)] if others else []
    broken = [record.test for record in trial.run(failing, {}) if not fails(record)] if failing else []
    found += [Breakage(edited[test.file], test.lane, test.case) for test in broken]
    return [breakage._replace(beside=beside.get(breakage.test.file, ())) for breakage in found]


def _sharers(trial: Trial, revision: Revision) -> list[Test]:
    """The suite's blocking tests that mention a file of expectations which is not part of one test."""
    owners = [os.path.realpath(test.file) + os.sep for test in revision.tests]
    if not owners or (revision.file + os.sep).startswith(tuple(owners)):
        return []
    suite, name = revision.tests[0].suite, os.fsencode(os.path.basename(revision.file))
    tests = trial.harness.find([suite.entry or suite.source_root])
    return [test for test in tests if test.blocking and _mentions(test, name)]


def _mentions(test: Test, name: bytes) -> bool:
    try:
        return name in read_bytes(os.path.join(test.file, "Makefile") if os.path.isdir(test.file) else test.file)
    except OSError:
        return False


def _lanes(project: Project, test: Test) -> Sequence[Lane]:
    tier = next((tier for tier in project.tiers if tier.name == test.tier), None)
    return project.lanes_of(tier) if tier else project.lanes
