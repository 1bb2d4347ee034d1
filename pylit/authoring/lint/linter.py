"""Lints each test's directives, gathers its calls of FileCheck, and puts all the findings in order."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from filecheck.lint import Finding
from pylit.authoring.lint.calls import Calls
from pylit.authoring.lint.check_files import CheckFiles
from pylit.authoring.lint.features import branch_features, feature_findings
from pylit.authoring.lint.keywords import keyword_findings
from pylit.authoring.lint.makefiles import makefile_calls, sources
from pylit.authoring.lint.portable import portable_findings
from pylit.authoring.lint.silence import unsilenced
from pylit.authoring.lint.subjects import find_subjects, read_text
from pylit.formats.makefile import Makefile
from pylit.formats.run_lines import RunLines
from pylit.model.errors import PylitError
from pylit.model.protocols import Harness, Notes
from pylit.model.test import Test
from pylit.script.cases import variants
from pylit.script.directives import Script, has_run_line, parse
from pylit.script.scan import read_test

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
        test, calls = next(iter(by_lane.values())), Calls()
        if isinstance(test.settings.format, Makefile):
            own = [os.path.realpath(path) for path in sources(file) if b"CHECK" in read_text(path)]
            check_files.add(file, own, makefile_calls(test))
        elif isinstance(test.settings.format, RunLines) or read_text(file):
            findings[file] += _lint_test(file, list(by_lane.values()), calls, portable)
            check_files.add(file, [file], calls)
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


def _lint_test(file: str, tests: list[Test], calls: Calls, portable: bool) -> Iterator[Finding]:
    """`tests` are the file under each lane. Its calls of FileCheck are added to `calls`."""
    data, runner = read_test(file), tests[0].settings.format
    misspelled = list(keyword_findings(data))
    yield from misspelled
    need_run = isinstance(runner, RunLines) and not runner.preamble and not misspelled
    calls.opaque = not isinstance(runner, RunLines)  # a suite's own format may do anything with the file
    runner = runner if isinstance(runner, RunLines) else RunLines()
    try:
        script = parse(data, file, need_run=need_run and bool(tests[0].suite.name or has_run_line(data)))
        tests = [test._replace(variant=case) for test in tests for case in variants(script.axes) or [()]]
        yield from feature_findings(script, frozenset().union(*(test.features for test in tests)))
        _gather_calls(script, tests, runner, calls)
    except PylitError as error:
        yield Finding(error.line or 1, "refused", ". ".join(filter(None, (error.cause, error.hint))))
        calls.opaque = True
        return
    yield from calls.findings
    if portable:
        yield from portable_findings(data, script, calls, tests[0].settings, runner.bash)


def _gather_calls(script: Script, tests: list[Test], runner: RunLines, calls: Calls) -> None:
    """From each distinct command that the tests have: here, or where one feature of a `%if` is the other way."""
    names = sorted({name for step in script.steps for name in branch_features(step.text)})
    seen = set()
    for test in tests:
        features = test.settings.features
        flipped = [features ^ {name} for name in names if name.partition("=")[0] not in script.axes]
        for others in (features, *flipped):
            for line in runner.commands(script, test._replace(settings=test.settings._replace(features=others))):
                if line not in seen:
                    seen.add(line)
                    calls.add_line(line.text, line.line, test.exec_dir, test.settings.env, test.file)
    for step in script.steps:
        calls.add_words(step.text)
    calls.opaque |= not seen


def _lint_other(file: str) -> list[Finding]:
    """A file that is not a test, though it would be if its RUN line were spelled right."""
    data = read_text(file)
    if has_run_line(data) or not (b"%s" in data or b"FileCheck" in data):
        return []
    lines = data.split(b"\n")
    meant = [finding for finding in keyword_findings(data) if "'RUN" in finding.message]
    return [finding for finding in meant if re.search(rb" %s(?!\S)|\| *%?FileCheck", lines[finding.line - 1])]
