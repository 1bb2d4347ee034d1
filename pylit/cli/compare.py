"""Says which verdicts, outputs and times differ between two lanes, or between two result files.

It exits with 1 if a verdict or an output differs. A test with no text to compare is never called identical.

  pylit compare --lane field --lane next smoke/
  pylit compare --lane field --lane next smoke/ --repeat 5     and the time of each step
  pylit compare --lane field --lane next smoke/ --functions    only the code of each function
  pylit compare before.json after.json                         from `pylit -o FILE --keep-output`
"""

import argparse
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence

from pylit.authoring.compare.comparisons import Method, Side, compare
from pylit.authoring.compare.noise import Noise
from pylit.authoring.compare.output import as_json, as_text
from pylit.authoring.diffs import print_lines
from pylit.cli._parser import positive
from pylit.cli._suite_flags import add_suite_flags, suite_request
from pylit.cli.run import discover
from pylit.model.errors import PylitError, did_you_mean
from pylit.model.events import RunEnded
from pylit.model.options import Pace
from pylit.model.test import Test
from pylit.report import result_file
from pylit.report.notes import StderrNotes
from pylit.run.transcript import sections_of
from pylit.session import Session
from pylit.system.expressions import problem_with
from pylit.system.terminal import Palette, one_line

_USAGE = "Give two lanes and some tests, as in `--lane A --lane B smoke/`, or two result files."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="tests to run on both lanes, or two result files")
    add("--repeat", type=positive, default=1, metavar="N", help="run each test N times on each lane, and compare times")
    add("--functions", action="store_true", help="compare only the bodies of the functions in IR, MLIR or assembly")

    def add_list(flag: str, check: Callable[[str], str], metavar: str, help: str) -> None:
        add(flag, action="append", default=[], type=check, metavar=metavar, help=f"{help}; may be repeated")

    add_list("--ignore", _expression, "REGEX", "drop the lines that match")
    add_list("--mask", _expression, "REGEX", "take all text that matches for the same")
    add_list("--files", _glob, "GLOB", "also compare the files that a test leaves at %%t, as in '*.s'")
    add("--json", action="store_true", help="print one JSON object")
    add("-v", "--verbose", action="store_true", help="show every diff whole, even if it is long or repeats")
    add_suite_flags(parser)


def _expression(text: str) -> str:
    if problem := problem_with(text):
        example = r"Write a Python regular expression, as in '^\s*\.ident' or '0x[0-9a-f]+'."
        raise argparse.ArgumentTypeError(f"{problem}. {example}")
    return text


def _glob(text: str) -> str:
    """`fnmatch` accepts any text, so a slip would only match no file."""
    if not text:
        problem = "the glob is empty"
    elif text.startswith(("/", "./", "../")):
        problem = f"'{one_line(text)}' is a path, and not a name at %t"
    elif "[" in re.sub(r"\[!?+.[^]]*\]", "", text):
        problem = f"'{one_line(text)}' has a [ that is never closed"
    else:
        return text
    raise argparse.ArgumentTypeError(f"{problem}. Write it in quotes, as in '*.s' or '%t.dir/*.ll'.")


def main(args: argparse.Namespace) -> int:
    if args.lane and (len(args.lane) != 2 or args.all_lanes):
        raise PylitError("a comparison is between two lanes", hint=_USAGE)
    names_lanes = args.lane or args.all_lanes
    if names_lanes and not all(map(_is_result_file, args.paths)):
        lanes, run = _run_on_two_lanes(args)
        if run.signal:
            return 128 + run.signal
        first, second = (_side_of_lane(run, lane) for lane in lanes)
    else:
        first, second = _sides_from_files(args)
    comparisons = compare(first, second, _method(args))
    names = first.name, second.name
    if args.json:
        print_lines([as_json(comparisons, names, args.functions)])
    else:
        print_lines(as_text(comparisons, names, args.verbose, Palette(sys.stdout)))
    return 1 if any(comparison.agreement == "different" for comparison in comparisons) else 0


def _method(args: argparse.Namespace) -> Method:
    """The flags add to `[compare]`. A test from a result file has no project, and takes that of this directory."""
    session = Session()

    def noise_of(test: Test) -> Noise:
        rules = (test.suite.project or session.project(os.getcwd())).compare
        return Noise.of([*rules.ignore, *args.ignore], [*rules.mask, *args.mask])

    return Method(noise_of, args.functions)


def _is_result_file(path: str) -> bool:
    """The name alone does not tell, since a test may end in .json too."""
    if not path.endswith(".json"):
        return False
    try:
        result_file.read(path)
    except PylitError:
        return False
    return True


def _sides_from_files(args: argparse.Namespace) -> list[Side]:
    """Returns two whole files, or one lane from each of two files, or two lanes from one file."""
    paths = args.paths
    if len(paths) == 1 and args.lane:
        paths = [paths[0], paths[0]]
    if len(paths) != 2 or any(map(os.path.isdir, paths)):
        raise PylitError("there are not two things to compare", hint=_USAGE)
    if args.repeat > 1:
        raise PylitError("--repeat cannot run result files again", hint="Make them with `pylit --repeat N -o FILE`.")
    if args.files:
        raise PylitError("result files do not hold the files that --files asks for", hint="Compare two lanes.")
    runs = [result_file.read(path) for path in paths]
    for path, run in zip(paths, runs, strict=True):
        if not run.info.executed:
            raise PylitError("is from a run with --no-execute, in which no test ran", path, hint="Run the tests.")
        lacks_texts = any(record.outcome.digest and not record.outcome.transcript for record in run.records)
        if lacks_texts and (args.functions or args.ignore or args.mask):
            cause = "has only a digest of each test's text, and --functions, --ignore and --mask need the text"
            raise PylitError(cause, path, hint="Write it with `pylit -o FILE --keep-output`.")
    if not args.lane:
        return [Side(path, run.records) for path, run in zip(paths, runs, strict=True)]

    is_same_lane = args.lane[0] == args.lane[1]  # only the files' names then tell the sides apart
    sides = []
    for path, run, lane in zip(paths, runs, args.lane, strict=True):
        side = _side_of_lane(run, lane)
        if not side.records:
            known = sorted({record.test.lane for record in run.records})
            hint = did_you_mean(lane, known) or f"Its lanes are: {', '.join(known)}."
            raise PylitError(f"has no result on the lane '{lane}'", path, hint=hint)
        sides.append(side._replace(name=path) if is_same_lane else side)
    return sides


def _side_of_lane(run: RunEnded, lane: str) -> Side:
    return Side(lane, [record for record in run.records if record.test.lane == lane])


def _run_on_two_lanes(args: argparse.Namespace) -> tuple[list[str], RunEnded]:
    """Returns the names of the lanes, and the run that holds the results of both."""
    notes = StderrNotes()
    request = suite_request(args, args.paths)
    session = Session(request, notes)
    tests = discover(session, notes)
    lanes = list(dict.fromkeys(args.lane or [test.lane for test in tests]))
    if len(lanes) != 2:
        raise PylitError(f"a comparison is between two lanes, and not {len(lanes)}: {', '.join(lanes)}", hint=_USAGE)
    options = request.options._replace(
        builtin_tools="always", observe=True, keep_output=True, keep_checks=True, keep_files=tuple(args.files)
    )
    default_workers = 1 if args.repeat > 1 else None  # tests that run side by side disturb each other's times
    pace = Pace(workers=args.workers or default_workers, record=False)
    run = session.run(_interleaved(tests, lanes, args.repeat), options, pace)
    if run.cut_short and not run.signal:
        raise PylitError(f"the run was cut short: {run.cut_short}", hint="Nothing was compared.")
    if args.files and not run.signal and not _has_files(run):
        notes.warning(f"no test left a file at %t that matches {' or '.join(args.files)}. Quote a glob, as in '*.s'.")
    return lanes, run


def _has_files(run: RunEnded) -> bool:
    return any(section.is_file for record in run.records for section in sections_of(record.outcome.transcript or ""))


def _interleaved(tests: Sequence[Test], lanes: Sequence[str], repeat: int) -> list[Test]:
    """Returns the order in which to run the tests, so that neither lane gains by a warm cache or a quiet moment.

    round 1    a on old, a on new, b on old, b on new
    round 2    a on new, a on old, b on new, b on old
    """
    on_each_lane = defaultdict(list)
    for test in sorted(tests, key=lambda test: lanes.index(test.lane)):
        on_each_lane[test.file, test.path, test.case].append(test)
    ordered: list[Test] = []
    for round_index in range(repeat):
        for pair in on_each_lane.values():
            ordered += reversed(pair) if round_index % 2 else pair
    return ordered
