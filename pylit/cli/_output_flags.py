"""The flags that say what a run, or a merge of runs, prints and writes."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

from pylit.cli._parser import SLOWEST_FLAG, positive, seconds
from pylit.model.events import Consumer
from pylit.model.outcome import CODES
from pylit.report.console import LEVELS, Console, Verbosity
from pylit.report.summary import SummaryStyle
from pylit.session import Session

# Each flag's module in `pylit.report`, which has `render`.
_REPORTS = {
    ("-o", "--output"): ("result_file", "write the results as JSON, for merge, compare and promote too"),
    ("--xunit-xml-output",): ("xunit", "write JUnit XML"),
    ("--resultdb-output",): ("resultdb", "write JSON for LUCI's ResultDB"),
    ("--time-trace-output",): ("time_trace", "write a trace for Chrome's or Perfetto's viewer"),
}


class _Set(argparse.Action):
    """Sets the values in `const`, in the order of the command line, so that a later flag overrides an earlier one."""

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, _: Any = None) -> None:
        for name, setting in (self.const or {self.dest: value}).items():
            setattr(args, name, setting)
            # An explanation needs its result line: the one that was just set moves the other.
            if name in ("results", "explanations") and LEVELS.index(args.explanations) > LEVELS.index(args.results):
                args.results = args.explanations = setting


def add_output_flags(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Returns the `add_argument` of the reports' group."""
    parser.set_defaults(results="all", explanations="failed", whole=False, progress=True, terse=False, shown=[])
    add = parser.add_argument_group("what is printed").add_argument

    def alias(*flags: str, help: str, **values: object) -> None:
        add(*flags, action=_Set, nargs=0, const=values, help=help)

    alias("-s", "--succinct", results="failed", progress=True, help="only the failures, and a progress bar")
    quiet = {"results": "failed", "explanations": "off", "diagnostic_level": "error", "terse": True, "progress": False}
    alias("-q", "--quiet", help="only the names of the failures", **quiet)
    verbose = ("-v", "--verbose", "-vv", "--echo-all-commands")
    alias(*verbose, explanations="failed", whole=True, help="all the output of a test that fails")
    alias("-a", "--show-all", explanations="all", whole=True, help="all the output of every test and attempt")
    levels: dict[str, Any] = {"action": _Set, "choices": LEVELS, "metavar": "WHICH"}
    add("--test-output", dest="explanations", help=f"explain these tests: {', '.join(LEVELS)}", **levels)
    add("--print-result-after", dest="results", help="give these tests a result line (all)", **levels)
    add("--diagnostic-level", choices=("error", "warning", "note"), default="note", help="the least remark to show")
    add("--terse-summary", dest="terse", action="store_true", help="count only the failures")
    add("--no-terse-summary", dest="terse", action="store_false", help="count every result (the default)")
    add("--progress-bar", dest="progress", action="store_true", help="show a bar on a terminal (the default)")
    add("--no-progress-bar", dest="progress", action="store_false", help="show no bar")
    add("--min-output-interval", type=seconds, default=0.0, metavar="TIME", help="redraw the bar no more often")
    add("-r", "--relative-paths", action="store_true", help="list tests by their paths from here")
    for code in CODES:
        if not code.is_failure:
            flag = f"--show-{code.name.lower()}"
            add(flag, dest="shown", action="append_const", const=code.name, help=f"list the {code.name} tests")
    add("--time-tests", dest="slowest", action="store_const", const=20, help="list the slowest tests; takes =N or =all")
    add(SLOWEST_FLAG, type=lambda text: 0 if text.lower() == "all" else positive(text), help=argparse.SUPPRESS)

    add = parser.add_argument_group("reports").add_argument
    for flags, (module, purpose) in _REPORTS.items():
        add(*flags, dest=module, metavar="PATH", help=purpose)
    add("--html", metavar="PATH", help="write one page with the results, the failures and the time boxes")
    add("--github", action="store_true", help="for GitHub Actions: annotate the failures, and write a job summary")
    add("--github-log", action="store_true", help="only keep output from acting as workflow commands, as --github does")
    add("--report-failures-only", action="store_true", help="leave what succeeded out of the reports")
    add("--use-unique-output-file-name", action="store_true", help="add a random part to each report's name")
    return add


def guard_streams(args: argparse.Namespace) -> None:
    """To be called before anything is read or printed."""
    if args.github or args.github_log:
        from pylit.report.github.log import guarded_log

        guarded_log()


def consumers(args: argparse.Namespace, session: Session) -> Sequence[Consumer]:
    summary = SummaryStyle(args.terse, tuple(args.shown), args.relative_paths, args.slowest)
    verbosity = Verbosity(args.results, args.explanations, args.whole, args.progress, args.min_output_interval, summary)
    found: list[Consumer] = [Console(sys.stdout, verbosity)]
    for module, _ in _REPORTS.values():
        if path := getattr(args, module):
            from pylit.report.files import ReportFile

            render = import_module(f"pylit.report.{module}").render
            found.append(
                ReportFile(path, render, session.notes, args.report_failures_only, args.use_unique_output_file_name)
            )
    return [*found, *_with_time_boxes(args, session)] if args.html or args.github else found


def _with_time_boxes(args: argparse.Namespace, session: Session) -> Iterator[Consumer]:
    from functools import partial

    from pylit.cli._tier_summary import TierSummariser
    from pylit.report import github, html
    from pylit.report.files import ReportFile

    summarise_tiers = TierSummariser(session)
    if args.html:
        render = partial(html.render, summarise_tiers=summarise_tiers)
        yield ReportFile(
            args.html, render, session.notes, failures_only=False, unique_name=args.use_unique_output_file_name
        )
    if args.github:
        yield github.GitHub(summarise_tiers, session.notes)
