"""The loop of `--watch`: run the tests, wait for files to change, run the tests that changed, and so on until Ctrl-C.

Each round finds the tests anew, so new files and edited configurations are seen. Two things from `inputs/changes.py`
tell what has changed:

- A file's *stamp* is its time, size and inode. Between rounds the loop polls the stamps, which is cheap.
- A test's *snapshot* is the state of all the files that it depends on. A round runs only the tests whose snapshot
  differs from the one at their last run.
"""

import os
import select
import sys
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pylit.inputs import changes
from pylit.inputs.changes import Snapshot, Stamp, WatchedFiles
from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.system.terminal import Palette

# Does one round: finds the tests, runs those that the given function picks from them, and returns the exit code.
RunRound = Callable[[Callable[[Sequence[Test]], list[Test]]], int]

_STDIN = 0
_FIRST_SIGNAL_EXIT_CODE = 128  # a round that Ctrl-C or another signal ends gives this plus the signal's number
_SHORTEST_PAUSE = 0.15  # seconds between two polls; it also lets a burst of writes settle
_PAUSE_PER_POLL_TIME = 10  # in a large tree, the pause is this many times as long as the poll took


class _WatchedTest(NamedTuple):
    """Identifies a test from one round to the next."""

    file: str
    name: str
    lane: str

    @staticmethod
    def of(test: Test) -> "_WatchedTest":
        return _WatchedTest(test.file, test.path + test.case, test.lane)


class Watch:
    def __init__(self, paths: Sequence[str], run_round: RunRound) -> None:
        self._paths = paths
        self._run_round = run_round
        self._snapshots: dict[_WatchedTest, Snapshot] = {}  # each test as it was when it last ran
        self._changed_while_running: set[_WatchedTest] = set()  # those whose inputs changed during their last run
        self._tests_of_round: list[Test] = []  # those that the latest round ran
        self._files = WatchedFiles(paths, ())
        self._stamps: dict[str, Stamp] = {}
        self._has_keyboard = _is_in_foreground()

    def run(self) -> int:
        """Runs rounds until a signal ends one, and returns that round's exit code.

        An error in the first round ends the command. A later one is only printed: it may be a half-done edit.
        """
        exit_code = self._run_round(self._pick_changed)
        has_printed = True  # since the last prompt
        while exit_code < _FIRST_SIGNAL_EXIT_CODE:
            self._ignore_tests_own_writes()
            if has_printed:
                self._print_prompt()
            self._wait_for_change()
            try:
                exit_code = self._run_round(self._pick_changed)
                has_printed = bool(self._tests_of_round)
            except PylitError as error:
                StderrNotes().error(str(error))
                self._tests_of_round = []
                has_printed = True
        return exit_code

    def _pick_changed(self, tests: Sequence[Test]) -> list[Test]:
        self._files = WatchedFiles(self._paths, tests)
        self._stamps = self._files.stamps()
        before = self._snapshots
        self._snapshots = _take_snapshots(tests)
        self._tests_of_round = []
        for test in tests:
            key = _WatchedTest.of(test)
            if before.get(key) != self._snapshots[key]:
                self._tests_of_round.append(test)
        return self._tests_of_round

    def _ignore_tests_own_writes(self) -> None:
        """Keeps a test that writes to its own inputs from running for ever.

        An input that changed while the test ran may be the user's edit, so the test runs once more. If the input
        changes during that run too, the test is writing it. A test with no content hash gets no second run, since
        nothing tells its sources from what it builds.
        """
        for key, now in _take_snapshots(self._tests_of_round).items():
            before = self._snapshots[key]
            if now.inputs == before.inputs:
                self._changed_while_running.discard(key)
            elif key in self._changed_while_running or not now.inputs.content:
                self._snapshots[key] = before._replace(inputs=now.inputs)  # so that it does not count as changed
            else:
                self._changed_while_running.add(key)

    def _print_prompt(self) -> None:
        keys = "Enter runs all the tests, and Ctrl-C stops" if self._has_keyboard else "Ctrl-C stops"
        print(Palette(sys.stdout).cyan(f"\n-- Watching for changes. {keys}. --"), flush=True)

    def _wait_for_change(self) -> None:
        """Returns once files have changed and then stayed the same for one poll, or when Enter is pressed."""
        at_last_round = self._stamps
        pause = _SHORTEST_PAUSE
        while not self._wait_for_enter(pause):
            at_last_poll = self._stamps
            began = time.monotonic()
            self._stamps = self._files.stamps()
            pause = max(_SHORTEST_PAUSE, (time.monotonic() - began) * _PAUSE_PER_POLL_TIME)
            has_settled = self._stamps == at_last_poll
            if has_settled and self._stamps != at_last_round:
                return
        self._snapshots = {}  # so that every test counts as changed

    def _wait_for_enter(self, seconds: float) -> bool:
        """Waits for up to that long, and returns whether Enter was pressed."""
        inputs = [_STDIN] if self._has_keyboard and _is_in_foreground() else []
        ready, _, _ = select.select(inputs, [], [], seconds)
        if not ready:
            return False
        if os.read(_STDIN, 4096):
            return True
        self._has_keyboard = False  # the end of input, as after Ctrl-D
        return False


def _take_snapshots(tests: Sequence[Test]) -> dict[_WatchedTest, Snapshot]:
    return dict(zip(map(_WatchedTest.of, tests), changes.snapshots(tests), strict=True))


def _is_in_foreground() -> bool:
    """Whether stdin is a terminal that may be read. The shell would suspend a background job that read it."""
    try:
        return os.tcgetpgrp(_STDIN) == os.getpgrp()
    except OSError:
        return False
