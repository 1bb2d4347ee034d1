"""The flags of `pylit run` that choose the tests and say how they run: all of lit's, and pylit's own.

The first half of this module declares them. The second turns them into the three values that a `Session` takes: a
`Request`, a `Selection` and a `Pace`.
"""

import argparse
import os
from collections.abc import Callable

from pylit.cli._parser import positive, seconds
from pylit.cli._suite_flags import suite_request
from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request, Selection

_VALGRIND = ("valgrind", "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes")


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing tests").add_argument

    def add_with_variable(flag: str, metavar: str, help: str, type: Callable[[str], object] = str) -> None:
        """Adds a flag whose default is in the environment, as in lit: LIT_FILTER_OUT for --filter-out."""
        variable = "LIT_" + flag.removeprefix("--").upper().replace("-", "_")
        default = os.environ.get(variable) or None
        add(flag, type=type, default=default, metavar=metavar, help=f"{help} (default: ${variable})")

    add_with_variable("--filter", "REGEX", "run only the tests whose names match")
    add_with_variable("--filter-out", "REGEX", "leave out the tests whose names match")
    add("--filter-failed", action="store_true", help="run only the tests that failed last time")
    add_with_variable("--num-shards", "M", "split the tests into M shards", type=positive)
    add_with_variable("--run-shard", "N", "run only shard N, counting from 1", type=positive)
    add("--max-tests", type=positive, metavar="N", help="run only the first N tests")
    add(
        "--order",
        choices=("smart", "lexical", "random"),
        default="smart",
        help="the default, smart, starts with the tests that failed last time and then the slowest",
    )
    add("--shuffle", dest="order", action="store_const", const="random", help="the same as --order=random")
    add("-i", "--incremental", action="store_true", help="ignored: the smart order already runs failed tests first")
    add_with_variable("--xfail", "A;B", "expect these tests to fail")
    add_with_variable("--xfail-not", "A;B", "do not expect these tests to fail")
    add_with_variable("--unsupported", "A;B", "make these tests UNSUPPORTED")
    add_with_variable("--unsupported-not", "A;B", "ignore the UNSUPPORTED: lines of these tests")
    add("--run-skipped", action="store_true", help="also run the tests that are switched off, without blocking")
    add("--exclude-xfail", action="store_true", help="leave out the tests that are expected to fail")
    add("--allow-empty-runs", action="store_true", help="exit with 0 if the filters leave no test")
    add("--show-tests", action="store_true", help="list the tests without running them")
    add("--show-suites", action="store_true", help="list the suites, with their features and substitutions")
    add("--show-used-features", action="store_true", help="list the features used in REQUIRES, UNSUPPORTED and XFAIL")


def add_execution_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running them").add_argument
    defaults = Pace()
    add("--strict", action="store_true", help="make failures block in every tier")
    add("--watch", action="store_true", help="keep going, and run each test again when its files change")
    add("--ignore-fail", action="store_true", help="exit with 0 even if tests fail")
    add("--max-failures", type=positive, metavar="N", help="stop the run after N failures that block")
    add("--max-time", type=seconds, metavar="TIME", help="stop the run after this long")
    add("--repeat", type=positive, default=1, metavar="N", help="run each test N times")
    add(
        "--max-retries-per-test",
        type=positive,
        metavar="N",
        help="retry a failing test up to N times, unless it or its suite sets a number",
    )
    add("--rerun-failures", action="store_true", help="at the end, run each failure again, one at a time")
    add(
        "--slow-after",
        type=seconds,
        default=defaults.slow_after,
        metavar="TIME",
        help=f"print a notice when a test has run this long (default: {defaults.slow_after:g} s)",
    )
    add(
        "--builtin-tools",
        choices=("auto", "always", "never"),
        default="auto",
        help="when to use pylit's own FileCheck, not, count and split-file: "
        "if a RUN line names one without a path (auto), even with a path (always), or never",
    )
    add(
        "--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers; `local` starts some on this machine"
    )
    add(
        "--cluster-wait",
        type=seconds,
        default=defaults.cluster_wait,
        metavar="TIME",
        help=f"wait this long for the cluster's workers (default: {defaults.cluster_wait:g} s)",
    )
    add("--no-execute", action="store_true", help="report the tests as passed without running them")
    add("--update-tests", action="store_true", help="rewrite the check lines of failing tests to match their output")
    add("--skip-test-time-recording", action="store_true", help="leave this run out of the history")
    add("--per-test-coverage", action="store_true", help="give each RUN line its own LLVM_PROFILE_FILE")
    add("--gtest-sharding", action=argparse.BooleanOptionalAction, default=True, help="run GoogleTest cases in batches")
    add("--vg", action="store_true", help="run programs under valgrind")
    add("--vg-leak", action="store_true", help="with --vg: look for leaks too")
    add("--vg-arg", action="append", default=[], metavar="ARG", help="with --vg: pass this argument to valgrind")
    add("--debug", action="store_true", help="show which configurations are loaded")


def add_debugging_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("debugging one test, or one line of it")
    add = group.add_mutually_exclusive_group().add_argument
    add("--script", action="store_true", help="run nothing, and print a bash script that does what the test does")
    add("--shell", action="store_true", help="open $SHELL in the test's directory and environment")
    add("--under", metavar="COMMAND", help="start the line's first tool under this command, such as 'gdb --args'")
    group.add_argument("--tool", metavar="NAME", help="with --under: start this tool of the line, and not the first")


def request(args: argparse.Namespace) -> Request:
    """The output flags matter here too: a worker keeps only as much of each test as the reports will show."""
    suite = suite_request(args, args.paths)
    explains_passes = args.explanations in ("all", "failed-or-flaky")
    options = suite.options._replace(
        builtin_tools=args.builtin_tools,
        no_execute=args.no_execute,
        retries=args.max_retries_per_test,
        exclude_xfail=args.exclude_xfail,
        valgrind=_valgrind_command(args),
        per_test_coverage=args.per_test_coverage,
        detail=explains_passes or args.whole,
        observe=bool(args.result_file or args.html),
        keep_output=args.keep_output,
        all_measures=args.budgets or args.github,
        fingerprint=bool(args.result_file),
    )
    return suite._replace(
        gtest_sharding=args.gtest_sharding,
        valgrind_leaks=args.vg_leak,
        valgrind_args=tuple(args.vg_arg),
        update_tests=args.update_tests,
        run_skipped=args.run_skipped,
        order=args.order,
        debug=args.debug,
        portable_ids=bool(args.num_shards or args.cluster),
        options=options,
    )


def _valgrind_command(args: argparse.Namespace) -> tuple[str, ...]:
    if not args.vg:
        return ()
    leak_check = "full" if args.vg_leak else "no"
    return (*_VALGRIND, "--error-exitcode=123", f"--leak-check={leak_check}", *args.vg_arg)


def selection(args: argparse.Namespace) -> Selection:
    return Selection(
        filter=args.filter,
        filter_out=args.filter_out,
        only_failed=args.filter_failed,
        shard=_shard(args),
        max_tests=args.max_tests,
        xfail=_test_names(args.xfail),
        xfail_not=_test_names(args.xfail_not),
        unsupported=_test_names(args.unsupported),
        unsupported_not=_test_names(args.unsupported_not),
        strict=args.strict,
    )


def _shard(args: argparse.Namespace) -> tuple[int, int] | None:
    if not args.num_shards and not args.run_shard:
        return None
    if not args.num_shards or not args.run_shard:
        raise PylitError("--num-shards and --run-shard must be used together", hint="Give both, or neither.")
    if args.run_shard > args.num_shards:
        raise PylitError(f"there is no shard {args.run_shard}", hint=f"Give --run-shard from 1 to {args.num_shards}.")
    return args.run_shard, args.num_shards


def _test_names(text: str | None) -> tuple[str, ...]:
    return tuple(text.split(";")) if text else ()


def pace(args: argparse.Namespace) -> Pace:
    if args.max_time == 0:
        raise PylitError("--max-time 0 would run nothing", hint="Give it a length of time, as in 90 or 10m.")
    return Pace(
        workers=args.workers,
        repeat=args.repeat,
        max_failures=args.max_failures,
        max_time=args.max_time,
        rerun_failures=args.rerun_failures,
        slow_after=args.slow_after,
        cluster=args.cluster,
        cluster_wait=args.cluster_wait,
        record=not args.skip_test_time_recording,
    )
