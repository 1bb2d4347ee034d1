"""Prints the smallest edit of check lines that makes failing tests pass. It runs the tests to prove the edit.

No file changes without --write. It exits with 1 if it has no confident edit for a test that fails.

  pylit update smoke/                        on the default lane
  pylit update smoke/ --all-lanes --write    with {{288|320}} where the lanes differ
  pylit update smoke/a.c --widen --write     keep the old values too, for another machine
  pylit update smoke/a.c --generate --write  write all of its checks from what the tools print
"""

import argparse
import sys

from filecheck.functions import STYLES
from filecheck.generate import Request
from pylit.authoring.diffs import print_lines
from pylit.authoring.update.affected_tests import find_breakages
from pylit.authoring.update.messages import describe_update
from pylit.authoring.update.proposal import propose
from pylit.authoring.update.trial import Interrupted, Trial
from pylit.authoring.update.writing import write_edits
from pylit.cli import _last_run_flags
from pylit.cli._suite_flags import add_suite_flags, suite_request
from pylit.cli.run import discover
from pylit.model.errors import PylitError
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import Palette


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="a test, or a directory of tests")
    add("--write", action="store_true", help="write the edit to the files")
    add("--widen", action="store_true", help="keep each old value beside the new one, as in {{257|288}}")
    add("--dry-run", action="store_true", help="change no file, even with --write")
    _last_run_flags.add_flags(parser)
    add = parser.add_argument_group("generating checks").add_argument
    add("--generate", action="store_true", help="replace the checks by ones written from what the tools print")
    add("--function", action="append", default=[], metavar="NAME", help="only this function's; may be repeated")
    add("--prefix", action="append", default=[], metavar="NAME", help="only this check prefix's; may be repeated")
    add("--style", choices=STYLES, help="what the tools print (default: detect it)")
    add_suite_flags(parser)


def _what_to_generate(args: argparse.Namespace) -> Request | None:
    request = Request(tuple(args.function), tuple(args.prefix), args.style)
    if any(request) and not args.generate:
        raise PylitError("--function, --prefix and --style say what to generate", hint="Add --generate.")
    if args.widen and args.generate:
        raise PylitError(
            "--generate keeps no old value, so it cannot --widen", hint="Use --all-lanes, or drop one flag."
        )
    return request if args.generate else None


def main(args: argparse.Namespace) -> int:
    notes = StderrNotes()
    paths = _last_run_flags.paths_of(args, args.paths)
    request = suite_request(args, paths)
    to_generate = _what_to_generate(args)
    session = Session(request, notes)
    tests = discover(session, notes)
    should_write = args.write and not args.dry_run
    try:
        with Trial(session, request.options, args.workers) as trial:
            proposal = propose(trial, tests, args.widen, to_generate)
            breakages = find_breakages(trial, tests, proposal)
            if should_write:
                proposal, _ = write_edits(trial, proposal, notes)
    except Interrupted as stop:
        notes.note("interrupted: no file has changed")
        return 128 + stop.signal
    if args.generate and not (proposal.generated or proposal.refusals):
        hint = (
            "It takes a RUN line such as `%cc %s | FileCheck %s`. A separate check file must exist, and may be empty."
        )
        raise PylitError("no test that ran gave FileCheck a file that could be edited", hint=hint)
    if args.widen:  # the old values stay, so a lane that cannot run here needs no warning
        breakages = [breakage for breakage in breakages if breakage.certain]
    print_lines(describe_update(proposal, breakages, Palette(sys.stdout), written=should_write))
    some_still_fail = any(test.file in proposal.refusals for test in proposal.failing)
    return 1 if some_still_fail or (args.generate and proposal.refusals) else 0
