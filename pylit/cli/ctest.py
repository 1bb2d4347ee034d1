"""What the CMake module calls, and where that module is.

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
from pylit.model.events import Record
from pylit.model.options import Pace, Selection
from pylit.report import ctest
from pylit.report.explain import Style, explain
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a test, or a directory of tests")
    add = parser.add_argument_group("one of").add_argument
    add("--cmake-dir", action="store_true", help="print the directory of PylitConfig.cmake")
    add("--list", action="store_true", help="print the CMake commands that register the tests")
    add("--only", metavar="TEST", help=f"run this test of those at PATH; exit with {ctest.SKIP} for a skip")
    add_suite_flags(parser)
    parser.add_argument("--strict", action="store_true", help="failures block in every tier")
    parser.add_argument("--builtin-tools", choices=("auto", "always", "never"), default="auto", help="as in a run")


def main(args: argparse.Namespace) -> int:
    if args.cmake_dir:
        print(os.path.join(os.path.dirname(pylit.__file__), "cmake"))
        return 0
    if not args.paths or args.list == bool(args.only):
        raise PylitError("give --cmake-dir, or a path with --list or --only", hint="See `pylit ctest --help`.")
    notes, request = StderrNotes("warning"), suite_request(args, args.paths)
    options = request.options._replace(builtin_tools=args.builtin_tools)
    session = Session(request._replace(gtest_sharding=False, order="lexical", options=options), notes)
    if args.list:
        script, sys.stdout = sys.stdout, sys.stderr  # what a configuration prints is no part of the script
        print(*ctest.script(discover(session, notes)), sep="\n", file=script, flush=True)
        return 0
    tests = [test for test in discover(session, notes) if ctest.key(test) == args.only]
    if not tests:
        raise PylitError(f"has no test {args.only}", args.paths[0], hint="Run ctest again, which lists them anew.")
    chosen = session.choose(tests, Selection(strict=args.strict))
    run = session.run_chosen(chosen.tests, chosen.excluded, options, Pace(workers=1), ())
    for record in run.records:
        _show(record, run.info.flags)
    return 128 + run.signal if run.signal else ctest.exit_code(run)


def _show(record: Record, flags: tuple[str, ...]) -> None:
    print(f"{record.outcome.code.name}: {one_line(record.test.name)}")
    if text := explain(record, Style(flags=flags)):
        print(text)
