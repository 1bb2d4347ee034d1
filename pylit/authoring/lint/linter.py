"""Lints each test's directives, gathers its calls of FileCheck, and puts all the findings in order."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filecheck.lint import Finding
from pylit.authoring.lint.calls import PlannedChecks
from pylit.authoring.lint.check_files import CheckFiles
from pylit.authoring.lint.features import feature_findings
from pylit.authoring.lint.keywords import keyword_findings
from pylit.authoring.lint.portable import portable_findings
from pylit.authoring.lint.silence import unsilenced
from pylit.authoring.lint.subjects import find_subjects
from pylit.model.errors import PylitError
from pylit.model.plan import Plan
from pylit.model.protocols import Harness, Notes
from pylit.model.test import Test
from pylit.script.directives import has_run_line, no_run_line_error, parse, variants
from pylit.script.scan import RUN, RUN_EACH, read_test, read_text

_MAX_REPEATS = 5


class Located(NamedTuple):
    file: str
    line: int
    rule: str
    message: str


def lint(paths: Sequence[str], harness: Harness, notes: Notes, portable: bool = False) -> tuple[list[Located], int]:
    """The findings in order, and how many files were read. The harness should find tests under every lane."""
    tests, others = find_subjects(paths, harness, notes)
    by_file: dict[str, dict[str, Test]] = defaultdict(dict)
    for test in tests:
        by_file[os.path.realpath(test.file)][test.lane] = test
    findings: dict[str, list[Finding]] = defaultdict(list)
    check_files = CheckFiles()
    for file, by_lane in by_file.items():
        lane_tests = list(by_lane.values())
        test = lane_tests[0]
        calls = PlannedChecks()
        if test.format.has_directives(test):
            findings[file] += _lint_test(file, lane_tests, calls, portable)
        else:
            _gather_calls(lane_tests, calls)
        check_files.add(file, map(os.path.realpath, test.format.check_files(test)), calls)
    for file in map(os.path.realpath, others):
        findings[file] += _lint_other(file)
    for file, finding in check_files.findings(portable):
        findings[file].append(finding)
    kept = [(file, unsilenced(_distinct(some), read_text(file))) for file, some in findings.items() if some]
    return sorted(Located(file, *finding) for file, some in kept for finding in _folded(some)), len(by_file)


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Without repeats, and without a misspelled keyword's second showing as an unused prefix."""
    misspelled = {finding.line for finding in findings if finding.rule == "misspelled"}
    return [finding for finding in set(findings) if finding.rule != "prefix" or finding.line not in misspelled]


def _folded(findings: list[Finding]) -> Iterator[Finding]:
    """One finding for a mistake that was copied down the file."""
    by_message: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings):
        by_message[finding.message].append(finding)
    for message, same in by_message.items():
        if len(same) <= _MAX_REPEATS:
            yield from same
        else:
            yield same[0]._replace(message=f"{message} (and on {len(same) - 1} more lines, to {same[-1].line})")


def _lint_test(file: str, tests: list[Test], calls: PlannedChecks, portable: bool) -> Iterator[Finding]:
    """`tests` are the file under each lane. Its calls of FileCheck are added to `calls`."""
    data = read_test(file)
    misspelled = [found.finding for found in keyword_findings(data)]
    yield from misspelled
    try:
        script = parse(data, file, need_run=False)
        cases = variants(script.axes) or [()]
        features = frozenset().union(*(test._replace(variant=case).features for test in tests for case in cases))
        yield from feature_findings(script, features)
        plan = _gather_calls(tests, calls)
        is_meant_as_test = bool(tests[0].suite.name) or has_run_line(data)  # and not a check file that was named
        if plan.complete and not plan.steps and is_meant_as_test and not misspelled:
            raise no_run_line_error(script, data)
    except PylitError as error:
        yield Finding(error.line or 1, "refused", ". ".join(filter(None, (error.cause, error.hint))))
        calls.incomplete = True
        return
    for step in script.steps:  # a prefix may be named in a branch or a definition that no plan uses
        calls.add_words(step.text)
    yield from calls.findings
    if portable:
        yield from portable_findings(data, script, calls, tests[0].settings, plan.bash)


def _gather_calls(tests: list[Test], calls: PlannedChecks) -> Plan:
    """Adds the calls of every plan that the tests can have. Returns the last of those plans."""
    for test in tests:
        for plan in test.format.possible_plans(test):
            calls.add_plan(plan, test)
    return plan


def _lint_other(file: str) -> list[Finding]:
    """A file that is not a test, though it would be if its RUN line were spelled right."""
    data = read_text(file)
    if has_run_line(data) or not (b"%s" in data or b"FileCheck" in data):
        return []
    lines = data.split(b"\n")
    meant = [found.finding for found in keyword_findings(data) if found.keyword in (RUN, RUN_EACH)]
    return [finding for finding in meant if re.search(rb" %s(?!\S)|\| *%?FileCheck", lines[finding.line - 1])]
