"""Prints the smallest edit of check lines that makes failing tests pass, once it has seen them pass with it.

It exits 1 if it has no confident edit for a test that fails. Without --write no file changes.

  pylit update smoke/                        on the default lane
  pylit update smoke/ --all-lanes --write    with {{288|320}} where the lanes differ
  pylit update smoke/a.c --widen --write     keep the old values too, for another machine
"""

import argparse
import sys

from pylit.authoring.diffs import emit
from pylit.authoring.update.account import account
from pylit.authoring.update.affected_tests import breakages
from pylit.authoring.update.proposal import propose
from pylit.authoring.update.trial import Interrupted, Trial
from pylit.authoring.update.writing import write
from pylit.cli._suite_flags import add_suite_flags, suite_request
from pylit.cli.run import discover
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import Palette


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a test, or a directory of tests")
    add("--write", action="store_true", help="make the edit")
    add("--widen", action="store_true", help="keep each old value beside the new")
    add("--dry-run", action="store_true", help="change no file, even with --write")
    add_suite_flags(parser)


def main(args: argparse.Namespace) -> int:
    notes, request = StderrNotes(), suite_request(args, args.paths)
    session = Session(request, notes)
    tests = discover(session, notes)
    writes = args.write and not args.dry_run
    try:
        with Trial(session, request.options, args.workers) as trial:
            proposal = propose(trial, tests, args.widen)
            broken = [each for each in breakages(trial, tests, proposal) if each.certain or not args.widen]
            if writes:
                proposal, _ = write(trial, proposal)
    except Interrupted as stop:
        notes.note("interrupted: no file has changed")
        return 128 + stop.signal
    emit(account(proposal, broken, writes, Palette(sys.stdout)))
    return 1 if any(test.file in proposal.refusals for test in proposal.failing) else 0
