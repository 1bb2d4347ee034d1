"""The flags of a run that choose its tests and say how they run: lit's, and pylit's own."""

import argparse
import os

from pylit.cli._parser import positive, seconds
from pylit.cli._suite_flags import suite_request
from pylit.model.errors import PylitError
from pylit.model.options import Pace, Request, Selection

_LISTS = {
    "xfail": "expect these tests to fail",
    "xfail-not": "do not expect these tests to fail",
    "unsupported": "make these tests UNSUPPORTED",
    "unsupported-not": "ignore the UNSUPPORTED: lines of these tests",
}
_MEMCHECK = ("valgrind", "-q", "--run-libc-freeres=no", "--tool=memcheck", "--trace-children=yes")


def add_selection_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("choosing tests").add_argument

    def also_in_environment(name: str, metavar: str, purpose: str, kind: type[str] | None = str) -> None:
        variable = f"LIT_{name.upper().replace('-', '_')}"
        default = os.environ.get(variable) or None
        add(f"--{name}", type=kind or positive, default=default, metavar=metavar, help=f"{purpose} ({variable})")

    also_in_environment("filter", "REGEX", "only the tests whose names match")
    also_in_environment("filter-out", "REGEX", "not the tests whose names match")
    add("--filter-failed", action="store_true", help="only the tests that failed last time")
    also_in_environment("num-shards", "M", "cut the tests into M shards", None)
    also_in_environment("run-shard", "N", "run shard N, from 1", None)
    add("--max-tests", type=positive, metavar="N", help="only the first N tests")
    add("--order", choices=("smart", "lexical", "random"), default="smart", help="smart: the failed and the slow first")
    add("--shuffle", dest="order", action="store_const", const="random", help="the same as --order=random")
    add("-i", "--incremental", action="store_true", help="does nothing: failed tests go first anyway")
    for name, purpose in _LISTS.items():
        also_in_environment(name, "A;B", purpose)
    add("--exclude-xfail", action="store_true", help="leave out the tests that are expected to fail")
    add("--allow-empty-runs", action="store_true", help="exit 0 if the filters leave no test")
    add("--show-tests", action="store_true", help="list the tests, and run none")
    add("--show-suites", action="store_true", help="list the suites, with their features and substitutions")
    add("--show-used-features", action="store_true", help="list the features that the tests' conditions name")


def add_execution_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running them").add_argument
    add("--strict", action="store_true", help="failures block in every tier")
    add("--watch", action="store_true", help="stay, and run each test again when its files change")
    add("--ignore-fail", action="store_true", help="exit 0 though tests fail")
    add("--max-failures", type=positive, metavar="N", help="stop at the Nth failure that blocks")
    add("--max-time", type=seconds, metavar="TIME", help="stop the run after this long")
    add("--repeat", type=positive, default=1, metavar="N", help="run each test N times")
    add("--max-retries-per-test", type=positive, metavar="N", help="try a failing test N more times, unless it says")
    add("--rerun-failures", action="store_true", help="at the end, run each failure again, one at a time")
    add("--slow-after", type=seconds, default=Pace().slow_after, metavar="TIME", help="announce a test this slow")
    add(
        "--builtin-tools",
        choices=("auto", "always", "never"),
        default="auto",
        help="run FileCheck, not, count and split-file in process: where named bare (auto), by path too, or never",
    )
    add("--cluster", metavar="ADDRESS", help="run on this Dask scheduler's workers; `local` starts some on loopback")
    wait = Pace().cluster_wait
    add("--cluster-wait", type=seconds, default=wait, metavar="TIME", help=f"wait this long for workers ({wait:g} s)")
    add("--no-execute", action="store_true", help="run nothing, and call the tests passed")
    add("--update-tests", action="store_true", help="fit the check lines of failing tests to their output")
    add("--skip-test-time-recording", action="store_true", help="leave this run out of the history")
    add("--per-test-coverage", action="store_true", help="give each RUN line its own LLVM_PROFILE_FILE")
    add("--gtest-sharding", action=argparse.BooleanOptionalAction, default=True, help="run GoogleTest in batches")
    add("--vg", action="store_true", help="run programs under valgrind")
    add("--vg-leak", action="store_true", help="with --vg: look for leaks too")
    add("--vg-arg", action="append", default=[], metavar="ARG", help="with --vg: pass this to valgrind")
    add("--debug", action="store_true", help="say which configurations are loaded")


def request(args: argparse.Namespace) -> Request:
    basic = suite_request(args, args.paths)
    leaks = f"--leak-check={'full' if args.vg_leak else 'no'}"
    options = basic.options._replace(
        builtin_tools=args.builtin_tools,
        no_execute=args.no_execute,
        retries=args.max_retries_per_test,
        exclude_xfail=args.exclude_xfail,
        valgrind=(*_MEMCHECK, "--error-exitcode=123", leaks, *args.vg_arg) if args.vg else (),
        per_test_coverage=args.per_test_coverage,
        detail=args.explanations in ("all", "failed-or-flaky") or args.whole,
        observe=bool(args.result_file or args.html),
        keep_output=args.keep_output,
        fingerprint=bool(args.result_file),
    )
    return basic._replace(
        gtest_sharding=args.gtest_sharding,
        valgrind_leaks=args.vg_leak,
        valgrind_args=tuple(args.vg_arg),
        update_tests=args.update_tests,
        order=args.order,
        debug=args.debug,
        portable_ids=bool(args.num_shards or args.cluster),
        options=options,
    )


def selection(args: argparse.Namespace) -> Selection:
    if bool(args.num_shards) != bool(args.run_shard):
        raise PylitError("--num-shards and --run-shard must be used together", hint="Give both, or neither.")
    if args.num_shards and args.run_shard > args.num_shards:
        raise PylitError(f"there is no shard {args.run_shard}", hint=f"Give --run-shard from 1 to {args.num_shards}.")

    def names(text: str | None) -> tuple[str, ...]:
        return tuple(text.split(";")) if text else ()

    return Selection(
        filter=args.filter,
        filter_out=args.filter_out,
        only_failed=args.filter_failed,
        shard=(args.run_shard, args.num_shards) if args.num_shards else None,
        max_tests=args.max_tests,
        xfail=names(args.xfail),
        xfail_not=names(args.xfail_not),
        unsupported=names(args.unsupported),
        unsupported_not=names(args.unsupported_not),
        strict=args.strict,
    )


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
