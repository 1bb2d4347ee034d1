"""Shows why tests failed: the causes of the last run here, or of result files, the largest first.

Each cause has one failure in full, and the commands that act on all its tests. It exits with 0 whatever failed.

  pylit triage                                        the last run here
  pylit triage results/*.json --baseline main.json    which causes a pull request has added
"""

import argparse
import json
import os
import sys
from collections.abc import Sequence

from pylit.cli._output_flags import add_baseline_flag
from pylit.model.events import RunEnded
from pylit.report import last_run, result_file, triage
from pylit.report.baseline import Baseline
from pylit.report.causes import CauseGroup, group_by_cause
from pylit.report.explain import Style
from pylit.report.merge import merged
from pylit.report.notes import StderrNotes
from pylit.session import Session
from pylit.system.terminal import Palette, printable

_JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="a result file (default: the last run here)")
    add_baseline_flag(parser)
    add("-v", "--verbose", action="store_true", help="show every cause in full, and name all its tests")
    add("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    baseline = Baseline(args.baseline) if args.baseline is not None else None
    run = _read(args.files)
    if run and baseline:
        run = baseline.judge_run(run)
    if run and run.cut_short:
        StderrNotes().note(f"not every test ran: {run.cut_short}")
    groups = group_by_cause(run.records if run else ())
    if args.json:
        print(json.dumps({"version": _JSON_VERSION, "causes": [_as_json(group) for group in groups]}, indent=2))
    elif groups:
        palette = Palette(sys.stdout)
        lines = [*triage.sections(groups, Style(palette, whole=args.verbose)), *triage.overview(groups, palette)]
        print("\n".join(lines).lstrip("\n"))
        if args.files:
            print(triage.RUN_HERE_FIRST)
    else:
        print("No test failed." if args.files else "No test failed in the last run here, or there has been no run.")
    return 0


def _read(files: Sequence[str]) -> RunEnded | None:
    if files:
        return merged([result_file.read(path) for path in files], required_lanes=())
    last = last_run.read(Session().project(os.curdir))
    return last.run if last else None


def _as_json(group: CauseGroup) -> dict[str, object]:
    tests = [
        {
            "id": printable(test.id),
            "lane": test.lane,
            "status": outcome.novelty.status,
            "changes": outcome.novelty.changes,
            "file": printable(test.file),
            "blocking": test.blocking,
        }
        for test, outcome, _ in group.failures
    ]
    return {"id": group.cause.id, "kind": group.cause.kind, "summary": group.summary, "tests": tests}
