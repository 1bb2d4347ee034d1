"""`--watch`: one run, and then another of the tests whose files change, until Ctrl-C."""

import os
import select
import sys
import time
from collections.abc import Callable, Sequence

from pylit.inputs import changes
from pylit.inputs.changes import Snapshot, Stamp, WatchedFiles
from pylit.model.errors import PylitError
from pylit.model.test import Test
from pylit.report.notes import StderrNotes
from pylit.system.terminal import Palette

# Finds the tests anew and gives them to the function, which says which to run. Returns the exit code.
Round = Callable[[Callable[[Sequence[Test]], list[Test]]], int]
Key = tuple[str, str, str]

_PAUSE = 0.15  # between looks, and for a burst of writes to settle
_REST = 10  # a large tree is looked at for no more than one part of the time in this many


class Watch:
    def __init__(self, paths: Sequence[str], run_round: Round) -> None:
        self._paths = paths
        self._run_round = run_round
        self._states: dict[Key, Snapshot] = {}  # as each test was when it last ran
        self._restless: set[Key] = set()  # those whose inputs changed while they last ran
        self._ran: list[Test] = []
        self._scope = WatchedFiles(paths, ())
        self._seen: dict[str, Stamp] = {}
        self._keyboard = _in_foreground()

    def run(self) -> int:
        """A fault in the first round ends the command. A later one may be an edit that is half done."""
        code = self._run_round(self._changed)
        quiet = False  # nothing was printed since the last announcement
        while code < 128:
            self._discount_own_writes()
            if not quiet:
                self._announce()
            self._wait()
            try:
                code = self._run_round(self._changed)
                quiet = not self._ran
            except PylitError as error:
                StderrNotes().error(str(error))
                self._ran, quiet = [], False
        return code

    def _changed(self, tests: Sequence[Test]) -> list[Test]:
        self._scope = WatchedFiles(self._paths, tests)
        self._seen = self._scope.stamps()
        before, self._states = self._states, _states(tests)
        self._ran = [test for test in tests if before.get(_key(test)) != self._states[_key(test)]]
        return self._ran

    def _discount_own_writes(self) -> None:
        """An input that changes during a run may be an edit. If it does so twice in a row, the test is writing it."""
        for key, now in _states(self._ran).items():
            if now.inputs == self._states[key].inputs:
                self._restless.discard(key)
            elif key in self._restless or not now.inputs.content:
                self._states[key] = self._states[key]._replace(inputs=now.inputs)
            else:
                self._restless.add(key)

    def _announce(self) -> None:
        keys = "Enter runs all the tests, and Ctrl-C stops" if self._keyboard else "Ctrl-C stops"
        print(Palette(sys.stdout).cyan(f"\n-- Watching for changes. {keys}. --"), flush=True)

    def _wait(self) -> None:
        """Returns once files have changed and come to rest, or on Enter."""
        before, pause = self._seen, _PAUSE
        while not self._enter_pressed(pause):
            began, last = time.monotonic(), self._seen
            self._seen = self._scope.stamps()
            pause = max(_PAUSE, (time.monotonic() - began) * _REST)
            if self._seen == last != before:
                return
        self._states = {}

    def _enter_pressed(self, seconds: float) -> bool:
        if not select.select([0] if self._keyboard and _in_foreground() else [], [], [], seconds)[0]:
            return False
        self._keyboard = bool(os.read(0, 4096))
        return self._keyboard


def _states(tests: Sequence[Test]) -> dict[Key, Snapshot]:
    return dict(zip(map(_key, tests), changes.snapshots(tests), strict=True))


def _in_foreground() -> bool:
    """A job in the background would be stopped for reading the terminal."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def _key(test: Test) -> Key:
    return test.file, test.path + test.case, test.lane
