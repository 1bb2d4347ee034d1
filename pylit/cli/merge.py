"""Joins result files (from `pylit -o FILE`) into one run, prints its summary, and writes any of the reports.

It exits with 1 if a failure blocks, if a test that blocks never ran, or if a shard or a lane never reported.

  pylit merge results/*.json --all-lanes --xunit-xml-output all.xml
"""

import argparse
import os
from collections.abc import Sequence

from pylit.cli import _output_flags
from pylit.model.events import Event, RunEnded, RunStarted, TestEnded
from pylit.model.outcome import NOT_RUN
from pylit.report import result_file
from pylit.report.baseline import Baseline
from pylit.report.merge import merged
from pylit.report.notes import StderrNotes
from pylit.session import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a result file")
    parser.add_argument("--all-lanes", action="store_true", help="fail unless every lane of the project has reported")
    _output_flags.add_baseline_flag(parser)
    _output_flags.add_printing_flags(parser)
    _output_flags.add_report_flags(parser, runs_tests=False)
    parser.set_defaults(results="failed")


def main(args: argparse.Namespace) -> int:
    _output_flags.guard_streams(args)
    notes = StderrNotes(args.diagnostic_level)
    session = Session(notes=notes)
    runs = [result_file.read(path) for path in args.files]
    required_lanes = _all_lanes(runs, session) if args.all_lanes else set()
    run = merged(runs, required_lanes)
    if args.baseline is not None:
        run = Baseline(args.baseline).judge_run(run)
    events = _events_of(run)
    # The console goes last, so that the files are written even if a closed pipe ends the command.
    for consumer in reversed(_output_flags.consumers(args, session)):
        for event in events:
            consumer(event)
    if notes.errors:
        return 2
    return 0 if run.ok else 1


def _all_lanes(runs: Sequence[RunEnded], session: Session) -> set[str]:
    """Returns the lanes that the files say their project has, and those of the project here, if there is one."""
    in_files = {lane for run in runs for lane in run.info.project_lanes}
    declared_here = {lane.name for lane in session.project(os.curdir).lanes if lane.declared}
    return in_files | declared_here


def _events_of(run: RunEnded) -> list[Event]:
    """Returns the events that the scheduler would have made for this run."""
    ran = [record for record in run.records if record.outcome.code not in NOT_RUN]
    workers = len({record.outcome.pid for record in ran})
    started = RunStarted(run.info, selected=len(ran), discovered=len(run.records), workers=workers)
    return [started, *map(TestEnded, ran), run]
