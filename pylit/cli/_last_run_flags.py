"""`--cause ID` and `--failed`, which name the failed tests of the last run in place of paths.

A command declares them with `add_flags`, and calls `paths_of` where it would read its paths. A run also has `remember`,
which makes it the last run. `_last_run_tests.py` does the work, and a run that passes never imports it.
"""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from pylit.model.cause import LAST_RUN
from pylit.model.errors import PylitError

if TYPE_CHECKING:
    from pylit.model.events import RunEnded
    from pylit.report.last_run import LastRun


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("taking tests from the last run").add_argument
    add(
        "--cause",
        dest="causes",
        action="append",
        default=[],
        metavar="ID",
        help="the tests that failed with this cause, which `pylit triage` lists; may be repeated",
    )
    add("--failed", action="store_true", help="the tests that failed and block")


def is_asked(args: argparse.Namespace) -> bool:
    return bool(args.causes or args.failed)


def paths_of(args: argparse.Namespace, typed: list[str], with_cases: bool = False) -> list[str]:
    """Returns the tests for a command that changes them: the `typed` paths, or those that the flags stand for.

    A test that was edited since the last run is refused. `args` gets that run's lanes, --param and the like,
    if the command has those flags. `with_cases` names only the cases that failed, and not their whole files.
    """
    if is_asked(args):
        from pylit.cli._last_run_tests import paths_to_change

        return paths_to_change(args, typed, with_cases)
    if not typed:
        raise PylitError("no tests were named", hint="Give their paths, or --cause ID, or --failed.")
    return typed


def remember(run: RunEnded, args: argparse.Namespace, earlier: LastRun | None) -> None:
    """Makes a run the last one. `earlier` is the last run that its tests were taken from, if they were."""
    if not run.info.executed:
        return
    state_dirs = sorted({record.test.suite.state_dir for record in run.records} - {""})
    if not earlier and not any(record.outcome.code.is_failure for record in run.records):
        for state_dir in state_dirs:
            _empty_if_present(os.path.join(state_dir, LAST_RUN))
        return
    from pylit.cli._last_run_tests import save

    save(run, args, earlier, state_dirs)


def _empty_if_present(path: str) -> None:
    try:
        os.close(os.open(path, os.O_WRONLY | os.O_TRUNC | os.O_NOFOLLOW))
    except OSError:
        pass
