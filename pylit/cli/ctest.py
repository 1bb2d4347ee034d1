"""Lists and runs tests for CTest. pylit's CMake module calls this; you need it only to find that module:

  cmake -B build -DPylit_DIR="$(pylit ctest --cmake-dir)"

CMakeLists.txt then has `find_package(Pylit REQUIRED)` and `pylit_add_tests(smoke smoke-dev)`.
"""

import argparse
import os
import sys

import pylit
from pylit.cli._suite_flags import add_suite_flags, suite_request
from pylit.cli.run import discover
from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request, Selection
from pylit.report import ctest
from pylit.report.explain import Style, explain
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a test, or a directory of tests")
    add = parser.add_argument_group("what to do (give one)").add_argument
    add("--cmake-dir", action="store_true", help="print the directory of PylitConfig.cmake")
    add("--list", action="store_true", help="print the CMake commands that register the tests at PATH")
    add("--only", metavar="TEST", help=f"run just this test from PATH; a skip exits with {ctest.SKIP_EXIT_CODE}")
    add_suite_flags(parser)
    parser.add_argument("--strict", action="store_true", help="make failures block in every tier")
    parser.add_argument(
        "--builtin-tools",
        choices=("auto", "always", "never"),
        default="auto",
        help="when to use pylit's own FileCheck and other tools; see `pylit --help`",
    )


def main(args: argparse.Namespace) -> int:
    if args.cmake_dir:
        print(os.path.join(os.path.dirname(pylit.__file__), "cmake"))
        return 0
    has_one_action = args.list != bool(args.only)
    if not args.paths or not has_one_action:
        raise PylitError("give --cmake-dir, or a path with --list or --only", hint="See `pylit ctest --help`.")
    notes = StderrNotes("warning")
    session = Session(_request(args), notes)
    if args.list:
        _print_script(session, notes)
        return 0
    return _run_only(args, session, notes)


def _request(args: argparse.Namespace) -> Request:
    """CTest orders and spreads the tests itself, so each GoogleTest case is a test of its own."""
    request = suite_request(args, args.paths)
    options = request.options._replace(builtin_tools=args.builtin_tools)
    return request._replace(gtest_sharding=False, order="lexical", options=options)


def _print_script(session: Session, notes: StderrNotes) -> None:
    real_stdout = sys.stdout
    sys.stdout = sys.stderr  # what a configuration prints, even as the process exits, must not land in the script
    tests = discover(session, notes)
    print(*ctest.script(tests), sep="\n", file=real_stdout, flush=True)


def _run_only(args: argparse.Namespace, session: Session, notes: StderrNotes) -> int:
    tests = [test for test in discover(session, notes) if ctest.selector(test) == args.only]
    if not tests:
        raise PylitError(f"has no test {args.only}", args.paths[0], hint="Run ctest again, which lists them anew.")
    chosen = session.choose(tests, Selection(strict=args.strict))
    run = session.run_chosen(chosen.tests, chosen.excluded, session.request.options, Pace(workers=1), ())
    for record in run.records:
        print(f"{record.outcome.code.name}: {one_line(record.test.name)}")
        if explanation := explain(record, Style(flags=run.info.flags)):
            print(explanation)
    if run.signal:
        return 128 + run.signal
    return ctest.exit_code(run)
