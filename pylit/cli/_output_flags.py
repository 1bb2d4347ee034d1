"""The flags that say what `pylit run` and `pylit merge` print, and which reports they write.

`consumers` turns the flags into one consumer of events for each output. A report's module is imported only if its flag
was given, so that a plain run pays for none of them.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pylit.cli._parser import SLOWEST_FLAG, positive, seconds
from pylit.model.events import Consumer
from pylit.model.outcome import CODES
from pylit.report.console import LEVELS, Console, Verbosity
from pylit.report.summary import SummaryStyle
from pylit.session import Session

if TYPE_CHECKING:
    from pylit.report.files import Render

_SLOWEST_BY_DEFAULT = 20


class _SetVerbosity(argparse.Action):
    """Stores the flag's value or, for a shorthand such as -q, each of the settings in its `const`.

    A test cannot be explained without its result line. So if a flag sets one of those two levels past the other, the
    other follows it: `-s -a` prints every test, and `-a -s` prints only the failures.
    """

    def __call__(self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, _: Any = None) -> None:
        settings = self.const or {self.dest: value}
        for name, setting in settings.items():
            setattr(args, name, setting)
            levels_conflict = LEVELS.index(args.explanations) > LEVELS.index(args.results)
            if name in ("results", "explanations") and levels_conflict:
                args.results = setting
                args.explanations = setting


def add_printing_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(results="all", explanations="failed", whole=False, progress=True, terse=False, listed_codes=[])
    add = parser.add_argument_group("what is printed").add_argument

    def add_shorthand(*flags: str, help: str, **settings: object) -> None:
        add(*flags, action=_SetVerbosity, nargs=0, const=settings, help=help)

    def add_level(flag: str, dest: str, help: str) -> None:
        add(flag, dest=dest, action=_SetVerbosity, choices=LEVELS, metavar="WHICH", help=help)

    add_shorthand(
        "-s", "--succinct", help="print only the failures, and a progress bar", results="failed", progress=True
    )
    add_shorthand(
        "-q",
        "--quiet",
        help="print only the names of the failures",
        results="failed",
        explanations="off",
        diagnostic_level="error",
        terse=True,
        progress=False,
    )
    add_shorthand(
        "-v",
        "--verbose",
        "-vv",
        "--echo-all-commands",
        help="show all the output of each test that fails",
        explanations="failed",
        whole=True,
    )
    add_shorthand(
        "-a", "--show-all", help="show all the output of every test and retry", explanations="all", whole=True
    )
    add_level("--test-output", "explanations", f"which tests to explain: {', '.join(LEVELS)} (default: failed)")
    add_level("--print-result-after", "results", "which tests get a result line, with the same choices (default: all)")
    add(
        "--diagnostic-level",
        choices=("error", "warning", "note"),
        default="note",
        help="hide messages below this level",
    )
    add("--terse-summary", dest="terse", action="store_true", help="count only the failures in the summary")
    add("--no-terse-summary", dest="terse", action="store_false", help="count every result (the default)")
    add("--progress-bar", dest="progress", action="store_true", help="show a progress bar on a terminal (the default)")
    add("--no-progress-bar", dest="progress", action="store_false", help="hide the progress bar")
    add("--min-output-interval", type=seconds, default=0.0, metavar="TIME", help="wait this long to redraw the bar")
    add("-r", "--relative-paths", action="store_true", help="in the summary, name tests by their relative paths")
    for code in CODES:
        if not code.is_failure:
            add(
                f"--show-{code.name.lower()}",
                dest="listed_codes",
                action="append_const",
                const=code.name,
                help=f"list the {code.name} tests in the summary",
            )
    add(
        "--time-tests",
        dest="slowest",
        action="store_const",
        const=_SLOWEST_BY_DEFAULT,
        help=f"list the {_SLOWEST_BY_DEFAULT} slowest tests; --time-tests=N lists N, and =all lists all",
    )
    add("--budgets", action="store_true", help="list each number that a bound measured, with the room that it has left")
    add(SLOWEST_FLAG, type=_slowest_count, help=argparse.SUPPRESS)


def _slowest_count(text: str) -> int:
    """Returns the value for `SummaryStyle.slowest`, in which 0 means all."""
    return 0 if text.lower() == "all" else positive(text)


def add_report_flags(parser: argparse.ArgumentParser, *, runs_tests: bool) -> None:
    add = parser.add_argument_group("reports").add_argument
    add(
        "-o", "--output", dest="result_file", metavar="PATH", help="write JSON that merge, compare and promote can read"
    )
    add("--xunit-xml-output", dest="xunit", metavar="PATH", help="write JUnit XML")
    add("--resultdb-output", dest="resultdb", metavar="PATH", help="write JSON for LUCI's ResultDB")
    add("--time-trace-output", dest="time_trace", metavar="PATH", help="write a trace for Chrome or Perfetto")
    add("--html", metavar="PATH", help="write one web page with the results, the failures and the time boxes")
    add("--github", action="store_true", help="for GitHub Actions: annotate the failures, and write a job summary")
    add(
        "--github-log",
        action="store_true",
        help="stop GitHub Actions from obeying commands in the tests' output; --github does this too",
    )
    add("--report-failures-only", action="store_true", help="report only the tests that failed or were cut short")
    add("--use-unique-output-file-name", action="store_true", help="add a random part to each report's name")
    if runs_tests:
        add(
            "--keep-output",
            action="store_true",
            help="with -o: store the checked text too, so that compare can diff it",
        )


def add_baseline_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline",
        metavar="FILE",
        help="a result file; a failure that it has too, with the same cause, does not block",
    )


def guard_streams(args: argparse.Namespace) -> None:
    """Keeps stdout and stderr safe for GitHub's log. Call it before any configuration is loaded or anything printed."""
    if args.github or args.github_log:
        from pylit.report.github.log import guarded_log

        guarded_log()


def consumers(args: argparse.Namespace, session: Session) -> Sequence[Consumer]:
    """Returns a consumer for each output that the flags ask for. The console comes first."""
    outputs: list[Consumer] = [Console(sys.stdout, _verbosity(args))]
    if args.budgets:
        from pylit.report.budgets import with_budgets

        outputs = [with_budgets(outputs[0])]
    for path, render in _lit_reports(args):
        outputs.append(_report_file(path, render, args, session, failures_only=args.report_failures_only))
    if args.html or args.github:
        outputs += _reports_with_tiers(args, session)
    return outputs


def _verbosity(args: argparse.Namespace) -> Verbosity:
    summary = SummaryStyle(
        terse=args.terse,
        listed_codes=tuple(args.listed_codes),
        relative_paths=args.relative_paths,
        slowest=args.slowest,
    )
    return Verbosity(
        results=args.results,
        explanations=args.explanations,
        whole=args.whole,
        progress=args.progress,
        progress_interval=args.min_output_interval,
        summary=summary,
    )


def _lit_reports(args: argparse.Namespace) -> Iterator[tuple[str, "Render"]]:
    """Yields the path and the rendering function of each of lit's reports that was asked for."""
    if args.result_file:
        from pylit.report import result_file

        yield args.result_file, result_file.render
    if args.xunit:
        from pylit.report import xunit

        yield args.xunit, xunit.render
    if args.resultdb:
        from pylit.report.lit_json import render_resultdb

        yield args.resultdb, render_resultdb
    if args.time_trace:
        from pylit.report.lit_json import render_time_trace

        yield args.time_trace, render_time_trace


def _reports_with_tiers(args: argparse.Namespace, session: Session) -> Iterator[Consumer]:
    from pylit.cli._tier_summary import TierSummariser
    from pylit.report import github, html

    summarise_tiers = TierSummariser(session)
    if args.html:
        yield _report_file(args.html, lambda run: html.render(run, summarise_tiers), args, session, failures_only=False)
    if args.github:
        yield github.GitHubReport(summarise_tiers, session.notes)


def _report_file(
    path: str, render: "Render", args: argparse.Namespace, session: Session, failures_only: bool
) -> Consumer:
    from pylit.report.files import ReportFile

    unique_name = args.use_unique_output_file_name
    return ReportFile(path, render, session.notes, failures_only=failures_only, unique_name=unique_name)
