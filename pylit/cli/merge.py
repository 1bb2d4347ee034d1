"""Joins result files (from `pylit -o FILE`) into one summary, and any of the reports.

It exits 1 on a failure that blocks, and on a shard or a lane that never reported.

  pylit merge results/*.json --all-lanes --xunit-xml-output all.xml
"""

import argparse
import os

from pylit.cli import _output_flags
from pylit.model.events import Event, RunStarted, TestEnded
from pylit.model.outcome import NOT_RUN
from pylit.report import result_file
from pylit.report.merge import merged
from pylit.report.notes import StderrNotes
from pylit.session import Session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a result file")
    parser.add_argument("--all-lanes", action="store_true", help="every lane of the project must have reported")
    _output_flags.add_output_flags(parser)
    parser.set_defaults(results="failed")


def main(args: argparse.Namespace) -> int:
    _output_flags.guard_streams(args)
    notes = StderrNotes(args.diagnostic_level)
    session = Session(notes=notes)
    runs = [result_file.read(path) for path in args.files]
    required: set[str] = set()
    if args.all_lanes:
        required.update(lane for run in runs for lane in run.info.project_lanes)
        required.update(lane.name for lane in session.project(os.curdir).lanes if lane.declared)
    run = merged(runs, required)
    ran = [record for record in run.records if record.outcome.code not in NOT_RUN]
    started = RunStarted(run.info, len(ran), len(run.records), len({record.outcome.pid for record in ran}))
    events: list[Event] = [started, *map(TestEnded, ran), run]
    consumers = _output_flags.consumers(args, session)
    for consumer in reversed(consumers):  # the files first: a closed pipe ends the command
        for event in events:
            consumer(event)
    return 2 if notes.errors else 0 if run.ok else 1
