"""Shows that `pylit promote` is at work while it runs tests, which may take many minutes.

    Running 24 tests for evidence.
      PASS: smoke-dev/a.c on lane field (9 of 24)
    Running 7 tests at the destination.

It writes to stderr, so that stdout has only what was decided.
"""

import sys
import time

from pylit.model.events import Event, RunStarted, TestEnded, TestSlow
from pylit.model.test import Test
from pylit.system.files import shown
from pylit.system.terminal import one_line

_QUIET_SECONDS = 2.0  # the least time between two lines about results, so that quick tests do not fill a log


class RunProgress:
    """Consumes the events of one run. With `every_result`, each test that ends gets a line."""

    def __init__(self, purpose: str, every_result: bool) -> None:
        self._purpose = purpose
        self._every_result = every_result
        self._total = 0
        self._done = 0
        self._last_line_at = 0.0

    def __call__(self, event: Event) -> None:
        match event:
            case RunStarted(selected=total) if total:
                self._total = total
                self._say(f"Running {total} {'test' if total == 1 else 'tests'} {self._purpose}.")
            case TestEnded(record):
                self._done += 1
                if self._every_result or time.monotonic() - self._last_line_at > _QUIET_SECONDS:
                    self._say(f"  {record.outcome.code.name}: {_name(record.test)} ({self._done} of {self._total})")
            case TestSlow(test, seconds):
                self._say(f"  {_name(test)} has run for {seconds:g} s")

    def _say(self, line: str) -> None:
        self._last_line_at = time.monotonic()
        print(one_line(line), file=sys.stderr, flush=True)


def _name(test: Test) -> str:
    return f"{shown(test.file)}{test.case} on lane {test.lane}"
