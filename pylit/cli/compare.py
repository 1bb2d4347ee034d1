"""Says which verdicts, outputs and times differ between two lanes, or between two result files.

It exits 1 if a verdict or an output differs. A test with no text to compare is never called identical.

  pylit compare --lane field --lane next smoke/
  pylit compare --lane field --lane next smoke/ --repeat 5     and the time of each step
  pylit compare before.json after.json                         from `pylit -o FILE --keep-output`
"""

import argparse
import os
import sys

from pylit.authoring.compare.account import as_json, as_text
from pylit.authoring.compare.comparisons import judge
from pylit.authoring.compare.sides import Side, interleaved, on_lane, pairs
from pylit.authoring.diffs import emit
from pylit.cli._parser import positive
from pylit.cli._suite_flags import add_suite_flags, suite_request
from pylit.cli.run import discover
from pylit.model.errors import PylitError
from pylit.model.events import RunEnded
from pylit.model.options import Pace
from pylit.report import result_file
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import Palette

_USAGE = "Give two lanes and some tests, as in `--lane A --lane B smoke/`, or two result files."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="tests to run on both lanes, or two result files")
    add("--repeat", type=positive, default=1, metavar="N", help="run each test N times on each lane, and compare times")
    add("--json", action="store_true", help="print one JSON object")
    add("-v", "--verbose", action="store_true", help="show long diffs whole")
    add_suite_flags(parser)


def main(args: argparse.Namespace) -> int:
    if args.lane and (len(args.lane) != 2 or args.all_lanes):
        raise PylitError("a comparison is between two lanes", hint=_USAGE)
    if not (args.lane or args.all_lanes) or all(path.endswith(".json") and _is_results(path) for path in args.paths):
        first, second = _from_files(args)
    else:
        lanes, run = _run(args)
        if run.signal:
            return 128 + run.signal
        first, second = (on_lane(run, lane) for lane in lanes)
    names = first.name, second.name
    comparisons = [judge(pair, names) for pair in pairs(first, second)]
    emit([as_json(comparisons, names)] if args.json else as_text(comparisons, names, args.verbose, Palette(sys.stdout)))
    return 1 if any(comparison.agreement == "different" for comparison in comparisons) else 0


def _is_results(path: str) -> bool:
    """A test may end in .json too."""
    try:
        return bool(result_file.read(path))
    except PylitError:
        return False


def _from_files(args: argparse.Namespace) -> list[Side]:
    paths = args.paths * 2 if len(args.paths) == 1 and args.lane else args.paths
    if len(paths) != 2 or any(map(os.path.isdir, paths)):
        raise PylitError("there are not two things to compare", hint=_USAGE)
    if args.repeat > 1:
        raise PylitError("--repeat cannot run result files again", hint="Make them with `pylit --repeat N -o FILE`.")
    runs = [result_file.read(path) for path in paths]
    for path, run in zip(paths, runs, strict=True):
        if not run.info.executed:
            raise PylitError("is from a run with --no-execute, in which no test ran", path, hint="Run the tests.")
    if not args.lane:
        return [Side(path, run.records) for path, run in zip(paths, runs, strict=True)]
    sides = [on_lane(run, lane, path) for run, lane, path in zip(runs, args.lane, paths, strict=True)]
    return sides if args.lane[0] != args.lane[1] else [*map(Side, paths, (side.records for side in sides))]


def _run(args: argparse.Namespace) -> tuple[list[str], RunEnded]:
    notes, request = StderrNotes(), suite_request(args, args.paths)
    session = Session(request, notes)
    tests = discover(session, notes)
    lanes = [*dict.fromkeys(args.lane or (test.lane for test in tests))]
    if len(lanes) != 2:
        raise PylitError(f"a comparison is between two lanes, and not {len(lanes)}: {', '.join(lanes)}", hint=_USAGE)
    options = request.options._replace(builtin_tools="always", observe=True, keep_output=True, keep_checks=True)
    pace = Pace(workers=args.workers or (1 if args.repeat > 1 else None), record=False)
    run = session.run(interleaved(tests, lanes, args.repeat), options, pace)
    if run.cut_short and not run.signal:
        raise PylitError(f"the run was cut short: {run.cut_short}", hint="Nothing was compared.")
    return lanes, run
