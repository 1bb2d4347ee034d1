"""What the user asked of a run. These values pickle, so that another machine can find the same tests."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

# Which calls of FileCheck an outcome keeps: those that failed, all of them, or all with their input uncut.
KeptCalls = Literal["failed", "all", "whole"]


class RunOptions(NamedTuple):
    """How each test runs."""

    builtin_tools: Literal["auto", "always", "never"] = "auto"
    no_execute: bool = False
    timeout: float | None = None  # overrides the suite's; 0 is none
    retries: int | None = None
    exclude_xfail: bool = False
    valgrind: tuple[str, ...] = ()  # the command that goes in front of each program
    per_test_coverage: bool = False
    detail: bool = False  # keep the commands and output of steps that pass
    observe: bool = False  # see every FileCheck's input and all that is printed, for `Outcome.digest`
    keep_output: bool = False  # with `observe`: fill in `Outcome.transcript`
    keep_checks: bool = False  # with `observe`: send back every `CheckCall` whole; make is given pylit's FileCheck
    fingerprint: bool = False  # fill in `Outcome.content` outside the tiers too

    @property
    def kept_calls(self) -> KeptCalls:
        if self.keep_checks:
            return "whole"
        return "all" if self.observe else "failed"


class Request(NamedTuple):
    """Which tests to find, and what their configurations are told."""

    paths: tuple[str, ...] = ()
    lanes: tuple[str, ...] = ()  # none is the default lane
    all_lanes: bool = False
    params: Mapping[str, object] = {}  # --param
    extra_path: tuple[str, ...] = ()  # --path
    config_prefix: str = "lit"
    gtest_sharding: bool = True
    portable_ids: bool = False  # other machines must find the same tests, so none may depend on this one's cores
    valgrind_leaks: bool = False
    valgrind_args: tuple[str, ...] = ()
    update_tests: bool = False
    order: Literal["smart", "lexical", "random"] = "smart"
    debug: bool = False
    warn_of_empty_paths: bool = True  # pytest's paths may hold only Python tests
    options: RunOptions = RunOptions()


def parse_params(words: Iterable[str]) -> dict[str, str]:
    """`Request.params`, from words such as `NAME=VALUE`."""
    return dict(word.partition("=")[::2] for word in words)


class Selection(NamedTuple):
    """Which of the tests that were found run, and what is expected of them."""

    filter: str | None = None
    filter_out: str | None = None
    only_failed: bool = False
    shard: tuple[int, int] | None = None  # which, from 1, and of how many
    max_tests: int | None = None
    xfail: tuple[str, ...] = ()
    xfail_not: tuple[str, ...] = ()
    unsupported: tuple[str, ...] = ()
    unsupported_not: tuple[str, ...] = ()
    strict: bool = False


class Pace(NamedTuple):
    """How the run as a whole proceeds."""

    workers: int | None = None  # None is one for each core
    repeat: int = 1
    max_failures: int | None = None
    max_time: float | None = None
    rerun_failures: bool = False  # once more at the end, one at a time
    slow_after: float = 30.0  # seconds, after which a running test is announced
    cluster: str | None = None
    cluster_wait: float = 15.0  # seconds, for a scheduler to answer or a worker to turn up
    record: bool = True  # in the history
