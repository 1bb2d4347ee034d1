"""Finds the files to lint, and takes each one through the rules.

A test's directives are linted one file at a time. Check lines have to wait until every test has been seen, since
several tests may call FileCheck on one file, and a prefix is unused only if none of them passes it.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from filecheck.lint import Finding
from pylit.authoring.lint.calls import PlannedChecks
from pylit.authoring.lint.check_files import CheckFiles
from pylit.authoring.lint.commands import shell_findings, substitution_findings
from pylit.authoring.lint.features import feature_findings
from pylit.authoring.lint.findings import FileFinding, findings_to_show
from pylit.authoring.lint.keywords import keyword_findings
from pylit.authoring.lint.portable import portable_findings
from pylit.authoring.lint.spellings import Spellings
from pylit.formats.run_lines import RunLines
from pylit.model.errors import PylitError
from pylit.model.options import RunOptions
from pylit.model.plan import Plan
from pylit.model.protocols import Harness, Notes
from pylit.model.test import Settings, Suite, Test
from pylit.script.conditions import evaluate
from pylit.script.directives import REQUIRES, UNSUPPORTED, Script, has_run_line, no_run_line_error, parse, variants
from pylit.script.eligibility import allowed_retries, unsupported_attempt
from pylit.script.markers import read_markers
from pylit.script.scan import RUN, RUN_EACH, read_test, read_text

_NEVER_TESTS = ("Inputs", "Output", "__pycache__", "node_modules", ".*", "*.timebox", "*.md", "*.rst")
# A line with `%s` as an argument, or with a pipe into FileCheck, is a test's command and not a sentence.
_TEST_COMMAND = re.compile(rb" %s(?!\S)|\| *%?FileCheck")
_PRINTED_LINE = re.compile(rb"^[ \t]*(?:echo|printf) +['\"].*", re.MULTILINE)


def lint(paths: Sequence[str], harness: Harness, notes: Notes, portable: bool = False) -> tuple[list[FileFinding], int]:
    """Returns the findings in order, and the number of test files. The harness should find tests under every lane."""
    tests, other_files = _find_files(paths, harness, notes)
    tests_by_file = _one_for_each_lane(tests)
    findings: dict[str, list[Finding]] = defaultdict(list)
    check_files = CheckFiles()
    spellings = Spellings()
    for file, on_each_lane in tests_by_file.items():
        test = on_each_lane[0]
        calls = PlannedChecks()
        if test.format.has_directives(test):
            findings[file] += _lint_directives(file, on_each_lane, calls, spellings, portable)
        else:
            _gather_calls(on_each_lane, calls)
        own_check_files = map(os.path.realpath, test.format.check_files(test))
        check_files.add(file, own_check_files, calls)
    for file in map(os.path.realpath, other_files):
        findings[file] += _lint_would_be_test(file)
    for file, finding in check_files.findings(portable):
        findings[file].append(finding)

    shown = [finding for file in findings for finding in findings_to_show(file, findings[file])]
    return sorted(shown), len(tests_by_file)


def _one_for_each_lane(tests: Iterable[Test]) -> dict[str, list[Test]]:
    """Groups the tests by their file's real path. One case stands for all, since `possible_plans` covers the rest."""
    by_file: dict[str, dict[str, Test]] = defaultdict(dict)
    for test in tests:
        by_file[os.path.realpath(test.file)][test.lane] = test
    return {file: list(by_lane.values()) for file, by_lane in by_file.items()}


def _lint_directives(
    file: str, tests: list[Test], calls: PlannedChecks, spellings: Spellings, portable: bool
) -> Iterator[Finding]:
    """Lints one test file, and adds its calls of FileCheck to `calls`. `tests` are that file under each lane."""
    data = read_test(file)
    is_configured = bool(tests[0].suite.name)  # `_test_without_suite` gives a suite with no name
    keyword_mistakes = [found.finding for found in keyword_findings(data)]
    yield from keyword_mistakes
    yield from (_finding_of(error, "timebox") for error in read_markers(data, file).errors)
    try:
        script = parse(data, file, need_run=False)
        _ask_what_a_run_would(script, tests[0])
        yield from feature_findings(script, _defined_features(script, tests), spellings)
        plans = _gather_calls(tests, calls)
        _, plan = plans[-1]
        runs_nothing = plan.complete and not plan.steps
        is_meant_as_test = is_configured or has_run_line(data)  # the user may have named a check file
        if runs_nothing and is_meant_as_test and not keyword_mistakes:
            raise no_run_line_error(script, data)
    except PylitError as error:
        yield _finding_of(error, "refused")
        calls.incomplete = True
        return
    for step in script.steps:  # a prefix may be named in a branch or a definition that no plan uses
        calls.add_words(step.text)
    yield from calls.findings
    yield from substitution_findings(calls.steps, file, data, spellings, is_configured)
    for test, each in plans:
        # Where a test does not run, the suite may have left its substitutions undefined, or have chosen another shell.
        if is_configured and not test.settings.unsupported and not unsupported_attempt(script, test):
            yield from shell_findings(each, test.file)
    if portable:
        yield from portable_findings(data, script, calls, tests[0].settings, plan.bash)


def _finding_of(error: PylitError, rule: str) -> Finding:
    return Finding(error.line or 1, rule, f"{error.cause}. {error.hint}" if error.hint else error.cause)


def _ask_what_a_run_would(script: Script, test: Test) -> None:
    """Raises `PylitError` for a directive that a run refuses only when it needs the answer, as `UNSUPPORTED: *`."""
    allowed_retries(script, test, RunOptions())
    for keyword in (REQUIRES, UNSUPPORTED):
        for condition in script.conditions.get(keyword, ()):
            try:
                evaluate(condition.text, ())
            except PylitError as error:
                raise script.error_at(condition.line, error) from None


def _defined_features(script: Script, tests: list[Test]) -> set[str]:
    """Returns the features that hold on any lane, in any case."""
    cases = variants(script.axes) or [()]
    features: set[str] = set()
    for test in tests:
        for case in cases:
            features |= test._replace(variant=case).features
    return features


def _gather_calls(tests: list[Test], calls: PlannedChecks) -> list[tuple[Test, Plan]]:
    """Adds the calls of every plan that the tests can have, and returns those plans."""
    plans = [(test, plan) for test in tests for plan in test.format.possible_plans(test)]
    for test, plan in plans:
        calls.add_plan(plan, test)
    return plans


def _lint_would_be_test(file: str) -> list[Finding]:
    """Reports a file that is not a test only because its RUN line is mistyped, as in `// RNU: cc %s | FileCheck %s`."""
    data = read_text(file)
    may_hold_a_command = b"%s" in data or b"FileCheck" in data
    if has_run_line(data) or not may_hold_a_command:
        return []
    lines = data.split(b"\n")
    mistyped = [found.finding for found in keyword_findings(data) if found.keyword in (RUN, RUN_EACH)]
    return [finding for finding in mistyped if _TEST_COMMAND.search(lines[finding.line - 1])]


def _find_files(paths: Sequence[str], harness: Harness, notes: Notes) -> tuple[list[Test], list[str]]:
    """Returns the tests at the paths, and the other files there, any of which may have been meant as a test."""
    tests: list[Test] = []
    other_files: list[str] = []
    for path in paths:
        absolute = os.path.abspath(path)
        excludes = harness.project(absolute).excludes
        found = _find_tests(path, excludes, harness, notes)
        if not found and os.path.isfile(absolute):
            found = [_test_without_suite(absolute)]
        tests += found
        test_paths = {test.file for test in found}
        for file in _files_under(absolute, excludes):
            if file not in test_paths and os.path.dirname(file) not in test_paths:
                other_files.append(file)
    return tests, other_files


def _find_tests(path: str, excludes: Sequence[str], harness: Harness, notes: Notes) -> list[Test]:
    """Finds the tests as a run would. If a lit configuration fails to load, it takes each file with a RUN line.

    The configurations of LLVM's projects load only in a build tree, and lint should work in a plain checkout too.
    """
    try:
        return harness.find([path])
    except PylitError as error:
        is_in_lit_configuration = os.path.basename(error.file or "").startswith("lit.")
        if not is_in_lit_configuration:
            raise
        files = [file for file in _files_under(os.path.abspath(path), excludes) if _looks_like_a_test(file)]
        if not files and not os.path.isfile(path):
            raise
        notes.warning(f"{error}\n  {path} is linted without its configuration.")
        return [_test_without_suite(file) for file in files]


def _looks_like_a_test(file: str) -> bool:
    """Whether a file has a RUN line of its own. A script that writes tests has only `echo '; RUN: ...'`."""
    return has_run_line(_PRINTED_LINE.sub(b"", read_text(file)))


def _test_without_suite(path: str) -> Test:
    folder, name = os.path.split(path)
    env = {"FILECHECK_OPTS": os.environ.get("FILECHECK_OPTS", "")}  # it may choose the dialect
    return Test(Suite("", folder, folder), name, path, Settings(RunLines(), env=env))


def _files_under(path: str, excludes: Sequence[str]) -> Iterator[str]:
    """Yields the files under a directory that could be tests."""
    globs = (*_NEVER_TESTS, *excludes)
    for parent, folders, names in os.walk(path):
        if "pyvenv.cfg" in names:  # a Python virtual environment
            folders.clear()
        folders[:] = sorted(name for name in folders if not _is_excluded(parent, name, globs))
        for name in sorted(names):
            if not _is_excluded(parent, name, globs):
                yield os.path.join(parent, name)


def _is_excluded(parent: str, name: str, globs: Sequence[str]) -> bool:
    """A glob with a slash is matched against the end of the path, and any other against the name."""
    path = os.path.join(parent, name)
    return any(fnmatchcase(path, f"*/{glob}") if "/" in glob else fnmatchcase(name, glob) for glob in globs)
