"""What the user asked of a run, in four parts.

    Request       which tests to find; for discovery
    Selection     which of those to run; for selection
    Pace          how many at once, and when to stop; for the scheduler
    RunOptions    how to run each one; for the worker

All of them can be pickled, so that the machines of a cluster can find the same tests and run them in the same way.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

RUN_SKIPPED = "--run-skipped"

# Which calls of FileCheck an outcome keeps: those that failed, all of them, or all with their input uncut.
# "measures" is "failed", but with every number that a bound measured, however many. "all" and "whole" have those too.
KeptCalls = Literal["failed", "measures", "all", "whole"]


class RunOptions(NamedTuple):
    """How each test runs."""

    builtin_tools: Literal["auto", "always", "never"] = "auto"  # see `shell/resolve.py`
    no_execute: bool = False
    timeout: float | None = None  # seconds; 0 is no limit, and None leaves it to the suite
    retries: int | None = None  # for the tests whose own directives and suite do not say
    exclude_xfail: bool = False
    valgrind: tuple[str, ...] = ()  # the command that goes in front of each program
    per_test_coverage: bool = False
    bash: str | None = None  # the one that a lit suite has chosen; None is the one on PATH
    detail: bool = False  # keep the commands and output of steps that pass
    # Record each FileCheck's input and all that is printed, and fill in `Outcome.digest`. This is on for `compare` and
    # `update`, and in a run that writes a result file or HTML.
    observe: bool = False
    keep_output: bool = False  # with `observe`: fill in `Outcome.transcript`
    keep_checks: bool = False  # with `observe`: keep every `CheckCall` uncut, and have make use pylit's FileCheck
    keep_files: tuple[str, ...] = ()  # with `observe`: globs of the files at `%t` that the transcript should have too
    all_measures: bool = False  # a report will list the measures, so read them all, and not a sample for the history
    fingerprint: bool = False  # take the content hash of every test, and not only of those in a tier
    flags: tuple[str, ...] = ()  # `RunInfo.flags`, which the session fills in for the setup of each test in a tier

    @property
    def kept_calls(self) -> KeptCalls:
        if self.keep_checks:
            return "whole"
        if self.observe:
            return "all"
        return "measures" if self.all_measures else "failed"


class Launch(NamedTuple):
    """What a launcher such as `llvm-lit` had set up when it called `main`."""

    script: str = ""  # as the user typed it; empty if there is no launcher
    params: Mapping[str, object] = {}  # --param and a lane's parameters override these
    python_path: tuple[str, ...] = ()  # what it added to `sys.path`


class Request(NamedTuple):
    """Which tests to find, and what their configurations are told."""

    paths: tuple[str, ...] = ()
    lanes: tuple[str, ...] = ()  # if empty, the default lane
    all_lanes: bool = False
    params: Mapping[str, object] = {}  # --param
    launch: Launch = Launch()
    extra_path: tuple[str, ...] = ()  # --path
    config_prefix: str = "lit"
    gtest_sharding: bool = True
    portable_ids: bool = False  # give a GoogleTest program the same shards on every machine, whatever its cores
    valgrind_leaks: bool = False
    valgrind_args: tuple[str, ...] = ()
    update_tests: bool = False
    run_skipped: bool = False
    order: Literal["smart", "lexical", "random"] = "smart"
    debug: bool = False
    warn_of_empty_paths: bool = True  # off under pytest, where a path may hold only Python tests
    options: RunOptions = RunOptions()


def parse_params(words: Iterable[str]) -> dict[str, str]:
    """Returns `Request.params` for the values of --param. Each is `NAME=VALUE`, or `NAME` for an empty value."""
    parts = (word.partition("=") for word in words)
    return {name: value for name, _, value in parts}


class Selection(NamedTuple):
    """Which of the discovered tests to run, and what is expected of them."""

    filter: str | None = None
    filter_out: str | None = None
    only_failed: bool = False  # only those that failed in their last run
    shard: tuple[int, int] | None = None  # which shard to run, from 1, and of how many
    max_tests: int | None = None
    xfail: tuple[str, ...] = ()
    xfail_not: tuple[str, ...] = ()
    unsupported: tuple[str, ...] = ()
    unsupported_not: tuple[str, ...] = ()
    strict: bool = False  # every failure blocks, whatever its tier


class Pace(NamedTuple):
    """How the run as a whole proceeds."""

    workers: int | None = None  # None is one for each core
    repeat: int = 1
    max_failures: int | None = None
    max_time: float | None = None  # seconds
    rerun_failures: bool = False  # run each failure once more at the end, one at a time
    slow_after: float = 30.0  # a test that has run for this many seconds is announced
    cluster: str | None = None
    cluster_wait: float = 15.0  # seconds to wait for Dask's scheduler to answer, or for a worker to join
    record: bool = True  # whether the outcomes go into the history
