"""`pylit FILE:LINE`: finds the RUN line that a path names, and runs it alone. `shell/single_line.py` narrows the plan.

Such a run says nothing about the whole test. So it stays out of the history, and may write no report.
"""

import argparse
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from glob import escape, glob
from itertools import takewhile

from pylit.cli import _output_flags, _run_flags
from pylit.model.errors import PylitError
from pylit.model.events import RunEnded
from pylit.model.options import Pace
from pylit.model.outcome import FAIL, PASS
from pylit.model.test import Test, split_case
from pylit.script.directives import ScriptDirective, parse
from pylit.script.scan import RUN, read_test
from pylit.session import Session
from pylit.suite.selection import with_expectations
from pylit.system.files import shown
from pylit.system.terminal import one_line
from pylit.system.wording import elided

_ENDS_IN_NUMBER = re.compile(r"(.+):([0-9]{1,18}):?", re.DOTALL)
_LISTED_LINE_ENDS = (60, 30)  # characters of each RUN line in a list of them

# The flags that treat a result as that of a whole test, by their names in `args`.
_WHOLE_TEST_FLAGS = {
    "result_file": "--output",
    "xunit": "--xunit-xml-output",
    "resultdb": "--resultdb-output",
    "html": "--html",
    "github": "--github",
    "update_tests": "--update-tests",
    "cluster": "--cluster",
    "baseline": "--baseline",
    "causes": "--cause",
    "failed": "--failed",
    "num_shards": "--num-shards",
}


def split_line(typed: str) -> tuple[str, int | None]:
    """Splits a path from its line, as people type it and as messages and editors write it.

    a.c:12    a.c:12:    a.c:12:5         give  a.c  and 12
    a.c[gpu=x]:12    a.c:12[gpu=x]        give  a.c[gpu=x]  and 12
    a.c:12, if a file has that name       gives  a.c:12  and None
    """
    path, case = split_case(typed)
    found = _ENDS_IN_NUMBER.fullmatch(path)
    if not found or os.path.lexists(typed) or os.path.lexists(path):
        return typed, None
    file, line = found[1] + case, int(found[2])
    file_before_column, line_before_column = split_line(file)
    return (file, line) if line_before_column is None else (file_before_column, line_before_column)


def find(session: Session, discover: Callable[[Session], list[Test]]) -> list[Test]:
    """Returns the tests at the session's paths, in the order typed. Those that were typed with a line have it set."""
    request = session.request
    places = [split_line(typed) for typed in request.paths]
    if all(line is None for _, line in places):
        return discover(session)
    tests = []
    for path, line in places:
        if line is None:
            raise PylitError("a whole test cannot share a run with FILE:LINE", path, hint="Run it by itself.")
        try:
            found = discover(Session(request._replace(paths=(path,)), session.notes, session.projects))
        except PylitError:
            with suppress(PylitError):  # in a build directory, `a:12` may stand for a source file of that name
                return discover(session)
            raise
        start = _start_of_run_line(found[0], path, line)
        tests += [test._replace(line=start) for test in found]
    return tests


def with_only_line(test: Test, path: str) -> Test:
    """Returns a test that was typed without a line, as if its only RUN line had been typed."""
    run_lines = _run_lines(test, path, hint="Try its commands by hand with --shell.")
    if len(run_lines) > 1:
        raise PylitError("--under needs one RUN line, as in FILE:LINE", path, hint=_listing(run_lines, path))
    return test._replace(line=run_lines[0].line)


def _start_of_run_line(test: Test, path: str, line: int) -> int:
    """Returns where the RUN line that covers `line` starts. It may go on over several lines, after a backslash."""
    run_lines = _run_lines(test, path, hint=f"Leave out the :{line}.")
    for run_line in run_lines:
        if run_line.line <= line <= run_line.last_line:
            return run_line.line
    raise PylitError(f"no RUN line covers line {line}", path, hint=_listing(run_lines, path))


def _run_lines(test: Test, path: str, hint: str) -> list[ScriptDirective]:
    if os.path.isdir(path) or not test.format.has_directives(test):
        raise PylitError("this is no file with RUN lines", path, hint=hint)
    return [step for step in parse(read_test(test.file), test.file).steps if step.keyword == RUN]


def _listing(run_lines: list[ScriptDirective], path: str) -> str:
    return "The RUN lines are:" + "".join(f"\n    {path}:{each.line}: {_shortened(each)}" for each in run_lines)


def _shortened(run_line: ScriptDirective) -> str:
    return elided(one_line(" ".join(run_line.text.split())), *_LISTED_LINE_ENDS)


def as_selected(args: argparse.Namespace, tests: Sequence[Test]) -> list[Test]:
    """Applies --xfail and its kin. A single line ends by itself, whatever the test's tier and its `XFAIL:` say."""
    expected = with_expectations(tests, _run_flags.selection(args))
    return [test._replace(xfail=False, tier=None, blocking=True) if test.line else test for test in expected]


def refuse_whole_run_flags(args: argparse.Namespace, reason: str) -> None:
    for name, flag in _WHOLE_TEST_FLAGS.items():
        if getattr(args, name):
            hint = "Leave it out. If you did not type it, look in LIT_OPTS."
            raise PylitError(f"{flag} is for a run of whole tests, and {reason}", hint=hint)


def run(args: argparse.Namespace, session: Session, tests: Sequence[Test]) -> RunEnded | None:
    """Runs the lines in turn. Returns None if there are none, as in a round of --watch in which nothing has changed."""
    refuse_whole_run_flags(args, "FILE:LINE runs only a part of a test")
    if not tests:
        return None
    options = session.request.options
    if (args.results, args.explanations, args.whole) == ("all", "failed", False):
        # A line is run alone to see what it does. So unless a flag says otherwise, this is a run with -a.
        args = argparse.Namespace(**{**vars(args), "explanations": "all", "whole": True})
        options = options._replace(detail=True)
    tests = as_selected(args, tests)
    without_files = {test.temp_base for test in tests if not glob(f"{escape(test.temp_base)}.tmp*")}
    pace = Pace(workers=1, repeat=args.repeat, max_failures=args.max_failures, max_time=args.max_time, record=False)
    ended = session.run_chosen(tests, [], options, pace, _output_flags.consumers(args, session))
    for test, outcome, _ in ended.records:
        place = f"{shown(test.file)}:{test.line}"
        has_run_line = any(step.line == test.line for step in outcome.steps)
        if outcome.code == PASS and ended.info.executed and not has_run_line:
            session.notes.error(f"{place}: the suite's own format ran the test in its own way, and not this line")
        elif outcome.code == FAIL and test.temp_base in without_files and _follows_use_of_temp(test):
            session.notes.note(f"{place}: the lines above have left no files at %t. Run the whole test once first.")
    return ended


def _follows_use_of_temp(test: Test) -> bool:
    """Whether a line above the chosen one names `%t`, and so may make what that one reads."""
    earlier = takewhile(lambda step: step.line != test.line, test.format.plan(test).steps)
    return any(test.temp_base in step.text for step in earlier)
